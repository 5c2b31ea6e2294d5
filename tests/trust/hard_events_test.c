/* Events that no detector should give. Each ends as its line says, with finite values, and alike on every processor. */
#include "../samples.h"

#include <math.h>
#include <stdio.h>

typedef enum {
    USUAL,
    EMPTY,
    ONE_HIT,
    ONE_LAYER,
    ONE_POINT,
    DUPLICATES,
    NOISY_SPOT,
    DEAD_LAYER,
    AT_PI,
    DISPLACED,
    ZERO_ERRORS,
    STRAIGHT,
    STIFF,
    LOOPING,
    N_KINDS
} event_kind;

static const char *const names[N_KINDS] = {"usual",       "empty",        "one hit",      "one layer", "one point",
                                           "duplicates",  "a noisy spot", "a dead layer", "phi at pi", "displaced",
                                           "zero errors", "straight",     "stiff",        "looping"};

typedef struct {
    const char *chain, *table;
    int n_layers;
    double radii[7], field; /* cm, T */
    double least_variance;  /* that the chain accepts */
} barrel;

static const barrel barrels[] = {{"pixel", "hits", 4, {2.9, 6.8, 10.9, 16.0}, 3.8, 0},
                                 {"its", "clusters", 7, {2.3, 3.1, 3.9, 19.6, 24.5, 34.4, 39.3}, 0.5, 1e-30}};

static void add_hit(hr_frame *frame, int layer, double r, double phi, double z, event_kind kind, double least_variance)
{
    double variance = kind == ZERO_ERRORS ? least_variance : 1e-6, shift = kind == DISPLACED ? 0.4 : 0;
    double y = kind == AT_PI && layer == 1 ? copysign(0, phi) : r * sin(phi);
    cr_assert_eq(HR_FRAME_ROW(frame, &(hr_error){0}, layer, r * cos(phi) + shift, y, z, variance, variance, variance, 0,
                              remainder(phi, 2 * M_PI)),
                 HEPRECO_OK);
}

static void add_track(hr_frame *frame, const barrel *detector, event_kind kind, int track)
{
    double pt = kind == LOOPING ? 0.02 + 0.003 * track
                : kind == STIFF ? 1000
                                : 1 + 0.1 * track,
           sign = track % 2 ? 1 : -1;
    double curvature = kind == STRAIGHT ? 0 : sign * 0.003 * detector->field / pt;
    double phi = kind == AT_PI ? sign * M_PI - asin(detector->radii[1] * curvature / 2) : 0.61 * track,
           slope = 0.04 * track - 0.6;
    for (int layer = 0; layer < detector->n_layers; layer++) {
        double r = detector->radii[layer], turn = r * curvature / 2;
        if (fabs(turn) > 1 || (kind == ONE_LAYER && layer != 1) || (kind == DEAD_LAYER && layer == 1))
            continue;
        double z = slope * (turn != 0 ? 2 * asin(turn) / curvature : r);
        for (int copy = 0; copy < (kind == DUPLICATES ? 2 : 1); copy++)
            add_hit(frame, layer, r, phi + asin(turn), z, kind, detector->least_variance);
        if (kind == LOOPING)
            add_hit(frame, layer, r, phi + M_PI - asin(turn), z + 3, kind, detector->least_variance);
    }
}

static void add_event(hr_frame *frame, const barrel *detector, event_kind kind)
{
    static const hr_column_spec columns[] = {
        {"layer", HEPRECO_I32, false, HR_REQUIRED}, {"x", HEPRECO_F32, false, HR_REQUIRED},
        {"y", HEPRECO_F32, false, HR_REQUIRED},     {"z", HEPRECO_F32, false, HR_REQUIRED},
        {"var_x", HEPRECO_F32, false, HR_REQUIRED}, {"var_y", HEPRECO_F32, false, HR_REQUIRED},
        {"var_z", HEPRECO_F32, false, HR_REQUIRED}, {"rof", HEPRECO_I32, false, HR_REQUIRED},
        {"alpha", HEPRECO_F32, false, HR_REQUIRED}};
    hr_error error = {0};
    cr_assert(!hr_frame_add_columns(frame, columns, HR_COUNT(columns), &error) &&
              !hr_frame_begin_event(frame, frame->table.n_events, &error));
    for (int track = 0; kind != EMPTY && kind != ONE_HIT && kind != ONE_POINT && track < 30; track++)
        add_track(frame, detector, kind, track);
    for (int i = 0; i < (kind == ONE_HIT ? 1 : kind == ONE_POINT ? 40 : kind == NOISY_SPOT ? 3000 : 0); i++) {
        int layer = kind == ONE_POINT ? i % 3 : 0;
        double spread = kind == NOISY_SPOT;
        add_hit(frame, layer, detector->radii[kind == ONE_POINT], spread * 0.005 * (i % 50), spread * 0.0015 * i, kind,
                detector->least_variance);
    }
}

