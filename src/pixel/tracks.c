/* Tracks: the fitted tuples get a quality, duplicates are removed, and the good ones are listed. */
#include "pixel/cuts.h"
#include "pixel/duplicates_by_cost.h"
#include "pixel/duplicates_by_likeness.h"
#include "pixel/kernels/binning.h"
#include "pixel/kernels/cells.h"

/* log2 in four steps to the octave. */
HR_INLINE float rough_log2(float x)
{
    int32_t bits = ((hr_ints)hr_floats_of(x))[0], step = bits >> 21 & 3;
    return (float)((bits >> 23) - 127) + (step == 0   ? 0.160497F
                                          : step == 1 ? 0.452172F
                                          : step == 2 ? 0.694562F
                                                      : 0.901964F);
}

/* How badly a cluster's length suits a track's slope. The cap spares merged and broken clusters. */
HR_INLINE float size_chi2(const hr_pixel_config *config, const hr_hits *hits, int32_t hit, float cot_theta)
{
    const hr_layer *layer = &config->geometry.layers[hits->layer[hit]];
    float size = hr_reported_size(hits, hit, !config->settings.ideal_conditions && hits->module);
    if (!layer->is_barrel || layer->size_spread == 0 || size <= 0)
        return 0;
    float pull = (size - layer->size_offset - layer->size_per_slope * hr_abs(cot_theta)) / layer->size_spread;
    return hr_min(pull * pull, config->settings.max_size_chi2);
}

/* The layers that the step between two hits crosses within their reach, though pairs lead through them. */
HR_INLINE int32_t count_holes(const hr_pixel_config *config, const hr_hits *hits, int32_t inner, int32_t outer)
{
    uint64_t skipped = config->layers_after[hits->layer[inner]] & config->layers_before[hits->layer[outer]];
    if (!skipped)
        return 0;
    float r = hr_sqrt(hits->x[inner] * hits->x[inner] + hits->y[inner] * hits->y[inner]), z = hits->z[inner];
    float dr = hr_sqrt(hits->x[outer] * hits->x[outer] + hits->y[outer] * hits->y[outer]) - r, dz = hits->z[outer] - z;
    int32_t n_holes = 0;
    for (; skipped; skipped &= skipped - 1) {
        const hr_layer *layer = &config->geometry.layers[__builtin_ctzll(skipped)];
        float part = layer->is_barrel ? (layer->position - r) / dr : (layer->position - z) / dz;
        float along = layer->is_barrel ? z + part * dz : r + part * dr;
        n_holes += (part > 0) & (part < 1) & (along > layer->min_reach) & (along < layer->max_reach);
    }
    return n_holes;
}

/* Roughly -2 ln of the odds that fit t, of these hits, is one particle's. The beam's cap spares displaced tracks. */
HR_INLINE float track_cost(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                           const hr_fits_by_tuple *fits, int32_t t)
{
    const hr_pixel_settings *cuts = &config->settings;
    float beam_chi2 = fits->tip[t] * fits->tip[t] / (fits->var_tip[t] + cuts->beam_spread * cuts->beam_spread);
    float cost = fits->chi2_circle[t] + fits->chi2_line[t] + hr_min(beam_chi2, cuts->max_beam_chi2);
    for (int32_t i = 0; cuts->cluster_cut && i < n_hits; i++)
        cost += size_chi2(config, hits, hit[i], fits->cot_theta[t]);
    for (int32_t i = 1; cuts->hole_cost > 0 && i < n_hits; i++)
        cost += cuts->hole_cost * (float)count_holes(config, hits, hit[i - 1], hit[i]);
    return cost - cuts->hit_reward * (float)(n_hits - 3);
}

HR_INLINE bool passes_chi2(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t, int32_t n_hits,
                           float cost)
{
    if (cuts->chi2_cut == HR_CHI2_COST)
        return cost < cuts->max_cost + (n_hits > 3 ? cuts->long_track_allowance : 0);
    float chi2 = fits->chi2[t], pt = hr_min(fits->pt[t], cuts->chi2_max_pt), scale = cuts->chi2_scale;
    if (cuts->chi2_cut == HR_CHI2_LOGARITHMIC)
        return chi2 < scale * (cuts->chi2_c0 + cuts->chi2_c1 * rough_log2(pt));
    return 3 * chi2 < scale * (cuts->chi2_c0 + pt * (cuts->chi2_c1 + pt * (cuts->chi2_c2 + pt * cuts->chi2_c3)));
}

HR_INLINE bool is_in_region(const hr_pixel_settings *cuts, bool is_triplet, float tip, float pt, float zip)
{
    return (hr_abs(tip) < (is_triplet ? cuts->triplet_max_tip : cuts->max_tip)) &&
           (pt > (is_triplet ? cuts->triplet_min_pt : cuts->min_pt)) &&
           (hr_abs(zip) < (is_triplet ? cuts->triplet_max_zip : cuts->max_zip));
}

/* The quality of a fitted tuple, before duplicates are removed. */
HR_INLINE int32_t grade_fit(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t, int32_t n_hits,
                            float cost)
{
    bool is_tight = passes_chi2(cuts, fits, t, n_hits, cost);
    bool is_pure = is_tight && is_in_region(cuts, n_hits == 3, fits->tip[t], fits->pt[t], fits->zip[t]);
    return cuts->qualities == HR_GRADED ? HR_STRICT + is_tight + is_pure : is_pure ? HR_LOOSE : HR_BAD;
}

