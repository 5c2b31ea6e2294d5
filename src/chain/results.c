/* Outputs that outlive their run, for languages whose arrays may be kept for any time. */
#include "chain/chain.h"
#include "hepreco/bindings.h"

#include <stdlib.h>

struct hepreco_results {
    hepreco_table *tables[HR_MAX_TABLES];
    hr_arena on_host, on_device;
};

/* The chain's budget must not be touched once the memory has left it. */
static hr_arena take_arena(hr_arena *arena)
{
    hr_arena taken = *arena;
    *arena = (hr_arena){.allocator = taken.allocator};
    hr_arena_disown(&taken);
    return taken;
}

hepreco_status hepreco_take_results(hepreco_chain *chain, hepreco_results **results)
{
    if (!chain || !results)
        return HEPRECO_ERR_USAGE;
    hepreco_results *taken = *results = malloc(sizeof *taken);
    if (!taken)
        return hr_out_of_memory(&chain->error);
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        taken->tables[t] = chain->outputs[t];
        chain->outputs[t] = NULL;
    }
    taken->on_host = take_arena(&chain->results);
    /* The heap hands one large block out again once it is freed. Several would go back to the system, and fault anew.
     */
    chain->results.expected = hr_arena_taken(&taken->on_host);
    taken->on_device = take_arena(&chain->device_results);
    chain->gives_results_away = true;
    hr_drop_outputs(chain);
    return HEPRECO_OK;
}

void hepreco_results_destroy(hepreco_results *results)
{
    if (!results)
        return;
    for (int t = 0; t < HR_MAX_TABLES; t++)
        hepreco_table_destroy(results->tables[t]);
    hr_arena_free(&results->on_host);
    hr_arena_free(&results->on_device);
    free(results);
}
