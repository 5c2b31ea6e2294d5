/* The tracker's tracks and vertices against the truth. docs/tracker.md defines the scores. */
#include "tracker/tools/hooks.h"

#include "math/elementary.h"
#include "tools/figures.h"
#include "tools/samples.h"
#include "tracker/config.h"
#include "tracker/tools/matching.h"

#include <inttypes.h>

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

enum { FOUND, COMPLETE, FAKE, PIECE, GOOD_PT, COLLISION, SPURIOUS, N_RATES, N_TRACK_PULLS = 5, N_PULLS = 8 };

static const char *const rate_names[N_RATES][2] = {
    {"efficiency", "findable particles with a good track"},
    {"complete", "those whose track has 90% of their hits or more"},
    {"fake_rate", "tracks with no particle that made over half of their hits"},
    {"duplicate_rate", "tracks that have one, but at most half of its hits"},
    {"pt_within_5", "their pT is within 5% of the truth"},
    {"vertex_efficiency", "collisions with a vertex"},
    {"spurious_vertices", "vertices that are the nearest of no collision"}};

static const char *const pull_names[N_PULLS][4] = {{"phi", "rad", "pull_phi", "width of the pulls of phi"},
                                                   {"tip", "cm", "pull_tip", "of tip"},
                                                   {"zip", "cm", "pull_zip", "of zip"},
                                                   {"cot_theta", "", "pull_cot_theta", "of cot theta"},
                                                   {"q_over_pt", "1/GeV", "pull_q_over_pt", "of q/pT"},
                                                   {"vertex_x", "cm", "pull_vertex_x", "width of the pulls of x"},
                                                   {"vertex_y", "cm", "pull_vertex_y", "of y"},
                                                   {"vertex_z", "cm", "pull_vertex_z", "of z"}};

#define PROMPT 0.01          /* cm from the beam */
#define VERTEX_DISTANCE 0.05 /* cm in z */

typedef struct {
    hr_tally base;
    hr_tracker_beam beam;
    bool is_partial;
    double weight, found_weight;
    hr_rate rates[N_RATES];
    hr_spread pulls[N_PULLS], pt_error, vertex_error;
} tally;

static void count(tally *sums, int rate, bool passes, hr_sample object)
{
    hr_count(&sums->rates[rate], passes);
    object.key = rate_names[rate][0], object.unit = "%", object.value = passes;
    if (rate != COMPLETE && rate != GOOD_PT)
        hr_add_sample(sums->base.samples, object);
}

static void add_pull(tally *sums, int pull, double residual, double variance, hr_sample object)
{
    object.key = pull_names[pull][0], object.unit = pull_names[pull][1], object.value = residual,
    object.error = sqrt(variance);
    if (variance > 0 && isfinite(residual)) {
        hr_add_to_spread(&sums->pulls[pull], residual / object.error);
        hr_add_sample(sums->base.samples, object);
    }
}

/* For a particle from the beam, whose helix there is straight enough. */
static void add_fit(tally *sums, const hr_tracker_particles *truth, int32_t i, const track_columns *tracks,
                    int32_t track)
{
    double x = truth->vx[i] - sums->beam.x, y = truth->vy[i] - sums->beam.y, phi = truth->phi[i],
           slope = sinh((double)truth->eta[i]);
    if (hypot(x, y) > PROMPT + 5 * sums->beam.sigma_xy)
        return;
    hr_sample object = {"pt", "relative", .size = truth->pt[i], .eta = truth->eta[i]};
    if (tracks->pt && !isnan(tracks->pt[track])) {
        object.value = tracks->pt[track] / truth->pt[i] - 1;
        hr_add_to_spread(&sums->pt_error, object.value);
        hr_add_sample(sums->base.samples, object);
        count(sums, GOOD_PT, fabs(object.value) <= 0.05, object);
    }
    const double expected[N_TRACK_PULLS] = {phi, x * sin(phi) - y * cos(phi),
                                            truth->vz[i] - slope * (x * cos(phi) + y * sin(phi)), slope,
                                            truth->charge[i] / (double)truth->pt[i]};
    void *const *columns = tracks->rows.column + HR_COLUMN_INDEX(track_columns, phi);
    for (int k = 0; k < N_TRACK_PULLS; k++) {
        const float *value = columns[k], *variance = columns[N_TRACK_PULLS + k];
        if (value && variance)
            add_pull(sums, k, k == 0 ? remainder(value[track] - phi, 2 * HR_PI) : value[track] - expected[k],
                     variance[track], object);
    }
}

static void add_tracks(tally *sums, const hr_tracker_matching *matching, const track_columns *tracks)
{
    const hr_tracker_particles *truth = &matching->particles;
    for (int32_t i = 0; i < truth->n_rows; i++) {
        const hr_matched_particle *particle = &matching->of_particle[i];
        hr_sample object = {.size = truth->pt[i], .eta = truth->eta[i]};
        sums->weight += particle->weight;
        sums->found_weight += particle->found_weight;
        if (!hr_is_findable_particle(particle))
            continue;
        count(sums, FOUND, particle->track >= 0, object);
        count(sums, COMPLETE, 10 * particle->n_found >= 9 * particle->n_hits, object);
        if (particle->track >= 0)
            add_fit(sums, truth, i, tracks, particle->track);
    }
    for (int32_t i = 0; i < matching->n_tracks; i++) {
        const hr_matched_track *track = &matching->of_track[i];
        hr_sample object = {.size = tracks->pt ? tracks->pt[i] : NAN, .eta = tracks->eta ? tracks->eta[i] : NAN};
        if (track->particle >= 0)
            hr_add_match(sums->base.samples, i, truth->particle[track->particle]);
        if (track->n_known < HR_TRACKER_LEAST_HITS)
            continue;
        count(sums, FAKE, track->particle < 0, object);
        count(sums, PIECE, track->particle >= 0 && !track->is_good, object);
    }
}

