#include "pixel_events.h"

#include "chain/chain.h"
#include "pixel/tools/score.h"
#include "pixel/tools/simulation/simulation.h"

#include <stdio.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

hr_pixel_sim_settings usual_pixel_sim(hepreco_chain *chain)
{
    hr_error error = {0};
    hr_pixel_sim_settings settings;
    assert_ok(chain, hepreco_prepare(chain));
    must(hr_default_options(hr_pixel_sim_options, &settings, &error));
    const json_t *own = json_object_get(chain->description, "simulation");
    if (own)
        must(hr_update_options(hr_pixel_sim_options, own, &settings, &error));
    return settings;
}

static hr_pixel_sim_settings read_settings(hepreco_chain *chain, const char *options, uint64_t *seed)
{
    hr_error error = {0};
    hr_pixel_sim_settings settings = usual_pixel_sim(chain);
    char key[64], value[64];
    for (int length; sscanf(options, " %63[^=]=%63s%n", key, value, &length) == 2; options += length) {
        const hr_option *option = hr_find_option(hr_pixel_sim_options, key);
        if (option)
            must(hr_parse_option(option, value, &settings, &error));
        else if (strcmp(key, "seed") == 0)
            *seed = strtoull(value, NULL, 10);
        else
            cr_assert_fail("the simulation has no option %s", key);
    }
    return settings;
}

hr_dataset pixel_events(hepreco_chain *chain, int64_t n_events, const char *options)
{
    uint64_t seed = 1;
    hr_pixel_sim_settings settings = read_settings(chain, options, &seed);
    hr_error error = {0};
    hr_dataset events = {0}, conditions = {0};
    hr_arena memory = {0};
    void *state = hr_arena_zeros(&memory, 1, hr_pixel_simulator.state_bytes);
    must(hr_pixel_simulator.create(state, &memory, chain, &settings, &conditions, &error));
    for (int64_t number = 0; number < n_events; number++)
        must(hr_pixel_simulator.add_event(state, seed, number, &events, &error));
    hr_arena_free(&memory);
    hr_dataset_free(&conditions);
    return events;
}

const hepreco_table *table_in(const hr_dataset *events, const char *name)
{
    const hr_frame *frame = hr_dataset_find(events, name);
    cr_assert_not_null(frame, "there is no table %s", name);
    return &frame->table;
}

hr_frame in_types_of(const hr_schema *schema, const hepreco_table *table)
{
    hr_error error = {0};
    hr_frame frame = {0};
    for (int c = 0; c < schema->n_columns; c++)
        if (hepreco_table_column(table, schema->columns[c].name))
            must(hr_frame_add_columns(&frame, &schema->columns[c], 1, &error));
    must(hr_frame_append(&frame, table, 0, table->n_events, &error));
    return frame;
}

pixel_scores score_pixel(hepreco_chain *chain, const hr_dataset *truth, const hepreco_table *tracks)
{
    const hr_scorer *scorer = &hr_pixel_scorer;
    hr_frame frames[] = {in_types_of(&scorer->truth[0], table_in(truth, "hits")),
                         in_types_of(&scorer->truth[1], table_in(truth, "particles")),
                         in_types_of(scorer->results, tracks)};
    const hepreco_table *tables[] = {&frames[0].table, &frames[1].table, &frames[2].table, NULL};
    hr_error error = {0};
    hr_pixel_score_settings settings;
    hr_score all[HR_MAX_SCORES];
    hr_tally *state = hr_create_tally(scorer, &settings);
    assert_ok(chain, hepreco_prepare(chain));
    must(hr_default_options(scorer->options, &settings, &error));
    scorer->use_chain(state, chain);
    must(hr_tally_events(scorer, state, tables, tables + 2, &error));
    scorer->summarise(state, all);
    hr_destroy_tally(state);
    for (int i = 0; i < HR_COUNT(frames); i++)
        hr_frame_free(&frames[i]);
    pixel_scores scores = {all[0].value, all[1].value, all[2].value, all[3].value, {0}, all[0].of, all[1].of};
    for (int i = 0; i < HR_COUNT(scores.pulls); i++)
        scores.pulls[i] = all[4 + i].value;
    return scores;
}
