/* The ECAL chain on generated digis. */
#include "ecal/tables.h"
#include "hepreco/ecal_id.h"
#include "samples.h"

#include <math.h>
#include <stdio.h>

static const char *const variants[] = {
    "", "amplitude_error=true prefit=true", "dynamic_pedestal=true pedestal_uncertainty=0.5 timing=cross-correlation",
    "full_gain_noise=true bad_samples=edge max_sample=never", "crossings=-4,-2,0,2,4 timing=none"};

static hepreco_chain *run(const sample *made, const char *variant, const char *options)
{
    char all[300];
    snprintf(all, sizeof all, "%s %s", variant, options);
    hepreco_chain *chain = chain_for(made, all);
    assert_ok(chain, run_sample(chain, made));
    assert_finite_results(chain, all);
    return chain;
}

Test(ecal_id, only_the_crystals_are_valid)
{
    int64_t n_valid = 0, n_inverted = 0;
    for (uint32_t high = 0; high < 1 << 14; high++) /* all low bits under the subdetectors, and a crystal's elsewhere */
        for (uint32_t low = high == 0x32000000 >> 18 || high == 0x34000000 >> 18 ? 0 : 0x1932; low < 1 << 18;
             low += high == 0x32000000 >> 18 || high == 0x34000000 >> 18 ? 1 : 1 << 17) {
            uint32_t id = high << 18 | low;
            n_valid += hepreco_ecal_is_valid(id);
            n_inverted += hepreco_ecal_is_valid(id) && hepreco_ecal_id_at(hepreco_ecal_index(id)) == id;
        }
    cr_assert(n_valid == HEPRECO_ECAL_CRYSTALS && n_inverted == n_valid, "%ld are valid", (long)n_valid);
}

Test(ecal_chain, the_same_bits_everywhere)
{
    sample made = make_sample(ECAL_DIGIS, 3, "occupancy=0.02 signals=0.4");
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hepreco_chain *expected = run(&made, variants[v], "threads=1");
        for (const char *const *options = equivalent_options(); *options; options++) {
            hepreco_chain *chain = run(&made, variants[v], *options);
            assert_same_results(expected, chain, *options);
            hepreco_chain_destroy(chain);
        }
        hepreco_chain_destroy(expected);
    }
    free_sample(&made);
}

Test(ecal_chain, a_batch_that_fills_a_device_has_the_same_bits)
{
    if (!getenv("HEPRECO_DEVICE"))
        cr_skip_test("this build has no device");
    sample made = make_sample(ECAL_DIGIS, 1, "occupancy=0.9 signals=0.5");
    hepreco_chain *expected = run(&made, "", "threads=1");
    for (const char *const *options = equivalent_options(); *options; options++) {
        if (!strstr(*options, "device="))
            continue;
        hepreco_chain *chain = run(&made, "", *options);
        assert_same_results(expected, chain, *options);
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(expected);
    free_sample(&made);
}

Test(ecal_chain, every_variant_measures_large_pulses)
{
    sample made = make_sample(ECAL_DIGIS, 1, "occupancy=0.05 signals=0.6 pileup=10");
    const hepreco_table *truth = table_in(&made.events, "truth");
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hepreco_chain *chain = run(&made, variants[v], "");
        const hepreco_table *hits = hepreco_output(chain, "hits");
        int n = 0, n_measured = 0, n_timed = 0;
        for (int64_t row = 0; row < truth->n_rows; row++) {
            double amplitude = cell(truth, "amplitude", row), time = cell(truth, "time", row);
            if (amplitude < 300 || amplitude > 3000 || fabs(time) > 1.5)
                continue;
            n++;
            n_measured += fabs(cell(hits, "amplitude", row) / amplitude - 1) < 0.03;
            n_timed += fabs(cell(hits, "hit_time", row) - time) < 1;
        }
        cr_expect(n > 200 && n_measured > 0.95 * n && (strstr(variants[v], "timing=none") || n_timed > 0.9 * n),
                  "%s: %d measured and %d timed of %d", variants[v], n_measured, n_timed, n);
        hepreco_chain_destroy(chain);
    }
    free_sample(&made);
}

