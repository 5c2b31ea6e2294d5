#include "tools/checksum.h"

#include <zlib.h>

static uint32_t add(uint32_t checksum, const void *data, size_t bytes)
{
    return bytes ? (uint32_t)crc32_z(checksum, data, bytes) : checksum;
}

uint32_t hr_checksum(uint32_t checksum, const hepreco_table *table, int64_t n_events)
{
    size_t n_rows = (size_t)table->offsets[n_events];
    checksum = add(checksum, table->offsets, sizeof(int64_t) * ((size_t)n_events + 1));
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        if (column->offsets)
            checksum = add(checksum, column->offsets, sizeof(int64_t) * (n_rows + 1));
        checksum =
            add(checksum, column->data, column->stride * (column->offsets ? (size_t)column->offsets[n_rows] : n_rows));
    }
    return checksum;
}
