/* From the detector's description and the options to the constants of the stages. */
#include "its/config.h"
#include "its/tables.h"
#include "math/elementary.h"
#include "physics/material.h"

#include <string.h>

#define KEY(owner, name, type, ...) {#name, type, offsetof(owner, name), __VA_ARGS__}

static const double nominal_field = 0.50066791, sensor_resolution = 5e-4; /* T, cm */

typedef struct {
    const json_t *layers, *modes, *material_map, *beam_pipe;
} description;

static const hr_option description_keys[] = {KEY(description, layers, HR_JSON, NULL, "", "", 0, 0),
                                             KEY(description, modes, HR_JSON, NULL, "", "", 0, 0),
                                             KEY(description, material_map, HR_JSON, "", "", "", 0, 0),
                                             KEY(description, beam_pipe, HR_JSON, "", "", "", 0, 0),
                                             {0}};

static const hr_option pipe_keys[] = {KEY(hr_its_pipe, radius, HR_FLOAT, NULL, "cm", "", 0, 1e4),
                                      KEY(hr_its_pipe, thickness, HR_FLOAT, NULL, "X0", "", 0, 1),
                                      {0}};

typedef struct {
    float radius, half_length, thickness, radiation_length, density, var_y, var_z, clusters_per_particle;
    double resolution;
    const json_t *simulation;
} layer_text;

static const hr_option layer_keys[] = {KEY(layer_text, radius, HR_FLOAT, NULL, "cm", "", 0.01, 1e4),
                                       KEY(layer_text, half_length, HR_FLOAT, NULL, "cm", "", 0.01, 1e4),
                                       KEY(layer_text, thickness, HR_FLOAT, NULL, "X0", "", 0, 1),
                                       KEY(layer_text, radiation_length, HR_FLOAT, "9.36", "cm", "", 0, 1e6),
                                       KEY(layer_text, density, HR_FLOAT, "2.33", "g/cm^3", "", 0, 100),
                                       KEY(layer_text, resolution, HR_DOUBLE, "0", "cm", "", 0, 10),
                                       KEY(layer_text, var_y, HR_FLOAT, "0", "cm^2", "", 0, 100),
                                       KEY(layer_text, var_z, HR_FLOAT, "0", "cm^2", "", 0, 100),
                                       KEY(layer_text, clusters_per_particle, HR_FLOAT, "0", "", "", 0, 1e3),
                                       KEY(layer_text, simulation, HR_JSON, "", "", "", 0, 0),
                                       {0}};

typedef struct {
    double tracklet_min_pt;
    float slope_sigma, max_impact, vertex_resolution, max_chi2_ndf;
    int32_t min_length, holes;
    bool diamond, upc;
    const json_t *last_layers, *min_pt;
} iteration_text;

static const hr_option iteration_keys[] = {KEY(iteration_text, tracklet_min_pt, HR_DOUBLE, NULL, "GeV", "", 1e-3, 1e3),
                                           KEY(iteration_text, slope_sigma, HR_FLOAT, NULL, "", "", 0, 1e3),
                                           KEY(iteration_text, min_length, HR_INT, NULL, "", "", 4, HR_ITS_MAX_LAYERS),
                                           KEY(iteration_text, vertex_resolution, HR_FLOAT, "0.01", "cm", "", 0, 1e6),
                                           KEY(iteration_text, max_chi2_ndf, HR_FLOAT, "30", "", "", 0, 1e30),
                                           KEY(iteration_text, max_impact, HR_FLOAT, "0", "cm", "", 0, 1e4),
                                           KEY(iteration_text, holes, HR_INT, "0", "", "", 0, HR_ITS_MAX_LAYERS),
                                           KEY(iteration_text, diamond, HR_FLAG, "false", "", "", 0, 0),
                                           KEY(iteration_text, upc, HR_FLAG, "false", "", "", 0, 0),
                                           KEY(iteration_text, last_layers, HR_JSON, "", "", "", 0, 0),
                                           KEY(iteration_text, min_pt, HR_JSON, "", "", "", 0, 0),
                                           {0}};

typedef struct {
    const json_t *r, *z, *phi, *radiation_length, *density;
} map_text;

