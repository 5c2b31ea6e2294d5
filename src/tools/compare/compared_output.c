#include "tools/compare/compared_output.h"

#include "io/table_files.h"
#include "tools/compare/identity.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { WORTH_OF_NAME = 2 }; /* columns: what a file gains by having a table's name in its own */

static bool has_all(const hr_reader *reader, const char *const *names)
{
    while (*names && hr_reader_has(reader, *names))
        names++;
    return !*names;
}

static int count_columns(const hr_reader *reader, const hr_kind *kind, const hr_schema *schema)
{
    const hr_identity *identity = hr_find_identity(hr_rules_of(kind), schema->name);
    int n = hr_count_columns(reader, schema);
    bool is_enough =
        identity ? has_all(reader, identity->keys) && has_all(reader, identity->position) : n == schema->n_columns;
    return is_enough ? n : 0;
}

/* A folder's file is its table whatever it holds, so that a column that it lacks is reported as that. */
static hepreco_status fit_table(hr_compared_output *output, const hr_kind *kind, const hr_schema *schema, int *fit,
                                hr_error *error)
{
    char path[PATH_MAX];
    hr_reader *reader;
    if (output->is_file) {
        *fit = count_columns(output->reader, kind, schema);
        *fit += *fit && strstr(basename(output->path), schema->name) ? WORTH_OF_NAME : 0;
    } else if (hr_find_table(path, output->path, schema->name)) {
        HR_TRY(hr_open_table(output->request, &reader, path, error));
        *fit = 1 + count_columns(reader, kind, schema);
        hr_reader_close(reader);
    }
    return HEPRECO_OK;
}

static hepreco_status take_list(hr_compared_output *output, const hr_frame *list, hr_error *error)
{
    const int64_t *events = hr_frame_data(list, "event");
    const uint8_t *marks = hr_frame_data(list, "status");
    for (int64_t row = 0; row < list->table.n_rows; row++)
        if (!hr_append(&output->listed, events[row]) ||
            (marks[row] == HR_EVENT_REFUSED &&
             !hr_append(&output->refusals, (hr_refusal_mark){events[row], HR_WHOLE_EVENT})))
            return hr_out_of_memory(error);
    hr_sort_list(&output->refusals, hr_by_two_int64s);
    return hr_add_events(output, events, list->table.n_rows, error);
}

/* The list of events holds for a folder, and for those files in it that a run wrote. */
static hepreco_status read_events(hr_compared_output *output, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    hr_folder_of(folder, output->path);
    bool applies = !output->is_file;
    for (int k = 0; k < HR_N_KINDS; k++)
        for (int t = 0; t < hr_kinds[k]->n_tables; t++)
            applies |= output->fit[k][t] && hr_find_table(path, folder, hr_kinds[k]->tables[t].name) &&
                       strcmp(basename(path), basename(output->path)) == 0;
    if (!applies || !hr_find_table(path, folder, hr_event_list.name))
        return HEPRECO_OK;
    hr_reader *reader;
    hr_frame list = {0};
    HR_TRY(hr_open_table(output->request, &reader, path, error));
    output->lists_events = has_all(reader, (const char *[]){"event", "status", NULL});
    static const hr_column_spec columns[] = {{"event", HR_KIND_I64, HR_REQUIRED}, {"status", HR_KIND_U8, HR_REQUIRED}};
    hr_schema schema = hr_event_list;
    schema.columns = columns, schema.n_columns = HR_COUNT(columns);
    bool failed = output->lists_events &&
                  (hr_reader_select(reader, &(hr_selection){.schema = &schema, .event_column = ""}, error) ||
                   hr_reader_read(reader, &list, error) || take_list(output, &list, error));
    hr_frame_free(&list);
    hr_reader_close(reader);
    return failed ? error->status : HEPRECO_OK;
}

hepreco_status hr_open_compared(hr_compared_output *output, const hepreco_request *request, const char *path,
                                hr_error *error)
{
    *output = (hr_compared_output){.request = request, .path = path, .is_file = !hr_is_folder(path)};
    if (output->is_file)
        HR_TRY(hr_open_table(output->request, &output->reader, path, error));
    for (int k = 0; k < HR_N_KINDS; k++)
        for (int t = 0; t < hr_kinds[k]->n_tables; t++)
            HR_TRY(fit_table(output, hr_kinds[k], &hr_kinds[k]->tables[t], &output->fit[k][t], error));
    return read_events(output, error);
}

void hr_close_compared(hr_compared_output *output)
{
    hr_reader_close(output->reader);
    free(output->events.at);
    free(output->listed.at);
    free(output->refusals.at);
    *output = (hr_compared_output){0};
}

