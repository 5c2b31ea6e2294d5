#include "io/table_files.h"

#include "io/foreign_files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_COLUMNS(X) X(U8, status, HR_REQUIRED)
static const char *const statuses[] = {"done", "refused", "partial", NULL};
const hr_schema hr_event_list = {"events", HR_COLUMNS(EVENT_COLUMNS), .labelled_column = "status", .labels = statuses};

typedef struct {
    hr_event_reader input;
    const hepreco_request *request;
    int n;
    const char *names[HR_MAX_TABLES];
    hr_reader *readers[HR_MAX_TABLES], *list;
    hr_frame listed;
} table_reader;

static hr_reader *leader(const table_reader *tables) { return tables->list ? tables->list : tables->readers[0]; }

bool hr_tables_list_events(const hr_event_reader *input) { return ((const table_reader *)input)->list; }

bool hr_tables_peek(const hr_event_reader *input, int64_t *number)
{
    return hr_reader_peek(leader((const table_reader *)input), number);
}

hepreco_status hr_tables_read_event(hr_event_reader *input, hr_dataset *events, int64_t number, hr_error *error)
{
    table_reader *tables = (table_reader *)input;
    hr_frame_clear(&tables->listed);
    if (tables->list)
        HR_TRY(hr_reader_read_event(tables->list, &tables->listed, number, error));
    for (int i = 0; i < tables->n; i++) {
        hr_frame *frame = events ? hr_dataset_frame(events, tables->names[i]) : NULL;
        HR_TRY(hr_reader_read_event(tables->readers[i], frame, number, error));
    }
    const uint8_t *mark = hr_frame_data(&tables->listed, "status");
    input->mark = tables->listed.table.n_rows ? (hr_event_mark)mark[0] : HR_EVENT_DONE;
    return HEPRECO_OK;
}

hepreco_status hr_tables_check_end(const hr_event_reader *input, const char *others, hr_error *error)
{
    const table_reader *tables = (const table_reader *)input;
    for (int i = 0; i < tables->n; i++) {
        int64_t number;
        if (hr_reader_peek(tables->readers[i], &number))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has event %" PRId64 ", which %s lacks or has in another order",
                           hr_reader_path(tables->readers[i]), number, others);
        if (hr_reader_ends_abruptly(tables->readers[i]))
            hr_tell(tables->request, HEPRECO_NOTE,
                    "%s ends without a line break: if it was cut off, its last value is wrong",
                    hr_reader_path(tables->readers[i]));
    }
    return HEPRECO_OK;
}

static hepreco_status next(hr_event_reader *input, hr_dataset *events, int64_t *number, bool *ended, hr_error *error)
{
    *ended = !hr_tables_peek(input, number);
    if (*ended)
        return hr_tables_check_end(input, hr_reader_path(leader((table_reader *)input)), error);
    return hr_tables_read_event(input, events, *number, error);
}

static void close_tables(hr_event_reader *input)
{
    table_reader *tables = (table_reader *)input;
    for (int i = 0; i < tables->n; i++)
        hr_reader_close(tables->readers[i]);
    hr_reader_close(tables->list);
    hr_frame_free(&tables->listed);
    free(tables);
}

static const char *file_of(const hr_event_reader *input, const char *stage)
{
    const table_reader *tables = (const table_reader *)input;
    for (int i = 0; i < tables->n; i++)
        if (strcmp(tables->names[i], stage) == 0)
            return hr_reader_path(tables->readers[i]);
    return NULL;
}

hepreco_status hr_add_table(const hepreco_request *request, hr_event_reader **input, hr_reader *reader,
                            const hr_selection *selection, hr_error *error)
{
    table_reader *tables = *input ? (table_reader *)*input : calloc(1, sizeof *tables);
    if (!tables || tables->n == HR_MAX_TABLES) {
        hr_reader_close(reader);
        return tables ? hr_fail(error, HEPRECO_ERR_INPUT, "there are more than %d tables", HR_MAX_TABLES)
                      : hr_out_of_memory(error);
    }
    *input = &tables->input;
    tables->input = (hr_event_reader){.next = next, .close = close_tables, .file = file_of, .fills_chunks = true};
    tables->request = request;
    tables->names[tables->n] = selection->schema->name;
    tables->readers[tables->n++] = reader;
    return hr_reader_select(reader, selection, error);
}

