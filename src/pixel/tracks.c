/* Tracks: the fitted tuples get a quality, duplicates are removed, and the good ones are listed. */
#include "pixel/cells.h"
#include "pixel/greedy.h"
#include "pixel/rivals.h"
#include "pixel/selection.h"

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
        *cost = hr_track_cost(config, &event->hits, tuples->hits.values + first, n_hits, &event->fits, t);
    return hr_grade_fit(cuts, &event->fits, t, n_hits, *cost);
}

/* Tuples that were an input have no cells yet. A second hit in a layer belongs to none. */
HR_INLINE hr_ranking find_cells(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event)
{
    const hr_lists hits = event->tuples.hits;
    const int32_t *layer = event->hits.layer;
    int32_t n = hits.first[event->tuples.n];
    hr_pair *doublets = HR_SCRATCH(team, hr_pair, n);
    if (hr_is_running(team))
        HR_FOR (team, t, event->tuples.n)
            for (int32_t i = hits.first[t], inner = i; i < hits.first[t + 1]; i++) {
                doublets[i].owner = -1;
                if (layer[hits.values[i]] != layer[hits.values[inner]]) {
                    doublets[inner] = (hr_pair){hits.values[inner], hits.values[i]};
                    inner = i;
                }
            }
    hr_barrier(team);
    return hr_rank_doublets(team, config, event, doublets, n);
}

/* The tuples of at least that quality, in order. `list` has room for all. */
HR_INLINE int32_t list_by_quality(hr_team *team, const int32_t *quality, int32_t n, int32_t least, int32_t *list)
{
    int32_t *place = HR_SCRATCH(team, int32_t, n + 1);
    if (!hr_is_running(team))
        return 0;
    hr_barrier(team);
    HR_FOR (team, t, n)
        place[t] = quality[t] >= least;
    int32_t n_listed = hr_team_offsets(team, place, n);
    HR_FOR (team, t, n)
        if (quality[t] >= least)
            list[place[t]] = t;
    hr_barrier(team);
    return n_listed;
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
    hr_pixel_event *event = &args->events[e];
    const hr_pixel_settings *settings = &args->config.settings;
    int32_t least = settings->keep_rejected ? HR_BAD : HR_LOOSE + settings->min_quality;
    int32_t n = list_by_quality(team, by_tuple, event->tuples.n, least, tuple), n_values = 0;
    int32_t *quality = HR_KEEP(team, int32_t, n), *n_hits = HR_KEEP(team, int32_t, n),
            *n_layers = HR_KEEP(team, int32_t, n);
    float *pt = HR_KEEP(team, float, n), *zip = HR_KEEP(team, float, n), *var_zip = HR_KEEP(team, float, n);
    if (!hr_is_running(team))
        return;
    HR_FOR (team, i, n) {
        int32_t t = tuple[i];
        quality[i] = by_tuple[t];
        n_values += n_hits[i] = event->tuples.hits.first[t + 1] - event->tuples.hits.first[t];
        n_layers[i] = count_layers(event, t);
        pt[i] = event->fits.pt[t];
        zip[i] = event->fits.zip[t];
        var_zip[i] = event->fits.var_zip[t];
    }
    n_values = (int32_t)hr_team_sum(team, n_values);
    if (team->rank == 0) {
        event->tracks = (hr_tracks){n, tuple, NULL, quality, n_hits, n_layers, pt, zip, var_zip, NULL};
        args->sizes[e].rows[HR_PIXEL_TRACKS] = n;
        args->sizes[e].values[HR_PIXEL_TRACKS] = n_values;
    }
}

HR_INLINE void select_tracks(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_pixel_event *event = &args->events[e];
    const hr_pixel_settings *settings = &args->config.settings;
    const hr_tuples tuples = event->tuples;
    int32_t *quality = HR_SCRATCH(team, int32_t, tuples.n), *list = HR_KEEP(team, int32_t, tuples.n);
    float *cost = HR_SCRATCH(team, float, tuples.n);
    hr_contest contest = {0, list, tuples.hits, tuples.cells, event->hits.n, event->cells.n, quality, &event->fits};
    if (!tuples.cells) {
        hr_ranking cells = find_cells(team, &args->config, event);
        contest.cells = cells.rank;
        contest.n_cells = cells.n_ranks;
    }
    if (!hr_is_running(team))
        return;
    HR_FOR (team, t, tuples.n)
        quality[t] = classify(&args->config, event, t, &cost[t]);
    contest.n = list_by_quality(team, quality, tuples.n, HR_LOOSE, list);

    if (settings->cleaning == HR_BY_COST)
        hr_clean_by_cost(team, args, &contest, cost);
    if (settings->cleaning == HR_BY_LIKENESS)
        hr_clean_rivals(team, args, e, &contest);
    if (settings->cleaning == HR_BY_TIP && settings->doublet_cleaner)
        hr_clean_shared_cells(team, &contest);
    if (settings->cleaning == HR_BY_TIP && settings->hit_cleaner)
        hr_clean_shared_hits(team, &contest);
    keep_tracks(team, args, e, quality, list);
}

HR_PIXEL_STEP(hr_select_tracks, select_tracks, 1024)