/* The cost is 0 where no setting uses it. */
HR_INLINE int32_t classify(const hr_pixel_config *config, const hr_pixel_event *event, int32_t t, float *cost)
{
    const hr_pixel_settings *cuts = &config->settings;
    const hr_tuples *tuples = &event->tuples;
    int32_t first = tuples->hits.first[t], n_hits = tuples->hits.first[t + 1] - first;
    *cost = 0;
    if (tuples->quality[t] != HR_LOOSE)
        return tuples->quality[t];
    if (!event->fits.fitted[t])
        return HR_BAD;
    bool is_costed = cuts->chi2_cut == HR_CHI2_COST || cuts->cleaning == HR_BY_COST;
    if (is_costed)
        *cost = track_cost(config, &event->hits, tuples->hits.values + first, n_hits, &event->fits, t);
    return grade_fit(cuts, &event->fits, t, n_hits, *cost);
}

/* The tuples of at least that quality, in order. `list` has room for all. */
HR_INLINE int32_t list_by_quality(const hr_team *team, const int32_t *quality, int32_t n, int32_t least, int32_t *list)
{
    hr_barrier(team);
    HR_PICK(team, list, n, t, n, hr_load(quality + t) >= least);
    return n;
}

HR_INLINE int32_t count_layers(const hr_pixel_event *event, int32_t t)
{
    const hr_lists hits = event->tuples.hits;
    uint64_t layers = 0;
    for (int32_t i = hits.first[t]; i < hits.first[t + 1]; i++)
        layers |= UINT64_C(1) << event->hits.layer[hits.values[i]];
    return __builtin_popcountll(layers);
}

HR_INLINE void keep_tracks(hr_team *team, const hr_pixel_args *args, int32_t e, const int32_t *by_tuple, int32_t *tuple)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_pixel_settings *settings = &args->config.settings;
    int32_t least = settings->keep_rejected ? HR_BAD : HR_LOOSE + settings->min_quality;
    int32_t n = list_by_quality(team, by_tuple, event->tuples.n, least, tuple), n_values = 0;
    int32_t *quality = HR_KEEP(team, int32_t, n), *n_hits = HR_KEEP(team, int32_t, n),
            *n_layers = HR_KEEP(team, int32_t, n);
    float *pt = HR_KEEP(team, float, n), *zip = HR_KEEP(team, float, n), *var_zip = HR_KEEP(team, float, n);
    HR_FOR (team, i, n) {
        int32_t t = tuple[i], its_quality = by_tuple[t];
        float its_pt = event->fits.pt[t], its_zip = event->fits.zip[t], its_variance = event->fits.var_zip[t];
        n_layers[i] = count_layers(event, t);
        n_values += n_hits[i] = event->tuples.hits.first[t + 1] - event->tuples.hits.first[t];
        quality[i] = its_quality;
        pt[i] = its_pt;
        zip[i] = its_zip;
        var_zip[i] = its_variance;
    }
    n_values = (int32_t)hr_team_sum(team, n_values);
    HR_SINGLE (team) {
        event->tracks = (hr_tracks){n, tuple, NULL, quality, n_hits, n_layers, pt, zip, var_zip, NULL};
        event->rows[HR_PIXEL_TRACKS] = n;
        event->values[HR_PIXEL_TRACKS] = n_values;
    }
}

HR_INLINE void select_tracks(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_event *event = hr_event(args, e);
    const hr_pixel_settings *settings = &args->config.settings;
    const hr_tuples tuples = event->tuples;
    int32_t *quality = HR_SCRATCH(team, int32_t, tuples.n), *list = HR_KEEP(team, int32_t, tuples.n);
    float *cost = HR_SCRATCH(team, float, tuples.n);
    hr_good_tuples good = {0, list, tuples.hits, tuples.cells, event->hits.n, event->cells.n, quality, &event->fits};
    if (!tuples.cells)
        good.cells = hr_find_cells(team, &args->config, event, &good.n_cells);
    HR_FOR (team, t, tuples.n)
        quality[t] = classify(&args->config, event, t, &cost[t]);
    good.n = list_by_quality(team, quality, tuples.n, HR_LOOSE, list);

    if (settings->cleaning == HR_BY_COST)
        hr_clean_by_cost(team, args, &good, cost);
    if (settings->cleaning == HR_BY_LIKENESS)
        hr_clean_by_likeness(team, args, e, &good);
    if (settings->cleaning == HR_BY_TIP && settings->doublet_cleaner)
        hr_clean_shared_cells(team, &good);
    if (settings->cleaning == HR_BY_TIP && settings->hit_cleaner)
        hr_clean_shared_hits(team, &good);
    keep_tracks(team, args, e, quality, list);
}

HR_PIXEL_STEP(hr_select_tracks, HR_RUN_WIDE_TEAMS, select_tracks, 1024)

float HR_NAME(hr_track_cost)(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                             const hr_fits_by_tuple *fits, int32_t t)
{
    return track_cost(config, hits, hit, n_hits, fits, t);
}

int32_t HR_NAME(hr_grade_fit)(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t, int32_t n_hits,
                              float cost)
{
    return grade_fit(cuts, fits, t, n_hits, cost);
}