static hepreco_status add_file(const hepreco_request *request, hr_event_reader **input, const char *path,
                               const hr_selection *selection, hr_error *error)
{
    hr_reader *reader;
    HR_TRY(hr_open_table(request, &reader, path, error));
    return hr_add_table(request, input, reader, selection, error);
}

hepreco_status hr_add_event_list(hr_event_reader *input, const char *folder, hr_error *error)
{
    table_reader *tables = (table_reader *)input;
    char path[PATH_MAX];
    if (!tables || !hr_find_table(path, folder, hr_event_list.name))
        return HEPRECO_OK;
    HR_TRY(hr_open_table(tables->request, &tables->list, path, error));
    if (hr_reader_has(tables->list, "event") && hr_reader_has(tables->list, "status"))
        return hr_reader_select(tables->list, &(hr_selection){.schema = &hr_event_list}, error);
    hr_reader_close(tables->list);
    tables->list = NULL;
    return HEPRECO_OK;
}

int hr_recognise_table(const hr_reader *reader, const hr_schema *schemas, int n)
{
    int best = -1, most = 0;
    for (int t = 0; t < n; t++) {
        int n_required = 0, n_present = 0;
        for (const hr_column_spec *spec = schemas[t].columns; spec < schemas[t].columns + schemas[t].n_columns;
             spec++) {
            n_required += spec->role == HR_REQUIRED;
            n_present += spec->role == HR_REQUIRED && hr_reader_has(reader, spec->name);
        }
        if (n_present == n_required && n_required &&
            hr_is_same_table(basename(hr_reader_path(reader)), schemas[t].name))
            return t;
        if (n_present == n_required && n_required > most) {
            most = n_required;
            best = t;
        }
    }
    return best;
}

hepreco_status hr_open_tables(const hepreco_request *request, const char *path, const hr_schema *schemas, int n,
                              uint32_t optional, int64_t number, hr_event_reader **input, hr_error *error)
{
    char folder[PATH_MAX], file[PATH_MAX];
    hr_folder_of(folder, path);
    hr_reader *named = NULL;
    if (!hr_is_folder(path))
        HR_TRY(hr_open_table(request, &named, path, error));
    int place = named ? hr_recognise_table(named, schemas, n) : -1;
    place = named && place < 0 ? 0 : place;
    hepreco_status status = HEPRECO_OK;
    for (int t = 0; t < n && !status; t++) {
        hr_selection selection = {.schema = &schemas[t], .event_number = number};
        if (t == place) {
            status = hr_add_table(request, input, named, &selection, error);
            named = NULL;
        } else if (hr_find_table(file, folder, schemas[t].name))
            status = add_file(request, input, file, &selection, error);
        else if (!(optional & HR_BIT(t)))
            status = hr_fail(error, HEPRECO_ERR_INPUT, "%s has no %s.csv", folder, schemas[t].name);
    }
    hr_reader_close(named);
    return status ? status : hr_add_event_list(*input, path, error);
}

/* The tables that a run to the last stage would read, or 0 if those that are there fall short. The last stage is made
 * again, as are those that plug-ins have added after it. */
static uint32_t trace_inputs(const hepreco_chain *chain, int last, uint32_t present)
{
    hr_plan plan;
    return hr_plan_run(chain, last, present & (HR_BIT(last) - 1), &plan) ? plan.given : 0;
}

/* Final results after a folder's last other table are made again if they can be. They may also be its truth. */
static uint32_t choose_tables(const hepreco_chain *chain, int last, uint32_t present)
{
    const hr_kind *kind = chain->kind;
    uint32_t fresh = present;
    for (int t = last; t >= 0 && (kind->tables[t].is_result || t == last || !(present & HR_BIT(t))); t--)
        fresh &= ~HR_BIT(t);
    uint32_t used = trace_inputs(chain, last, fresh);
    for (int t = 0; used && t < last; t++) /* a result that no later stage needs is still passed on */
        used |= kind->tables[t].is_result ? fresh & HR_BIT(t) : 0;
    return used ? used : trace_inputs(chain, last, present);
}

hr_selection hr_event_selection(const hr_chain_setup *setup, const hr_schema *schema)
{
    return (hr_selection){.schema = schema,
                          .event_number = setup->input_number,
                          .for_chain = true,
                          .max_memory = hr_memory_limit(setup->chain),
                          .workers = setup->readers};
}