static const hr_option map_keys[] = {KEY(map_text, r, HR_JSON, NULL, "cm", "", 0, 0),
                                     KEY(map_text, z, HR_JSON, NULL, "cm", "", 0, 0),
                                     KEY(map_text, phi, HR_JSON, "", "rad", "", 0, 0),
                                     KEY(map_text, radiation_length, HR_JSON, NULL, "cm", "", 0, 0),
                                     KEY(map_text, density, HR_JSON, NULL, "g/cm^3", "", 0, 0),
                                     {0}};

static hepreco_status read_layers(const json_t *list, hr_its_config *config, hr_error *error)
{
    hr_its_layers *layers = &config->constants.layers;
    if (json_array_size(list) < 4 || json_array_size(list) > HR_ITS_MAX_LAYERS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "layers must be a list of 4 to %d objects", HR_ITS_MAX_LAYERS);
    layers->n = (int32_t)json_array_size(list);
    for (int l = 0; l < layers->n; l++) {
        layer_text text;
        if (hr_read_options(layer_keys, json_array_get(list, (size_t)l), &text, error))
            return hr_locate(error, "layer %d", l);
        if (l > 0 && text.radius <= layers->radius[l - 1])
            return hr_fail(error, HEPRECO_ERR_INPUT, "layer %d: the radius must be above that of the layer before", l);
        layers->radius[l] = text.radius;
        layers->half_length[l] = text.half_length;
        layers->thickness[l] = text.thickness;
        layers->areal_density[l] = text.thickness * text.radiation_length * text.density;
        layers->var_y[l] = text.var_y;
        layers->var_z[l] = text.var_z;
        double resolution = text.resolution > 0 ? text.resolution : sensor_resolution;
        layers->usual_variance[l] = (float)(text.resolution * text.resolution);
        layers->resolution2[l] = (float)(resolution * resolution + (text.var_y + text.var_z) / 2);
        config->clusters_per_particle[l] = text.clusters_per_particle;
    }
    return HEPRECO_OK;
}

static double square(double x) { return x * x; }

/* Highland's formula, for a pion. */
static double scattering_angle(double thickness, double p)
{
    double beta = p / hr_sqrt(p * p + square(HR_O2_WINDOW_PION_MASS));
    return hr_scattering_angle(thickness, beta * p);
}

/* The most that phi can change between two layers at this curvature, with the resolution's share. */
static double bending_window(const hr_its_layers *layers, int inner, int outer, double curvature,
                             double vertex_variance)
{
    double r1 = layers->radius[inner], r2 = layers->radius[outer];
    if (curvature * r2 >= 2) /* the slowest track curls up before it gets there */
        return HR_PI / 2;
    double c1 = hr_sqrt(1 - square(curvature * r1 / 2)), c2 = hr_sqrt(1 - square(curvature * r2 / 2));
    double sine = curvature * (r2 * c1 - r1 * c2) / 2, g = square(curvature) * r1 * r2 / 4;
    double blur2 = square(g / c2 + c1) * (vertex_variance + layers->resolution2[inner]) +
                   square(g / c1 + c2) * (vertex_variance + layers->resolution2[outer]);
    return hr_asin(hr_doubles_of(sine))[0] + hr_sqrt(blur2 / (1 - sine * sine));
}

static void set_windows(const hr_its_constants *constants, double pt, hr_its_iteration *iteration)
{
    const hr_its_layers *layers = &constants->layers;
    double curvature = HR_O2_WINDOW_GEV_PER_TESLA_CM * hr_abs(constants->settings.field) / pt;
    for (int skipped = 0; skipped < 2; skipped++)
        for (int inner = 0, outer; (outer = inner + 1 + skipped) < layers->n; inner++) {
            double angle = 0, scattering2 = 0;
            for (int l = inner; l < outer; l++) {
                double theta = scattering_angle(layers->thickness[l], pt);
                angle += theta;
                scattering2 += square(theta * (layers->radius[outer] - layers->radius[l]));
            }
            double phi = bending_window(layers, inner, outer, curvature, iteration->vertex_variance) + 2 * angle;
            iteration->max_phi[skipped][inner] = (float)hr_min(phi, HR_PI / 2);
            iteration->scattering2[skipped][inner] = (float)scattering2;
        }
}

