/* Vertices from the tracks: each is carried in to the beam, and physics/vertex_fit.c fits those of each ROF. */
#include "its/exchange.h"
#include "its/transport.h"

typedef struct {
    hr_its_track_rows tracks;
    hr_its_layers layers;
    hr_its_pipe pipe;
    float bend, highland; /* the square of the logarithmic factor in Highland's formula, for the first layer */
    int32_t n_rofs;
    const hr_vertex_rof *rofs;
    const int32_t *first_track; /* by ROF */
    float *phi, *tip, *zip, *cot_theta, *var_tip, *var_zip, *cov_tip_zip;
} approach_args;

HR_INLINE void load_inner_state(const approach_args *args, hr_ints row, hr_its_track *track)
{
    void *const *columns = args->tracks.rows.column + HR_COLUMN_INDEX(hr_its_track_rows, in_y);
    hr_floats record[HR_ITS_STATE_FLOATS] = {hr_gather(args->tracks.in_x, row)};
    hr_sincos(hr_gather(args->tracks.in_alpha, row), &record[2], &record[1]);
    HR_EACH_RANGE (i, HR_ITS_AT_PARAMETERS, HR_ITS_AT_CHI2)
        record[i] = hr_gather((const float *)columns[i - HR_ITS_AT_PARAMETERS], row);
    hr_its_unpack_track(track, record);
    if (hr_its_is_straight(args->bend)) /* a usual pT, for the scattering */
        track->p[HR_QPT] = hr_reals_of(1 / 0.6f);
}

/* Turns the frame until its X axis is the track's direction at its closest approach to the beam. */
HR_INLINE void face_the_beam(hr_its_track *track, hr_reals beam_x, hr_reals beam_y, const hr_its_rules *rules)
{
    hr_reals cosine = track->cos_alpha, sine = track->sin_alpha, curvature = rules->bend * track->p[HR_QPT];
    hr_reals x = track->x - (beam_x * cosine + beam_y * sine);
    hr_reals y = track->p[HR_Y] - (beam_y * cosine - beam_x * sine);
    /* That direction is at right angles to the line from the beam to the circle's centre. */
    hr_reals along = hr_its_cosine(track->p[HR_SNP]) + curvature * y, across = track->p[HR_SNP] - curvature * x;
    hr_reals scale = 1 / hr_sqrt(along * along + across * across);
    hr_its_rotate(track, scale * (along * cosine - across * sine), scale * (along * sine + across * cosine), rules);
}

/* Inwards through a thin cylinder about the beam, which is at X = origin. Its material is in x/X0 and g/cm^2. */
HR_INLINE void cross_cylinder(hr_its_track *track, hr_real_mask crosses, hr_reals origin, float radius, float thickness,
                              float grams, const hr_its_rules *rules)
{
    if (!hr_any(crosses & track->ok))
        return;
    hr_reals sine = 0.5f * radius * rules->bend * track->p[HR_QPT], slope = track->p[HR_TGL];
    hr_reals cosine = hr_sqrt(hr_max(1 - sine * sine, hr_reals_of(0.01f))); /* of the angle of incidence */
    hr_reals path = hr_select(crosses, hr_sqrt(1 + slope * slope) / cosine, hr_reals_of(0));
    hr_its_propagate(track, hr_select(crosses, origin + radius * cosine, track->x), rules);
    hr_its_cross_material(track, thickness * path, grams * path, rules);
}

HR_INLINE void approach_beam(const approach_args *args, int32_t block)
{
    const hr_its_layers *layers = &args->layers;
    const hr_its_rules rules = {.bend = args->bend,
                                .max_step = FLT_MAX,
                                .max_snp = HR_ITS_MAX_SNP,
                                .has_exact_jacobian = true,
                                .has_true_scattering = true,
                                .linearised = true};
    hr_ints row = hr_block_items(block, args->tracks.n_rows);
    hr_reals beam_x = {0}, beam_y = {0};
    for (int lane = 0; lane < HR_LANES; lane++) {
        const hr_vertex_rof *rof = &args->rofs[hr_owner_of(args->first_track, args->n_rofs, row[lane])];
        beam_x[lane] = rof->beam_x, beam_y[lane] = rof->beam_y;
    }
    hr_its_track track;
    load_inner_state(args, row, &track);
    hr_reals r = hr_sqrt(track.x * track.x + track.p[HR_Y] * track.p[HR_Y]);
    face_the_beam(&track, beam_x, beam_y, &rules);
    hr_reals at_cluster[] = {HR_COV(&track, HR_Y, HR_Y), HR_COV(&track, HR_Z, HR_Z)};
    hr_reals origin = beam_x * track.cos_alpha + beam_y * track.sin_alpha;
    /* The fit has crossed the innermost cluster's own layer. */
    for (int32_t k = layers->n - 2; k >= 0; k--)
        cross_cylinder(&track, r > 0.5f * (layers->radius[k] + layers->radius[k + 1]), origin, layers->radius[k],
                       layers->thickness[k], layers->areal_density[k], &rules);
    cross_cylinder(&track, r > args->pipe.radius, origin, args->pipe.radius, args->pipe.thickness, 0, &rules);
    hr_its_propagate(&track, origin, &rules);
    /* What the errors have gained since the cluster is scattering, which O2's track model takes with no logarithm. */
    HR_COV(&track, HR_Y, HR_Y) = at_cluster[0] + args->highland * (HR_COV(&track, HR_Y, HR_Y) - at_cluster[0]);
    HR_COV(&track, HR_Z, HR_Z) = at_cluster[1] + args->highland * (HR_COV(&track, HR_Z, HR_Z) - at_cluster[1]);
    HR_COV(&track, HR_Z, HR_Y) *= args->highland;

    int32_t first = block * HR_LANES; /* adding 0 gives a zero one sign, whatever the other lanes did */
    hr_reals phi = hr_atan2(track.sin_alpha, track.cos_alpha) + hr_asin(track.p[HR_SNP]);
    hr_store(args->phi + first, hr_narrow(phi) + 0);
    hr_store(args->tip + first, hr_narrow(beam_y * track.cos_alpha - beam_x * track.sin_alpha - track.p[HR_Y]) + 0);
    hr_store(args->zip + first, hr_narrow(track.p[HR_Z]) + 0);
    hr_store(args->cot_theta + first, hr_narrow(track.p[HR_TGL]) + 0);
    hr_store(args->var_zip + first, hr_narrow(HR_COV(&track, HR_Z, HR_Z)));
    hr_store(args->cov_tip_zip + first, hr_narrow(-HR_COV(&track, HR_Z, HR_Y)) + 0);
    /* The fit leaves out a track without a variance. */
    hr_store(args->var_tip + first, hr_narrow(hr_select(track.ok, HR_COV(&track, HR_Y, HR_Y), hr_reals_of(0))));
}

