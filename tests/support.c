#include "support.h"

#include "chain/backend.h"
#include "core/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *shared_data(const char *name)
{
    static char paths[64][512];
    static int next;
    char *path = paths[next++ % HR_COUNT(paths)];
    const char *folder = getenv("HEPRECO_DATA");
    snprintf(path, sizeof paths[0], "%s/%s", folder ? folder : "../shared/data", name);
    if (access(path, R_OK) != 0) {
        fprintf(stderr, "skipped: %s is not there\n", path); /* a Criterion warning would fail the run */
        cr_skip_test("no data");
    }
    return path;
}

hepreco_chain *new_chain(const char *kind, const char *options)
{
    hepreco_chain *chain;
    cr_assert_eq(hepreco_chain_create(&chain, kind), HEPRECO_OK);
    char key[64], value[512];
    for (int length; sscanf(options, " %63[^=]=%511s%n", key, value, &length) == 2; options += length)
        assert_ok(chain, hepreco_set(chain, key, value));
    return chain;
}

const char *const *equivalent_options(void)
{
    static const char *options[10];
    const char *device = getenv("HEPRECO_DEVICE");
    int n = 0;
    options[n++] = hr_cpu_backend(HR_ISA_BASE) ? "threads=1 isa=base" : "threads=1";
    options[n++] = "threads=2 batch=2";
    options[n++] = "threads=3 batch=1000"; /* one batch, so the threads share it */
    options[n++] = "threads=13";
    if (hr_cpu_backend(HR_ISA_V3))
        options[n++] = "threads=1 isa=v3";
    if (device && strcmp(device, "host") == 0)
        options[n++] = "device=host:0,1 threads=1 team_size=3 batch=2";
    if (device && strcmp(device, "gpu") == 0) {
        options[n++] = "device=gpu";
        options[n++] = "device=gpu:0,0 batch=2 team_size=64 teams=1";
    }
    options[n] = NULL;
    return options;
}

void skip_without_lapack(void)
{
    const hr_backend *backend;
    hr_error error = {0};
    hepreco_status status = hr_choose_cpu_backend(HR_ISA_AUTO, true, &backend, &error);
    if (status == HEPRECO_ERR_USAGE)
        cr_skip_test("built without LAPACK");
    cr_assert_eq(status, HEPRECO_OK, "%s", error.message);
}

double cell(const hepreco_table *table, const char *column, int64_t row)
{
    const hepreco_column *found = hepreco_table_column(table, column);
    if (!found)
        cr_assert_fail("no column %s", column);
    return found ? (double)hr_column_value(found, row) : 0;
}

void assert_same_table(const hepreco_table *a, const hepreco_table *b, const char *what)
{
    cr_assert(a && b, "%s: a table is missing", what);
    cr_assert_eq(a->n_rows, b->n_rows, "%s: %ld rows against %ld", what, (long)a->n_rows, (long)b->n_rows);
    cr_assert(a->n_events == b->n_events && a->n_columns == b->n_columns, "%s: other events or columns", what);
    cr_assert(!memcmp(a->offsets, b->offsets, sizeof(int64_t) * ((size_t)a->n_events + 1)), "%s: other events", what);
    for (int c = 0; c < a->n_columns; c++) {
        const hepreco_column *left = &a->columns[c], *right = &b->columns[c];
        size_t n = (size_t)(left->offsets ? left->offsets[a->n_rows] : a->n_rows);
        if (left->offsets)
            cr_assert(!memcmp(left->offsets, right->offsets, sizeof(int64_t) * ((size_t)a->n_rows + 1)),
                      "%s: the lists of %s differ in length", what, left->name);
        cr_assert(!memcmp(left->data, right->data, left->stride * n), "%s: %s differs", what, left->name);
    }
}