static hepreco_chain *run(const barrel *detector, const hr_frame *frame, const char *options, const char *what)
{
    hepreco_chain *chain = new_chain(detector->chain, options);
    assert_ok(chain, hepreco_set(chain, "dump", "all"));
    assert_ok(chain, hepreco_input(chain, detector->table, &frame->table));
    /* The ITS vertexer needs all three inner layers, and says so. Tiny ITS variances are taken for wrong units. */
    bool is_its = strcmp(detector->chain, "its") == 0;
    cr_assert_eq(hepreco_run(chain, NULL), is_its ? HEPRECO_ERR_REFUSED : HEPRECO_OK, "%s, %s: %s", detector->chain,
                 what, hepreco_message(chain));
    for (int kind = 0; kind < N_KINDS; kind++) {
        const char *refusal = hepreco_refusal(chain, kind);
        cr_assert_eq(refusal != NULL, is_its && (kind == ONE_LAYER || kind == DEAD_LAYER || kind == ZERO_ERRORS),
                     "%s, %s", names[kind], what);
        cr_assert(!refusal || strstr(refusal, kind == ZERO_ERRORS ? "var_" : "inner layers has no cluster"), "%s",
                  refusal);
    }
    assert_finite_results(chain, what);
    return chain;
}

static int64_t tracks_in(const hepreco_chain *chain, int64_t event)
{
    const int64_t *offsets = hepreco_output(chain, "tracks")->offsets;
    return offsets[event + 1] - offsets[event];
}

static void try_all_kinds(const barrel *detector, const char *variant)
{
    hr_frame all = {0};
    char options[200];
    for (int kind = 0; kind < N_KINDS; kind++)
        add_event(&all, detector, (event_kind)kind);
    snprintf(options, sizeof options, "%s threads=1", variant);
    hepreco_chain *expected = run(detector, &all, options, variant);
    for (const char *const *processor = equivalent_options(); *processor; processor++) {
        snprintf(options, sizeof options, "%s %s", variant, *processor);
        hepreco_chain *chain = run(detector, &all, options, options);
        assert_same_results(expected, chain, options);
        hepreco_chain_destroy(chain);
    }
    for (int kind = 0; kind < N_KINDS; kind++) {
        int64_t n = tracks_in(expected, kind);
        if (kind == USUAL || kind == NOISY_SPOT || kind == AT_PI || kind == STIFF || kind == DUPLICATES)
            cr_expect_geq(n, 25, "%s %s, %s: %ld tracks", detector->chain, variant, names[kind], (long)n);
        if (kind == EMPTY || kind == ONE_HIT || kind == ONE_LAYER || kind == ONE_POINT)
            cr_expect_eq(n, 0, "%s %s, %s: %ld tracks", detector->chain, variant, names[kind], (long)n);
    }
    hepreco_chain_destroy(expected);
    hr_frame_free(&all);
}

Test(hard_events, in_the_pixels)
{
    try_all_kinds(&barrels[0], "");
    try_all_kinds(&barrels[0], "fit=riemann");
    try_all_kinds(&barrels[0], "preset=reference");
}

Test(hard_events, in_the_its)
{
    try_all_kinds(&barrels[1], "");
    try_all_kinds(&barrels[1], "preset=reference");
}

Test(hard_events, with_no_field_the_its_measures_no_pt)
{
    hr_frame frame = {0};
    add_event(&frame, &barrels[1], STRAIGHT);
    hepreco_chain *chain = new_chain("its", "field=0");
    assert_ok(chain, hepreco_input(chain, "clusters", &frame.table));
    assert_ok(chain, hepreco_run(chain, NULL));
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    cr_assert_geq(tracks->n_rows, 25);
    for (int64_t row = 0; row < tracks->n_rows; row++) {
        cr_assert(isnan(cell(tracks, "pt", row)) && cell(tracks, "charge", row) == 0);
        cr_assert(isfinite(cell(tracks, "eta", row)) && isfinite(cell(tracks, "phi", row)));
    }
    hepreco_chain_destroy(chain);
    hr_frame_free(&frame);
}

static hr_frame one_event_of(const hepreco_table *table, int64_t event)
{
    hr_frame one = {0};
    cr_assert_eq(hr_frame_append(&one, table, event, 1, &(hr_error){0}), HEPRECO_OK);
    return one;
}

