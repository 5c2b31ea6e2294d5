#include "its_frames.h"

#include "its/tools/hooks.h"
#include "its/tools/simulation.h"

#include <stdio.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

hr_dataset its_frame(const char *chain_options, const char *simulation)
{
    hepreco_chain *chain = new_chain("its", chain_options);
    hr_error error = {0};
    hr_its_sim_settings settings;
    hr_dataset frame = {0};
    char key[64], value[64];
    must(hr_default_options(hr_its_simulator.options, &settings, &error));
    for (int length; sscanf(simulation, " %63[^=]=%63s%n", key, value, &length) == 2; simulation += length)
        must(hr_parse_option(hr_find_option(hr_its_simulator.options, key), value, &settings, &error));
    assert_ok(chain, hepreco_prepare(chain));
    hr_arena memory = {0};
    void *state = hr_arena_zeros(&memory, 1, hr_its_simulator.state_bytes);
    must(hr_its_simulator.create(state, &memory, chain, &settings, NULL, &error));
    must(hr_its_simulator.add_event(state, 7, 0, &frame, &error));
    hr_arena_free(&memory);
    hepreco_chain_destroy(chain);
    return frame;
}

hepreco_chain *run_its(const char *options, const hepreco_table *clusters, const hepreco_table *vertices)
{
    hepreco_chain *chain = new_chain("its", options);
    if (!strstr(options, "threads="))
        assert_ok(chain, hepreco_set(chain, "threads", "1"));
    assert_ok(chain, hepreco_input(chain, "clusters", clusters));
    assert_ok(chain, hepreco_input(chain, "vertices", vertices));
    cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_OK, "%s: %s", options, hepreco_message(chain));
    return chain;
}

hepreco_chain *run_with_true_vertices(const char *options, const hr_dataset *frame)
{
    return run_its(options, table_in(frame, "clusters"), table_in(frame, "vertices"));
}

double its_score(hepreco_chain *chain, const hr_dataset *truth, const hepreco_table *tracks, const char *key)
{
    const hr_scorer *scorer = &hr_its_scorer;
    hr_frame frames[] = {in_types_of(&scorer->truth[0], table_in(truth, "clusters")),
                         in_types_of(&scorer->truth[1], table_in(truth, "particles")),
                         in_types_of(scorer->results, tracks)};
    const hepreco_table *tables[] = {&frames[0].table, &frames[1].table, NULL, &frames[2].table, NULL, NULL};
    hr_error error = {0};
    hr_its_score_settings settings;
    hr_score scores[HR_MAX_SCORES];
    hr_tally *state = hr_create_tally(scorer, &settings);
    must(hr_default_options(scorer->options, &settings, &error));
    scorer->use_chain(state, chain);
    must(hr_tally_events(scorer, state, tables, tables + 3, &error));
    int i = scorer->summarise(state, scores) - 1;
    hr_destroy_tally(state);
    for (int k = 0; k < HR_COUNT(frames); k++)
        hr_frame_free(&frames[k]);
    while (i > 0 && strcmp(scores[i].key, key) != 0)
        i--;
    cr_assert_str_eq(scores[i].key, key);
    return scores[i].value;
}

its_hits hits_in(const hepreco_table *table, int64_t row)
{
    const hepreco_column *column = hepreco_table_column(table, "hits");
    its_hits hits = {0};
    for (int64_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
        hits.at[hits.n++] = (int32_t)hr_column_value(column, i);
    return hits;
}

static int by_bytes(const void *a, const void *b) { return memcmp(a, b, sizeof(its_hits)); }

int64_t count_common(const hepreco_table *a, const hepreco_table *b)
{
    its_hits *known = calloc((size_t)b->n_rows + 1, sizeof *known);
    int64_t n = 0;
    for (int64_t row = 0; row < b->n_rows; row++)
        known[row] = hits_in(b, row);
    qsort(known, (size_t)b->n_rows, sizeof *known, by_bytes);
    for (int64_t row = 0; row < a->n_rows; row++) {
        its_hits hits = hits_in(a, row);
        n += bsearch(&hits, known, (size_t)b->n_rows, sizeof *known, by_bytes) != NULL;
    }
    free(known);
    return n;
}
