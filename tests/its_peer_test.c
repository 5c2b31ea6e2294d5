/* The ITS chain against the outputs of ALICE O2 in the shared data. */
#include "io/reader.h"
#include "its/transport.h"
#include "its_frames.h"

#include <math.h>
#include <stdio.h>

static hr_frame read_file(const char *folder, const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "its/%s/%s", folder, name);
    hr_frame frame = {0};
    hr_error error;
    hr_selection request = {.other_columns = true};
    cr_assert_eq(hr_read_table(NULL, shared_data(path), &request, &frame, &error), HEPRECO_OK, "%s", error.message);
    return frame;
}

static hr_dataset read_frame(const char *folder)
{
    hr_dataset frame = {0};
    *hr_dataset_frame(&frame, "clusters") = read_file(folder, "clusters.csv.gz");
    *hr_dataset_frame(&frame, "particles") = read_file(folder, "particles.csv.gz");
    *hr_dataset_frame(&frame, "vertices") = read_file(folder, "vertices.csv.gz");
    return frame;
}

static bool has_label(const hepreco_table *table, const char *column, int64_t row, const char *label)
{
    return strcmp(hepreco_table_column(table, column)->labels[(int)cell(table, column, row)], label) == 0;
}

static void check_counts(hepreco_chain *chain, const char *folder, const char *setting, bool of_2025)
{
    static const char *const stages[] = {"tracklets", "cells", "neighbours", "roads", "tracks"};
    hr_frame peer = read_file(folder, of_2025 ? "peer_counts_2025.csv" : "peer_counts.csv");
    int n_compared = 0;
    for (int64_t row = 0; row < peer.table.n_rows; row++)
        for (int s = 0; s < HR_COUNT(stages) && has_label(&peer.table, "setting", row, setting); s++, n_compared++) {
            const hepreco_table *ours = hepreco_output(chain, stages[s]);
            const int32_t *iterations = hepreco_table_column(ours, "iteration")->data;
            int iteration = (int)cell(&peer.table, "iteration", row);
            double n = 0, expected = cell(&peer.table, stages[s], row);
            for (int64_t i = 0; i < ours->n_rows; i++)
                n += iterations[i] == iteration;
            cr_expect_leq(fabs(n / expected - 1), of_2025 ? 0.005 : 0.01, "%s %s, iteration %d: %g %s against %g",
                          folder, setting, iteration, n, stages[s], expected);
        }
    cr_assert_geq(n_compared, HR_COUNT(stages));
    hr_frame_free(&peer);
}

static void check_setting(const hr_dataset *frame, const char *folder, const char *setting, const char *options,
                          const char *file)
{
    hepreco_chain *chain = run_with_true_vertices(options, frame);
    bool of_2025 = strstr(options, "o2-2025") != NULL;
    double tolerance = of_2025 ? 0.015 : 0.02;
    check_counts(chain, folder, setting, of_2025);
    if (file) {
        hr_frame peer = read_file(folder, file);
        const hepreco_table *tracks = hepreco_output(chain, "tracks");
        double common = (double)count_common(tracks, &peer.table), n = (double)peer.table.n_rows;
        cr_expect_geq(common / n, 1 - tolerance, "%s %s: %g of %g", folder, setting, common, n);
        cr_expect_leq(((double)tracks->n_rows - common) / n, tolerance, "%s %s: too many others", folder, setting);
        hr_frame_free(&peer);
    }
    hepreco_chain_destroy(chain);
}

/* The vertices with a peer's within 10 micrometres that has the same number of lines. Returns the efficiency. */
static double check_vertexer(const hr_dataset *frame, const char *folder, bool of_2025, int64_t least_found)
{
    hepreco_chain *chain =
        run_its(of_2025 ? "dump=all preset=o2-2025" : "dump=all preset=reference", table_in(frame, "clusters"), NULL);
    hr_frame peer = read_file(folder, of_2025 ? "peer_vertices_2025.csv" : "peer_vertices.csv");
    const hepreco_table *ours = hepreco_output(chain, "vertices"), *theirs = &peer.table;
    int64_t found = 0;
    for (int64_t i = 0; i < theirs->n_rows; i++)
        for (int64_t k = 0; k < ours->n_rows; k++)
            found += cell(ours, "rof", k) == cell(theirs, "rof", i) &&
                     cell(ours, "contributors", k) == cell(theirs, "contributors", i) &&
                     hypot(hypot(cell(ours, "x", k) - cell(theirs, "x", i), cell(ours, "y", k) - cell(theirs, "y", i)),
                           cell(ours, "z", k) - cell(theirs, "z", i)) < 1e-3;
    cr_expect_geq(found, least_found, "%s: %ld vertices agree", folder, (long)found);
    cr_expect_leq(ours->n_rows - found, theirs->n_rows - least_found);
    check_counts(chain, folder, "vertexer", of_2025);
    double efficiency = its_score(chain, frame, hepreco_output(chain, "tracks"), "efficiency");
    hr_frame_free(&peer);
    hepreco_chain_destroy(chain);
    return efficiency;
}