Test(ecal_chain, lapack_agrees_with_inline_algebra)
{
    skip_without_lapack();
    sample made = make_sample(ECAL_DIGIS, 1, NULL);
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hepreco_chain *fast = run(&made, variants[v], ""), *exact = run(&made, variants[v], "algebra=lapack");
        const hepreco_table *a = hepreco_output(fast, "hits"), *b = hepreco_output(exact, "hits");
        int64_t n_close = 0;
        for (int64_t row = 0; row < a->n_rows; row++)
            n_close +=
                fabs(cell(a, "amplitude", row) - cell(b, "amplitude", row)) < 1e-2 * fmax(1, cell(b, "amplitude", row));
        cr_expect_gt((double)n_close, 0.99 * (double)a->n_rows, "%s: %ld of %ld", variants[v], (long)n_close,
                     (long)a->n_rows);
        hepreco_chain_destroy(fast);
        hepreco_chain_destroy(exact);
    }
    free_sample(&made);
}

Test(ecal_chain, random_words_stay_finite_and_leave_their_neighbours_alone)
{
    sample made = make_sample(ECAL_DIGIS, 1, NULL), spoilt = make_sample(ECAL_DIGIS, 1, NULL);
    const hr_frame *digis = hr_dataset_find(&spoilt.events, "digis");
    unsigned short seed[3] = {4, 5, 6};
    for (char name[] = "s0"; name[1] <= '9'; name[1]++)
        for (int64_t row = 0; row < digis->table.n_rows; row += 3)
            ((uint16_t *)hr_frame_data(digis, name))[row] = row % 30 ? (uint16_t)(nrand48(seed) % 16384) : 0;
    for (int v = 0; v < HR_COUNT(variants); v++) {
        hepreco_chain *clean = run(&made, variants[v], ""), *mixed = run(&spoilt, variants[v], "");
        const hepreco_table *a = hepreco_output(clean, "hits"), *b = hepreco_output(mixed, "hits");
        int64_t n_changed = 0;
        for (int64_t row = 0; row < a->n_rows; row++)
            n_changed += row % 3 && (cell(a, "amplitude", row) != cell(b, "amplitude", row) ||
                                     cell(a, "time", row) != cell(b, "time", row));
        cr_expect_eq(n_changed, 0, "%s", variants[v]);
        hepreco_chain_destroy(clean);
        hepreco_chain_destroy(mixed);
    }
    free_sample(&made);
    free_sample(&spoilt);
}

Test(ecal_chain, a_singular_covariance_is_flagged)
{
    sample made = make_sample(ECAL_DIGIS, 1, NULL);
    const hr_frame *channels = hr_dataset_find(&made.conditions, "channels");
    memset(hr_frame_data(channels, "rms12"), 0, sizeof(float) * (size_t)channels->table.n_rows);
    hepreco_chain *chain = run(&made, "", "");
    const hepreco_table *hits = hepreco_output(chain, "hits");
    int64_t n_flagged = 0;
    for (int64_t row = 0; row < hits->n_rows; row++)
        n_flagged += (int)cell(hits, "flags", row) & HR_ECAL_POOR_FIT;
    cr_assert_gt(n_flagged, hits->n_rows / 2);
    hepreco_chain_destroy(chain);
    free_sample(&made);
}

Test(ecal_chain, a_bad_id_is_named_on_every_device)
{
    sample made = make_sample(ECAL_DIGIS, 2, NULL);
    uint32_t *ids = hr_frame_data(hr_dataset_find(&made.events, "digis"), "id");
    ids[77] = 12345;
    ids[2000] = 0;
    for (const char *const *options = equivalent_options(); *options; options++) {
        hepreco_chain *chain = chain_for(&made, *options);
        cr_assert_eq(run_sample(chain, &made), HEPRECO_ERR_INPUT);
        cr_assert_str_eq(hepreco_message(chain), "digis, row 77: id 12345 is no ECAL crystal");
        hepreco_chain_destroy(chain);
    }
    free_sample(&made);
}

Test(ecal_chain, a_refused_event_leaves_no_gap_in_the_hits)
{
    sample made = make_sample(ECAL_DIGIS, 3, "occupancy=0.1");
    const hr_frame *digis = hr_dataset_find(&made.events, "digis");
    const int64_t *offsets = digis->table.offsets;
    ((uint32_t *)hr_frame_data(digis, "id"))[offsets[2] - 1] = 0;
    hepreco_chain *expected = chain_for(&made, "threads=1");
    cr_assert_eq(run_sample(expected, &made), HEPRECO_ERR_REFUSED);
    cr_assert_eq(hepreco_output(expected, "hits")->n_rows, offsets[3] - (offsets[2] - offsets[1]));
    for (const char *const *options = equivalent_options(); *options; options++) {
        hepreco_chain *chain = chain_for(&made, *options);
        cr_assert_eq(run_sample(chain, &made), HEPRECO_ERR_REFUSED);
        assert_same_results(expected, chain, *options);
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(expected);
    free_sample(&made);
}
