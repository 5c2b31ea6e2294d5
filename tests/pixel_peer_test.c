/* The pixel chain against the outputs of pixeltrack-standalone, and of CMSSW 14_1. */
#include "io/reader.h"
#include "pixel/tables.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The least shares of the peer's tracks and vertices that must agree. 1 - tracks may be extra. */
typedef struct {
    const char *preset;
    double tracks, vertices;
    bool has_variances_and_qualities;
} standard;

static const standard of_2020 = {"reference", 0.99, 0.98, false}, of_2024 = {"cmssw-2024", 0.999, 0.99, true},
                      of_2024_triplets = {"cmssw-2024-triplets", 0.995, 0.98, true};

static hr_frame read_file(const char *folder, const char *name, const char *variant, const char *ending)
{
    char path[200];
    snprintf(path, sizeof path, "%s/%s%s%s", folder, name, variant, ending);
    hr_frame frame = {0};
    hr_error error;
    cr_assert(!hr_read_table(NULL, shared_data(path), &(hr_selection){.other_columns = true}, &frame, &error), "%s",
              error.message);
    return frame;
}

static bool have_same_hits(const hepreco_column *a, int64_t i, const hepreco_column *b, int64_t j)
{
    int64_t n = a->offsets[i + 1] - a->offsets[i], k = 0;
    while (k < n && n == b->offsets[j + 1] - b->offsets[j] &&
           hr_column_value(a, a->offsets[i] + k) == hr_column_value(b, b->offsets[j] + k))
        k++;
    return k == n;
}

/* All five parameters within 0.05 of our error. */
static bool agree(const hepreco_table *ours, int64_t i, const hepreco_table *peers, int64_t j)
{
    const struct {
        const char *variance;
        double difference;
    } parameters[] = {{"var_phi", remainder(cell(ours, "phi", i) - cell(peers, "phi", j), 2 * M_PI)},
                      {"var_tip", cell(ours, "tip", i) - cell(peers, "tip", j)},
                      {"var_zip", cell(ours, "zip", i) - cell(peers, "zip", j)},
                      {"var_cot_theta", cell(ours, "cot_theta", i) - sinh(cell(peers, "eta", j))},
                      {"var_q_over_pt", cell(ours, "q_over_pt", i) - cell(peers, "charge", j) / cell(peers, "pt", j)}};
    bool close = true;
    for (int k = 0; k < HR_COUNT(parameters); k++)
        close &= fabs(parameters[k].difference) <= 0.05 * sqrt(cell(ours, parameters[k].variance, i));
    return close;
}

/* Within 1%. */
static bool have_same_variances(const hepreco_table *ours, int64_t i, const hepreco_table *peers, int64_t j)
{
    static const char *const names[] = {"var_phi", "var_tip", "var_zip", "var_cot_theta", "var_q_over_pt"};
    bool close = true;
    for (int k = 0; k < HR_COUNT(names); k++)
        close &= fabs(cell(ours, names[k], i) / cell(peers, names[k], j) - 1) <= 0.01;
    return close;
}

/* The files of 2020 have numbers, and those of 2024 names. */
static int quality_of(const hepreco_table *peers, int64_t j)
{
    static const char *const names[] = {
        [HR_LOOSE] = "loose", [HR_STRICT] = "strict", [HR_TIGHT] = "tight", [HR_HIGH_PURITY] = "highPurity"};
    const char *const *labels = hepreco_table_column(peers, "quality")->labels;
    int value = (int)cell(peers, "quality", j);
    for (int quality = HR_LOOSE; labels && quality <= HR_HIGH_PURITY; quality++)
        if (strcmp(labels[value], names[quality]) == 0)
            return quality;
    return labels ? HR_BAD : value;
}

static void compare_tracks(const hepreco_table *ours, const hepreco_table *peers, standard least, const char *what)
{
    const hepreco_column *our_hits = hepreco_table_column(ours, "hits"),
                         *their_hits = hepreco_table_column(peers, "hits");
    int n_final = 0, n_same = 0, n_close = 0;
    for (int64_t e = 0; e < peers->n_events; e++)
        for (int64_t j = peers->offsets[e]; j < peers->offsets[e + 1]; j++) {
            if (quality_of(peers, j) < HR_LOOSE)
                continue;
            int64_t i = ours->offsets[e];
            while (i < ours->offsets[e + 1] && !have_same_hits(our_hits, i, their_hits, j))
                i++;
            n_final++;
            if (i == ours->offsets[e + 1])
                continue;
            n_same++;
            n_close += agree(ours, i, peers, j) &&
                       (!least.has_variances_and_qualities ||
                        (have_same_variances(ours, i, peers, j) && cell(ours, "quality", i) == quality_of(peers, j)));
        }
    cr_log_info("%s: %d of the peer's %d tracks, %d extra, %d alike", what, n_same, n_final, (int)ours->n_rows - n_same,
                n_close);
    cr_assert(n_final > 500 && n_same >= least.tracks * n_final && n_close >= least.tracks * n_same, "%s", what);
    cr_assert_leq((double)(ours->n_rows - n_same), (1 - least.tracks) * n_final, "%s", what);
}