Test(its_peer, lead_collisions)
{
    hr_dataset frame = read_frame("pbpb");
    check_setting(&frame, "pbpb", "async", "dump=all preset=reference", "peer_tracks.csv.gz");
    check_setting(&frame, "pbpb", "sync", "dump=all preset=sync", "peer_tracks_sync.csv.gz");
    check_setting(&frame, "pbpb", "delta1", "dump=all preset=reference delta_rof=1", NULL);

    hepreco_chain *chain = run_with_true_vertices("preset=reference", &frame);
    double efficiency = its_score(chain, &frame, hepreco_output(chain, "tracks"), "efficiency");
    cr_expect_float_eq(check_vertexer(&frame, "pbpb", false, 10), efficiency, 0.01);

    hr_frame peer = read_file("pbpb", "peer_tracks.csv.gz"); /* the scorer gives the figures of the data's README */
    cr_expect_float_eq(its_score(chain, &frame, &peer.table, "pure_efficiency"), 0.9553, 5e-5);
    cr_expect_float_eq(its_score(chain, &frame, &peer.table, "efficiency_4"), 0.9360, 5e-5);
    cr_expect_float_eq(its_score(chain, &frame, &peer.table, "fake_rate"), 0.0491, 5e-5);
    hr_frame_free(&peer);
    hepreco_chain_destroy(chain);
    hr_dataset_free(&frame);
}

Test(its_peer, proton_collisions)
{
    hr_dataset frame = read_frame("pp");
    check_setting(&frame, "pp", "async", "dump=all preset=reference", "peer_tracks.csv.gz");
    check_setting(&frame, "pp", "sync", "dump=all preset=sync", NULL);
    check_setting(&frame, "pp", "delta1", "dump=all preset=reference delta_rof=1", "peer_tracks_delta1.csv.gz");
    check_vertexer(&frame, "pp", false, 220);
    hr_dataset_free(&frame);
}

Test(its_peer, the_version_of_2025)
{
    for (int is_pp = 0; is_pp < 2; is_pp++) {
        const char *folder = is_pp ? "pp" : "pbpb";
        hr_dataset frame = read_frame(folder);
        check_setting(&frame, folder, "async", "dump=all preset=o2-2025", "peer_tracks_2025.csv.gz");
        check_setting(&frame, folder, "sync", "dump=all preset=o2-2025 mode=sync", NULL);
        check_setting(&frame, folder, "delta1", "dump=all preset=o2-2025 delta_rof=1", NULL);
        check_vertexer(&frame, folder, true, is_pp ? 220 : 10);
        hr_dataset_free(&frame);
    }
}

Test(its_peer, a_memory_limit_costs_no_track)
{
    hr_frame clusters = read_file("pbpb", "clusters.csv.gz");
    hepreco_chain *whole = run_its("preset=reference", &clusters.table, NULL);
    hepreco_chain *limited = run_its("preset=reference max_memory=20M", &clusters.table, NULL);
    cr_assert_eq(hepreco_output(limited, "tracks")->n_rows, 8243);
    assert_same_table(hepreco_output(whole, "tracks"), hepreco_output(limited, "tracks"), "tracks");
    hepreco_chain_destroy(whole);
    hepreco_chain_destroy(limited);
    hr_frame_free(&clusters);
}

Test(its_peer, stiff_tracks_keep_their_clusters)
{
    hr_frame clusters = read_file("../cases", "its-stiff.csv");
    hepreco_chain *chain = run_its("", &clusters.table, NULL);
    cr_assert_eq(hepreco_output(chain, "tracks")->n_rows, 8);
    for (int i = 0; i < 8; i++)
        cr_expect_eq(cell(hepreco_output(chain, "tracks"), "n_hits", i), 7);
    hepreco_chain_destroy(chain);
    hr_frame_free(&clusters);
}

Test(its_peer, tuned_halves_the_loss)
{
    static const char *const pulls[] = {"pull_y", "pull_z", "pull_snp", "pull_tgl", "pull_q_over_pt"};
    hr_dataset frame = read_frame("pbpb");
    for (int given = 0; given < 2; given++) {
        hepreco_chain *chain =
            run_its("preset=tuned", table_in(&frame, "clusters"), given ? table_in(&frame, "vertices") : NULL);
        const hepreco_table *tracks = hepreco_output(chain, "tracks");
        cr_expect_geq(its_score(chain, &frame, tracks, "pure_efficiency"), 0.977);
        cr_expect_geq(its_score(chain, &frame, tracks, "efficiency_4"), 0.965);
        cr_expect_leq(its_score(chain, &frame, tracks, "fake_rate"), 0.0491);
        for (int i = 0; i < HR_COUNT(pulls); i++)
            cr_expect_float_eq(its_score(chain, &frame, tracks, pulls[i]), 1, 0.2, "%s", pulls[i]);
        hepreco_chain_destroy(chain);
    }
    hr_dataset_free(&frame);
}

