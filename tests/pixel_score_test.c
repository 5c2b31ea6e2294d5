#include "pixel_events.h"

#include "pixel/tools/score_event.h"

#include <math.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

// clang-format off
#define HITS(X) X(I32, hit, 0) X(I32, layer, 0) X(I64, particle, 0)
#define PARTICLES(X) X(I64, particle, 0) X(I32, vertex, 0) X(F32, pt, 0) X(F32, vx, 0) X(F32, vy, 0)
#define TRACKS(X) X(F32, pt, 0) X(I32, quality, 0) X(I32, vertex, 0) X(LIST, hits, 0)
// clang-format on

static const hr_schema schemas[] = {
    {"hits", HR_COLUMNS(HITS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"tracks", HR_COLUMNS(TRACKS)}};

/* Hit 10 p + l is of particle p, in layer l. The ids differ only in bits that a double would lose. */
static hr_dataset made_up_event(void)
{
    const struct {
        int32_t vertex;
        float pt, vx;
        int32_t n_layers;
    } particles[] = {{0, 2, 0, 5}, {0, 2, 0, 5},    {0, 2, 0, 5},     {1, 2, 0, 5},
                     {1, 2, 0, 5}, {2, 0.8F, 0, 5}, {2, 2, 0.11F, 5}, {2, 2, 0, 2}};
    hr_dataset event = {0};
    hr_error error = {0};
    for (int i = 0; i < HR_COUNT(schemas); i++)
        must(hr_frame_add_columns(hr_dataset_frame(&event, schemas[i].name), schemas[i].columns, schemas[i].n_columns,
                                  &error));
    for (int p = 0; p < HR_COUNT(particles); p++) {
        int64_t id = (INT64_C(1) << 60) + p;
        must(HR_FRAME_ROW(&event.frames[1], &error, id, particles[p].vertex, particles[p].pt, particles[p].vx, 0));
        for (int layer = 0; layer < 5; layer++)
            must(HR_FRAME_ROW(&event.frames[0], &error, 10 * p + layer, layer % particles[p].n_layers, id));
    }
    return event;
}

Test(pixel_score, the_rates_follow_their_definitions)
{
    const struct {
        float pt;
        int32_t quality, vertex, n_hits, hits[5];
    } tracks[] = {
        {2, 2, 0, 5, {40, 1, 2, 3, 4}}, /* four hits of five match particle 0 */
        {2, 2, 0, 3, {0, 1, 2}},        /* its duplicate */
        {2, 2, 1, 4, {10, 11, 12, 23}}, /* three of four do not match */
        {0.5F, 2, 1, 3, {30, 31, 32}},  /* finds particle 3, but is too soft for the rates */
        {0.5F, 2, -1, 3, {10, 21, 32}}, /* nor does a soft fake count */
        {2, 1, -1, 3, {20, 21, 22}},    /* rejected */
        {2, 2, -1, 3, {50, 51, 52}},    /* matches a particle that is not findable */
    };
    hr_dataset event = made_up_event();
    hr_error error = {0};
    hr_frame *frame = hr_dataset_frame(&event, "tracks");
    for (int t = 0; t < HR_COUNT(tracks); t++) {
        must(HR_FRAME_ROW(frame, &error, tracks[t].pt, tracks[t].quality, tracks[t].vertex));
        must(hr_frame_extend_list(frame, 3, tracks[t].hits, tracks[t].n_hits, &error));
    }
    hepreco_chain *chain = new_chain("pixel", "");
    pixel_scores scores = score_pixel(chain, &event, &frame->table);
    cr_assert(scores.findable == 5 && scores.tracks == 4);
    cr_assert(scores.efficiency == 0.4 && scores.fake_rate == 0.25 && scores.duplicate_rate == 0.25);
    cr_assert_eq(scores.vertex_efficiency, 0.5, "half of a vertex's tracks are not enough");
    cr_assert(isnan(scores.pulls[0]));
    hepreco_chain_destroy(chain);
    hr_dataset_free(&event);
}

Test(pixel_score, the_perigee_is_found_from_any_point_of_a_helix)
{
    const double gev_per_cm = 0.01, phi = 2.5, tip = 0.07, zip = -3, eta = 1.2, path = 9;
    for (int charge = -1; charge <= 1; charge += 2) {
        double radius = charge * 0.6 / gev_per_cm, later_phi = phi - path / radius, found[HR_N_PARAMETERS];
        double at[] = {(tip + radius) * sin(phi) - radius * sin(later_phi),
                       -(tip + radius) * cos(phi) + radius * cos(later_phi), zip + path * sinh(eta)};
        hr_perigee(gev_per_cm, at, charge / 0.6, eta, later_phi, found);
        cr_assert_float_eq(found[HR_PHI], phi, 1e-12);
        cr_assert_float_eq(found[HR_TIP], tip, 1e-12);
        cr_assert_float_eq(found[HR_ZIP], zip, 1e-12);
    }
}

Test(pixel_score, the_width_of_pulls_ignores_how_far_the_tails_reach)
{
    static hr_spread pulls;
    for (int i = -1000; i <= 1000; i++)
        hr_add_to_spread(&pulls, abs(i) > 900 ? i * 1e30 : 0.3 + i / 500.0);
    hr_add_to_spread(&pulls, NAN);
    cr_assert_float_eq(hr_width(&pulls), 2 * 0.6827, 0.005);
    cr_assert_float_eq(hr_quantile(&pulls, 0.5), 0.3, 0.005);
}

Test(pixel_score, a_width_is_not_clipped_and_a_resolution_counts_the_bias)
{
    static hr_spread wide, biased, empty;
    for (int i = -1000; i <= 1000; i++) {
        hr_add_to_spread(&wide, i * 10.0);
        hr_add_to_spread(&biased, 1.24 + i * 1e-5);
    }
    cr_assert_float_eq(hr_width(&wide), 6827, 20);
    cr_assert_float_eq(hr_resolution(&wide), 6827, 20);
    cr_assert_float_eq(hr_resolution(&biased), 1.24, 0.02);
    cr_assert(isnan(hr_width(&empty)) && isnan(hr_resolution(&empty)));
}
