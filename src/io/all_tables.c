#include "io/all_tables.h"

#include "io/record.h"
#include "io/save.h"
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

static int count_columns(const hr_reader *reader, const hr_schema *schema)
{
    int n = 0;
    for (int c = 0; c < schema->n_columns; c++)
        n += hr_reader_has(reader, schema->columns[c].name);
    return n;
}

/* The schema that has most of the file's columns, and how many; that of its name first. */
static int fit_file(const hr_reader *reader, const hr_schema *schemas, int n, int *most)
{
    const char *file = basename(hr_reader_path(reader));
    int best = 0;
    *most = 0;
    for (int t = 0; t < n; t++) {
        int fit = count_columns(reader, &schemas[t]);
        bool is_named = strcspn(file, ".") == strlen(schemas[t].name) && strstr(file, schemas[t].name) == file;
        if (fit > *most || (fit && is_named))
            best = t, *most = fit;
        if (fit && is_named)
            break;
    }
    return best;
}

static int fit_folder(const hepreco_request *request, const char *folder, const hr_schema *schemas, int n)
{
    int fit = 0;
    for (int t = 0; t < n; t++) {
        char path[PATH_MAX];
        hr_reader *reader = NULL;
        if (hr_find_table(request, path, folder, schemas[t].name) &&
            !hr_open_table(request, &reader, path, &(hr_error){0}))
            fit += count_columns(reader, &schemas[t]);
        hr_reader_close(reader);
    }
    return fit;
}

/* TrackML's and ACTS's hits, which more than one chain reads, go to the first. */
hepreco_status hr_recognise_chain(const hepreco_request *request, const char *path, const hr_chain_tools **tools,
                                  hr_error *error)
{
    json_t *record = NULL;
    HR_TRY(hr_find_record(path, NULL, &record, error));
    *tools = hr_find_chain_tools(hr_text_in(record, "chain"));
    json_decref(record);
    if (*tools)
        return HEPRECO_OK;
    *tools = hr_all_chain_tools[0];
    hr_reader *reader = NULL;
    if (hr_is_plain_file(path) && hr_open_table(request, &reader, path, &(hr_error){0}))
        return HEPRECO_OK; /* the chain may know it, or else says what is wrong */
    bool is_foreign = reader && (hr_reader_has(reader, "volume_id") || hr_reader_has(reader, "geometry_id"));
    for (int k = 0, most = 0; hr_all_chain_tools[k] && !is_foreign; k++) {
        hr_schema schemas[MOST_SCHEMAS];
        int fit, n = list_schemas(hr_all_chain_tools[k], hr_all_chain_tools[k]->kind, schemas);
        if (reader)
            fit_file(reader, schemas, n, &fit);
        else
            fit = fit_folder(request, path, schemas, n);
        if (fit > most)
            *tools = hr_all_chain_tools[k], most = fit;
    }
    hr_reader_close(reader);
    return HEPRECO_OK;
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
    return hr_add_table_file(setup->request, input, reader, &selection, error);
}

static hepreco_status open_file(hr_chain_setup *setup, const char *path, const hr_schema *schemas, int n,
                                hr_event_reader **input, hr_error *error)
{
    enum { FEWEST_COLUMNS = 3 }; /* with fewer, it is more likely the usual input under other names */
    hr_reader *reader;
    HR_TRY(hr_open_table(setup->request, &reader, path, error));
    hepreco_status status =
        setup->tools->open_table ? setup->tools->open_table(setup, reader, input, error) : HEPRECO_OK;
    if (*input)
        return status;
    if (!status && hr_reader_has(reader, "px") && hr_reader_has(reader, "q"))
        status = hr_fail(error, HEPRECO_ERR_INPUT, "%s has true particles, which are read with their hits: name those",
                         path);
    if (status) {
        hr_reader_close(reader);
        return status;
    }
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

static hepreco_status open_folder(hr_chain_setup *setup, const char *folder, hr_schema schemas[MOST_SCHEMAS], int n,
                                  hr_event_reader **input, hr_error *error)
{
    n = add_recorded(setup, schemas, n);
    for (int t = 0; t < n; t++) {
        char path[PATH_MAX];
        hr_reader *reader;
        if (setup->leftovers & HR_BIT(t) || !hr_find_table(setup->request, path, folder, schemas[t].name))
            continue;
        HR_TRY(hr_open_table(setup->request, &reader, path, error));
        HR_TRY(add_table(setup, input, reader, schemas[t], error));
    }
    return *input ? hr_add_event_list(*input, folder, error) : HEPRECO_OK;
}

hepreco_status hr_open_all_tables(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    const hr_chain_tools *tools = setup->tools;
    bool can_be_read_twice = hr_is_folder(path) || hr_is_plain_file(path);
    if (tools->open_path)
        HR_TRY(tools->open_path(setup, path, input, error));
    if (!*input && can_be_read_twice && tools->open_truth && tools->open_truth(setup, path, input, &(hr_error){0})) {
        if (*input)
            (*input)->close(*input);
        *input = NULL;
    }
    if (*input)
        return HEPRECO_OK;
    hr_schema schemas[MOST_SCHEMAS];
    int n = list_schemas(tools, setup->kind, schemas);
    return hr_is_folder(path) ? open_folder(setup, path, schemas, n, input, error)
                              : open_file(setup, path, schemas, n, input, error);
}