/* Lists the ROFs that have tracks, which are in the order of their ROFs. Returns each event's first. */
static const int32_t *list_rofs(hr_its_frame *frame, approach_args *args)
{
    const int32_t *first_row = HR_VIEW(frame->stream, args->tracks.first_row, frame->n_events + 1);
    const int32_t *number = HR_VIEW(frame->stream, args->tracks.rof, args->tracks.n_rows);
    hr_vertex_rof *rofs = HR_TAKE_ON_HOST(frame->stream, hr_vertex_rof, frame->args.n_rofs + 1);
    int32_t *first_track = HR_TAKE_ON_HOST(frame->stream, int32_t, frame->args.n_rofs + 1);
    int32_t *first_rof = HR_TAKE_ON_HOST(frame->stream, int32_t, frame->n_events + 1), n = 0;
    if (hr_stream_status(frame->stream))
        return NULL;
    for (int32_t e = 0; e < frame->n_events; e++) {
        first_rof[e] = n;
        for (int32_t row = first_row[e]; row < first_row[e + 1]; row++) {
            if (row > first_row[e] && number[row] == number[row - 1])
                continue;
            hr_its_point beam = frame->beams ? frame->beams[frame->events[e].rofs.begin] : frame->beam;
            rofs[n] = (hr_vertex_rof){e, number[row], beam.x, beam.y};
            first_track[n++] = row;
        }
    }
    first_rof[frame->n_events] = args->n_rofs = n, first_track[n] = args->tracks.n_rows;
    args->rofs = HR_SHARE(frame->stream, rofs, n);
    args->first_track = HR_SHARE(frame->stream, first_track, n + 1);
    return HR_SHARE(frame->stream, first_rof, frame->n_events + 1);
}

void HR_NAME(hr_its_fit_adaptive_vertices)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    const hr_its_constants *constants = &frame->args.constants;
    double thickness = hr_max(constants->layers.thickness[0], 1e-3f); /* the formula ends there */
    approach_args args = {.tracks.rows = frame->job->tables[HR_ITS_TRACKS],
                          .layers = constants->layers,
                          .pipe = frame->config->pipe,
                          .bend = constants->bend,
                          .highland = (float)(hr_effective_material(hr_doubles_of(thickness))[0] / thickness)};
    hr_vertex_listing listing = {.table = HR_ITS_ADAPTIVE_VERTICES, .first_rof = list_rofs(frame, &args)};
    listing.rofs = args.rofs;
    float **columns[] = {&args.phi,     &args.tip,     &args.zip,        &args.cot_theta,
                         &args.var_tip, &args.var_zip, &args.cov_tip_zip};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        *columns[i] = HR_TAKE(stream, float, args.tracks.n_rows + HR_LANES);
    HR_RUN_FLAT(stream, approach_beam, &args, hr_lane_blocks(args.tracks.n_rows));
    hr_vertex_input input = {.n_events = args.n_rofs,
                             .n_tracks = args.tracks.n_rows,
                             .first_track = args.first_track,
                             .phi = args.phi,
                             .tip = args.tip,
                             .zip = args.zip,
                             .cot_theta = args.cot_theta,
                             .q_over_pt = args.tracks.in_qpt,
                             .var_tip = args.var_tip,
                             .var_zip = args.var_zip,
                             .cov_tip_zip = args.cov_tip_zip,
                             .beam_sigma = constants->settings.beam_spread};
    hr_open_vertex_links(stream, frame->job, HR_ITS_ADAPTIVE_LINKS, &args.tracks.rows, &listing);
    HR_NAME(hr_write_fitted_vertices)(stream, frame->job, &input, &constants->settings.adaptive, &listing);
    hr_lap(stream, "adaptive_vertices");
}
