#include "samples.h"

#include "chain/chain.h"
#include "ecal/tools/hooks.h"
#include "its/tools/simulation.h"
#include "pixel/tools/simulation/raw.h"
#include "pixel/tools/simulation/simulation.h"

#include <math.h>
#include <stdio.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

static const struct {
    const char *chain, *input, *small;
    const hr_simulator *simulator;
} kinds[N_SAMPLES] = {{"pixel", "hits", "pileup=4", &hr_pixel_simulator},
                      {"pixel", "raw", "pileup=4", &hr_raw_simulator},
                      {"its", "clusters", "rofs=4", &hr_its_simulator},
                      {"ecal", "digis", "occupancy=0.02", &hr_ecal_simulator}};

sample make_sample(int which, int64_t n_events, const char *options)
{
    const hr_simulator *simulator = kinds[which].simulator;
    sample made = {.chain = kinds[which].chain, .input = kinds[which].input};
    hepreco_chain *chain = new_chain(made.chain, "threads=1");
    hr_error error = {0};
    void *settings = calloc(1, simulator->settings_bytes);
    char key[64], value[64];
    options = options ? options : kinds[which].small;
    must(hr_default_options(simulator->options, settings, &error));
    for (int length; sscanf(options, " %63[^=]=%63s%n", key, value, &length) == 2; options += length) {
        cr_assert_not_null(hr_find_option(simulator->options, key), "the simulation has no option %s", key);
        must(hr_parse_option(hr_find_option(simulator->options, key), value, settings, &error));
    }
    assert_ok(chain, hepreco_prepare(chain));
    hr_arena memory = {0};
    void *state = hr_arena_zeros(&memory, 1, simulator->state_bytes);
    must(simulator->create(state, &memory, chain, settings, &made.conditions, &error));
    for (int64_t number = 0; number < n_events; number++)
        must(simulator->add_event(state, 3, number, &made.events, &error));
    hr_arena_free(&memory);
    free(settings);
    hepreco_chain_destroy(chain);
    return made;
}

void free_sample(sample *made)
{
    hr_dataset_free(&made->events);
    hr_dataset_free(&made->conditions);
}

hepreco_chain *chain_for(const sample *made, const char *options)
{
    hepreco_chain *chain = new_chain(made->chain, options);
    assert_ok(chain, hepreco_set(chain, "dump", "all"));
    for (int i = 0; i < made->conditions.n; i++)
        assert_ok(chain, hepreco_conditions(chain, made->conditions.names[i], &made->conditions.frames[i].table));
    return chain;
}

hepreco_status run_sample(hepreco_chain *chain, const sample *made)
{
    hepreco_status status = hepreco_input(chain, made->input, &hr_dataset_find(&made->events, made->input)->table);
    return status ? status : hepreco_run(chain, NULL);
}

void assert_same_results(const hepreco_chain *expected, const hepreco_chain *actual, const char *what)
{
    cr_assert_not_null(expected->outputs[expected->kind->last_stage], "%s: nothing has run", what);
    for (int t = 0; t < expected->kind->n_tables; t++)
        if (expected->outputs[t])
            assert_same_table(expected->outputs[t], actual->outputs[t], what);
}

void assert_finite_results(const hepreco_chain *chain, const char *what)
{
    for (int t = 0; t < chain->kind->n_tables; t++) {
        const hepreco_table *table = chain->outputs[t];
        for (int c = 0; table && c < table->n_columns; c++)
            for (int64_t row = 0; hr_is_real(table->columns[c].type) && row < table->n_rows; row++)
                if (!isfinite((double)hr_column_value(&table->columns[c], row)))
                    cr_assert_fail("%s: %s of the %s is not finite in row %ld", what, table->columns[c].name,
                                   chain->kind->tables[t].name, (long)row);
    }
}
