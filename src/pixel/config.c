/* From the description and the options to the stages' constants. */
#include "pixel/config.h"

#include <math.h>

bool hr_is_pair_in_use(const hr_layer_pair *pair, const hr_pixel_settings *settings)
{
    hr_jumps jumps = settings->jumps ? settings->jumps : settings->min_hits == 3 ? HR_JUMPS_ALL : HR_JUMPS_NONE;
    return pair->jump == HR_JUMP_NONE || jumps == HR_JUMPS_ALL ||
           (jumps == HR_JUMPS_BARREL && pair->jump == HR_JUMP_BARREL);
}

hr_active_pair hr_activate_pair(hr_layer_pair cuts, const hr_pixel_config *config)
{
    const float open = 1e4F; /* cm: beyond any hit */
    const hr_pixel_settings *settings = &config->settings;
    float radius = settings->pt_cut ? (float)(cuts.min_pt / fabs((double)config->gev_per_cm)) : 0;
    cuts.max_dsize = floorf(cuts.max_dsize); /* sizes are whole numbers */
    if (!settings->cluster_cut)
        cuts.size_cut = HR_SIZE_ANY;
    if (cuts.size_cut == HR_SIZE_ANY)
        cuts.min_size = 0;
    return (hr_active_pair){
        .cuts = cuts,
        .has_z0_cut = settings->z0_cut,
        .has_outer_windows = cuts.min_outer_z > -open || cuts.max_outer_z < open || cuts.min_outer_r > 0 ||
                             cuts.max_outer_r < open || cuts.min_dz > -open || cuts.max_dz < open,
        .min_diameter2 = 4 * radius * radius,
    };
}

float hr_max_curvature(const hr_pixel_config *config)
{
    double hard_pt = config->settings.hard_pt;
    return hard_pt > 0 ? (float)(fabs((double)config->gev_per_cm) / hard_pt) : INFINITY;
}

/* In hits. The pairs form no cycle, so a round for each layer settles it. */
static int32_t longest_path(const hr_geometry *geometry)
{
    int32_t steps[HR_MAX_LAYERS] = {0}, longest = 0;
    for (int32_t round = 0; round < geometry->n_layers; round++)
        for (const hr_layer_pair *pair = geometry->pairs; pair < geometry->pairs + geometry->n_pairs; pair++) {
            if (steps[pair->outer] <= steps[pair->inner])
                steps[pair->outer] = steps[pair->inner] + 1;
            longest = steps[pair->outer] > longest ? steps[pair->outer] : longest;
        }
    return longest + 1;
}

static void share_geometry(hr_setup *setup, hr_pixel_config *config)
{
    const hr_geometry *host = config->host_geometry;
    hr_active_pair pairs[HR_MAX_PAIRS];
    int16_t pair_of_layers[HR_MAX_LAYERS * HR_MAX_LAYERS];
    for (int i = 0; i < HR_COUNT(pair_of_layers); i++)
        pair_of_layers[i] = -1;
    uint64_t before[HR_MAX_LAYERS] = {0}, after[HR_MAX_LAYERS] = {0};
    for (int32_t p = 0; p < host->n_pairs; p++) {
        before[host->pairs[p].outer] |= UINT64_C(1) << host->pairs[p].inner;
        after[host->pairs[p].inner] |= UINT64_C(1) << host->pairs[p].outer;
        pair_of_layers[host->pairs[p].inner * HR_MAX_LAYERS + host->pairs[p].outer] = (int16_t)p;
        config->continuing_layers |= UINT64_C(1) << host->pairs[p].inner;
        config->reached_layers |= UINT64_C(1) << host->pairs[p].outer;
    }
    for (int32_t l = 0; l < host->n_layers; l++)
        for (const hr_layer_pair *pair = host->pairs; pair < host->pairs + host->n_pairs; pair++)
            if (pair->inner == l && hr_is_pair_in_use(pair, &config->settings))
                pairs[config->n_pairs++] = hr_activate_pair(*pair, config);
    hr_layer layers[HR_MAX_LAYERS];
    for (int32_t l = 0; l < host->n_layers; l++) {
        layers[l] = host->layers[l];
        layers[l].material *= (float)config->settings.material_scale * layers[l].crossings;
        config->second_layers |= (uint64_t)(before[l] && !(before[l] & config->reached_layers)) << l;
    }
    config->longest_path = longest_path(host);
    config->pairs = hr_setup_share(setup, pairs, sizeof *pairs * (size_t)config->n_pairs);
    config->pair_of_layers = hr_setup_share(setup, pair_of_layers, sizeof pair_of_layers);
    config->layers_before = hr_setup_share(setup, before, sizeof before);
    config->layers_after = hr_setup_share(setup, after, sizeof after);
    config->geometry = *host;
    config->geometry.layers = hr_setup_share(setup, layers, sizeof *layers * (size_t)host->n_layers);
    config->geometry.pairs = hr_setup_share(setup, host->pairs, sizeof *host->pairs * (size_t)host->n_pairs);
    config->geometry.modules = hr_setup_share(setup, host->modules, sizeof *host->modules * (size_t)host->n_modules);
}

hepreco_status hr_prepare_pixel(hr_setup *setup, const void **made, hr_error *error)
{
    hr_pixel_config *config = hr_setup_take(setup, sizeof *config);
    hr_geometry *geometry = hr_setup_take(setup, sizeof *geometry);
    if (!config || !geometry)
        return hr_out_of_memory(error);
    hr_pixel_settings *settings = &config->settings;
    *settings = *(const hr_pixel_settings *)setup->settings;
    if (fabs(settings->field) < 1e-3)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "the field is %g T, but the pixel chain measures pT and scattering by the bending, and needs "
                       "at least 0.001 T",
                       settings->field);
    if (settings->chi2_scale == 0)
        settings->chi2_scale = settings->fit == HR_RIEMANN ? 45 : 30;
    config->gev_per_cm = (float)(settings->field * HR_GEV_PER_TESLA_CM);
    config->over_gev_per_cm = 1 / fabs((double)config->gev_per_cm);
    config->least_over_pt = 1 / settings->max_scattering_pt;
    config->max_curvature = hr_max_curvature(config);

    HR_TRY(hr_read_geometry(setup, geometry, error));
    config->host_geometry = geometry;
    share_geometry(setup, config);
    HR_TRY(hr_prepare_readout(setup, &settings->readout, geometry, &config->readout, error));
    *made = config;
    return HEPRECO_OK;
}