/* A track that misses the beam by d has dphi/dr = k/2 + d/(r1 r2) in a tracklet. A kink adds its angle over r2. */
static void set_bend_cuts(const hr_its_constants *constants, double pt, hr_its_iteration *iteration)
{
    const float *r = constants->layers.radius;
    for (int l = 1; l < constants->layers.n - 1; l++)
        iteration->max_bend_change[l] =
            (float)(constants->settings.n_sigma * scattering_angle(constants->layers.thickness[l], pt) / r[l + 1] +
                    iteration->max_impact * (1.0 / r[l - 1] - 1.0 / r[l + 1]) / r[l]);
}

static void fill_in(float *cut, double value) { *cut = *cut > 0 ? *cut : (float)value; }

/* The vertexer's cuts that are left at 0 are set from how far a pion of 0.3 GeV strays from a straight line. */
static void set_vertexer_cuts(hr_its_constants *constants)
{
    const double pt = 0.3;
    const hr_its_layers *layers = &constants->layers;
    hr_its_settings *settings = &constants->settings;
    double r0 = layers->radius[0], r1 = layers->radius[1], gap1 = r1 - r0, gap2 = layers->radius[2] - r1;
    double curvature = HR_O2_WINDOW_GEV_PER_TESLA_CM * hr_abs(settings->field) / pt;
    const float *variance = layers->resolution2;
    double blur2 = variance[0] / square(gap1) + variance[1] * square(1 / gap1 + 1 / gap2) + variance[2] / square(gap2);
    double kink2 = square(scattering_angle(layers->thickness[1], pt));
    double miss2 = square(curvature * r0 * r1 / 2) + square(r0 * scattering_angle(layers->thickness[0], pt)) +
                   (variance[0] * square(r1) + variance[1] * square(r0)) / square(gap1);
    /* Without a field the particles still scatter, so the cut keeps room for that. */
    double bend2 = hr_max(square(curvature * (gap1 + gap2) / 2), 2 * kink2);
    fill_in(&settings->vertexer.phi_cut, hr_min(hr_sqrt(bend2 + kink2 + blur2), 0.3));
    fill_in(&settings->vertexer.slope_cut, hr_sqrt(kink2 / 4 + blur2));
    fill_in(&settings->pair_cut, 2 * hr_sqrt(hr_max(miss2, square(0.005 * r0))));
    fill_in(&settings->upc_vertexer.phi_cut, 3 * settings->vertexer.phi_cut);
    fill_in(&settings->upc_vertexer.slope_cut, 7.5 * settings->vertexer.slope_cut);
}

static hepreco_status read_last_layers(const json_t *list, int32_t n_layers, uint32_t *bits, hr_error *error)
{
    *bits = list ? 0 : UINT32_MAX;
    bool good = !list || json_is_array(list);
    for (size_t i = 0; good && i < json_array_size(list); i++) {
        json_int_t layer = json_integer_value(json_array_get(list, i));
        good = json_is_integer(json_array_get(list, i)) && layer >= 0 && layer < n_layers;
        *bits |= good ? 1U << layer : 0;
    }
    return good ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_INPUT, "last_layers must be a list of layers' numbers");
}

