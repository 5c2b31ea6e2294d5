/* What the ITS chain's default must achieve on generated time frames. */
#include "its_frames.h"

#include <math.h>

static const double edges[] = {0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2, 10, 30, 100}; /* GeV */
enum { N_BINS = HR_COUNT(edges) - 1 };

/* By pT: the primaries with clusters on all seven layers, those with a track, and those whose track lacks some. */
typedef struct {
    double all[N_BINS], found[N_BINS], shortened[N_BINS];
} tally;

static void add_run(tally *counts, const char *options, const hr_dataset *frame)
{
    const hepreco_table *clusters = table_in(frame, "clusters"), *particles = table_in(frame, "particles");
    hepreco_chain *chain = run_its(options, clusters, NULL);
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    const int32_t *owner = hepreco_table_column(clusters, "particle")->data;
    struct {
        int layers, on_track;
    } *of = calloc((size_t)particles->n_rows, sizeof *of);
    for (int64_t i = 0; i < clusters->n_rows; i++)
        if (owner[i] >= 0)
            of[owner[i]].layers |= 1 << (int)cell(clusters, "layer", i);
    for (int64_t i = 0; i < tracks->n_rows; i++) {
        its_hits hits = hits_in(tracks, i);
        for (int k = 0; k < hits.n; k++) {
            int particle = owner[hits.at[k]], n = 0;
            for (int other = 0; other < hits.n; other++)
                n += owner[hits.at[other]] == particle;
            if (particle >= 0 && 4 * n >= 3 * hits.n && n > of[particle].on_track)
                of[particle].on_track = n;
        }
    }
    for (int64_t i = 0; i < particles->n_rows; i++) {
        double pt = cell(particles, "pt", i);
        for (int bin = 0; bin < N_BINS && of[i].layers == 127 && cell(particles, "primary", i); bin++)
            if (pt >= edges[bin] && pt < edges[bin + 1]) {
                counts->all[bin]++, counts->found[bin] += of[i].on_track > 0;
                counts->shortened[bin] += of[i].on_track > 0 && of[i].on_track < 7;
            }
    }
    free(of);
    hepreco_chain_destroy(chain);
}

Test(its_physics, whole_tracks_at_every_pt)
{
    static const char *const samples[] = {"rofs=40 late=0 mean_pt=0.25", "rofs=60 late=0", "rofs=40 late=0 mean_pt=3",
                                          "rofs=40 late=0 mean_pt=30"};
    tally ours = {0}, theirs = {0};
    for (int i = 0; i < HR_COUNT(samples); i++) {
        hr_dataset frame = its_frame("", samples[i]);
        add_run(&ours, "", &frame);
        add_run(&theirs, "preset=reference", &frame);
        hr_dataset_free(&frame);
    }
    for (int bin = 0; bin < N_BINS; bin++) {
        cr_assert_gt(ours.all[bin], 200);
        cr_expect_leq(ours.shortened[bin] / ours.all[bin], 0.03, "from %g GeV", edges[bin]);
        if (edges[bin] >= 0.3)
            cr_expect_geq(ours.found[bin], theirs.found[bin] - 0.01 * ours.all[bin], "from %g GeV", edges[bin]);
    }
}

Test(its_physics, the_vertexer_finds_a_beam_5_mm_off_axis)
{
    static const char *const samples[] = {"rofs=20 late=0", "collision=central rofs=2 density=300"};
    for (int i = 0; i < HR_COUNT(samples); i++) {
        hr_dataset frame = its_frame("beam_x=0.3 beam_y=-0.4", samples[i]);
        for (int given = 0; given < 2; given++) {
            hepreco_chain *chain =
                run_its("", table_in(&frame, "clusters"), given ? table_in(&frame, "vertices") : NULL);
            cr_expect_gt(its_score(chain, &frame, hepreco_output(chain, "tracks"), "efficiency"), 0.96);
            const hepreco_table *found = hepreco_output(chain, "vertices");
            cr_expect(given || hypot(cell(found, "x", 0) - 0.3, cell(found, "y", 0) + 0.4) < 0.05);
            hepreco_chain_destroy(chain);
        }
        hr_dataset_free(&frame);
    }
}

Test(its_physics, no_field_gives_no_pt)
{
    hr_dataset frame = its_frame("field=0", "rofs=12 late=0");
    hepreco_chain *chain = run_with_true_vertices("field=0", &frame);
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    cr_expect_gt(its_score(chain, &frame, tracks, "efficiency"), 0.96);
    for (int64_t i = 0; i < tracks->n_rows; i++)
        cr_assert(isnan(cell(tracks, "pt", i)) && cell(tracks, "charge", i) == 0 && cell(tracks, "in_qpt", i) == 0);
    hepreco_chain_destroy(chain);
    hr_dataset_free(&frame);
}

/* Each spurious vertex would add its own tracklets, and in so full a ROF a dozen arise by chance. */
Test(its_physics, a_full_rof_has_only_its_true_vertices)
{
    hr_dataset frame = its_frame("", "collision=central rofs=1 rate=3 density=5000");
    int64_t n_true = table_in(&frame, "vertices")->n_rows;
    for (int keeps_all = 0; keeps_all < 2; keeps_all++) {
        hepreco_chain *chain = new_chain("its", keeps_all ? "threads=1 vertex_min_share=0" : "threads=1");
        assert_ok(chain, hepreco_input(chain, "clusters", table_in(&frame, "clusters")));
        assert_ok(chain, hepreco_run(chain, "vertices"));
        int64_t n = hepreco_output(chain, "vertices")->n_rows;
        cr_expect(keeps_all ? n > n_true + 5 : n == n_true, "%ld of %ld", (long)n, (long)n_true);
        hepreco_chain_destroy(chain);
    }
    hr_dataset_free(&frame);
}
