/* Prints the JSON of a comparison for people. */
#include "io/json.h"
#include "io/number.h"
#include "tools/compare/tolerance.h"

#include <stdio.h>
#include <string.h>

enum { MOST_IN_LIST = 16, MOST_VALUES = 4 };

/* A file's own text must not steer the terminal. */
static void print_text(FILE *text, const char *words)
{
    for (; *words; words++)
        fputc((unsigned char)*words < ' ' ? '?' : *words, text);
}

static void print_scalar(FILE *text, const json_t *value)
{
    char digits[HR_NUMBER_BYTES + 1];
    double real = json_real_value(value);
    if (json_is_integer(value))
        *hr_print_signed(digits, json_integer_value(value)) = '\0';
    else
        *((float)real == real ? hr_print_float(digits, (float)real) : hr_print_double(digits, real)) = '\0';
    print_text(text, json_is_string(value) ? json_string_value(value) : digits);
}

static void print_value(FILE *text, const json_t *value, const char *separator)
{
    if (!json_is_array(value))
        print_scalar(text, value);
    for (size_t i = 0; i < json_array_size(value) && i < MOST_IN_LIST; i++) {
        fputs(i ? separator : "", text);
        print_scalar(text, json_array_get(value, i));
    }
    if (json_array_size(value) > MOST_IN_LIST)
        fprintf(text, " and %zu more", json_array_size(value) - MOST_IN_LIST);
}

static void print_changed_value(FILE *text, const json_t *value)
{
    const json_t *ulps = json_object_get(value, "ulps"), *sigmas = json_object_get(value, "sigmas");
    print_text(text, hr_json_string(value, "column"));
    fputs(" is ", text);
    print_value(text, json_object_get(value, "a"), " ");
    fputs(" in A, ", text);
    print_value(text, json_object_get(value, "b"), " ");
    fputs(" in B", text);
    if (json_is_real(ulps))
        fprintf(text, ": %.6g ULP", json_real_value(ulps));
    if (json_is_real(sigmas))
        fprintf(text, ", %.2g sigma", json_real_value(sigmas));
}

static void print_example(FILE *text, const json_t *example)
{
    const char *key, *kind = hr_json_string(example, "kind"), *opening = " (";
    json_t *value, *values = json_object_get(example, "values");
    fprintf(text, "event %lld", hr_json_count(example, "event"));
    json_object_foreach (json_object_get(example, "object"), key, value) {
        fprintf(text, ", %s ", key);
        print_value(text, value, " ");
    }
    for (int side = 0; side < 2; side++) {
        json_int_t line = hr_json_count(example, side ? "line_b" : "line_a");
        if (line)
            fprintf(text, "%sline %lld of %c", opening, line, "AB"[side]), opening = ", ";
    }
    fputs(opening[0] == ',' ? ")" : "", text);
    fprintf(text, "%s\n",
            strcmp(kind, "missing") == 0 ? " is missing from B"
            : strcmp(kind, "extra") == 0 ? " is extra in B"
                                         : ":");
    for (size_t i = 0; i < json_array_size(values) && i < MOST_VALUES; i++) {
        fputs("      ", text);
        print_changed_value(text, json_array_get(values, i));
        fputc('\n', text);
    }
    if (json_array_size(values) > MOST_VALUES)
        fprintf(text, "      and %zu more\n", json_array_size(values) - MOST_VALUES);
}

static void print_columns(FILE *text, const json_t *columns)
{
    size_t i, n_printed = 0;
    json_t *column;
    json_array_foreach (columns, i, column) {
        if (!hr_json_count(column, "unequal"))
            continue;
        if (!n_printed++)
            fprintf(text, "  %9s %9s %10s %10s %10s %10s  %s\n", "unequal", "beyond", "max abs.", "max rel.", "max ULP",
                    "max sigma", "column (tolerance)");
        fprintf(text, "  %9lld %9lld", hr_json_count(column, "unequal"), hr_json_count(column, "beyond"));
        for (int m = 0; m < HR_N_MEASURES; m++) {
            const json_t *size = json_object_get(column, hr_measure_names[m]);
            if (json_is_real(size))
                fprintf(text, m == HR_ULPS ? " %10.4g" : " %10.2g", json_real_value(size));
            else
                fprintf(text, " %10s", "-");
        }
        fputs("  ", text);
        print_text(text, hr_json_string(column, "column"));
        fprintf(text, " (%s)\n", hr_json_string(column, "tolerance"));
    }
}

