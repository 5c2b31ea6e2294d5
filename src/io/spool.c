#include "io/spool.h"

#include <errno.h>
#include <jansson.h>

char *hr_spool_header(const hepreco_table *table, int event_position)
{
    json_t *header = json_pack("[i]", event_position);
    int failed = 0;
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        json_t *labels = json_array();
        for (const char *const *label = column->labels; label && *label; label++)
            failed |= json_array_append_new(labels, json_string(*label));
        failed |= json_array_append_new(
            header, json_pack("[sibo]", column->name, (int)column->type, column->offsets != NULL, labels));
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

static void put_number(FILE *file, int64_t number) { fwrite(&number, sizeof number, 1, file); }

static void put_ends(FILE *file, const int64_t *offsets, int64_t n)
{
    put_number(file, n);
    if (n > 0)
        fwrite(offsets + 1, sizeof *offsets, (size_t)n, file);
}

/* The columns of outputs and of frames have no stride, and their lists start at 0. */
int hr_write_spool_rows(FILE *file, const hepreco_table *table, int event_position, int threads)
{
    (void)event_position, (void)threads;
    fwrite(&(hr_spool_block){table->n_events, table->n_rows}, sizeof(hr_spool_block), 1, file);
    put_number(file, table->n_events);
    for (int64_t event = 0; event < table->n_events; event++)
        put_number(file, hepreco_table_event_number(table, event));
    put_number(file, table->n_events);
    for (int64_t event = 0; event < table->n_events; event++)
        put_number(file, hepreco_table_event_status(table, event) != HEPRECO_OK);
    put_ends(file, table->offsets, table->n_events);
    for (int c = 0; table->n_rows && c < table->n_columns; c++) {
        const hepreco_column *column = &table->columns[c];
        int64_t n = column->offsets ? column->offsets[table->n_rows] : table->n_rows;
        if (column->offsets)
            put_ends(file, column->offsets, table->n_rows);
        put_number(file, n);
        if (n > 0)
            fwrite(column->data, column->stride, (size_t)n, file);
    }
    return ferror(file) ? errno : 0;
}
