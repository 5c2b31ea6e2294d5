/* One event of the pixel chain beside its truth, as the parts of its scorer see it. */
#ifndef HR_PIXEL_TOOLS_SCORE_EVENT_H
#define HR_PIXEL_TOOLS_SCORE_EVENT_H

#include "pixel/tables.h"
#include "pixel/tools/score.h"

// clang-format off
/* pT is needed too, but may be empty for a rejected track. */
#define HR_SCORED_TRACK_COLUMNS(X) \
    X(LIST, hits, HR_REQUIRED) X(F32, pt, HR_OPTIONAL) X(I32, quality, HR_OPTIONAL) X(I32, vertex, HR_OPTIONAL) \
    X(I32, charge, HR_OPTIONAL) X(F32, eta, HR_OPTIONAL) X(F32, phi, HR_OPTIONAL) X(F32, tip, HR_OPTIONAL) \
    X(F32, zip, HR_OPTIONAL) X(F32, var_phi, HR_OPTIONAL) X(F32, var_tip, HR_OPTIONAL) \
    X(F32, var_q_over_pt, HR_OPTIONAL) X(F32, var_cot_theta, HR_OPTIONAL) X(F32, var_zip, HR_OPTIONAL) \
    X(F32, cov_phi_tip, HR_OPTIONAL) X(F32, cov_phi_q, HR_OPTIONAL) X(F32, cov_tip_q, HR_OPTIONAL) \
    X(F32, cov_cot_zip, HR_OPTIONAL)
#define HR_SCORED_VERTEX_COLUMNS(X) \
    X(F32, z, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL) X(F32, z_err, HR_OPTIONAL) X(I32, n_tracks, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(hr_true_particles, HR_TRUE_PARTICLE_COLUMNS)
HR_DECLARE_TABLE(hr_scored_tracks, HR_SCORED_TRACK_COLUMNS)
HR_DECLARE_TABLE(hr_scored_vertices, HR_SCORED_VERTEX_COLUMNS)

typedef struct {
    const hr_pixel_score_settings *settings;
    double gev_per_cm; /* pT over the radius */
    hr_sums *sums;
    hr_truth truth;
    hr_true_particles particles;
    hr_scored_tracks tracks;
    hr_scored_vertices vertices; /* no rows if the output lacks them */
    int32_t *particle_of;        /* by accepted track: the particle that it matches, or -1 */
} hr_scored_event;

static inline bool hr_is_accepted(const hr_scored_tracks *tracks, int32_t track)
{
    return !tracks->quality || tracks->quality[track] >= HR_LOOSE;
}

/* Whether it is findable, but for its pT. */
static inline bool hr_is_particle_in_reach(const hr_scored_event *event, int32_t particle)
{
    return hr_is_in_reach(event->settings, event->particles.vx[particle], event->particles.vy[particle],
                          event->truth.layers[particle]);
}

/* ---- score_fits.c ---- */

enum { HR_PHI, HR_TIP, HR_Q_OVER_PT, HR_COT_THETA, HR_ZIP, HR_N_PARAMETERS };

/* The parameters at the closest approach to the beam, of a helix through a point. gev_per_cm is pT over the radius. */
void hr_perigee(double gev_per_cm, const double at[3], double q_over_pt, double eta, double phi,
                double perigee[HR_N_PARAMETERS]);

/* `is_first`: no earlier track matched the particle. */
void hr_judge_fit(const hr_scored_event *event, int32_t track, int32_t particle, bool is_first);

/* ---- score_vertices.c. The tracks are matched already. They and the particles have the column "vertex" ---- */

hepreco_status hr_judge_vertices(const hr_scored_event *event, hr_error *error);

#endif
