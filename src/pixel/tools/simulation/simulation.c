/* The pixel simulation's options, and its events as the tables that the chain reads and `simulate` writes. */
#include "pixel/tools/simulation/simulation.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tables.h"
#include "pixel/tools/simulation/sensors.h"
#include "pixel/tools/standalone.h"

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

// clang-format off
#define HITS(X) \
    X(I32, hit, 0) X(I32, module, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0) X(F32, var_x, 0) \
    X(F32, var_y, 0) X(I32, size_x, 0) X(I32, size_y, 0) X(I32, charge, 0) X(I32, particle, 0)
#define PARTICLES(X) \
    X(I32, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0)
#define VERTICES(X) X(I32, vertex, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
#define BEAM(X) X(F32, beam_x, 0) X(F32, beam_y, 0) X(F32, beam_z, 0)
#define MODULES(X) HR_MODULE_COLUMNS(X) X(F32, wx, 0) X(F32, wy, 0) X(F32, wz, 0)
// clang-format on

enum { CELL_BYTES = 4, MODULE_COLUMN = 1 /* of the hits */ };

static const hr_schema hits = {"hits", HR_COLUMNS(HITS)}, particles = {"particles", HR_COLUMNS(PARTICLES)},
                       vertices = {"vertices", HR_COLUMNS(VERTICES)}, modules = {"modules", HR_COLUMNS(MODULES)};

/* The records have a member of CELL_BYTES for each column of the schema, in order. */
static hepreco_status add_rows(hr_frame *frame, const hr_schema *schema, const void *records, int64_t n,
                               hr_error *error)
{
    int64_t first = frame->table.n_rows;
    HR_TRY(hr_frame_add_rows(frame, n, error));
    for (int c = 0; c < schema->n_columns; c++) {
        char *column = hr_frame_data(frame, schema->columns[c].name);
        for (int64_t row = 0; column && row < n; row++)
            memcpy(column + (first + row) * CELL_BYTES,
                   (const char *)records + (row * schema->n_columns + c) * CELL_BYTES, CELL_BYTES);
    }
    return HEPRECO_OK;
}

static void measure_from_beam(const hr_pixel_sim *sim, float *x, float *y, float *z)
{
    *x -= sim->beam_spot[0];
    *y -= sim->beam_spot[1];
    *z -= sim->beam_spot[2];
}

static bool is_beam_displaced(const hr_pixel_sim *sim)
{
    return sim->beam_spot[0] != 0 || sim->beam_spot[1] != 0 || sim->beam_spot[2] != 0;
}

hepreco_status hr_add_pixel_truth(const hr_pixel_sim *sim, hr_sim_event *event, hr_dataset *events, hr_error *error)
{
    for (int64_t i = 0; i < event->particles.n; i++) {
        hr_true_particle *at = &event->particles.at[i];
        measure_from_beam(sim, &at->vx, &at->vy, &at->vz);
    }
    for (int64_t i = 0; i < event->vertices.n; i++) {
        hr_true_vertex *at = &event->vertices.at[i];
        measure_from_beam(sim, &at->x, &at->y, &at->z);
    }
    hr_frame *tables[2];
    HR_TRY(hr_dataset_begin_event(events, (const hr_schema[]){particles, vertices}, 2, event->number, tables, error));
    HR_TRY(add_rows(tables[0], &particles, event->particles.at, event->particles.n, error));
    return add_rows(tables[1], &vertices, event->vertices.at, event->vertices.n, error);
}

static hepreco_status add_modules(const hr_geometry *geometry, hr_dataset *conditions, hr_error *error)
{
    hr_frame *frame = hr_dataset_frame(conditions, modules.name);
    HR_TRY(hr_frame_add_columns(frame, modules.columns, modules.n_columns, error));
    for (int32_t m = 0; m < geometry->n_modules; m++) {
        const float *at = geometry->modules[m].centre, *u = geometry->modules[m].u, *v = geometry->modules[m].v;
        HR_TRY(HR_FRAME_ROW(frame, error, m, geometry->modules[m].layer, at[0], at[1], at[2], u[0], u[1], u[2], v[0],
                            v[1], v[2], u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                            u[0] * v[1] - u[1] * v[0]));
    }
    return HEPRECO_OK;
}

