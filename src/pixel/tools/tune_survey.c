#include "pixel/tools/tune_survey.h"

#include "pixel/tools/probe.h"

#include <math.h>

/* Particles are surveyed down to this share of the least findable pT. */
static const double softest = 0.45;

hr_survey *hr_new_survey(const hr_geometry *geometry, int32_t min_hits)
{
    hr_survey *survey = calloc(1, sizeof *survey);
    if (!survey)
        return NULL;
    survey->n_layers = geometry->n_layers;
    survey->min_hits = min_hits;
    for (int32_t l = 0; l < geometry->n_layers; l++) {
        const hr_layer *layer = &geometry->layers[l];
        survey->is_barrel[l] = layer->is_barrel;
        survey->is_at_minus_z[l] = layer->position < 0;
        survey->opposite[l] = hr_opposite_layer(geometry, l);
    }
    for (int32_t l = 0; l < geometry->n_layers; l++) /* several discs at one z have no clear opposites */
        if (survey->opposite[l] >= 0 && hr_opposite_layer(geometry, survey->opposite[l]) != l)
            survey->opposite[l] = -1;
    return survey;
}

void hr_free_survey(hr_survey *survey)
{
    if (!survey)
        return;
    for (int32_t inner = 0; inner < survey->n_layers; inner++) {
        for (int32_t outer = 0; outer < survey->n_layers; outer++) {
#define FREE(name) free(survey->pairs[inner][outer].name.at);
            HR_PAIR_VALUES(FREE)
        }
        free(survey->max_dca[inner].at);
        free(survey->max_kink[inner].at);
        free(survey->size[inner].at);
        free(survey->slope[inner].at);
    }
    free(survey->hard_pt.at);
    free(survey->max_z0.at);
    free(survey->collisions_z.at);
    free(survey->origin_r.at);
    free(survey->routes.at);
    free(survey);
}

bool hr_is_mirrored(const hr_survey *survey, int32_t inner, int32_t outer)
{
    return !(survey->is_barrel[inner] && survey->is_barrel[outer]) && survey->opposite[inner] >= 0 &&
           survey->opposite[outer] >= 0;
}

bool hr_fold_pair(const hr_survey *survey, int32_t *inner, int32_t *outer)
{
    if (!hr_is_mirrored(survey, *inner, *outer) || !survey->is_at_minus_z[survey->is_barrel[*outer] ? *inner : *outer])
        return false;
    *inner = survey->opposite[*inner];
    *outer = survey->opposite[*outer];
    return true;
}

int32_t hr_fold_layer(const hr_survey *survey, int32_t layer)
{
    return survey->is_at_minus_z[layer] && survey->opposite[layer] >= 0 ? survey->opposite[layer] : layer;
}

static void note(hr_survey *survey, hr_values *values, double value)
{
    if (isfinite(value))
        survey->failed |= !hr_append(values, (float)value);
}

static double value_of(const hr_probe *probe, const char *cut)
{
    return hr_value_of(probe, hr_cut_named(probe->kind, cut));
}

/* One particle in one event. `scale` brings a value that grows with 1/pT to the least findable pT. */
typedef struct {
    const hr_pixel_config *config;
    const hr_hits *hits;
    double scale;
} passage;

static void note_sizes(hr_survey *survey, hr_pair_survey *pair, const passage *now, int32_t inner, int32_t outer)
{
    const hr_hits *hits = now->hits;
    if (!hits->size_y || hits->size_y[inner] <= 0 || !survey->is_barrel[hits->layer[inner]])
        return;
    double dr = hypotf(hits->x[outer], hits->y[outer]) - hypotf(hits->x[inner], hits->y[inner]);
    if (!survey->is_barrel[hits->layer[outer]] && dr > 0) {
        note(survey, &pair->size, hits->size_y[inner]);
        note(survey, &pair->slope, fabsf(hits->z[outer] - hits->z[inner]) / dr);
    } else if (survey->is_barrel[hits->layer[outer]] && hits->size_y[outer] > 0) {
        note(survey, &pair->size_step, abs(hits->size_y[outer] - hits->size_y[inner]));
    }
}