static hepreco_status read_iteration(const json_t *object, const hr_its_constants *constants,
                                     hr_its_iteration *iteration, hr_error *error)
{
    const hr_its_settings *settings = &constants->settings;
    int32_t n_layers = constants->layers.n;
    iteration_text text;
    HR_TRY(hr_read_options(iteration_keys, object, &text, error));
    *iteration = (hr_its_iteration){
        .tracklet_min_pt = (float)(settings->tracklet_min_pt > 0 ? settings->tracklet_min_pt : text.tracklet_min_pt),
        .max_slope_change = settings->n_sigma * text.slope_sigma,
        .vertex_variance = text.vertex_resolution * text.vertex_resolution,
        .max_chi2_ndf = settings->max_chi2_ndf > 0 ? settings->max_chi2_ndf : text.max_chi2_ndf,
        .min_length = settings->min_length ? settings->min_length : text.min_length,
        .max_impact = text.max_impact,
        .holes = text.holes,
        .diamond = text.diamond,
        .upc = text.upc,
    };
    if (iteration->min_length < 4 || iteration->min_length > n_layers)
        return hr_fail(error, HEPRECO_ERR_INPUT, "min_length %d is not from 4 to the %d layers", iteration->min_length,
                       n_layers);
    if (settings->cluster_sharing + settings->share_first_cluster >= iteration->min_length)
        return hr_fail(error, HEPRECO_ERR_INPUT, "cluster_sharing must leave a track of %d clusters one of its own",
                       iteration->min_length);
    HR_TRY(read_last_layers(text.last_layers, n_layers, &iteration->last_layers, error));
    if (text.min_pt)
        HR_TRY(
            hr_read_numbers(text.min_pt, "min_pt", (size_t)n_layers - 3, 0, 1e30, iteration->min_pt + 4, NULL, error));

    double scale = settings->scale_with_field ? hr_abs(settings->field) / nominal_field : 1;
    for (int n = 4; n <= n_layers; n++)
        iteration->min_pt[n] *= (float)scale;
    double pt = settings->tracklet_min_pt > 0 ? settings->tracklet_min_pt : text.tracklet_min_pt;
    set_windows(constants, scale < 0.01 ? pt : pt * scale, iteration);
    set_bend_cuts(constants, scale < 0.01 ? pt : pt * scale, iteration);
    return HEPRECO_OK;
}

static hepreco_status read_iterations(const json_t *modes, hr_its_config *config, hr_error *error)
{
    const hr_its_settings *settings = &config->constants.settings;
    const json_t *list = json_object_get(modes, settings->mode);
    if (!list)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there is no mode '%s' among its \"modes\"", settings->mode);
    if (json_array_size(list) < 1 || json_array_size(list) > HR_ITS_MAX_ITERATIONS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the mode %s must be a list of 1 to %d iterations", settings->mode,
                       HR_ITS_MAX_ITERATIONS);
    config->n_iterations = (int32_t)json_array_size(list);
    for (int i = 0; i < config->n_iterations; i++)
        if (read_iteration(json_array_get(list, (size_t)i), &config->constants, &config->iterations[i], error))
            return hr_locate(error, "mode %s, iteration %d", settings->mode, i);
    if (settings->iteration >= config->n_iterations)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the mode %s has no iteration %d", settings->mode,
                       settings->iteration);
    return HEPRECO_OK;
}

static hepreco_status read_edges(const json_t *list, const char *name, double least, float *edges, hr_error *error)
{
    HR_TRY(hr_read_numbers(list, name, json_array_size(list), least, 1e30, edges, NULL, error));
    for (size_t i = 1; i < json_array_size(list); i++)
        if (edges[i] <= edges[i - 1])
            return hr_fail(error, HEPRECO_ERR_INPUT, "the edges in %s must rise", name);
    return HEPRECO_OK;
}

/* The list over r for one bin in z and phi. NULL if the lists are not nested as the edges say. */
static const json_t *map_row(const map_text *text, const json_t *values, size_t z_bin, size_t phi_bin)
{
    const json_t *row = json_array_size(values) == json_array_size(text->z) - 1 ? json_array_get(values, z_bin) : NULL;
    if (!text->phi)
        return row;
    return json_array_size(row) == json_array_size(text->phi) - 1 ? json_array_get(row, phi_bin) : NULL;
}

