#include "io/fields.h"

#include "io/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char list_separators[] = " \t,;[]()";

static hepreco_status unreadable(const hr_field *field, const char *text, const char *cause, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s '%.60s' %s", field->spec.name, text, cause);
}

static hepreco_status impossible(const hr_field *field, const char *text, const char *cause, hr_error *error)
{
    unreadable(field, text, cause, error);
    return error->status = HEPRECO_ERR_REFUSED;
}

static hepreco_status parse_word(const hr_field *field, const char *text, void *value, hr_error *error)
{
    hepreco_type type = field->spec.type;
    char names[200] = "is none of ";
    for (int i = 0; field->labels && field->labels[i]; i++) {
        if (strcasecmp(field->labels[i], text) == 0 && hr_store_value(value, type, 0, i))
            return HEPRECO_OK;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "", field->labels[i]);
    }
    double special;
    if (!hr_is_special(text, &special))
        return unreadable(field, text, field->labels ? names : "is not a number", error);
    if (field->needs_value && !text[0])
        return hr_fail(error, HEPRECO_ERR_REFUSED, "%s has no value", field->spec.name);
    if (field->needs_value || (isinf(special) && !hr_is_real(type)))
        return impossible(field, text, "is not a finite number", error);
    if (!hr_store_value(value, type, 0, hr_is_real(type) ? special : -1))
        hr_store_value(value, type, 0, 0);
    return HEPRECO_OK;
}

static hepreco_status parse_integer(const hr_field *field, const char *text, const hr_decimal *number,
                                    const hr_notation *notation, void *value, hr_error *error)
{
    uint64_t size;
    if (number->mark && number->mark == notation->thousands && number->exponent == -3 && number->digits >= 1000)
        return unreadable(field, text, "is ambiguous: write it without decimals, and without separators of thousands",
                          error);
    if (!hr_decimal_magnitude(number, &size))
        return impossible(field, text, number->exponent < 0 ? "is not a whole number" : "is out of range", error);
    /* As %g or a spreadsheet shows a long id, 8.38861e+08; or as one comes out of a double. */
    if (number->mark && ((number->exponent > 0 && (size > INT32_MAX || number->digits >= 10000)) || size >> 53))
        return unreadable(field, text, "has lost its last digits: write it in full", error);
    if (field->spec.type == HEPRECO_I32 && size <= INT32_MAX)
        *(int32_t *)value = number->is_negative ? -(int32_t)size : (int32_t)size;
    else if (!hr_store_value(value, field->spec.type, 0, number->is_negative ? -(long double)size : (long double)size))
        return impossible(field, text, "is out of range", error);
    return HEPRECO_OK;
}

hepreco_status hr_parse_value(const hr_field *field, const char *text, hr_notation *notation, void *value,
                              hr_error *error)
{
    hr_decimal number;
    if (!hr_scan_number(text, &number))
        return parse_word(field, text, value, error);
    if (number.mark && notation->mark && number.mark != notation->mark)
        return unreadable(field, text,
                          "is ambiguous, since this file has both points and commas in its numbers: "
                          "write them without separators of thousands",
                          error);
    if (number.mark)
        notation->mark = number.mark;
    if (!hr_is_real(field->spec.type))
        return parse_integer(field, text, &number, notation, value, error);
    double real = field->spec.type == HEPRECO_F32 ? (*(float *)value = hr_decimal_float(&number))
                                                  : (*(double *)value = hr_decimal_double(&number));
    return isinf(real) ? impossible(field, text, "is out of range", error) : HEPRECO_OK;
}

/* Changes an inferred column of integers, all of whose types have eight bytes, if the text needs it. */
static void widen(hr_frame *frame, hepreco_column *column, const char *text)
{
    hr_decimal number;
    uint64_t size = 0;
    bool is_whole = hr_scan_number(text, &number) && !number.mark && hr_decimal_magnitude(&number, &size);
    if (column->type == HEPRECO_F64 ||
        (is_whole && (column->type == HEPRECO_I64 ? size <= INT64_MAX : !number.is_negative)))
        return;
    int64_t n = column->offsets ? column->offsets[frame->table.n_rows] : frame->table.n_rows;
    bool is_unsigned = is_whole && !number.is_negative;
    for (int64_t i = 0; is_unsigned && i < n; i++)
        is_unsigned = hr_column_value(column, i) >= 0;
    for (int64_t i = 0; !is_unsigned && i < n; i++)
        hr_store_value((void *)column->data, HEPRECO_F64, i, hr_column_value(column, i));
    column->type = is_unsigned ? HEPRECO_U64 : HEPRECO_F64;
}

static hepreco_status store_value(const hr_field *field, const char *text, hr_notation *notation, hr_frame *frame,
                                  hr_error *error)
{
    hepreco_column *column = &frame->table.columns[field->column];
    hr_field widened;
    if (field->is_inferred) {
        widen(frame, column, text);
        widened = *field;
        widened.spec.type = column->type;
        field = &widened;
    }
    if (!column->offsets)
        return hr_parse_value(field, text, notation,
                              (char *)column->data + column->stride * (size_t)(frame->table.n_rows - 1), error);
    max_align_t value;
    HR_TRY(hr_parse_value(field, text, notation, &value, error));
    return hr_frame_extend_list(frame, field->column, &value, 1, error);
}

hepreco_status hr_store_cell(const hr_field *field, char *text, hr_notation *notation, hr_frame *frame, hr_error *error)
{
    const hepreco_column *column = &frame->table.columns[field->column];
    int64_t row = frame->table.n_rows - 1;
    double special;
    if (field->is_inferred && !column->offsets &&
        (column->labels || (!hr_scan_number(text, NULL) && !hr_is_special(text, &special)))) {
        const char *first = text + strspn(text, list_separators);
        if (column->labels || (row == 0 && !strchr("+-.0123456789", *first)))
            return hr_frame_label(frame, field->column, field->drops_words ? "" : text, (int64_t *)column->data + row,
                                  error);
        HR_TRY(hr_frame_make_list(frame, field->column, error));
        ((int64_t *)column->offsets)[row + 1] = row; // NOLINT(clang-analyzer-core.NullDereference): just made
    }
    if (!column->offsets)
        return store_value(field, text, notation, frame, error);
    for (char *rest, *word = strtok_r(text, list_separators, &rest); word;
         word = strtok_r(NULL, list_separators, &rest))
        HR_TRY(store_value(field, word, notation, frame, error));
    return HEPRECO_OK;
}

int64_t hr_count_finite(const void *values, hepreco_type type, int64_t n)
{
    int may_have_others = type == HEPRECO_F64;
#pragma omp simd reduction(| : may_have_others)
    for (int64_t i = 0; i < (type == HEPRECO_F32 ? n : 0); i++)
        may_have_others |= (((const uint32_t *)values)[i] & 0x7F800000) == 0x7F800000;
    for (int64_t i = 0; may_have_others && i < n; i++)
        if (!isfinite(type == HEPRECO_F32 ? ((const float *)values)[i] : ((const double *)values)[i]))
            return i;
    return n;
}