static void print_names(FILE *text, const char *before, const json_t *names)
{
    if (!json_array_size(names))
        return;
    fputs(before, text);
    print_value(text, names, ", ");
    fputc('\n', text);
}

static void print_table(FILE *text, const json_t *table)
{
    fprintf(text, "%s: %lld matched", hr_json_string(table, "stage"), hr_json_count(table, "matched"));
    if (json_is_true(json_object_get(table, "identical")))
        fputs(", identical\n", text);
    else
        fprintf(text, ", %lld of them beyond the tolerances; %lld missing from B, %lld extra in B\n",
                hr_json_count(table, "different"), hr_json_count(table, "missing"), hr_json_count(table, "extra"));
    if (hr_json_count(table, "rejected"))
        fprintf(text, "  left out: %lld rejected tracks, which only one side lists\n",
                hr_json_count(table, "rejected"));
    print_names(text, "  not compared, only in A: ", json_object_get(table, "only_in_a"));
    print_names(text, "  not compared, only in B: ", json_object_get(table, "only_in_b"));
    print_names(text, "  not compared, as they number the rows of a table that is not there: ",
                json_object_get(table, "untranslated"));
    print_columns(text, json_object_get(table, "columns"));
    size_t i;
    json_t *example;
    json_array_foreach (json_object_get(table, "examples"), i, example) {
        fputs("  ", text);
        print_example(text, example);
    }
}

static void print_refusals(FILE *text, const json_t *refusals)
{
    for (size_t i = 0; i < json_array_size(refusals) && i < MOST_IN_LIST; i++) {
        json_t *one = json_array_get(refusals, i), *value;
        const char *key;
        fprintf(text, "left out: %s refused event %lld", hr_json_string(one, "in"), hr_json_count(one, "event"));
        json_object_foreach (one, key, value)
            if (strcmp(key, "in") != 0 && strcmp(key, "event") != 0)
                fprintf(text, ", %s %lld", key, json_integer_value(value));
        fputc('\n', text);
    }
    if (json_array_size(refusals) > MOST_IN_LIST)
        fprintf(text, "and %zu more refusals, which --json lists\n", json_array_size(refusals) - MOST_IN_LIST);
}

static void print_agreement(FILE *text, const json_t *comparison)
{
    bool has_other_columns = false;
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(comparison, "stages"), i, table)
        has_other_columns |= json_array_size(json_object_get(table, "only_in_a")) ||
                             json_array_size(json_object_get(table, "only_in_b"));
    if (!json_is_true(json_object_get(comparison, "complete")))
        fputs("\nThey differ in their columns, so those named above could not be compared. To do without them, name "
              "them with --ignore, or give --columns common.\n",
              text);
    else
        fprintf(text, "\nThey %s%s%s.\n",
                json_is_true(json_object_get(comparison, "identical")) ? "are the same" : "agree within the tolerances",
                has_other_columns ? ", in the columns that both have" : "",
                json_array_size(json_object_get(comparison, "refused")) ? ", but for what was refused" : "");
}

void hr_print_comparison(FILE *text, const json_t *comparison)
{
    const json_t *first = json_object_get(comparison, "first_difference");
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(comparison, "stages"), i, table)
        print_table(text, table);
    print_names(text, "stages only in A: ", json_object_get(comparison, "only_in_a"));
    print_names(text, "stages only in B: ", json_object_get(comparison, "only_in_b"));
    print_refusals(text, json_object_get(comparison, "refused"));
    if (json_is_object(first)) {
        fprintf(text, "\nThey differ, first in the stage %s: ", hr_json_string(first, "stage"));
        print_example(text, first);
    } else {
        print_agreement(text, comparison);
    }
}
