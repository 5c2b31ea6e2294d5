#include "pixel/tools/probe.h"

#include "pixel/cuts.h"
#include "pixel/fishbone.h"
#include "pixel/kernels/binning.h"

#include <math.h>
#include <string.h>

#define FAR 1e4 /* cm */
#define PAIR(name, type, open, shut) {#name, HR_A_DOUBLET, type, offsetof(hr_limits, pair.name), open, shut}
#define WINDOW(name, least) PAIR(min_##name, HR_FLOAT, least, FAR), PAIR(max_##name, HR_FLOAT, FAR, least)
#define LAYER(kind, name, layer, open, shut)                                                                           \
    {#name, kind, HR_FLOAT, offsetof(hr_limits, layers[layer].name), open, shut}
#define SETTING(kind, name, type, open, shut) {#name, kind, type, offsetof(hr_limits, config.settings.name), open, shut}
#define TRACK(name, open, shut) SETTING(HR_A_FIT, name, HR_FLOAT, open, shut)

/* An object that fails with all of them open is blamed on the first of its kind: hits that go inward meet the beam
 * nowhere, and a triplet that is exactly straight has no circle. */
static const hr_cut cuts[] = {PAIR(max_z0, HR_FLOAT, FAR, 0),
                              WINDOW(inner_z, -FAR),
                              WINDOW(inner_r, 0),
                              WINDOW(outer_z, -FAR),
                              WINDOW(outer_r, 0),
                              WINDOW(dz, -FAR),
                              PAIR(max_dr, HR_FLOAT, FAR, 0),
                              PAIR(max_dphi, HR_INT, HR_TURN / 2.0, 0),
                              PAIR(min_pt, HR_DOUBLE, 0, 1e3),
                              PAIR(min_size, HR_FLOAT, 0, 1e4),
                              PAIR(max_dsize, HR_FLOAT, 1e4, 0),
                              LAYER(HR_A_CONNECTION, max_dca, 0, FAR, 0),
                              LAYER(HR_A_CONNECTION, max_kink, 1, 1e3, 0),
                              SETTING(HR_A_CONNECTION, hard_pt, HR_DOUBLE, 0, 1e3),
                              LAYER(HR_TWO_CELLS, fishbone_cos2, 1, 2, 0),
                              TRACK(chi2_scale, 1e7, 0),
                              TRACK(max_cost, 1e7, -1e4),
                              TRACK(max_tip, FAR, 0),
                              TRACK(min_pt, 0, 1e4),
                              TRACK(max_zip, FAR, 0),
                              TRACK(triplet_max_tip, FAR, 0),
                              TRACK(triplet_min_pt, 0, 1e4),
                              TRACK(triplet_max_zip, FAR, 0),
                              {0}};

hr_probe hr_probe_doublet(const hr_pixel_config *config, const hr_layer_pair *pair, const hr_hits *hits, int32_t inner,
                          int32_t outer)
{
    return (hr_probe){
        .kind = HR_A_DOUBLET, .limits = {.config = *config, .pair = *pair}, .hits = hits, .hit = {inner, outer, outer}};
}

hr_probe hr_probe_triplet(hr_object_kind kind, const hr_pixel_config *config, const hr_hits *hits, const int32_t hit[3])
{
    const hr_layer *layers = config->host_geometry->layers;
    return (hr_probe){
        .kind = kind,
        .limits = {.config = *config, .layers = {layers[hits->layer[hit[0]]], layers[hits->layer[hit[1]]]}},
        .hits = hits,
        .hit = {hit[0], hit[1], hit[2]}};
}

hr_probe hr_probe_fit(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                      const hr_fits_by_tuple *fits, int32_t fit)
{
    hr_probe probe = {.kind = HR_A_FIT, .limits = {.config = *config}, .fits = fits, .fit = fit, .n_hits = n_hits};
    probe.limits.config.geometry.layers = config->host_geometry->layers;
    probe.cost = HR_PLAINEST(hr_track_cost)(&probe.limits.config, hits, hit, n_hits, fits, fit);
    return probe;
}

typedef struct {
    float x[HR_FEW_SLOTS], y[HR_FEW_SLOTS], r[HR_FEW_SLOTS], z[HR_FEW_SLOTS], phi[HR_FEW_SLOTS], size[HR_FEW_SLOTS];
    int32_t layer[3];
} few_hits;

/* Puts up to three hits in the slots 0, 1 and 2. */
static hr_binned_hits bin_few_hits(const hr_pixel_settings *settings, const hr_hits *hits, const int32_t *hit, int n,
                                   few_hits *few)
{
    *few = (few_hits){0};
    for (int i = 0; i < n; i++) {
        float x = hits->x[hit[i]], y = hits->y[hit[i]];
        float size = hr_reported_size(hits, hit[i], !settings->ideal_conditions && hits->module);
        few->x[i] = x;
        few->y[i] = y;
        few->r[i] = hr_sqrt(x * x + y * y);
        few->z[i] = hits->z[hit[i]];
        few->phi[i] = (float)hr_integer_azimuth(x, y);
        few->size[i] = size > 0 ? size : __builtin_nanf("");
        few->layer[i] = hits->layer[hit[i]];
    }
    return (hr_binned_hits){
        .layer = few->layer, .x = few->x, .y = few->y, .r = few->r, .z = few->z, .phi = few->phi, .size = few->size};
}

/* A probe whose limits may be changed, with its hits as the stages see them. */
typedef struct {
    hr_probe probe;
    few_hits room;
    hr_binned_hits few;
} trial;

static void start_trial(trial *now, const hr_probe *probe)
{
    now->probe = *probe;
    now->probe.limits.config.geometry.layers = now->probe.limits.layers;
    if (probe->kind == HR_A_FIT)
        return;
    now->few = bin_few_hits(&probe->limits.config.settings, probe->hits, probe->hit, 3, &now->room);
    for (int i = 0; i < 3; i++)
        now->few.layer[i] = i > 0;
}

static bool are_cells_apart(const hr_probe *probe)
{
    int32_t inner[] = {probe->hit[0], probe->hit[2]}, outer[] = {probe->hit[1], probe->hit[1]};
    hr_cells cells = {.n = 2, .inner = inner, .outer = outer};
    return !hr_are_collinear(hr_segment_of(probe->hits, &cells, 0), hr_segment_of(probe->hits, &cells, 1),
                             probe->limits.layers[1].fishbone_cos2, probe->limits.config.settings.rules);
}

static bool passes(trial *now)
{
    const hr_probe *probe = &now->probe;
    hr_pixel_config *config = &now->probe.limits.config;
    if (probe->kind == HR_A_DOUBLET) {
        hr_active_pair pair = hr_activate_pair(probe->limits.pair, config);
        return HR_PLAINEST(hr_is_doublet)(&pair, &now->few);
    }
    if (probe->kind == HR_A_CONNECTION) {
        config->max_curvature = hr_max_curvature(config);
        return HR_PLAINEST(hr_is_connection)(config, &now->few);
    }
    if (probe->kind == HR_TWO_CELLS)
        return are_cells_apart(probe);
    const hr_pixel_settings *settings = &config->settings;
    return HR_PLAINEST(hr_grade_fit)(settings, probe->fits, probe->fit, probe->n_hits, probe->cost) >=
           HR_LOOSE + settings->min_quality;
}

static void set_limit(trial *now, const hr_cut *cut, double limit)
{
    void *place = (char *)&now->probe.limits + cut->offset;
    if (cut->type == HR_INT)
        *(int32_t *)place = (int32_t)limit;
    else if (cut->type == HR_FLOAT)
        *(float *)place = (float)limit;
    else
        *(double *)place = limit;
}

double hr_limit_of(const hr_probe *probe, const hr_cut *cut)
{
    const void *place = (const char *)&probe->limits + cut->offset;
    if (cut->type == HR_INT)
        return *(const int32_t *)place;
    return cut->type == HR_FLOAT ? *(const float *)place : *(const double *)place;
}

static void open_all(trial *now, const hr_probe *probe)
{
    start_trial(now, probe);
    for (const hr_cut *cut = cuts; cut->name; cut++)
        if (cut->kind == probe->kind)
            set_limit(now, cut, cut->open);
}

bool hr_passes(const hr_probe *probe)
{
    trial now;
    start_trial(&now, probe);
    return passes(&now);
}

const hr_cut *hr_failing_cut(const hr_probe *probe)
{
    trial now;
    open_all(&now, probe);
    for (const hr_cut *cut = cuts; cut->name; cut++) {
        if (cut->kind != probe->kind)
            continue;
        set_limit(&now, cut, hr_limit_of(probe, cut));
        if (!passes(&now))
            return cut;
    }
    return NULL;
}

const hr_cut *hr_cut_named(hr_object_kind kind, const char *name)
{
    const hr_cut *cut = cuts;
    while (cut->name && (cut->kind != kind || strcmp(cut->name, name) != 0))
        cut++;
    return cut;
}

double hr_value_of(const hr_probe *probe, const hr_cut *cut)
{
    const double precision = 2e-8;
    trial now;
    open_all(&now, probe);
    if (!passes(&now))
        return NAN;
    double passing = cut->open, failing = cut->shut;
    while (fabs(passing - failing) > precision * fmax(fabs(passing), 1e-2)) {
        double middle = (passing + failing) / 2;
        set_limit(&now, cut, middle);
        *(passes(&now) ? &passing : &failing) = middle;
    }
    set_limit(&now, cut, passing);
    return hr_limit_of(&now.probe, cut);
}