static int32_t nearest_in_z(const vertex_columns *vertices, float z)
{
    int32_t nearest = -1;
    double least = VERTEX_DISTANCE;
    for (int32_t i = 0; i < vertices->n_rows; i++)
        if (fabsf(vertices->z[i] - z) < least)
            nearest = i, least = fabsf(vertices->z[i] - z);
    return nearest;
}

/* A collision and a vertex match if each is the other's nearest. */
static void add_vertices(tally *sums, const hr_tracker_matching *matching, const vertex_columns *collisions,
                         const vertex_columns *found)
{
    for (int32_t i = 0; i < collisions->n_rows; i++) {
        hr_sample object = {.eta = NAN, .size_kind = HR_SIZE_IS_PARTICLES};
        for (int32_t k = 0; matching->particles.vertex && k < matching->particles.n_rows; k++)
            object.size += matching->particles.vertex[k] == collisions->vertex[i] &&
                           hr_is_findable_particle(&matching->of_particle[k]);
        int32_t v = nearest_in_z(found, collisions->z[i]);
        bool is_matched = v >= 0 && nearest_in_z(collisions, found->z[v]) == i;
        count(sums, COLLISION, is_matched, object);
        if (!is_matched)
            continue;
        const float *variances[3] = {found->var_x, found->var_y, found->var_z};
        double residuals[3] = {found->x[v] - collisions->x[i], found->y[v] - collisions->y[i],
                               found->z[v] - collisions->z[i]};
        for (int k = 0; k < 3; k++)
            add_pull(sums, N_TRACK_PULLS + k, residuals[k], variances[k] ? variances[k][v] : 0, object);
        hr_add_to_spread(&sums->vertex_error, residuals[2]);
    }
    for (int32_t v = 0; v < found->n_rows; v++) {
        int32_t i = nearest_in_z(collisions, found->z[v]);
        count(
            sums, SPURIOUS, i < 0 || nearest_in_z(found, collisions->z[i]) != v,
            (hr_sample){.size = found->n_tracks ? found->n_tracks[v] : 0, .eta = NAN, .size_kind = HR_SIZE_IS_TRACKS});
    }
}

static hepreco_status add(void *state, const hepreco_table *const *truth, const hepreco_table *const *results,
                          hr_error *error)
{
    tally *sums = state;
    for (int64_t event = 0; event < results[0]->n_events; event++) {
        hr_tracker_matching matching;
        hr_arena_clear(&sums->base.scratch);
        if (hr_match_tracker_event(&matching, truth[0], truth[1], results[0], event, &sums->base.scratch, error))
            return hr_locate(error, "event %" PRId64, hepreco_table_event_number(results[0], event));
        sums->is_partial |= matching.is_partial;
        add_tracks(sums, &matching,
                   &(track_columns){.rows = hr_event_rows(results[0], &result_schemas[0], event, NULL)});
        if (truth[2] && results[1])
            add_vertices(sums, &matching,
                         &(vertex_columns){.rows = hr_event_rows(truth[2], &result_schemas[1], event, NULL)},
                         &(vertex_columns){.rows = hr_event_rows(results[1], &result_schemas[1], event, NULL)});
    }
    return HEPRECO_OK;
}

static int summarise(void *state, hr_score *scores)
{
#define FINDABLE                                                                                                       \
    "Findable: 4 hits or more, and not made in material. A good track has over half of a particle's hits, and they "   \
    "are over half of its own"
    const tally *sums = state;
    const char *track_cuts = sums->is_partial ? FINDABLE
                                 ". The truth covers only some hits, such as the pixels', and only those count"
                                              : FINDABLE;
    const char *fit_cuts = "The good tracks of particles from the beam";
    const char *vertex_cuts = "A collision and a vertex match if each is the other's nearest in z, within 0.5 mm";
    int n = 0;
    scores[n++] = (hr_score){"score", "the TrackML challenge's score",
                             sums->weight > 0 ? sums->found_weight / sums->weight : NAN, "", .cuts = track_cuts};
    for (int k = 0; k < GOOD_PT; k++)
        scores[n++] = hr_rate_score(rate_names[k][0], rate_names[k][1], sums->rates[k], track_cuts);
    for (int k = 0; k < N_TRACK_PULLS; k++)
        scores[n++] = hr_width_score(pull_names[k][2], pull_names[k][3], &sums->pulls[k], fit_cuts);
    scores[n++] = hr_resolution_score("pt_resolution", "%", &sums->pt_error, fit_cuts);
    scores[n++] = hr_bias_score("pt_bias", "median of fitted / true - 1", "%", &sums->pt_error, fit_cuts);
    for (int k = GOOD_PT; k < N_RATES; k++)
        scores[n++] =
            hr_rate_score(rate_names[k][0], rate_names[k][1], sums->rates[k], k == GOOD_PT ? fit_cuts : vertex_cuts);
    for (int k = N_TRACK_PULLS; k < N_PULLS; k++)
        scores[n++] = hr_width_score(pull_names[k][2], pull_names[k][3], &sums->pulls[k], vertex_cuts);
    scores[n++] = hr_resolution_score("vertex_resolution", "cm", &sums->vertex_error, vertex_cuts);
    return n;
}

static void use_chain(void *state, const hepreco_chain *chain)
{
    const hr_tracker_config *config = chain->config;
    tally *sums = state;
    sums->beam = config->host_detector.beam;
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
