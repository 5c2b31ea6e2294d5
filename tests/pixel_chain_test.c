/* The pixel chain as a whole, on generated events: one answer however it is run, and no fault in silence. */
#include "chain/chain.h"
#include "pixel_events.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const stages[] = {"doublets", "connections", "tuples", "fits", "tracks", "vertices"};

static hepreco_chain *reconstruct(const hepreco_table *hits, const char *options, const char *more_options)
{
    char all[400];
    snprintf(all, sizeof all, "dump=all %s %s", options, more_options);
    hepreco_chain *chain = new_chain("pixel", all);
    assert_ok(chain, hepreco_input(chain, "hits", hits));
    assert_ok(chain, hepreco_run(chain, NULL));
    return chain;
}

static void assert_same_outputs(hepreco_chain *expected, hepreco_chain *actual, int first_stage, const char *what)
{
    for (int s = first_stage; s < HR_COUNT(stages); s++)
        assert_same_table(hepreco_output(expected, stages[s]), hepreco_output(actual, stages[s]), what);
    hepreco_chain_destroy(actual);
}

static hr_dataset generate(int64_t n_events, const char *detector)
{
    hepreco_chain *chain = new_chain("pixel", detector);
    hr_dataset events = pixel_events(chain, n_events, "pileup=6");
    hepreco_chain_destroy(chain);
    return events;
}

static const char *const variants[] = {
    "", "preset=reference",
    "preset=reference fit=riemann fit_as_4=false late_fishbone=true ideal_conditions=false keep_rejected=true",
    "preset=cmssw-2024-triplets", "detector=trackml vertex_min_share=0.1"};

Test(pixel_chain, gives_the_same_bits_however_it_is_run)
{
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hr_dataset events = generate(3, variants[v]);
        hepreco_chain *first = reconstruct(table_in(&events, "hits"), variants[v], "threads=1");
        cr_assert_gt(hepreco_table_rows(hepreco_output(first, "vertices")), 3);
        for (const char *const *options = equivalent_options(); *options; options++)
            assert_same_outputs(first, reconstruct(table_in(&events, "hits"), variants[v], *options), 0, *options);
        hepreco_chain_destroy(first);
        hr_dataset_free(&events);
    }
}

/* The batches are made small, so that these few events are a long run: they rise in size, and wait for their turn. */
Test(pixel_chain, gives_the_same_bits_when_batches_take_turns_on_a_device)
{
    const char *device = getenv("HEPRECO_DEVICE");
    if (!device || !device[0])
        cr_skip_test("no device");
    hr_dataset events = generate(24, "");
    const hepreco_table *hits = table_in(&events, "hits");
    hepreco_chain *expected = reconstruct(hits, "", ""), *chain = new_chain("pixel", "dump=all streams=4 team_size=2");
    static hr_kind kind;
    kind = *chain->kind;
    kind.gpu_batch_rows = hits->n_rows / 6;
    kind.gpu_batches_at_work = 2;
    chain->kind = &kind;
    assert_ok(chain, hepreco_set(chain, "device", device));
    assert_ok(chain, hepreco_input(chain, "hits", hits));
    assert_ok(chain, hepreco_run(chain, NULL));
    cr_assert_eq(chain->streams[0].n_at_work, 2);
    assert_same_outputs(expected, chain, 0, device);
    hepreco_chain_destroy(expected);
    hr_dataset_free(&events);
}

Test(pixel_chain, goes_on_from_any_stage_to_the_same_bits)
{
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hr_dataset events = generate(2, variants[v]);
        hepreco_chain *whole = reconstruct(table_in(&events, "hits"), variants[v], "");
        for (int given = 0; given < 5; given++) {
            hepreco_chain *rest = new_chain("pixel", variants[v]);
            assert_ok(rest, hepreco_set(rest, "dump", "all"));
            assert_ok(rest, hepreco_input(rest, "hits", table_in(&events, "hits")));
            for (int s = 0; s <= given; s++)
                assert_ok(rest, hepreco_input(rest, stages[s], hepreco_output(whole, stages[s])));
            assert_ok(rest, hepreco_run(rest, NULL));
            assert_same_outputs(whole, rest, given + 1, stages[given]);
        }
        hepreco_chain_destroy(whole);
        hr_dataset_free(&events);
    }
}

Test(pixel_chain, ignores_the_order_of_the_rows_and_the_rounding_mode)
{
    hr_dataset event = generate(1, "");
    hr_frame *hits = hr_dataset_frame(&event, "hits");
    hepreco_chain *ordered = reconstruct(&hits->table, "", "");
    for (int c = 0; c < hits->table.n_columns; c++) {
        char *data = hr_frame_data(hits, hits->table.columns[c].name), held[8];
        size_t bytes = hits->table.columns[c].stride;
        for (size_t i = 1; i < (size_t)hits->table.n_rows; i++) {
            size_t other = i * 2654435761U / 7 % i;
            memcpy(held, data + bytes * i, bytes);
            memcpy(data + bytes * i, data + bytes * other, bytes);
            memcpy(data + bytes * other, held, bytes);
        }
    }
    fesetround(FE_UPWARD);
    for (const char *const *options = equivalent_options(); *options; options++)
        assert_same_outputs(ordered, reconstruct(&hits->table, "", *options), 0, *options);
    cr_assert_eq(fegetround(), FE_UPWARD);
    hepreco_chain_destroy(ordered);
    hr_dataset_free(&event);
}

