/* The ITS chain on generated time frames: what it finds, and that nothing but the input decides the bits. */
#include "its_frames.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const char *const stages[] = {"vertices", "tracklets", "cells", "neighbours", "roads", "fits", "tracks"};

static void assert_same_outputs(hepreco_chain *a, hepreco_chain *b, const char *what)
{
    for (int s = 0; s < HR_COUNT(stages); s++)
        if (hepreco_output(a, stages[s]))
            assert_same_table(hepreco_output(a, stages[s]), hepreco_output(b, stages[s]), what);
}

static double score_of(const char *options, const hr_dataset *frame, const char *key)
{
    hepreco_chain *chain = run_with_true_vertices(options, frame);
    double score = its_score(chain, frame, hepreco_output(chain, "tracks"), key);
    hepreco_chain_destroy(chain);
    return score;
}

static void check_variants(const hr_dataset *frame, const char *settings, const char *const *variants)
{
    char options[300];
    hepreco_chain *first = run_its(settings, table_in(frame, "clusters"), NULL);
    cr_assert_gt(hepreco_output(first, "tracks")->n_rows, 50, "%s", settings);
    for (; *variants; variants++) {
        snprintf(options, sizeof options, "%s %s", settings, *variants);
        hepreco_chain *chain = run_its(options, table_in(frame, "clusters"), NULL);
        assert_same_outputs(first, chain, options);
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(first);
}

Test(its_chain, the_same_bits_everywhere)
{
    hr_dataset light = its_frame("", "rofs=6"), dense = its_frame("", "collision=central rofs=3 density=60");
    check_variants(&dense, "dump=all", equivalent_options());
    check_variants(&light, "dump=all preset=o2-2025 delta_rof=1 repeat_refit_out=true cluster_sharing=1 upc=true",
                   equivalent_options());
    check_variants(&light, "preset=reference", equivalent_options());
    hr_dataset_free(&light);
    hr_dataset_free(&dense);
}

/* Without their table, only the cells that can lie on a road are made. */
Test(its_chain, cells_that_are_left_out_change_nothing)
{
    static const char *const presets[] = {"", "preset=reference", "preset=o2-2025", "preset=sync cluster_sharing=1"};
    hr_dataset frame = its_frame("", "collision=central rofs=3 density=200 inefficiency=0.05");
    for (int i = 0; i < HR_COUNT(presets); i++)
        check_variants(&frame, presets[i], (const char *const[]){"dump=cells", NULL});
    hr_dataset_free(&frame);
}

Test(its_chain, a_memory_limit_changes_nothing)
{
    hr_dataset frame = its_frame("", "collision=central rofs=40 density=150");
    for (int delta = 0; delta < 2; delta++) {
        const char *settings = delta ? "preset=reference delta_rof=1" : "preset=reference";
        hepreco_chain *chain = run_its(settings, table_in(&frame, "clusters"), NULL);
        char alone[50], shared[70];
        snprintf(alone, sizeof alone, "max_memory=%zu", hepreco_peak_bytes(chain) / 4 * 3);
        snprintf(shared, sizeof shared, "%s threads=3", alone);
        hepreco_chain_destroy(chain);
        check_variants(&frame, settings, (const char *const[]){alone, shared, NULL});
    }
    hr_dataset_free(&frame);
}

/* One full ROF can be sliced only into sectors. With so low a limit it is, and not even the candidates' order changes.
 */
Test(its_chain, sectors_change_nothing)
{
    hr_dataset frame = its_frame("", "collision=central rofs=2 density=400");
    hepreco_chain *chain = run_its("preset=reference dump=all", table_in(&frame, "clusters"), NULL);
    char alone[50], shared[70]; /* below the mean of two ROFs and three iterations */
    snprintf(alone, sizeof alone, "max_candidates=%ld", (long)hepreco_output(chain, "tracklets")->n_rows / 7);
    snprintf(shared, sizeof shared, "%s threads=3", alone);
    const char *const limits[] = {alone, shared, NULL};
    check_variants(&frame, "preset=reference dump=all", limits);
    check_variants(&frame, "dump=all delta_rof=1", limits);
    hepreco_chain_destroy(chain);
    hr_dataset_free(&frame);
}

/* Whether the five parameters agree within 0.05 sigma, and their variances within 1%. */
static bool has_same_state(const hepreco_table *a, int64_t i, const hepreco_table *b, int64_t k)
{
    static const char *const names[][2] = {
        {"in_y", "in_c0"}, {"in_z", "in_c2"}, {"in_snp", "in_c5"}, {"in_tgl", "in_c9"}, {"in_qpt", "in_c14"}};
    bool is_same = true;
    for (int p = 0; p < HR_COUNT(names); p++) {
        double variance = cell(b, names[p][1], k);
        is_same &= fabs(cell(a, names[p][0], i) - cell(b, names[p][0], k)) < 0.05 * sqrt(variance);
        is_same &= fabs(cell(a, names[p][1], i) - variance) < 0.01 * variance;
    }
    return is_same;
}

/* Double precision must confirm single precision, and not be the same arithmetic under another name. */
Test(its_chain, lapack_agrees_with_inline_algebra)
{
    skip_without_lapack();
    hr_dataset frame = its_frame("", "rofs=10");
    hepreco_chain *plain = run_with_true_vertices("", &frame);
    hepreco_chain *lapack = run_with_true_vertices("algebra=lapack", &frame);
    const hepreco_table *a = hepreco_output(plain, "tracks"), *b = hepreco_output(lapack, "tracks");
    cr_assert_str_eq(hepreco_backend(lapack), "lapack");
    cr_assert_gt(a->n_rows, 200);
    double n_common = 0, n_close = 0, n_identical = 0;
    for (int64_t i = 0; i < a->n_rows; i++)
        for (int64_t k = 0; k < b->n_rows; k++) {
            its_hits own = hits_in(a, i), other = hits_in(b, k);
            if (memcmp(&own, &other, sizeof own) != 0)
                continue;
            n_common++, n_close += has_same_state(a, i, b, k);
            n_identical += cell(a, "chi2", i) == cell(b, "chi2", k);
        }
    cr_expect_geq(n_common, 0.995 * (double)(a->n_rows > b->n_rows ? a->n_rows : b->n_rows));
    cr_expect_geq(n_close, 0.99 * n_common, "%g of %g", n_close, n_common);
    cr_expect_lt(n_identical, 0.1 * n_common);
    hepreco_chain_destroy(plain);
    hepreco_chain_destroy(lapack);
    hr_dataset_free(&frame);
}

Test(its_chain, goes_on_from_any_stage_to_the_same_tracks)
{
    hr_dataset frame = its_frame("", "rofs=8");
    hepreco_chain *whole = run_its("dump=all", table_in(&frame, "clusters"), NULL);
    for (int s = 1; s < HR_COUNT(stages); s++) {
        hepreco_chain *chain = new_chain("its", "threads=1"), *stopped = new_chain("its", "threads=1 dump=all");
        assert_ok(stopped, hepreco_input(stopped, "clusters", table_in(&frame, "clusters")));
        assert_ok(stopped, hepreco_run(stopped, stages[s - 1]));
        assert_ok(chain, hepreco_input(chain, "clusters", table_in(&frame, "clusters")));
        for (int before = 0; before < s; before++)
            assert_ok(chain, hepreco_input(chain, stages[before], hepreco_output(stopped, stages[before])));
        assert_ok(chain, hepreco_run(chain, NULL));
        assert_same_table(hepreco_output(chain, "tracks"), hepreco_output(whole, "tracks"), stages[s]);
        hepreco_chain_destroy(stopped);
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(whole);
    hr_dataset_free(&frame);
}

/* The stages run one by one must give what one run gives. */
Test(its_chain, each_stage_runs_alone)
{
    const char *options = "dump=all threads=1";
    hr_dataset frame = its_frame("", "rofs=5");
    hepreco_chain *whole = run_its(options, table_in(&frame, "clusters"), NULL);
    for (int s = 1; s < HR_COUNT(stages); s++) {
        hepreco_chain *chain = new_chain("its", options);
        assert_ok(chain, hepreco_input(chain, "clusters", table_in(&frame, "clusters")));
        for (int before = 0; before < s; before++)
            assert_ok(chain, hepreco_input(chain, stages[before], hepreco_output(whole, stages[before])));
        assert_ok(chain, hepreco_run(chain, stages[s]));
        cr_assert_gt(hepreco_output(chain, stages[s])->n_rows, 20);
        assert_same_table(hepreco_output(chain, stages[s]), hepreco_output(whole, stages[s]), stages[s]);
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(whole);
    hr_dataset_free(&frame);
}

Test(its_chain, every_preset_finds_the_tracks)
{
    hr_dataset frame = its_frame("", "rofs=16 late=0 inefficiency=0.03");
    cr_expect_gt(score_of("", &frame, "pure_efficiency"), 0.96);
    cr_expect_gt(score_of("preset=sync", &frame, "pure_efficiency"), 0.75);
    cr_expect_gt(score_of("preset=o2-2025", &frame, "pure_efficiency"), 0.96);
    cr_expect_gt(score_of("preset=o2-2025 shift_ref_to_cluster=false", &frame, "pure_efficiency"), 0.96);
    cr_expect_gt(score_of("per_vertex=true", &frame, "pure_efficiency"), 0.95);
    cr_expect_gt(score_of("preset=cosmics", &frame, "pure_efficiency"), 0.75);
    cr_expect_gt(score_of("preset=tuned", &frame, "efficiency_4"),
                 score_of("preset=reference", &frame, "efficiency_4") + 0.03);
    hr_dataset_free(&frame);
}

Test(its_chain, late_clusters_need_delta_rof)
{
    hr_dataset frame = its_frame("", "rofs=12 late=0.4");
    double with = score_of("delta_rof=1", &frame, "efficiency"), without = score_of("", &frame, "efficiency");
    cr_assert_gt(with, without + 0.1, "%g against %g", with, without);
    hr_dataset_free(&frame);
}

Test(its_chain, the_options_of_2025)
{
    static const double min_pt[] = {[4] = 1. / 6, [5] = 1, [6] = 0.2, [7] = 1. / 12};
    hr_dataset frame = its_frame("", "rofs=12 inefficiency=0.05");
    hepreco_chain *plain = run_with_true_vertices("preset=o2-2025", &frame);
    hepreco_chain *refitted = run_with_true_vertices("preset=o2-2025 repeat_refit_out=true", &frame);
    hepreco_chain *unseeded = run_with_true_vertices("preset=o2-2025 reseed_if_shorter=0", &frame);
    const hepreco_table *a = hepreco_output(plain, "tracks"), *b = hepreco_output(refitted, "tracks");
    const hepreco_table *c = hepreco_output(unseeded, "tracks");
    int n_short = 0, n_moved = 0, n_reseeded = 0;
    cr_assert(a->n_rows == b->n_rows && a->n_rows == c->n_rows);
    for (int64_t i = 0; i < a->n_rows; i++) {
        its_hits hits = hits_in(a, i);
        double last = cell(table_in(&frame, "clusters"), "layer", hits.at[hits.n - 1]);
        cr_assert(cell(a, "pt", i) >= 0.998 * min_pt[hits.n] && (last == 3 || last == 6));
        cr_assert(cell(a, "chi2", i) == cell(b, "chi2", i) && cell(a, "in_qpt", i) == cell(b, "in_qpt", i));
        cr_assert(hits.n < 6 || cell(a, "in_qpt", i) == cell(c, "in_qpt", i));
        n_short += hits.n < 6, n_moved += cell(a, "out_qpt", i) != cell(b, "out_qpt", i);
        n_reseeded += cell(a, "in_qpt", i) != cell(c, "in_qpt", i);
    }
    cr_assert(n_short > 10 && n_reseeded > n_short / 2 && n_moved > a->n_rows / 2);
    hepreco_chain_destroy(plain);
    hepreco_chain_destroy(refitted);
    hepreco_chain_destroy(unseeded);
    hr_dataset_free(&frame);
}

/* The selection in rounds against O2's serial loop. */
Test(its_chain, the_selection_is_greedy)
{
    hr_dataset frame = its_frame("", "collision=central rofs=3 density=200");
    for (int sharing = 0; sharing < 3; sharing++) {
        char options[80];
        snprintf(options, sizeof options, "preset=sync min_length=7 dump=fits cluster_sharing=%d", sharing);
        hepreco_chain *chain = run_with_true_vertices(options, &frame);
        const hepreco_table *fits = hepreco_output(chain, "fits"), *tracks = hepreco_output(chain, "tracks");
        const float *chi2 = hepreco_table_column(fits, "chi2")->data;
        bool *is_used = calloc((size_t)table_in(&frame, "clusters")->n_rows, 1);
        bool *is_done = calloc((size_t)fits->n_rows, 1);
        double sum = 0;
        int64_t n = 0;
        for (int64_t turn = 0; turn < fits->n_rows; turn++) {
            int64_t best = -1, shared = 0;
            for (int64_t i = 0; i < fits->n_rows; i++)
                best = !is_done[i] && (best < 0 || chi2[i] < chi2[best]) ? i : best;
            its_hits hits = hits_in(fits, best);
            is_done[best] = true;
            for (int k = 0; k < hits.n; k++)
                shared += is_used[hits.at[k]];
            for (int k = 0; k < hits.n && shared <= sharing; k++)
                is_used[hits.at[k]] = true;
            n += shared <= sharing, sum += shared <= sharing ? chi2[best] : 0;
        }
        cr_assert(n > 100 && n < fits->n_rows);
        cr_assert_eq(tracks->n_rows, n);
        for (int64_t i = 0; i < n; i++)
            sum -= cell(tracks, "chi2", i);
        cr_assert_float_eq(sum, 0, 1e-6);
        free(is_used);
        free(is_done);
        hepreco_chain_destroy(chain);
    }
    hr_dataset_free(&frame);
}

/* Returns the option that names the file. */
static const char *write_detector(const char *text)
{
    static char option[40];
    strcpy(option, "detector=/tmp/hepreco-its-XXXXXX");
    int file = mkstemp(strchr(option, '/'));
    cr_assert(file >= 0 && dprintf(file, "{\"chain\": \"its\", %s}", text) > 0 && close(file) == 0);
    return option;
}

Test(its_chain, eleven_layers)
{
    char text[2000] = "\"name\": \"eleven\", \"modes\": {\"async\": [{\"tracklet_min_pt\": 0.1, \"slope_sigma\": 0.02, "
                      "\"min_length\": 8}]}, \"layers\": [";
    for (int l = 0; l < 11; l++)
        sprintf(text + strlen(text), "{\"radius\": %g, \"half_length\": 80, \"thickness\": 0.004}%c",
                2 + 0.6 * l + 0.35 * l * l, l < 10 ? ',' : ']');
    const char *detector = write_detector(text);
    hr_dataset frame = its_frame(detector, "rofs=5 late=0");
    cr_expect_gt(score_of(detector, &frame, "pure_efficiency"), 0.95); /* of particles on all eleven */
    check_variants(&frame, detector, equivalent_options());
    unlink(strchr(detector, '/'));
    hr_dataset_free(&frame);
}

/* Shells 1 cm thick with the thin layers' material must fit as well as those layers, and an empty map must not. */
Test(its_chain, a_material_map)
{
    const char *detector = write_detector(
        "\"based_on\": \"its2\", \"settings\": {\"material\": \"map\"}, \"material_map\": {\"z\": [-80, 80],"
        "\"r\": [2, 4.3, 19.1, 20.1, 24.1, 25.1, 33.9, 34.9, 38.8, 39.8],"
        "\"radiation_length\": [[153, 1e9, 100, 1e9, 100, 1e9, 100, 1e9, 100]],"
        "\"density\": [[0.142, 0, 0.218, 0, 0.218, 0, 0.218, 0, 0.218]]}, \"presets\": {\"empty\": {\"material_map\": "
        "{\"z\": [500, 600]}}}");
    char empty[100];
    snprintf(empty, sizeof empty, "%s preset=empty", detector);
    hr_dataset frame = its_frame("", "rofs=12 late=0");
    cr_expect_gt(score_of(detector, &frame, "pure_efficiency"), 0.95);
    cr_expect_float_eq(score_of(detector, &frame, "pull_q_over_pt"), 1, 0.25);
    double pull = score_of(empty, &frame, "pull_q_over_pt");
    cr_expect_gt(pull, 3, "%g", pull);
    unlink(strchr(detector, '/'));
    hr_dataset_free(&frame);
}

/* The map has material only for phi from 0 to pi, so only there may a track's errors grow. */
Test(its_chain, a_material_map_in_phi)
{
    hr_dataset frame = its_frame("", "rofs=12 late=0 scattering=false energy_loss=false secondaries=false");
    const char *detector = write_detector(
        "\"based_on\": \"its2\", \"settings\": {\"material\": \"map\"}, \"material_map\": {\"z\": [-80, 80],"
        "\"phi\": [-3.1416, 0, 3.1416], \"r\": [2, 40], \"radiation_length\": [[[1e9], [500]]],"
        "\"density\": [[[0], [0]]]}");
    hepreco_chain *chain = run_with_true_vertices(detector, &frame);
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    int n[2] = {0, 0};
    for (int64_t i = 0; i < tracks->n_rows; i++) {
        double sine = sin(cell(tracks, "phi", i)), pt = cell(tracks, "pt", i);
        if (fabs(sine) > 0.5 && pt > 0.3 && pt < 1 && cell(tracks, "n_hits", i) == 7) {
            cr_expect_eq(sqrt(cell(tracks, "in_c14", i)) * pt > 0.015, sine > 0);
            n[sine > 0]++;
        }
    }
    cr_assert(n[0] > 20 && n[1] > 20);
    hepreco_chain_destroy(chain);
    unlink(strchr(detector, '/'));
    hr_dataset_free(&frame);
}

/* Its first layers are at other radii than ALICE's and its field is 2 T, so O2's windows do not suit it. */
Test(its_chain, the_vertexer_suits_the_detector)
{
    static const double radii[] = {0.5, 1.2, 2.5, 3.75, 7, 12, 20, 30, 45, 60, 80};
    char text[2000] =
        "\"name\": \"eleven\", \"settings\": {\"field\": 2}, \"modes\": {\"async\": [{\"tracklet_min_pt\": "
        "0.2, \"slope_sigma\": 0.02, \"min_length\": 7}]}, \"layers\": [";
    for (int l = 0; l < 11; l++)
        sprintf(text + strlen(text), "{\"radius\": %g, \"half_length\": %d, \"thickness\": %g}%c", radii[l],
                l < 3 ? 26 : 133, l < 3 ? 0.001 : 0.01, l < 10 ? ',' : ']');
    const char *detector = write_detector(text);
    hr_dataset frame = its_frame(detector, "rofs=30");
    hepreco_chain *chain = run_its(detector, table_in(&frame, "clusters"), NULL);
    cr_expect_gt(its_score(chain, &frame, hepreco_output(chain, "tracks"), "efficiency"), 0.9);
    hepreco_chain_destroy(chain);
    unlink(strchr(detector, '/'));
    hr_dataset_free(&frame);
}
