#include "pixel/tools/score.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tools/score_event.h"

#include <stdio.h>

#define HITS(X) X(I32, hit, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) X(I64, particle, HR_REQUIRED)

static const char *const qualities[] = {"bad", "duplicate", "loose", "strict", "tight", "high_purity", NULL};
static const hr_schema truth_schemas[] = {{"hits", HR_COLUMNS(HITS)},
                                          {"particles", HR_COLUMNS(HR_TRUE_PARTICLE_COLUMNS)}};
static const hr_schema result_schemas[] = {
    {"tracks", HR_COLUMNS(HR_SCORED_TRACK_COLUMNS), .labelled_column = "quality", .labels = qualities},
    {"vertices", HR_COLUMNS(HR_SCORED_VERTEX_COLUMNS)}};

const hr_match_rule hr_pixel_match_rule = {"hit", 0.75, .or_as_much = false};

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_score_settings, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(score_pt, HR_DOUBLE, "0.9", "GeV", "particles and tracks count above this pT", 0, 1e4),
    OPTION(score_radius, HR_DOUBLE, "0.1", "cm", "findable particles start this near the beam line", 0, 1e4),
    OPTION(score_layers, HR_INT, "0", "layers", "that they have hits in; 0: the detector's findable_layers", 0, 64),
    OPTION(score_charge, HR_INT, "0", "", "1 or -1: pulls and resolutions are of this charge alone", -1, 1),
    {0}};

enum { OF_PARTICLES, OF_TRACKS, OF_FITS, OF_VERTICES };

static const hr_figure figures[] = {
    HR_RATE(OF_PARTICLES, "efficiency", "findable particles with a track"),
    HR_RATE(OF_TRACKS, "fake_rate", "tracks that match no particle"),
    HR_RATE(OF_TRACKS, "duplicate_rate", "tracks whose particle an earlier one matched"),
    HR_RATE(OF_VERTICES, "vertex_efficiency", "collisions with a vertex, and split into five at most"),
    HR_PULL_WIDTH(OF_FITS, "phi", "width of the pulls of phi"),
    HR_PULL_WIDTH(OF_FITS, "tip", "of tip"),
    HR_PULL_WIDTH(OF_FITS, "q_over_pt", "of q/pT"),
    HR_PULL_WIDTH(OF_FITS, "cot_theta", "of cot theta"),
    HR_PULL_WIDTH(OF_FITS, "zip", "of zip"),
    HR_PULL_BIAS(OF_FITS, "phi", "median of the pulls of phi"),
    HR_PULL_BIAS(OF_FITS, "tip", "of tip"),
    HR_PULL_BIAS(OF_FITS, "q_over_pt", "of q/pT"),
    HR_PULL_BIAS(OF_FITS, "cot_theta", "of cot theta"),
    HR_PULL_BIAS(OF_FITS, "zip", "of zip"),
    HR_RATE(OF_FITS, "chi2_failures", "fail a 99% chi2 test of their five parameters"),
    HR_RATE(OF_FITS, "chi2_failures_all", "the same with duplicates, and at any pT"),
    HR_RATE(OF_FITS, "wrong_charge", "have the wrong charge"),
    HR_RESOLUTION(OF_FITS, "pt_resolution", "pt", "%"),
    HR_BIAS(OF_FITS, "pt_bias", "pt", "%", "median of fitted / true - 1"),
    HR_RESOLUTION(OF_FITS, "tip_resolution", "tip", "cm"),
    HR_BIAS(OF_FITS, "tip_bias", "tip", "cm", "median of fitted - true"),
    HR_RESOLUTION(OF_FITS, "zip_resolution", "zip", "cm"),
    HR_BIAS(OF_FITS, "zip_bias", "zip", "cm", "median of fitted - true"),
    HR_RATE(OF_VERTICES, "spurious_vertices", "vertices of no collision, or split from one"),
    HR_RATE(OF_VERTICES, "hard_vertex", "events whose vertex 0 is the collision with the most pT^2"),
    HR_RESOLUTION(OF_VERTICES, "vertex_resolution", "vertex_z", "cm"),
    HR_BIAS(OF_VERTICES, "vertex_bias", "vertex_z", "cm", "median of fitted - true z")};

typedef struct {
    hr_sums sums;
    hr_pixel_score_settings settings; /* with the detector's layers */
    double gev_per_cm;
    char cuts[OF_VERTICES][HR_CUTS_BYTES];
} tally;

/* `pt` and `eta` are the columns of the particles or of the tracks. */
static hr_sample describe(const hr_scored_event *event, const float *pt, const float *eta, int32_t row)
{
    return (hr_sample){
        .size = pt[row], .eta = eta ? eta[row] : NAN, .is_below_cut = !hr_is_hard(event->settings, pt[row])};
}