Test(pixel_chain, a_reversed_field_reverses_the_charges)
{
    hr_dataset event = generate(1, "");
    hepreco_chain *up = reconstruct(table_in(&event, "hits"), "field=3.8", "");
    hepreco_chain *down = reconstruct(table_in(&event, "hits"), "field=-3.8", "");
    const hepreco_table *a = hepreco_output(up, "tracks"), *b = hepreco_output(down, "tracks");
    cr_assert(a->n_rows > 20 && a->n_rows == b->n_rows);
    for (int64_t i = 0; i < a->n_rows; i++)
        cr_assert(cell(a, "charge", i) == -cell(b, "charge", i) && cell(a, "pt", i) == cell(b, "pt", i));
    hepreco_chain_destroy(up);
    hepreco_chain_destroy(down);
    hr_dataset_free(&event);
}

/* A busy event; an empty one; one hit; 3 x 700 hits on one line, which make 3e8 triplets; the busy one again. */
static hr_frame hard_events(const hepreco_table *busy)
{
    static const hr_column_spec columns[] = {{"layer", HEPRECO_I32, false, HR_REQUIRED},
                                             {"x", HEPRECO_F32, false, HR_REQUIRED},
                                             {"y", HEPRECO_F32, false, HR_REQUIRED},
                                             {"z", HEPRECO_F32, false, HR_REQUIRED}};
    hr_frame hits = {0};
    hr_error error;
    bool failed = hr_frame_add_columns(&hits, columns, 4, &error) || hr_frame_append(&hits, busy, 0, 1, &error) ||
                  hr_frame_begin_event(&hits, 11, &error) || hr_frame_begin_event(&hits, 12, &error) ||
                  HR_FRAME_ROW(&hits, &error, 0, -2.9, 0, 0) || hr_frame_begin_event(&hits, 13, &error);
    for (int i = 0; i < 2100; i++)
        failed |= HR_FRAME_ROW(&hits, &error, i % 3, -3 - 4 * (i % 3), 0, 0) != HEPRECO_OK;
    cr_assert(!failed && !hr_frame_append(&hits, busy, 0, 1, &error));
    return hits;
}

Test(pixel_chain, refuses_an_event_past_a_limit_and_keeps_the_others)
{
    hr_dataset busy = generate(1, "");
    hr_frame hits = hard_events(table_in(&busy, "hits"));
    static const char *const limits[][2] = {{"max_work=1e8", "max_work"}, {"max_memory=12M", "max_memory"}};
    for (int l = 0; l < HR_COUNT(limits); l++)
        for (const char *const *options = equivalent_options(); *options; options++) {
            char all[200];
            snprintf(all, sizeof all, "%s %s", limits[l][0], *options);
            hepreco_chain *chain = new_chain("pixel", all);
            assert_ok(chain, hepreco_input(chain, "hits", &hits.table));
            cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_REFUSED, "%s: %s", all, hepreco_message(chain));
            cr_assert(strstr(hepreco_message(chain), "event 13") && strstr(hepreco_refusal(chain, 3), limits[l][1]));
            const hepreco_table *tracks = hepreco_output(chain, "tracks");
            const int64_t *offsets = hepreco_table_offsets(tracks);
            for (int64_t e = 0; e < 5; e++)
                cr_assert_eq(hepreco_table_event_status(tracks, e), e == 3 ? HEPRECO_ERR_REFUSED : HEPRECO_OK);
            cr_assert(offsets[1] > 20 && offsets[4] == offsets[1] && offsets[5] == 2 * offsets[1]);
            const float *pt = hepreco_table_column(tracks, "pt")->data;
            cr_assert_arr_eq(pt, pt + offsets[1], sizeof *pt * (size_t)offsets[1]);
            hepreco_chain_destroy(chain);
        }
    hr_frame_free(&hits);
    hr_dataset_free(&busy);
}

Test(pixel_chain, names_the_row_of_a_bad_hit_on_every_device)
{
    static const struct {
        const char *column;
        double value;
        const char *words;
    } faults[] = {{"x", NAN, "x nan is not a position"},
                  {"layer", 10, "layer 10 is not a layer"},
                  {"module", -1, "module -1 is not a module"},
                  {"var_y", -1, "var_y -1 is not a variance"},
                  {"hit", 3, "hit 3 appears twice"}};
    hr_dataset events = generate(3, "");
    hr_frame *hits = hr_dataset_frame(&events, "hits");
    int64_t row = hits->table.offsets[1] + 40;
    for (const char *const *options = equivalent_options(); *options; options++) {
        hepreco_chain *chain = new_chain("pixel", *options);
        for (int f = 0; f < HR_COUNT(faults); f++) {
            const char *name = faults[f].column;
            hepreco_type type = hepreco_table_column(&hits->table, name)->type;
            double good = cell(&hits->table, name, row);
            hr_store_value(hr_frame_data(hits, name), type, row, faults[f].value);
            assert_ok(chain, hepreco_input(chain, "hits", &hits->table));
            cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_REFUSED);
            cr_assert(strstr(hepreco_message(chain), faults[f].words), "%s", hepreco_message(chain));
            cr_assert_eq(hepreco_bad_row(chain, NULL), row);
            cr_assert_eq(hepreco_table_event_status(hepreco_output(chain, "tracks"), 1), HEPRECO_ERR_REFUSED);
            hr_store_value(hr_frame_data(hits, name), type, row, good);
        }
        hepreco_chain_destroy(chain);
    }
    hr_dataset_free(&events);
}