Test(hard_events, a_busy_an_empty_and_a_busy_one_give_what_each_gives_alone)
{
    for (int which = 0; which < N_SAMPLES; which++) {
        sample made = make_sample(which, 2, NULL);
        hr_frame three = one_event_of(table_in(&made.events, made.input), 0);
        hr_error error = {0};
        cr_assert(!hr_frame_begin_event(&three, 7, &error) &&
                  !hr_frame_append(&three, table_in(&made.events, made.input), 1, 1, &error));
        hepreco_chain *together = chain_for(&made, "threads=1 batch=3");
        const char *last = strcmp(made.chain, "ecal") == 0 ? "hits" : "tracks";
        assert_ok(together, hepreco_input(together, made.input, &three.table));
        assert_ok(together, hepreco_run(together, NULL));
        for (int event = 0; event < 3; event++) {
            hr_frame input = one_event_of(&three.table, event);
            hepreco_chain *alone = chain_for(&made, "threads=1");
            assert_ok(alone, hepreco_input(alone, made.input, &input.table));
            assert_ok(alone, hepreco_run(alone, NULL));
            hr_frame part = one_event_of(hepreco_output(together, last), event);
            cr_assert_eq(part.table.n_rows > 0, event != 1, "%s, event %d", made.input, event);
            if (event != 1)
                assert_same_table(hepreco_output(alone, last), &part.table, made.input);
            hr_frame_free(&part);
            hr_frame_free(&input);
            hepreco_chain_destroy(alone);
        }
        hepreco_chain_destroy(together);
        hr_frame_free(&three);
        free_sample(&made);
    }
}

Test(hard_events, ten_times_the_usual_occupancy)
{
    sample made = make_sample(PIXEL_HITS, 1, "pileup=500");
    hepreco_chain *chain = chain_for(&made, "");
    assert_ok(chain, hepreco_set(chain, "dump", "fits"));
    assert_ok(chain, run_sample(chain, &made));
    cr_assert_gt(table_in(&made.events, "hits")->n_rows, 100000);
    cr_assert_gt(tracks_in(chain, 0), 5000);
    assert_finite_results(chain, "pile-up 500");
    hepreco_chain_destroy(chain);
    free_sample(&made);
}

Test(hard_events, one_bad_row_costs_only_its_event)
{
    static const struct {
        int sample;
        const char *column, *result;
        double value;
    } faults[] = {
        {PIXEL_HITS, "x", "tracks", NAN}, {ITS_CLUSTERS, "layer", "tracks", 99}, {ECAL_DIGIS, "id", "hits", 7}};
    for (int f = 0; f < HR_COUNT(faults); f++) {
        sample made = make_sample(faults[f].sample, 3, NULL);
        hepreco_chain *clean = chain_for(&made, "threads=1");
        assert_ok(clean, run_sample(clean, &made));
        hr_frame *input = hr_dataset_frame(&made.events, made.input);
        int64_t row = input->table.offsets[1] + 5;
        cr_assert(hr_store_value(hr_frame_data(input, faults[f].column),
                                 hepreco_table_column(&input->table, faults[f].column)->type, row, faults[f].value));
        for (const char *const *options = equivalent_options(); *options; options++) {
            hepreco_chain *chain = chain_for(&made, *options);
            cr_assert_eq(run_sample(chain, &made), HEPRECO_ERR_REFUSED, "%s", hepreco_message(chain));
            cr_assert_eq(hepreco_bad_row(chain, NULL), row);
            cr_assert(strstr(hepreco_refusal(chain, 1), faults[f].column), "%s", hepreco_refusal(chain, 1));
            const hepreco_table *result = hepreco_output(chain, faults[f].result);
            cr_assert_eq(hepreco_table_event_status(result, 1), HEPRECO_ERR_REFUSED);
            cr_assert_eq(result->offsets[1], result->offsets[2]);
            for (int event = 0; event < 3; event += 2) {
                hr_frame kept = one_event_of(result, event),
                         expected = one_event_of(hepreco_output(clean, faults[f].result), event);
                cr_assert_null(hepreco_refusal(chain, event));
                assert_same_table(&expected.table, &kept.table, *options);
                hr_frame_free(&kept);
                hr_frame_free(&expected);
            }
            hepreco_chain_destroy(chain);
        }
        hr_frame alone = one_event_of(&input->table, 1);
        assert_ok(clean, hepreco_input(clean, made.input, &alone.table));
        cr_assert_eq(hepreco_run(clean, NULL), HEPRECO_ERR_INPUT, "with no good event the run fails");
        cr_assert_eq(hepreco_bad_row(clean, NULL), 5);
        hr_frame_free(&alone);
        hepreco_chain_destroy(clean);
        free_sample(&made);
    }
}
