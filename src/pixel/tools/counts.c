#include "pixel/tools/counts.h"

#include <math.h>
#include <stdlib.h>

static uint32_t rows_of(const hepreco_chain *chain, const char *stage, int64_t event)
{
    const hepreco_table *table = hepreco_output(chain, stage);
    return table ? (uint32_t)(table->offsets[event + 1] - table->offsets[event]) : 0;
}

hepreco_status hr_count_event(const hepreco_chain *chain, int64_t event, hr_event_counts *counts, hr_error *error)
{
    const hepreco_table *digis = hepreco_output(chain, "digis");
    *counts = (hr_event_counts){0, rows_of(chain, "digis", event),
                                rows_of(chain, hepreco_output(chain, "hits") ? "hits" : "clusters", event),
                                rows_of(chain, "tuples", event), rows_of(chain, "vertices", event)};
    const int32_t *module = (const int32_t *)hepreco_table_column(digis, "module")->data + digis->offsets[event];
    int32_t last = 0;
    for (uint32_t i = 0; i < counts->words; i++)
        last = module[i] > last ? module[i] : last;
    bool *has_digi = calloc((size_t)last + 1, sizeof *has_digi);
    if (!has_digi)
        return hr_out_of_memory(error);
    for (uint32_t i = 0; i < counts->words; i++)
        if (module[i] >= 0 && !has_digi[module[i]]) {
            has_digi[module[i]] = true;
            counts->modules++;
        }
    free(has_digi);
    return HEPRECO_OK;
}

bool hr_counts_agree(const hr_event_counts *found, const hr_event_counts *expected, char *text, size_t bytes)
{
    const struct {
        const char *name;
        uint32_t found, expected;
        double too_far;
    } counts[] = {{"modules", found->modules, expected->modules, 1},
                  {"words", found->words, expected->words, 1},
                  {"clusters", found->clusters, expected->clusters, 1},
                  {"tuples", found->tuples, expected->tuples, fmax(0.012 * expected->tuples, 1)},
                  {"vertices", found->vertices, expected->vertices, 2}};
    size_t length = 0;
    for (int i = 0; i < HR_COUNT(counts) && length < bytes; i++)
        if (fabs((double)counts[i].found - counts[i].expected) >= counts[i].too_far)
            length += (size_t)snprintf(text + length, bytes - length, "%s%u %s instead of %u", length ? ", " : "",
                                       counts[i].found, counts[i].name, counts[i].expected);
    return length == 0;
}
