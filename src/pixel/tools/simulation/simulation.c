#include "pixel/tools/simulation/simulation.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tools/simulation/sensors.h"

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_sim_settings, name), __VA_ARGS__}
#define NUMBER(name, ...) OPTION(name, HR_DOUBLE, __VA_ARGS__)
#define FLAG(name, meaning) OPTION(name, HR_FLAG, "true", "", meaning, 0, 0)

const hr_option hr_pixel_sim_options[] = {
    OPTION(collision, HR_CHOICE, "top-pair", "none|top-pair|central-lead", "the main collision", 0, 0),
    NUMBER(pileup, "50", "collisions", "the mean number of others", 0, 1e4),
    NUMBER(density, "6.4", "", "charged particles in a unit of eta, in a mean pile-up collision", 0, 1e3),
    NUMBER(lead_density, "1900", "", "the same in a central lead-lead collision", 0, 1e5),
    NUMBER(mean_pt, "0.53", "GeV", "of the soft particles", 0.05, 1e3),
    NUMBER(max_eta, "3.6", "", "of the soft particles", 0, 6),
    NUMBER(beam_length, "3.6", "cm", "the spread of the collisions in z", 0, 100),
    NUMBER(beam_width, "0.0015", "cm", "the same in x and y", 0, 1),
    NUMBER(pipe_radius, "2.2", "cm", "of the beam pipe", 0, 100),
    NUMBER(pipe_material, "0.0023", "radiation lengths", "of the beam pipe", 0, 1),
    NUMBER(overlap, "0.1", "", "the chance of a second hit in a layer, where there are no modules", 0, 1),
    NUMBER(inefficiency, "0.01", "", "the chance that a crossing leaves no hit", 0, 1),
    NUMBER(noise, "0.36", "", "stray hits for each hit of a particle", 0, 10),
    FLAG(scattering, "multiple scattering"),
    FLAG(energy_loss, "ionisation slows the particles"),
    FLAG(secondaries, "nuclear interactions, and decays of neutral kaons"),
    NUMBER(thickness, "0.0285", "cm", "of a sensor", 1e-4, 1),
    NUMBER(pitch_u, "0.01", "cm", "of the pixels, along r phi", 1e-4, 1),
    NUMBER(pitch_v, "0.015", "cm", "of the pixels, along z or r", 1e-4, 1),
    NUMBER(lorentz, "0.4", "", "the tangent of the Lorentz angle in the barrel", -10, 10),
    {0}};

static void *copy_of(const void *items, int32_t n, size_t item_bytes)
{
    void *copy = calloc((size_t)n + 1, item_bytes);
    return copy && n ? memcpy(copy, items, (size_t)n * item_bytes) : copy;
}

hepreco_status hr_open_pixel_sim(hr_pixel_sim *sim, const hepreco_chain *chain, const hr_pixel_sim_settings *settings,
                                 hr_error *error)
{
    const hr_pixel_config *config = chain->config;
    const hr_geometry *geometry = config->host_geometry;
    *sim = (hr_pixel_sim){.settings = *settings,
                          .geometry = {.n_layers = geometry->n_layers, .n_modules = geometry->n_modules},
                          .gev_per_cm = config->gev_per_cm};
    memcpy(sim->beam_spot, config->readout.beam_spot, sizeof sim->beam_spot);
    sim->geometry.layers = copy_of(geometry->layers, geometry->n_layers, sizeof(hr_layer));
    sim->geometry.modules = copy_of(geometry->modules, geometry->n_modules, sizeof(hr_module));
    if (sim->geometry.layers && sim->geometry.modules)
        sim->sensors = hr_index_sensors(&sim->geometry, settings->pipe_radius);
    return sim->sensors ? HEPRECO_OK : hr_out_of_memory(error);
}

void hr_destroy_pixel_sim(void *state)
{
    hr_pixel_sim *sim = state;
    if (!sim)
        return;
    hr_free_sensors(sim->sensors);
    free((void *)sim->geometry.layers);
    free((void *)sim->geometry.modules);
    free(sim);
}

void hr_free_sim_event(hr_sim_event *event)
{
    free(event->vertices.at);
    free(event->particles.at);
    free(event->crossings.at);
    free(event->hits.at);
    *event = (hr_sim_event){0};
}
