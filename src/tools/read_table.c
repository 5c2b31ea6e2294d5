/* The table reader in the public API. */
#include "chain/chain.h"
#include "core/job_limits.h"
#include "hepreco/tools.h"
#include "io/reader.h"

#include <stdlib.h>

int hr_reading_threads(const hepreco_chain *chain)
{
    const char *text = json_string_value(json_object_get(chain->choices, "threads"));
    long chosen = text ? strtol(text, NULL, 10) : 0, threads = chosen > 0 ? chosen : hr_default_threads();
    return threads < HR_MOST_WORKERS ? (int)threads : HR_MOST_WORKERS;
}

static void free_frame(void *frame)
{
    hr_frame_free(frame);
    free(frame);
}

/* A table of the usual kind over the frame's arrays, so that the caller can add columns to it. */
static hepreco_status borrow_columns(hepreco_table *table, const hepreco_table *from)
{
    HR_TRY(hepreco_table_set_events(table, from->n_events, from->offsets, from->numbers));
    table->statuses = from->statuses;
    table->refusals = from->refusals;
    for (int c = 0; c < from->n_columns; c++) {
        const hepreco_column *column = &from->columns[c];
        HR_TRY(
            column->offsets
                ? hepreco_table_add_list(table, column->name, column->type, column->data, column->offsets, HEPRECO_HOST)
                : hepreco_table_add_column(table, column->name, column->type, column->data, 0, HEPRECO_HOST));
        table->columns[c].labels = column->labels;
    }
    return HEPRECO_OK;
}

static hepreco_status read_table(const char *path, const hr_selection *selection, hepreco_table **table,
                                 hr_error *error)
{
    hr_frame *frame = calloc(1, sizeof *frame);
    if (!frame)
        return hr_out_of_memory(error);
    hepreco_status status = hr_read_table(NULL, path, selection, frame, error);
    if (!status && (hepreco_table_create(table, frame->table.n_rows) || borrow_columns(*table, &frame->table)))
        status = hr_out_of_memory(error);
    if (status) {
        hepreco_table_destroy(*table);
        *table = NULL;
        free_frame(frame);
        return status;
    }
    (*table)->arrays = frame;
    (*table)->free_arrays = free_frame;
    return HEPRECO_OK;
}

hepreco_status hepreco_read_table(hepreco_chain *chain, const char *name, const char *path, hepreco_table **table)
{
    if (table)
        *table = NULL;
    if (!chain)
        return HEPRECO_ERR_USAGE;
    if (!path || !table)
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "reading a table needs a path, and a place for the table");
    const hr_kind *kind = chain->kind;
    int stage = hr_find_schema(kind->tables, kind->n_tables, name);
    int conditions = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (stage < 0 && conditions < 0)
        return hr_unknown_table(&chain->error, "table", name, kind->tables, kind->n_tables);

    fenv_t callers = hr_set_default_fenv();
    hr_selection selection =
        stage >= 0
            ? (hr_selection){.schema = &kind->tables[stage], .for_chain = true, .max_memory = hr_memory_limit(chain)}
            : (hr_selection){.schema = &kind->conditions[conditions], .for_chain = true, .event_column = ""};
    selection.workers = hr_workers_create(hr_reading_threads(chain));
    hepreco_status status = read_table(path, &selection, table, &chain->error);
    hr_workers_destroy(selection.workers);
    fesetenv(&callers);
    return status;
}