static hepreco_status judge_tracks(hr_scored_event *event, const hepreco_table *all_tracks, int64_t first,
                                   hr_error *error)
{
    hr_sums *sums = event->sums;
    const hr_scored_tracks *tracks = &event->tracks;
    bool *is_found = hr_arena_zeros(&sums->base.scratch, event->particles.n_rows, sizeof *is_found);
    event->particle_of = hr_arena_take(&sums->base.scratch, sizeof *event->particle_of * (size_t)tracks->n_rows);
    if (!is_found || !event->particle_of)
        return hr_out_of_memory(error);
    for (int32_t t = 0; t < tracks->n_rows; t++) {
        if (!hr_is_accepted(tracks, t))
            continue;
        hr_match match = {0};
        HR_TRY(hr_match_track(&event->truth, all_tracks, first + t, &match, error));
        int32_t particle = event->particle_of[t] = match.particle;
        hr_sample track = describe(event, tracks->pt, tracks->eta, t);
        hr_note_rate(sums, "fake_rate", particle < 0, track);
        hr_note_rate(sums, "duplicate_rate", particle >= 0 && is_found[particle], track);
        if (particle < 0)
            continue;
        hr_add_match(sums->base.samples, t, event->particles.particle[particle]);
        hr_judge_fit(event, t, particle, !is_found[particle]);
        is_found[particle] = true;
    }
    for (int32_t particle = 0; particle < event->particles.n_rows; particle++)
        if (hr_is_particle_in_reach(event, particle))
            hr_note_rate(sums, "efficiency", is_found[particle],
                         describe(event, event->particles.pt, event->particles.eta, particle));
    return HEPRECO_OK;
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          int64_t e, hr_error *error)
{
    if (!hepreco_table_column(results[0], "pt"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "the tracks have no column 'pt'");
    tally *all = state;
    hr_scored_event event = {&all->settings, all->gev_per_cm, &all->sums,
                             .particles.rows = hr_event_rows(truth[1], &truth_schemas[1], e),
                             .tracks.rows = hr_event_rows(results[0], &result_schemas[0], e)};
    /* Vertices without a count of tracks are a simulation's, which lie beside the tracks. */
    if (results[1] && hepreco_table_column(results[1], "n_tracks") && hepreco_table_column(results[1], "z"))
        event.vertices.rows = hr_event_rows(results[1], &result_schemas[1], e);
    HR_TRY(hr_index_owners(&event.truth, &hr_pixel_match_rule, truth[0], truth[1], e, HR_MAX_LAYERS,
                           &all->sums.base.scratch, error));
    HR_TRY(judge_tracks(&event, results[0], results[0]->offsets[e], error));
    if (!hepreco_table_column(results[0], "vertex") || !hepreco_table_column(truth[1], "vertex"))
        return HEPRECO_OK;
    return hr_judge_vertices(&event, error);
}

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    tally *all = state;
    const char *const cuts[] = {
        all->cuts[OF_PARTICLES], all->cuts[OF_TRACKS], all->cuts[OF_FITS],
        "Collisions with two findable particles or more; one has a vertex if each holds most of the other's tracks"};
    return hr_list_figures(&all->sums, figures, HR_COUNT(figures), cuts, scores);
}

static void describe_cuts(tally *all)
{
    const hr_pixel_score_settings *cuts = &all->settings;
    snprintf(
        all->cuts[OF_PARTICLES], HR_CUTS_BYTES,
        "Only pixel hits count, and only particles with pT above %g GeV, from within %g cm of the beam line, in %d "
        "pixel layers or more",
        cuts->score_pt, cuts->score_radius, cuts->score_layers);
    snprintf(all->cuts[OF_TRACKS], HR_CUTS_BYTES,
             "Tracks of quality loose or better with a fitted pT above %g GeV; one matches the particle with more than "
             "%g%% of its hits",
             cuts->score_pt, 100 * hr_pixel_match_rule.purity);
    snprintf(all->cuts[OF_FITS], HR_CUTS_BYTES, "The first track of each findable%s particle",
             cuts->score_charge == 0  ? ""
             : cuts->score_charge > 0 ? " positive"
                                      : " negative");
}

hr_pixel_score_settings hr_findable_in(const hepreco_chain *chain, const hr_pixel_score_settings *settings)
{
    hr_pixel_score_settings complete = *settings;
    if (complete.score_layers == 0)
        complete.score_layers = ((const hr_pixel_config *)chain->config)->host_geometry->findable_layers;
    return complete;
}

static void use_chain(void *state, const hepreco_chain *chain)
{
    tally *all = state;
    all->settings = hr_findable_in(chain, all->sums.base.settings);
    all->gev_per_cm = ((const hr_pixel_config *)chain->config)->gev_per_cm;
    describe_cuts(all);
}

const hr_scorer hr_pixel_scorer = {
    .options = options,
    .settings_bytes = sizeof(hr_pixel_score_settings),
    .truth = truth_schemas,
    .n_truth = HR_COUNT(truth_schemas),
    .results = result_schemas,
    .n_results = HR_COUNT(result_schemas),
    .optional_results = HR_BIT(1),
    .state_bytes = sizeof(tally),
    .use_chain = use_chain,
    .add = add,
    .summarise = summarise,
};
