#include "io/fields.h"

#include "chain/chain.h"
#include "core/arena.h"
#include "core/event_column.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hr_fields_free(hr_fields *fields)
{
    for (int i = 0; i < fields->names.n; i++)
        free(fields->names.at[i]);
    free((void *)fields->names.at);
    free(fields->at);
    free(fields->is_constant);
}

hepreco_status hr_fields_add_name(hr_fields *fields, const char *name, hr_error *error)
{
    hr_names *names = &fields->names;
    char **more = (char **)reallocarray((void *)names->at, (size_t)names->n + 1, sizeof *more);
    names->at = more ? more : names->at;
    if (!more || !(more[names->n] = strdup(name)))
        return hr_out_of_memory(error);
    hr_make_plain_name(more[names->n++]);
    return HEPRECO_OK;
}

static hepreco_status missing_column(hr_names names, const char *name, hr_error *error)
{
    char list[300] = "";
    for (int i = 0, length = 0; i < names.n && length < (int)sizeof list; i++)
        length += snprintf(list + length, sizeof list - (size_t)length, "%s%s", i ? ", " : "", names.at[i]);
    return hr_fail(error, HEPRECO_ERR_INPUT, "the column '%s' is missing; the file has %s", name,
                   names.n ? list : "no columns");
}

static hepreco_status place_field(hr_names names, hr_field *field, hr_error *error)
{
    const char *name = field->spec.name;
    int twin;
    field->cell = hr_find_name(names, name, &twin);
    int foreign = field->cell < 0 ? hr_find_foreign_unit(names, name) : -1;
    if (foreign >= 0)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "the column '%s' seems to have another unit than ours, which are cm, GeV, ns, T and rad: "
                       "convert it, and name it '%s'",
                       names.at[foreign], name);
    if (field->cell < 0 && field->spec.role == HR_REQUIRED)
        return missing_column(names, name, error);
    if (twin >= 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "columns %d and %d are both '%s'", field->cell + 1, twin + 1, name);
    return HEPRECO_OK;
}

bool hr_fields_include(const hr_fields *fields, int cell)
{
    for (int f = 0; f < fields->n; f++)
        if (fields->at[f].cell == cell)
            return true;
    return fields->event.cell == cell;
}

static hepreco_status choose_declared(hr_fields *fields, const hr_selection *request, hr_error *error)
{
    const hr_schema *schema = request->schema;
    for (int c = 0; schema && c < schema->n_columns; c++) {
        hr_field field = {.spec = schema->columns[c]};
        if (request->for_chain && field.spec.role == HR_WRITTEN)
            continue;
        field.needs_value = request->for_chain || field.spec.role == HR_REQUIRED;
        if (schema->labelled_column && strcmp(schema->labelled_column, field.spec.name) == 0)
            field.labels = schema->labels;
        HR_TRY(place_field(fields->names, &field, error));
        if (field.cell >= 0)
            fields->at[fields->n++] = field;
    }
    return HEPRECO_OK;
}

static void choose_constants(hr_fields *fields)
{
    hr_names names = fields->names;
    hr_event_name best = fields->event.cell < 0 ? HR_EVENT_HINT : HR_EVENT_NAME;
    for (int i = 0; i < names.n; i++)
        fields->is_constant[i] = i != fields->event.cell && hr_divides_events(hr_rate_event_name(names.at[i]), best);
}

hepreco_status hr_fields_choose(hr_fields *fields, const hr_selection *request, hr_error *error)
{
    hr_names names = fields->names;
    if (!(fields->at = calloc((size_t)(request->schema ? request->schema->n_columns : 0) + (size_t)names.n + 1,
                              sizeof *fields->at)) ||
        !(fields->is_constant = calloc((size_t)names.n + 1, sizeof *fields->is_constant)))
        return hr_out_of_memory(error);
    const char *event = request->event_column ? request->event_column : "event";
    fields->event = (hr_field){.spec = {event, HEPRECO_I64, false, HR_OPTIONAL}, .needs_value = true};
    HR_TRY(place_field(names, &fields->event, error));
    fields->has_events = *event;
    fields->workers = request->workers;
    if (!request->event_column)
        choose_constants(fields);
    HR_TRY(choose_declared(fields, request, error));
    bool reads_others = request->other_columns || (request->schema && request->schema->ignored);
    for (int i = 0; reads_others && i < names.n; i++) {
        if (!names.at[i][0] || hr_fields_include(fields, i))
            continue;
        hr_field *field = &fields->at[fields->n++];
        *field = (hr_field){.spec = {names.at[i], HEPRECO_I64, false, HR_OPTIONAL},
                            .is_inferred = true,
                            .drops_words = !request->other_columns};
        HR_TRY(place_field(names, field, error));
    }

    fields->row_bytes = sizeof(int64_t); /* its line */
    for (int f = 0; f < fields->n; f++)
        fields->row_bytes += hr_type_bytes(fields->at[f].spec.type);
    fields->refuses_events = request->max_memory;
    fields->most_bytes = (request->max_memory ? request->max_memory : hr_usable_memory()) / HR_INPUT_SHARE;
    fields->most_bytes = fields->most_bytes < HR_ALWAYS_READ_BYTES ? HR_ALWAYS_READ_BYTES : fields->most_bytes;
    return HEPRECO_OK;
}

hepreco_status hr_fields_bind(hr_fields *fields, hr_frame *frame, hr_error *error)
{
    HR_TRY(hr_frame_add_columns(frame, NULL, 0, error));
    for (hr_field *field = fields->at; field < fields->at + fields->n; field++) {
        HR_TRY(hr_frame_add_columns(frame, &field->spec, 1, error));
        field->column = hr_frame_find(frame, field->spec.name);
        if (field->labels)
            frame->table.columns[field->column].labels = field->labels;
    }
    return HEPRECO_OK;
}

bool hr_fields_fit(const hr_fields *fields, int64_t n_rows, size_t list_bytes)
{
    return list_bytes <= fields->most_bytes &&
           (size_t)n_rows <= (fields->most_bytes - list_bytes) / fields->row_bytes &&
           (n_rows <= HR_MAX_EVENT_ROWS || !fields->refuses_events);
}

hepreco_status hr_fields_overflow(const hr_fields *fields, hr_frame *frame, int64_t n_rows, hr_error *error)
{
    if (!fields->refuses_events)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "the table takes more than %zu bytes, which is too much for this machine", fields->most_bytes);
    char why[HR_MESSAGE_BYTES];
    if (n_rows > HR_MAX_EVENT_ROWS && fields->most_bytes / fields->row_bytes > HR_MAX_EVENT_ROWS)
        snprintf(why, sizeof why, "it has more than %d rows", HR_MAX_EVENT_ROWS);
    else
        snprintf(why, sizeof why, "%s (more than %zu bytes)", HR_TOO_MANY_ROWS, fields->most_bytes);
    hr_frame_refuse_event(frame, why);
    return HEPRECO_OK;
}

hepreco_status hr_fields_not_constant(const hr_fields *fields, int cell, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT,
                   "the column '%s' changes within what would be one event: give each event its own number in a "
                   "column 'event', or leave '%s' out if the rows are one event",
                   fields->names.at[cell], fields->names.at[cell]);
}
