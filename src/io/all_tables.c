
#include "io/foreign_files.h"
#include "io/record.h"
#include "io/table_files.h"

#include <limits.h>
#include <string.h>

enum { MOST_SCHEMAS = 2 * HR_MAX_TABLES };

/* The chain's tables, and then those that only its truth has. */
static int list_schemas(const hr_chain_tools *tools, const hr_kind *kind, hr_schema schemas[MOST_SCHEMAS])
{
    int n = kind->n_tables;
    memcpy(schemas, kind->tables, sizeof *schemas * (size_t)n);
    for (int t = 0; tools->scorer && t < tools->scorer->n_truth; t++)
        if (hr_find_schema(schemas, n, tools->scorer->truth[t].name) < 0)
            schemas[n++] = tools->scorer->truth[t];
    return n;
}

/* The schema that has most of the file's columns, and how many; that of its name first. */
static int fit_file(const hr_reader *reader, const hr_schema *schemas, int n, int *most)
{
    int best = 0;
    *most = 0;
    for (int t = 0; t < n; t++) {
        int fit = hr_count_columns(reader, &schemas[t]);
        bool is_named = hr_is_same_table(basename(hr_reader_path(reader)), schemas[t].name);
        if (fit > *most || (fit && is_named))
            best = t, *most = fit;
        if (fit && is_named)
            break;
    }
    return best;
}

static const hr_chain_tools *recorded_chain(const char *path)
{
    json_t *record = NULL;
    hr_find_record(path, NULL, &record, &(hr_error){0});
    const hr_chain_tools *tools = hr_find_chain_tools(hr_json_string(record, "chain"));
    json_decref(record);
    return tools;
}

void hr_choose_chain(hepreco_request *request)
{
    if (!request->tools && request->n_inputs)
        request->tools = recorded_chain(request->inputs[0]);
    request->tools = request->tools ? request->tools : hr_all_chain_tools[0];
}

hr_reader *hr_try_table(const hepreco_request *request, const char *path, const char *name)
{
    char file[PATH_MAX];
    hr_reader *reader = NULL;
    if (hr_find_table(file, path, name) || hr_is_plain_file(path))
        hr_open_table(request, &reader, hr_is_folder(path) ? file : path, &(hr_error){0});
    return reader;
}

/* TrackML's and ACTS's hits, which more than one chain reads, go to the first. */
const hr_chain_tools *hr_recognise_chain(const hepreco_request *request, const char *path)
{
    const hr_chain_tools *best = recorded_chain(path);
    if (best)
        return best;
    hr_reader *file = hr_is_folder(path) ? NULL : hr_try_table(request, path, "");
    bool is_foreign = file && (hr_reader_has(file, "volume_id") || hr_reader_has(file, "geometry_id"));
    for (int k = 0, most = 0; hr_all_chain_tools[k] && !is_foreign; k++) {
        hr_schema schemas[MOST_SCHEMAS];
        int fit = 0, n = list_schemas(hr_all_chain_tools[k], hr_all_chain_tools[k]->kind, schemas);
        if (file)
            fit_file(file, schemas, n, &fit);
        for (int t = 0; hr_is_folder(path) && t < n; t++) {
            hr_reader *table = hr_try_table(request, path, schemas[t].name);
            fit += hr_count_columns(table, &schemas[t]);
            hr_reader_close(table);
        }
        if (fit > most)
            best = hr_all_chain_tools[k], most = fit;
    }
    hr_reader_close(file);
    return best ? best : hr_all_chain_tools[0];
}

/* Only the chain's usual input must have the columns that the chain needs. Takes the reader. */
static hepreco_status add_table(const hr_chain_setup *setup, hr_event_reader **input, hr_reader *reader,
                                hr_schema schema, hr_error *error)
{
    hr_column_spec columns[HR_MAX_COLUMNS];
    bool is_input = strcmp(schema.name, setup->tools->input) == 0;
    for (int c = 0; c < schema.n_columns; c++) {
        columns[c] = schema.columns[c];
        columns[c].role = is_input && columns[c].role == HR_REQUIRED ? HR_REQUIRED : HR_OPTIONAL;
    }
    schema.columns = columns;
    hr_selection selection = hr_event_selection(setup, &schema);
    selection.for_chain = false;
    selection.other_columns = true;
    return hr_add_table(setup->request, input, reader, &selection, error);
}

hepreco_status hr_add_any_table(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error)
{
    enum { FEWEST_COLUMNS = 3 }; /* with fewer, it is more likely the usual input under other names */
    if (hr_reader_has(reader, "px") && hr_reader_has(reader, "q")) {
        hr_fail(error, HEPRECO_ERR_INPUT, "%s has true particles, which are read with their hits: name those",
                hr_reader_path(reader));
        hr_reader_close(reader);
        return error->status;
    }
    hr_schema schemas[MOST_SCHEMAS];
    int n = list_schemas(setup->tools, setup->kind, schemas);
    int fit, place = fit_file(reader, schemas, n, &fit);
    if (fit < FEWEST_COLUMNS && fit < schemas[place].n_columns - 1)
        place = hr_find_schema(schemas, n, setup->tools->input);
    return add_table(setup, input, reader, schemas[place], error);
}

/* Adds the tables that the folder's record lists and the chain does not know, such as a plug-in's. */
static int add_recorded(hr_chain_setup *setup, hr_schema schemas[MOST_SCHEMAS], int n)
{
    const char *name;
    const json_t *count;
    json_t *rows = json_object_get(setup->input_record, "rows");
    setup->kept_names = setup->kept_names ? setup->kept_names : json_array();
    if (json_array_append(setup->kept_names, rows) != 0)
        return n;
    json_object_foreach (rows, name, count)
        if (n < MOST_SCHEMAS && hr_find_schema(schemas, n, name) < 0)
            schemas[n++] = (hr_schema){.name = name};
    return n;
}

hepreco_status hr_open_all_tables(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    bool can_be_read_twice = hr_is_folder(path) || hr_is_plain_file(path);
    if (can_be_read_twice && hr_open_foreign_truth(setup, path, input, &(hr_error){0}) && *input) {
        (*input)->close(*input);
        *input = NULL;
    }
    if (*input || !hr_is_folder(path))
        return HEPRECO_OK;
    hr_schema schemas[MOST_SCHEMAS];
    int n = add_recorded(setup, schemas, list_schemas(setup->tools, setup->kind, schemas));
    for (int t = 0; t < n; t++) {
        char file[PATH_MAX];
        hr_reader *reader;
        if (setup->leftovers & HR_BIT(t) || !hr_find_table(file, path, schemas[t].name))
            continue;
        HR_TRY(hr_open_table(setup->request, &reader, file, error));
        HR_TRY(add_table(setup, input, reader, schemas[t], error));
    }
    return hr_add_event_list(*input, path, error);
}