static void note_doublet(hr_survey *survey, const passage *now, int32_t inner, int32_t outer)
{
    hr_layer_pair layers = {.inner = now->hits->layer[inner], .outer = now->hits->layer[outer]};
    bool is_folded = hr_fold_pair(survey, &layers.inner, &layers.outer);
    hr_pair_survey *pair = &survey->pairs[layers.inner][layers.outer];
    hr_probe probe = hr_probe_doublet(now->config, &layers, now->hits, inner, outer);
    probe.limits.config.settings.z0_cut = probe.limits.config.settings.pt_cut = true;
    double z0 = value_of(&probe, "max_z0"), z = now->hits->z[inner];
    if (isnan(z0))
        return;
    pair->n_particles++;
    note(survey, &survey->max_z0, now->scale < 1 ? NAN : z0);
    note(survey, &pair->max_dphi, value_of(&probe, "max_dphi") * now->scale);
    note(survey, &pair->min_pt, value_of(&probe, "min_pt") / now->scale);
    note(survey, &pair->max_dr, value_of(&probe, "max_dr"));
    if (!survey->is_barrel[layers.inner])
        note(survey, &pair->along, hypotf(now->hits->x[inner], now->hits->y[inner]));
    else
        note(survey, &pair->along, is_folded ? -z : z);
    note_sizes(survey, pair, now, inner, outer);
}

static void note_triplet(hr_survey *survey, const passage *now, const int32_t hit[3])
{
    hr_probe probe = hr_probe_triplet(HR_A_CONNECTION, now->config, now->hits, hit);
    probe.limits.config.settings.hard_pt_both_signs = true;
    const int32_t *layer = now->hits->layer;
    note(survey, &survey->max_dca[hr_fold_layer(survey, layer[hit[0]])], value_of(&probe, "max_dca") * now->scale);
    note(survey, &survey->max_kink[hr_fold_layer(survey, layer[hit[1]])], value_of(&probe, "max_kink") * now->scale);
    note(survey, &survey->hard_pt, value_of(&probe, "hard_pt") / now->scale);
}

static void note_clusters(hr_survey *survey, const hr_hits *hits, const int32_t *hit, int32_t n)
{
    int32_t first = hit[0], last = hit[n - 1];
    double slope =
        fabsf(hits->z[last] - hits->z[first]) / hypotf(hits->x[last] - hits->x[first], hits->y[last] - hits->y[first]);
    for (int32_t i = 0; i < n && hits->size_y && isfinite(slope); i++) {
        int32_t layer = hits->layer[hit[i]];
        if (survey->is_barrel[layer] && hits->size_y[hit[i]] > 0) {
            note(survey, &survey->size[layer], hits->size_y[hit[i]]);
            note(survey, &survey->slope[layer], slope);
        }
    }
}

/* By its first hit in each layer. */
static void note_particle(hr_survey *survey, const passage *now, const hr_particle *particle)
{
    int32_t hit[HR_MAX_LAYERS];
    hr_route route = {0};
    uint64_t seen = 0;
    for (int32_t i = 0; i < particle->n_hits; i++) {
        int32_t layer = now->hits->layer[particle->hits[i]];
        if (seen >> layer & 1)
            continue;
        seen |= UINT64_C(1) << layer;
        hit[route.n] = particle->hits[i];
        route.layer[route.n++] = (uint8_t)layer;
        if (route.n >= 2)
            note_doublet(survey, now, hit[route.n - 2], hit[route.n - 1]);
        if (route.n >= 3)
            note_triplet(survey, now, hit + route.n - 3);
    }
    if (route.n >= 2)
        note_clusters(survey, now->hits, hit, route.n);
    survey->failed |= !hr_append(&survey->routes, route);
}

static void note_origin(hr_survey *survey, int64_t first_of_event, const hr_particle *particle)
{
    note(survey, &survey->origin_r, hypotf(particle->origin[0], particle->origin[1]));
    for (int64_t i = first_of_event; i < survey->collisions_z.n; i++)
        if (fabsf(survey->collisions_z.at[i] - particle->origin[2]) < 1e-3F)
            return;
    note(survey, &survey->collisions_z, particle->origin[2]);
}

void hr_survey_event(hr_survey *survey, const hr_pixel_config *config, double least_pt, const hr_true_event *event)
{
    int64_t first_collision = survey->collisions_z.n;
    for (const hr_particle *particle = event->particles; particle < event->particles + event->n_particles; particle++) {
        if (!particle->is_findable_but_for_pt || !(particle->pt > softest * least_pt))
            continue;
        passage now = {config, &event->hits, particle->is_findable ? 1 : particle->pt / least_pt};
        note_particle(survey, &now, particle);
        if (particle->is_findable)
            note_origin(survey, first_collision, particle);
    }
}