void hr_recognise_compared(hr_compared_output *output, const char *chain, const char *stage)
{
    int best = 0, of_kind[HR_N_KINDS] = {0};
    for (int k = 0; k < HR_N_KINDS; k++) {
        output->tables[k] = 0;
        for (int t = 0; t < hr_kinds[k]->n_tables && (!chain || strcmp(chain, hr_kinds[k]->name) == 0); t++) {
            int fit = output->fit[k][t];
            bool is_wanted = fit && (!stage || strcmp(stage, hr_kinds[k]->tables[t].name) == 0);
            output->tables[k] |= is_wanted ? HR_BIT(t) : 0;
            if (!output->is_file)
                of_kind[k] += fit;
            else if (is_wanted && fit > of_kind[k])
                of_kind[k] = fit;
        }
        best = of_kind[k] > best ? of_kind[k] : best;
    }
    for (int k = 0; k < HR_N_KINDS; k++)
        for (int t = 0; t < hr_kinds[k]->n_tables; t++)
            if ((output->is_file ? output->fit[k][t] : of_kind[k]) < best)
                output->tables[k] &= ~HR_BIT(t);
}

void hr_widen_compared(hr_compared_output *output)
{
    for (int k = 0; k < HR_N_KINDS && output->is_file; k++)
        for (int t = 0; t < hr_kinds[k]->n_tables && output->tables[k]; t++)
            output->tables[k] |= output->fit[k][t] && hr_kinds[k]->tables[t].is_result ? HR_BIT(t) : 0;
}

void hr_describe_compared(const hr_compared_output *output, char *text, size_t bytes)
{
    int k = 0;
    while (k < HR_N_KINDS - 1 && !output->tables[k])
        k++;
    snprintf(text, bytes, "%s", output->tables[k] ? hr_kinds[k]->name : "no table that hepreco knows");
    for (int t = 0, n = 0; t < hr_kinds[k]->n_tables; t++)
        if (output->tables[k] & HR_BIT(t))
            snprintf(text + strlen(text), bytes - strlen(text), "%s %s", n++ ? output->is_file ? " or" : "," : "",
                     hr_kinds[k]->tables[t].name);
}

void hr_file_of_compared(const hr_compared_output *output, const hr_schema *schema, char *file)
{
    snprintf(file, PATH_MAX, "%s", output->path);
    if (!output->is_file)
        hr_find_table(file, output->path, schema->name);
}

hepreco_status hr_open_side(hr_compared_output *output, const hr_schema *schema, const char *const *required,
                            bool by_event, hr_side *side, hr_error *error)
{
    hr_file_of_compared(output, schema, side->file);
    side->reader = output->reader;
    output->reader = NULL;
    if (!side->reader)
        HR_TRY(hr_open_table(output->request, &side->reader, side->file, error));
    side->schema = schema ? *schema : (hr_schema){0};
    for (int c = 0; c < side->schema.n_columns; c++) {
        side->specs[c] = side->schema.columns[c];
        side->specs[c].role = hr_is_listed(required, side->specs[c].name) ? HR_REQUIRED : HR_OPTIONAL;
    }
    if (!by_event && hr_reader_has(side->reader, "event"))
        side->specs[side->schema.n_columns++] = (hr_column_spec){"event", HR_KIND_I64, HR_REQUIRED};
    side->schema.columns = side->specs;
    hr_selection selection = {.schema = &side->schema, .event_column = by_event ? NULL : "", .other_columns = true};
    return hr_reader_select(side->reader, &selection, error);
}

hepreco_status hr_read_refused_parts(hr_compared_output *output, const hr_schema *refused, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    hr_folder_of(folder, output->path);
    if ((output->is_file && !output->lists_events) || !hr_find_table(path, folder, refused->name))
        return HEPRECO_OK;
    hr_column_spec part = {refused->columns[0].name, HR_KIND_I64, HR_REQUIRED};
    hr_schema schema = {refused->name, .columns = &part, .n_columns = 1};
    hr_frame rows = {0};
    hepreco_status status = hr_read_table(output->request, path, &(hr_selection){.schema = &schema}, &rows, error);
    const int64_t *parts = hr_frame_data(&rows, part.name);
    for (int64_t e = 0; !status && e < rows.table.n_events; e++)
        for (int64_t row = rows.table.offsets[e]; !status && row < rows.table.offsets[e + 1]; row++)
            if (!hr_append(&output->refusals, (hr_refusal_mark){rows.table.numbers[e], parts[row]}))
                status = hr_out_of_memory(error);
    hr_frame_free(&rows);
    hr_sort_list(&output->refusals, hr_by_two_int64s);
    return status;
}

bool hr_is_refused(const hr_compared_output *output, int64_t event, int64_t part)
{
    return hr_search_list(&output->refusals, (&(hr_refusal_mark){event, part}), hr_by_two_int64s);
}

hepreco_status hr_add_events(hr_compared_output *output, const int64_t *events, int64_t n, hr_error *error)
{
    hr_event_numbers *all = &output->events;
    for (int64_t i = 0; i < n; i++)
        if ((i == 0 || events[i] != events[i - 1]) && !hr_append(all, events[i]))
            return hr_out_of_memory(error);
    hr_sort_list(all, hr_by_int64);
    int64_t n_kept = 0;
    for (int64_t i = 0; i < all->n; i++)
        if (i == 0 || all->at[i] != all->at[i - 1])
            all->at[n_kept++] = all->at[i];
    all->n = n_kept;
    return HEPRECO_OK;
}

bool hr_has_event(const hr_compared_output *output, int64_t event)
{
    return hr_search_list(&output->events, &event, hr_by_int64);
}