static void compare_vertices(const hepreco_table *ours, const hepreco_table *peers, standard least, const char *what)
{
    int n_close = 0;
    for (int64_t e = 0; e < peers->n_events; e++)
        for (int64_t j = peers->offsets[e]; j < peers->offsets[e + 1]; j++) {
            double nearest = INFINITY;
            for (int64_t i = ours->offsets[e]; i < ours->offsets[e + 1]; i++)
                nearest = fmin(nearest, fabs(cell(ours, "z", i) - cell(peers, "z", j)));
            n_close += nearest <= 10e-4;
        }
    cr_log_info("%s: %d of the peer's %d vertices within 10 um", what, n_close, (int)peers->n_rows);
    cr_assert(peers->n_rows > 40 && n_close >= least.vertices * (double)peers->n_rows, "%s", what);
}

static void compare_counts(hepreco_chain *chain, const hepreco_table *counts)
{
    static const char *const stages[] = {"doublets", "connections", "tuples"};
    for (int s = 0; s < HR_COUNT(stages); s++)
        for (int64_t e = 0; e < counts->n_rows; e++) {
            const int64_t *offsets = hepreco_table_offsets(hepreco_output(chain, stages[s]));
            double expected = cell(counts, stages[s], e);
            cr_assert_float_eq((double)(offsets[e + 1] - offsets[e]), expected, 1e-3 * expected, "%s", stages[s]);
        }
}

static void compare_with_peer(standard least, const char *folder, const char *tracks, const char *vertices,
                              const char *options)
{
    hr_frame files[] = {read_file(folder, "hits", "", ".csv.gz"), read_file("pixel", "modules", "", ".csv.gz"),
                        read_file(folder, "peer_tracks", tracks, ".csv.gz"),
                        read_file(folder, "peer_vertices", vertices, ".csv.gz"),
                        read_file(folder, "peer_counts", least.has_variances_and_qualities ? tracks : "", ".csv")};
    hepreco_chain *chain = new_chain("pixel", options);
    assert_ok(chain, hepreco_set(chain, "preset", least.preset));
    assert_ok(chain, hepreco_conditions(chain, "modules", &files[1].table));
    assert_ok(chain, hepreco_input(chain, "hits", &files[0].table));
    assert_ok(chain, hepreco_run(chain, NULL));
    char what[200];
    snprintf(what, sizeof what, "%s %s %s", folder, least.preset, options);
    compare_tracks(hepreco_output(chain, "tracks"), &files[2].table, least, what);
    compare_vertices(hepreco_output(chain, "vertices"), &files[3].table, least, what);
    if (hepreco_output(chain, "doublets"))
        compare_counts(chain, &files[4].table);
    hepreco_chain_destroy(chain);
    for (int i = 0; i < HR_COUNT(files); i++)
        hr_frame_free(&files[i]);
}

Test(pixel_peer, simulated_events) { compare_with_peer(of_2020, "pixel", "", "", "dump=all"); }
Test(pixel_peer, cms_events) { compare_with_peer(of_2020, "pixel/cms", "", "", "dump=all"); }
Test(pixel_peer, cms_events_with_four_hits) { compare_with_peer(of_2020, "pixel/cms", "_min4", "_min4", "min_hits=4"); }
Test(pixel_peer, cms_events_with_the_riemann_fit)
{
    compare_with_peer(of_2020, "pixel/cms", "_riemann", "_riemann", "fit=riemann");
}

Test(pixel_peer, cms_events_with_the_other_vertex_finders)
{
    compare_with_peer(of_2020, "pixel/cms", "", "_dbscan", "vertex_finder=dbscan");
    compare_with_peer(of_2020, "pixel/cms", "", "_iterative", "vertex_finder=iterative");
}

Test(pixel_peer, cms_events_with_lapack)
{
    skip_without_lapack();
    compare_with_peer(of_2020, "pixel/cms", "", "", "algebra=lapack");
}

Test(pixel_peer, cmssw_2024)
{
    compare_with_peer(of_2024, "pixel", "_2024", "_2024", "dump=all");
    compare_with_peer(of_2024, "pixel/cms", "_2024", "_2024", "dump=all");
}

Test(pixel_peer, cmssw_2024_with_triplets)
{
    compare_with_peer(of_2024_triplets, "pixel", "_2024_triplets", "_2024_triplets", "");
    compare_with_peer(of_2024_triplets, "pixel/cms", "_2024_triplets", "_2024_triplets", "");
}
