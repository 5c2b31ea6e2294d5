/* Several ITS time frames in one run: none may notice the others. */
#include "its_frames.h"

#include <stdio.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

enum { N_FRAMES = 6, EMPTY = 2, SPARSE = 3, RENUMBERED = 4 };

/* They differ in their beam, their ROFs' numbers and the order of their clusters' numbers, and one has no clusters. */
static hr_dataset unlike_frames(void)
{
    static const char *const beams[N_FRAMES] = {"", "beam_x=0.3 beam_y=-0.4", "", "beam_y=0.02", "", ""};
    hr_error error = {0};
    hr_dataset all = {0};
    for (int e = 0; e < N_FRAMES; e++) {
        char simulation[50];
        snprintf(simulation, sizeof simulation, "rofs=%d late=0.2", 4 + e);
        hr_dataset one = its_frame(beams[e], simulation);
        for (int t = 0; t < 2; t++) {
            const char *name = t ? "vertices" : "clusters";
            hr_frame *from = hr_dataset_frame(&one, name), *to = hr_dataset_frame(&all, name);
            int32_t *rof = hr_frame_data(from, "rof"), *number = t ? NULL : hr_frame_data(from, "cluster");
            for (int64_t row = 0; row < from->table.n_rows; row++) {
                rof[row] += e == SPARSE && rof[row] > 2 ? 1000000 : e;
                if (number && e == RENUMBERED)
                    number[row] = 100000 - number[row];
            }
            free((void *)from->table.numbers);
            from->table.numbers = NULL;
            must(e == EMPTY ? hr_frame_begin_event(to, e, &error) : hr_frame_append(to, &from->table, 0, 1, &error));
        }
        hr_dataset_free(&one);
    }
    return all;
}

Test(its_batch, joined_frames_give_the_same_bits)
{
    static const char *const settings[] = {"", "preset=o2-2025 delta_rof=1 upc=true", "per_vertex=true last_rof=6",
                                           "preset=cosmics per_vertex=true", "dump=cells"};
    hr_dataset frames = unlike_frames();
    for (int i = 0; i < 2 * HR_COUNT(settings); i++) {
        const hepreco_table *vertices = i % 2 ? table_in(&frames, "vertices") : NULL;
        char options[200];
        snprintf(options, sizeof options, "%s batch=1", settings[i / 2]);
        hepreco_chain *apart = run_its(options, table_in(&frames, "clusters"), vertices);
        cr_assert_gt(hepreco_output(apart, "tracks")->n_rows, 300);
        for (const char *const *other = equivalent_options(); *other; other++) {
            if (!strstr(*other, "batch=") && !strstr(*other, "device="))
                continue;
            snprintf(options, sizeof options, "%s %s", settings[i / 2], *other);
            hepreco_chain *joined = run_its(options, table_in(&frames, "clusters"), vertices);
            assert_same_table(hepreco_output(apart, "tracks"), hepreco_output(joined, "tracks"), options);
            if (!vertices)
                assert_same_table(hepreco_output(apart, "vertices"), hepreco_output(joined, "vertices"), options);
            hepreco_chain_destroy(joined);
        }
        hepreco_chain_destroy(apart);
    }
    hr_dataset_free(&frames);
}

/* Runs a chain that has been given a fault in frame 1, and expects of the others the tracks that `good` has. */
static void expect_one_refusal(hepreco_chain *chain, hepreco_chain *good, const char *word)
{
    cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_REFUSED, "%s: %s", word, hepreco_message(chain));
    cr_expect(strstr(hepreco_message(chain), word), "%s", hepreco_message(chain));
    const hepreco_table *tracks = hepreco_output(chain, "tracks"), *all = hepreco_output(good, "tracks");
    for (int e = 0; e < N_FRAMES; e++) {
        cr_expect_eq(hepreco_table_event_status(tracks, e) != HEPRECO_OK, e == 1);
        cr_expect_eq(tracks->offsets[e + 1] - tracks->offsets[e], e == 1 ? 0 : all->offsets[e + 1] - all->offsets[e]);
    }
    hepreco_chain_destroy(chain);
}

Test(its_batch, a_fault_refuses_only_its_frame)
{
    static const struct {
        const char *table, *column;
        int32_t bits;
    } faults[] = {{"clusters", "layer", 9},       {"vertices", "rof", -1},
                  {"tracklets", "hits", 1 << 30}, {"cells", "iteration", 99},
                  {"cells", "in_y", 0x7FC00000},  {"neighbours", "hits", 1 << 30},
                  {"roads", "hits", 1 << 30},     {"fits", "chi2", INT32_MIN | 0x3F800000}};
    static const char *const tables[] = {"clusters", "vertices", "tracklets", "cells", "neighbours", "roads", "fits"};
    hr_error error = {0};
    hr_dataset frames = unlike_frames();
    hepreco_chain *good = run_its("dump=all", table_in(&frames, "clusters"), NULL);
    for (int i = 0; i < HR_COUNT(faults); i++) {
        hepreco_chain *chain = new_chain("its", "threads=1 batch=4");
        hr_frame spoilt = {0};
        for (int t = 0; !spoilt.table.n_events; t++) {
            const hepreco_table *table = t ? hepreco_output(good, tables[t]) : table_in(&frames, "clusters");
            if (strcmp(tables[t], faults[i].table) == 0) {
                must(hr_frame_append(&spoilt, table, 0, N_FRAMES, &error));
                const int64_t *lists = hepreco_table_column(table, faults[i].column)->offsets, row = table->offsets[1];
                ((int32_t *)hr_frame_data(&spoilt, faults[i].column))[lists ? lists[row] : row] = faults[i].bits;
                table = &spoilt.table;
            }
            assert_ok(chain, hepreco_input(chain, tables[t], table));
        }
        expect_one_refusal(chain, good, faults[i].column);
        hr_frame_free(&spoilt);
    }
    hepreco_chain_destroy(good);
    hr_dataset_free(&frames);
}
