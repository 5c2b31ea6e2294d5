/* The tracker's tracks and vertices against the truth. docs/tracker.md defines the scores. */
#include "tracker/tools/hooks.h"

#include "math/elementary.h"
#include "tools/figures.h"
#include "tracker/config.h"
#include "tracker/tools/matching.h"

// clang-format off
#define TRACKS(X) \
    X(LIST, hits, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL) X(F32, pt, HR_OPTIONAL) X(F32, eta, HR_OPTIONAL) \
    X(F32, phi, HR_OPTIONAL) X(F32, tip, HR_OPTIONAL) X(F32, zip, HR_OPTIONAL) X(F32, cot_theta, HR_OPTIONAL) \
    X(F32, q_over_pt, HR_OPTIONAL) X(F32, var_phi, HR_OPTIONAL) X(F32, var_tip, HR_OPTIONAL) \
    X(F32, var_zip, HR_OPTIONAL) X(F32, var_cot_theta, HR_OPTIONAL) X(F32, var_q_over_pt, HR_OPTIONAL)
#define VERTICES(X) \
    X(I32, vertex, HR_REQUIRED) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) \
    X(F32, var_x, HR_OPTIONAL) X(F32, var_y, HR_OPTIONAL) X(F32, var_z, HR_OPTIONAL) X(I32, n_tracks, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(track_columns, TRACKS)
HR_DECLARE_TABLE(vertex_columns, VERTICES)

static const hr_schema result_schemas[] = {{"tracks", HR_COLUMNS(TRACKS)}, {"vertices", HR_COLUMNS(VERTICES)}};

enum { N_TRACK_PULLS = 5 };
enum { OF_TRACKS, OF_FITS, OF_VERTICES };

static const hr_figure figures[] = {
    HR_RATE(OF_TRACKS, "efficiency", "findable particles with a good track"),
    HR_RATE(OF_TRACKS, "complete", "those whose track has 90% of their hits or more"),
    HR_RATE(OF_TRACKS, "fake_rate", "tracks with no particle that made over half of their hits"),
    HR_RATE(OF_TRACKS, "duplicate_rate", "tracks that have one, but at most half of its hits"),
    HR_PULL_WIDTH(OF_FITS, "phi", "width of the pulls of phi"),
    HR_PULL_WIDTH(OF_FITS, "tip", "of tip"),
    HR_PULL_WIDTH(OF_FITS, "zip", "of zip"),
    HR_PULL_WIDTH(OF_FITS, "cot_theta", "of cot theta"),
    HR_PULL_WIDTH(OF_FITS, "q_over_pt", "of q/pT"),
    HR_RESOLUTION(OF_FITS, "pt_resolution", "pt", "%"),
    HR_BIAS(OF_FITS, "pt_bias", "pt", "%", "median of fitted / true - 1"),
    HR_RATE(OF_FITS, "pt_within_5", "their pT is within 5% of the truth"),
    HR_RATE(OF_VERTICES, "vertex_efficiency", "collisions with a vertex"),
    HR_RATE(OF_VERTICES, "spurious_vertices", "vertices that are the nearest of no collision"),
    HR_PULL_WIDTH(OF_VERTICES, "vertex_x", "width of the pulls of x"),
    HR_PULL_WIDTH(OF_VERTICES, "vertex_y", "of y"),
    HR_PULL_WIDTH(OF_VERTICES, "vertex_z", "of z"),
    HR_RESOLUTION(OF_VERTICES, "vertex_resolution", "any_vertex_z", "cm")};

#define PROMPT 0.01          /* cm from the beam */
#define VERTEX_DISTANCE 0.05 /* cm in z */

typedef struct {
    hr_sums sums;
    hr_tracker_beam beam;
    bool is_partial;
    double weight, found_weight;
} tally;

static void add_pull(tally *all, const char *key, const char *unit, double residual, double variance, hr_sample object)
{
    if (variance > 0 && isfinite(residual))
        hr_note_residual(&all->sums, key, unit, residual, sqrt(variance), object);
}

/* For a particle from the beam, whose helix there is straight enough. */
static void add_fit(tally *all, const hr_tracker_particles *truth, int32_t i, const track_columns *tracks,
                    int32_t track)
{
    double x = truth->vx[i] - all->beam.x, y = truth->vy[i] - all->beam.y, phi = truth->phi[i],
           slope = sinh((double)truth->eta[i]);
    if (hypot(x, y) > PROMPT + 5 * all->beam.sigma_xy)
        return;
    hr_sample object = {.size = truth->pt[i], .eta = truth->eta[i]};
    if (tracks->pt && !isnan(tracks->pt[track])) {
        double excess = tracks->pt[track] / truth->pt[i] - 1;
        hr_note_residual(&all->sums, "pt", "relative", excess, 0, object);
        hr_count(&all->sums, "pt_within_5", fabs(excess) <= 0.05);
    }
    const double expected[N_TRACK_PULLS] = {phi, x * sin(phi) - y * cos(phi),
                                            truth->vz[i] - slope * (x * cos(phi) + y * sin(phi)), slope,
                                            truth->charge[i] / (double)truth->pt[i]};
    static const char *const keys[N_TRACK_PULLS][2] = {
        {"phi", "rad"}, {"tip", "cm"}, {"zip", "cm"}, {"cot_theta", ""}, {"q_over_pt", "1/GeV"}};
    void *const *columns = tracks->rows.column + HR_COLUMN_INDEX(track_columns, phi);
    for (int k = 0; k < N_TRACK_PULLS; k++) {
        const float *value = columns[k], *variance = columns[N_TRACK_PULLS + k];
        if (value && variance)
            add_pull(all, keys[k][0], keys[k][1],
                     k == 0 ? remainder(value[track] - phi, 2 * HR_PI) : value[track] - expected[k], variance[track],
                     object);
    }
}

static void add_tracks(tally *all, const hr_tracker_matching *matching, const track_columns *tracks)
{
    const hr_tracker_particles *truth = &matching->particles;
    for (int32_t i = 0; i < truth->n_rows; i++) {
        const hr_matched_particle *particle = &matching->of_particle[i];
        hr_sample object = {.size = truth->pt[i], .eta = truth->eta[i]};
        all->weight += particle->weight;
        all->found_weight += particle->found_weight;
        if (!hr_is_findable_particle(particle))
            continue;
        hr_note_rate(&all->sums, "efficiency", particle->track >= 0, object);
        hr_count(&all->sums, "complete", 10 * particle->n_found >= 9 * particle->n_hits);
        if (particle->track >= 0)
            add_fit(all, truth, i, tracks, particle->track);
    }
    for (int32_t i = 0; i < matching->n_tracks; i++) {
        const hr_match *track = &matching->of_track[i];
        hr_sample object = {.size = tracks->pt ? tracks->pt[i] : NAN, .eta = tracks->eta ? tracks->eta[i] : NAN};
        if (track->particle >= 0)
            hr_add_match(all->sums.base.samples, i, truth->particle[track->particle]);
        if (track->n_known < HR_TRACKER_LEAST_HITS)
            continue;
        hr_note_rate(&all->sums, "fake_rate", track->particle < 0, object);
        hr_note_rate(&all->sums, "duplicate_rate",
                     track->particle >= 0 && matching->of_particle[track->particle].track != i, object);
    }
}

static int32_t nearest_in_z(const vertex_columns *vertices, float z)
{
    return hr_nearest_in_z(vertices->z, NULL, vertices->n_rows, z, 0, VERTEX_DISTANCE);
}

/* A collision and a vertex match if each is the other's nearest. */
static void add_vertices(tally *all, const hr_tracker_matching *matching, const vertex_columns *collisions,
                         const vertex_columns *found)
{
    for (int32_t i = 0; i < collisions->n_rows; i++) {
        hr_sample object = {.eta = NAN, .size_kind = HR_SIZE_IS_PARTICLES};
        for (int32_t k = 0; matching->particles.vertex && k < matching->particles.n_rows; k++)
            object.size += matching->particles.vertex[k] == collisions->vertex[i] &&
                           hr_is_findable_particle(&matching->of_particle[k]);
        int32_t v = nearest_in_z(found, collisions->z[i]);
        bool is_matched = v >= 0 && nearest_in_z(collisions, found->z[v]) == i;
        hr_note_rate(&all->sums, "vertex_efficiency", is_matched, object);
        if (!is_matched)
            continue;
        static const char *const keys[3] = {"vertex_x", "vertex_y", "vertex_z"};
        const float *variances[3] = {found->var_x, found->var_y, found->var_z};
        double residuals[3] = {found->x[v] - collisions->x[i], found->y[v] - collisions->y[i],
                               found->z[v] - collisions->z[i]};
        for (int k = 0; k < 3; k++)
            add_pull(all, keys[k], "cm", residuals[k], variances[k] ? variances[k][v] : 0, object);
        hr_sum_residual(&all->sums, "any_vertex_z", residuals[2], 0); /* with or without a variance */
    }
    for (int32_t v = 0; v < found->n_rows; v++) {
        int32_t i = nearest_in_z(collisions, found->z[v]);
        hr_note_rate(
            &all->sums, "spurious_vertices", i < 0 || nearest_in_z(found, collisions->z[i]) != v,
            (hr_sample){.size = found->n_tracks ? found->n_tracks[v] : 0, .eta = NAN, .size_kind = HR_SIZE_IS_TRACKS});
    }
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          int64_t event, hr_error *error)
{
    tally *all = state;
    hr_tracker_matching matching;
    HR_TRY(hr_match_tracker_event(&matching, truth[0], truth[1], results[0], event, &all->sums.base.scratch, error));
    all->is_partial |= matching.is_partial;
    add_tracks(all, &matching, &(track_columns){.rows = hr_event_rows(results[0], &result_schemas[0], event)});
    if (truth[2] && results[1])
        add_vertices(all, &matching, &(vertex_columns){.rows = hr_event_rows(truth[2], &result_schemas[1], event)},
                     &(vertex_columns){.rows = hr_event_rows(results[1], &result_schemas[1], event)});
    return HEPRECO_OK;
}

static int summarise(void *state, hr_score *scores)
{
#define FINDABLE                                                                                                       \
    "Findable: 4 hits or more, and not made in material. A good track has over half of a particle's hits, and they "   \
    "are over half of its own"
    tally *all = state;
    const char *const cuts[] = {all->is_partial ? FINDABLE
                                    ". The truth covers only some hits, such as the pixels', and only those count"
                                                : FINDABLE,
                                "The good tracks of particles from the beam",
                                "A collision and a vertex match if each is the other's nearest in z, within 0.5 mm"};
    scores[0] = (hr_score){"score", "the TrackML challenge's score",
                           all->weight > 0 ? all->found_weight / all->weight : NAN, "", .cuts = cuts[OF_TRACKS]};
    return 1 + hr_list_figures(&all->sums, figures, HR_COUNT(figures), cuts, scores + 1);
}

static void use_chain(void *state, const hepreco_chain *chain)
{
    const hr_tracker_config *config = chain->config;
    tally *all = state;
    all->beam = config->host_detector.beam;
}

const hr_scorer hr_tracker_scorer = {
    .truth = hr_tracker_truth,
    .n_truth = HR_COUNT(hr_tracker_truth),
    .optional_truth = HR_BIT(2),
    .results = result_schemas,
    .n_results = HR_COUNT(result_schemas),
    .optional_results = HR_BIT(1),
    .state_bytes = sizeof(tally),
    .use_chain = use_chain,
    .add = add,
    .summarise = summarise,
};