static hepreco_status add_beam_spot(const hr_pixel_sim *sim, hr_dataset *conditions, hr_error *error)
{
    hr_frame *spot = hr_pixel_frame(conditions, "beam_spot", error);
    return spot ? HR_FRAME_ROW(spot, error, sim->beam_spot[0], sim->beam_spot[1], sim->beam_spot[2]) : error->status;
}

/* As the stage writes them: measured from the beam spot, and saying so. */
static hepreco_status add_hits(const hr_pixel_sim *sim, hr_sim_event *event, hr_dataset *events, hr_error *error)
{
    static const hr_column_spec beam_columns[] = {BEAM(HR_COLUMN_SPEC)};
    hr_frame *frame = hr_dataset_frame(events, hits.name);
    for (int c = 0; c < hits.n_columns; c++)
        if (c != MODULE_COLUMN || sim->geometry.n_modules)
            HR_TRY(hr_frame_add_columns(frame, &hits.columns[c], 1, error));
    if (is_beam_displaced(sim))
        HR_TRY(hr_frame_add_columns(frame, beam_columns, HR_COUNT(beam_columns), error));
    for (hr_sim_hit *at = event->hits.at; at && at < event->hits.at + event->hits.n; at++)
        measure_from_beam(sim, &at->x, &at->y, &at->z);
    int64_t first = frame->table.n_rows;
    HR_TRY(hr_frame_begin_event(frame, event->number, error));
    HR_TRY(add_rows(frame, &hits, event->hits.at, event->hits.n, error));
    for (int axis = 0; axis < 3; axis++) {
        float *column = hr_frame_data(frame, beam_columns[axis].name);
        for (int64_t row = first; column && row < frame->table.n_rows; row++)
            column[row] = sim->beam_spot[axis];
    }
    return HEPRECO_OK;
}

static hepreco_status create(void *state, hr_arena *memory, const hepreco_chain *chain, const void *settings,
                             hr_dataset *conditions, hr_error *error)
{
    hr_pixel_sim *sim = state;
    const hr_pixel_config *config = chain->config;
    const hr_geometry *geometry = config->host_geometry;
    *sim = (hr_pixel_sim){.settings = *(const hr_pixel_sim_settings *)settings,
                          .geometry = {.n_layers = geometry->n_layers, .n_modules = geometry->n_modules},
                          .gev_per_cm = config->gev_per_cm};
    memcpy(sim->beam_spot, config->readout.beam_spot, sizeof sim->beam_spot);
    sim->geometry.layers = hr_arena_copy(memory, geometry->layers, sizeof(hr_layer) * (size_t)geometry->n_layers);
    sim->geometry.modules = hr_arena_copy(memory, geometry->modules, sizeof(hr_module) * (size_t)geometry->n_modules);
    if (!sim->geometry.layers || !sim->geometry.modules ||
        !(sim->sensors = hr_index_sensors(&sim->geometry, sim->settings.pipe_radius, memory)))
        return hr_out_of_memory(error);
    if (sim->geometry.n_modules > 0)
        HR_TRY(add_modules(&sim->geometry, conditions, error));
    return is_beam_displaced(sim) ? add_beam_spot(sim, conditions, error) : HEPRECO_OK;
}

void hr_free_sim_event(hr_sim_event *event)
{
    free(event->vertices.at);
    free(event->particles.at);
    free(event->crossings.at);
    free(event->hits.at);
    *event = (hr_sim_event){0};
}

static hepreco_status fill(const hr_pixel_sim *sim, hr_sim_event *event, hr_dataset *events, hr_error *error)
{
    if (!hr_transport(sim, event) || !hr_respond(sim, event))
        return hr_out_of_memory(error);
    HR_TRY(add_hits(sim, event, events, error));
    return hr_add_pixel_truth(sim, event, events, error);
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    hr_sim_event event = {0};
    hepreco_status status =
        hr_collide(state, seed, number, &event) ? fill(state, &event, events, error) : hr_out_of_memory(error);
    hr_free_sim_event(&event);
    return status;
}

const hr_simulator hr_pixel_simulator = {
    .options = hr_pixel_sim_options,
    .settings_bytes = sizeof(hr_pixel_sim_settings),
    .state_bytes = sizeof(hr_pixel_sim),
    .default_events = 100,
    .inputs = {"hits"},
    .create = create,
    .add_event = add_event,
};