typedef struct {
    const hepreco_table *table;
    int64_t row;
} peer_case;

static hr_floats value(peer_case at, const char *prefix, const char *name)
{
    char column[32];
    snprintf(column, sizeof column, "%s%s", prefix, name);
    return hr_floats_of((float)cell(at.table, column, at.row));
}

static hr_its_track read_state(peer_case at, const char *prefix)
{
    static const char *const names[] = {"y", "z", "snp", "tgl", "qpt"};
    hr_its_track track = {.x = value(at, prefix, "x"), .ceiling = hr_floats_of(1), .ok = hr_ints_of(-1)};
    hr_sincos(value(at, prefix, "alpha"), &track.sin_alpha, &track.cos_alpha);
    for (int i = 0; i < HR_ITS_ORDER; i++)
        track.p[i] = value(at, prefix, names[i]);
    for (int i = 0; i < HR_COUNT(track.c); i++) {
        char name[16];
        snprintf(name, sizeof name, "c%d", i);
        track.c[i] = value(at, prefix, name);
    }
    return track;
}

static void operate(peer_case at, hr_its_track *track)
{
    hr_its_constants constants = {.bend = -0.299792458e-3f * value(at, "", "bz")[0], .settings.short_steps = true};
    bool is_stepped = has_label(at.table, "op", at.row, "propagate");
    hr_its_rules rules = is_stepped ? hr_its_track_rules(&constants) : hr_its_single_step(&constants);
    hr_its_hit hit = {.y = value(at, "a", "0"), .z = value(at, "a", "1"), .var_y = value(at, "a", "2")};
    hit.cov_yz = value(at, "a", "3"), hit.var_z = value(at, "a", "4");
    if (has_label(at.table, "op", at.row, "rotate")) {
        hr_sincos(hit.y, &hit.sin_alpha, &hit.cos_alpha);
        hr_its_rotate(track, hit.cos_alpha, hit.sin_alpha, &rules);
    } else if (has_label(at.table, "op", at.row, "material")) {
        hr_its_cross_layer(track, hit.y, hit.z, &rules);
    } else if (has_label(at.table, "op", at.row, "update")) {
        track->chi2 = hr_its_update(track, &hit, &rules);
    } else {
        /* O2 limits the variance of Y after each step, and we after the last. That matters only if a track starts at
         * the limit, as three cases do and no fit does, since each begins with an update. */
        while (is_stepped && track->ok[0] && HR_COV(track, HR_Y, HR_Y)[0] >= 1e4f &&
               fabsf(hit.y[0] - track->x[0]) > rules.max_step)
            hr_its_propagate(track, track->x + copysignf(rules.max_step, hit.y[0] - track->x[0]), &rules);
        hr_its_propagate(track, hit.y, &rules);
    }
}

Test(its_peer, single_operations)
{
    hr_frame cases = read_file(".", "peer_cases.csv.gz");
    cr_assert_eq(cases.table.n_rows, 200);
    for (peer_case at = {&cases.table, 0}; at.row < cases.table.n_rows; at.row++) {
        hr_its_track track = read_state(at, "in_");
        operate(at, &track);
        cr_expect_eq(track.ok[0] != 0, value(at, "", "ok")[0] != 0, "case %ld", (long)at.row);
        if (!track.ok[0])
            continue;
        hr_its_track peer = read_state(at, "out_");
        float chi2 = value(at, "", "chi2")[0], parameters = fabsf(track.x[0] - peer.x[0]) / peer.x[0], covariances = 0;
        for (int i = 0; i < HR_ITS_ORDER; i++) {
            parameters = fmaxf(parameters, fabsf(track.p[i][0] - peer.p[i][0]) / fmaxf(1, fabsf(peer.p[i][0])));
            for (int j = 0; j <= i; j++)
                covariances = fmaxf(covariances, fabsf(HR_COV(&track, i, j)[0] - HR_COV(&peer, i, j)[0]) /
                                                     sqrtf(HR_COV(&peer, i, i)[0] * HR_COV(&peer, j, j)[0]));
        }
        cr_expect_leq(parameters, 2e-5, "case %ld: %g", (long)at.row, parameters);
        cr_expect_leq(covariances, 2e-6, "case %ld: %g", (long)at.row, covariances);
        cr_expect_float_eq(track.chi2[0], chi2, 1e-5 * chi2, "case %ld", (long)at.row);
    }
    hr_frame_free(&cases);
}