static hepreco_status open_folder(hr_chain_setup *setup, const char *folder, hr_event_reader **input, hr_error *error)
{
    const hr_kind *kind = setup->kind;
    char path[PATH_MAX], names[200] = "";
    uint32_t present = 0;
    for (int t = 0; t < kind->n_tables; t++)
        present |= hr_find_table(path, folder, kind->tables[t].name) ? HR_BIT(t) : 0;
    present &= ~setup->leftovers;
    uint32_t used = choose_tables(setup->chain, hr_last_stage(setup), present);
    if (!used && setup->stop_after) /* the run ends with its input */
        used = present & HR_BIT(hr_last_stage(setup));
    if (!used && setup->tools->open_table) {
        HR_TRY(hr_open_event_files(setup, folder, hr_open_input, input, error));
        if (*input)
            return HEPRECO_OK;
    }
    if (!used)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no %s.csv, nor other tables that the %s can be made from",
                       folder, setup->tools->input, kind->tables[hr_last_stage(setup)].name);
    for (int t = 0; t < kind->n_tables; t++) {
        hr_selection selection = hr_event_selection(setup, &kind->tables[t]);
        if (used & HR_BIT(t) && hr_find_table(path, folder, kind->tables[t].name)) {
            HR_TRY(add_file(setup->request, input, path, &selection, error));
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", names[0] ? ", " : "", basename(path));
        }
    }
    hr_tell(setup->request, HEPRECO_NOTE, "%s: reading %s", folder, names);
    return hr_add_event_list(*input, folder, error);
}

static bool has_csv_of_hits(const char *folder)
{
    json_t *names = hr_list_folder(folder, "*@(hits|spacepoint|spacepoints|measurements).csv*");
    bool has_some = json_array_size(names);
    json_decref(names);
    return has_some;
}

/* A folder that has ACTS's trees alone stands for its space points or else its hits, beside which the truth is. */
static const char *tree_of_acts(const char *path, char file[PATH_MAX])
{
    if (!hr_is_folder(path) || hr_find_file(file, path, "run.json") || has_csv_of_hits(path))
        return path;
    return hr_find_file(file, path, "spacepoints.root") || hr_find_file(file, path, "hits.root") ? file : path;
}

hepreco_status hr_open_truth(hr_chain_setup *setup, const char *path, const hr_schema *schemas, int n,
                             uint32_t optional, hr_event_reader **input, hr_error *error)
{
    char tree[PATH_MAX];
    path = tree_of_acts(path, tree);
    HR_TRY(hr_open_foreign_truth(setup, path, input, error));
    return *input ? HEPRECO_OK
                  : hr_open_tables(setup->request, path, schemas, n, optional, setup->input_number, input, error);
}

hepreco_status hr_open_input(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    if (setup->truth)
        return hr_open_truth(setup, path, setup->truth, setup->n_truth, setup->optional_truth, input, error);
    const hr_chain_tools *tools = setup->tools;
    const hr_kind *kind = setup->kind;
    char tree[PATH_MAX];
    path = tree_of_acts(path, tree);
    bool wants_all = hr_flag_value(setup->request, "all_tables");
    if (tools->open_path)
        HR_TRY(tools->open_path(setup, path, input, error));
    if (!*input && wants_all)
        HR_TRY(hr_open_all_tables(setup, path, input, error));
    if (*input || hr_is_folder(path))
        return *input ? HEPRECO_OK : open_folder(setup, path, input, error);

    hr_reader *reader;
    HR_TRY(hr_open_table(setup->request, &reader, path, error));
    hepreco_status status = tools->open_table ? tools->open_table(setup, reader, input, error) : HEPRECO_OK;
    if (status && !*input)
        hr_reader_close(reader);
    if (status || *input)
        return status;
    if (wants_all)
        return hr_add_any_table(setup, reader, input, error);
    /* A table that cannot start the chain alone is more likely the usual input with a column missing. */
    int place = hr_recognise_table(reader, kind->tables, kind->n_tables);
    if (place < 0 || (!trace_inputs(setup->chain, hr_last_stage(setup), HR_BIT(place)) &&
                      !hr_is_same_table(basename(hr_reader_path(reader)), kind->tables[place].name)))
        place = hr_find_schema(kind->tables, kind->n_tables, tools->input);
    hr_selection selection = hr_event_selection(setup, &kind->tables[place]);
    return hr_add_table(setup->request, input, reader, &selection, error);
}