static hepreco_status read_map(hr_setup *setup, const json_t *object, hr_its_map *map, hr_error *error)
{
    map_text text;
    HR_TRY(hr_read_options(map_keys, object, &text, error));
    size_t n_r = json_array_size(text.r), n_z = json_array_size(text.z);
    size_t n_phi = text.phi ? json_array_size(text.phi) : 2;
    if (n_r < 2 || n_z < 2 || n_phi < 2)
        return hr_fail(error, HEPRECO_ERR_INPUT, "r and z, and phi if it is there, must list two edges or more");
    size_t n_rows = (n_z - 1) * (n_phi - 1), n_edges = n_r + n_z + n_phi, n = n_r * n_rows;
    for (size_t row = 0; row < n_rows; row++)
        if (!map_row(&text, text.radiation_length, row / (n_phi - 1), row % (n_phi - 1)) ||
            !map_row(&text, text.density, row / (n_phi - 1), row % (n_phi - 1)))
            return hr_fail(error, HEPRECO_ERR_INPUT, "radiation_length and density need one list for each z bin%s",
                           text.phi ? ", and in that one for each phi bin" : "");
    size_t bytes = sizeof(float) * (n_edges + 2 * n);
    float *r = hr_setup_take(setup, bytes);
    if (!r)
        return hr_out_of_memory(error);
    float *z = r + n_r, *phi = z + n_z, *thickness = r + n_edges, *areal_density = thickness + n;
    HR_TRY(read_edges(text.r, "r", 0, r, error));
    HR_TRY(read_edges(text.z, "z", -1e30, z, error));
    if (text.phi) {
        HR_TRY(read_edges(text.phi, "phi", -6.3, phi, error));
        if (phi[0] > 6.3 || hr_abs(phi[n_phi - 1] - phi[0] - 2 * HR_PI) > 0.01)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the edges in phi must span one turn, in radians");
    }
    for (size_t row = 0; row < n_rows; row++, thickness += n_r, areal_density += n_r) {
        size_t z_bin = row / (n_phi - 1), phi_bin = row % (n_phi - 1);
        HR_TRY(hr_read_numbers(map_row(&text, text.radiation_length, z_bin, phi_bin), "each row of radiation_length",
                               n_r - 1, 1e-3, 1e30, thickness + 1, NULL, error));
        HR_TRY(hr_read_numbers(map_row(&text, text.density, z_bin, phi_bin), "each row of density", n_r - 1, 0, 1e30,
                               areal_density + 1, NULL, error));
        for (size_t i = 1; i < n_r; i++) {
            thickness[i] = thickness[i - 1] + (r[i] - r[i - 1]) / thickness[i];
            areal_density[i] = areal_density[i - 1] + (r[i] - r[i - 1]) * areal_density[i];
        }
    }
    const float *shared = hr_setup_share(setup, r, bytes);
    if (!shared)
        return hr_out_of_memory(error);
    *map = (hr_its_map){(int32_t)n_r, (int32_t)n_z,       (int32_t)n_phi,   shared,
                        shared + n_r, shared + n_r + n_z, shared + n_edges, shared + n_edges + n};
    return HEPRECO_OK;
}

static hepreco_status read_description(hr_setup *setup, hr_its_config *config, hr_error *error)
{
    description text;
    HR_TRY(hr_read_options(description_keys, setup->description, &text, error));
    HR_TRY(read_layers(text.layers, config, error));
    if (text.beam_pipe && hr_read_options(pipe_keys, text.beam_pipe, &config->pipe, error))
        return hr_locate(error, "beam_pipe");
    set_vertexer_cuts(&config->constants);
    HR_TRY(read_iterations(text.modes, config, error));
    if (config->constants.settings.material != HR_ITS_MAP)
        return HEPRECO_OK;
    if (!text.material_map)
        return hr_fail(error, HEPRECO_ERR_INPUT, "material=map needs a \"material_map\"");
    return read_map(setup, text.material_map, &config->constants.map, error) ? hr_locate(error, "material_map")
                                                                             : HEPRECO_OK;
}

hepreco_status hr_prepare_its(hr_setup *setup, const void **made, hr_error *error)
{
    const hr_rows *mask = &setup->conditions[HR_ITS_MASK];
    size_t mask_bytes = mask->first_row ? sizeof(int32_t) * (size_t)mask->n_rows : 0;
    hr_its_config *config = hr_setup_take(setup, sizeof *config + mask_bytes);
    if (!config)
        return hr_out_of_memory(error);
    config->constants.settings = *(const hr_its_settings *)setup->settings;
    config->constants.bend = (float)(-HR_GEV_PER_TESLA_CM * config->constants.settings.field);
    if (mask_bytes) {
        config->n_masked = mask->n_rows;
        config->masked = memcpy(config + 1, mask->column[0], mask_bytes);
    }
    if (read_description(setup, config, error)) {
        error->status = error->status == HEPRECO_ERR_USAGE ? HEPRECO_ERR_INPUT : error->status;
        return hr_locate(error, "%s", setup->origin);
    }
    *made = config;
    return HEPRECO_OK;
}
