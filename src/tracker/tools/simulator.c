/* The tracker's simulated events as tables. */
#include "tracker/tools/hooks.h"
#include "tracker/tools/simulation.h"

#include "physics/transport.h"

// clang-format off
#define HITS(X) X(I32, hit, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0) X(I64, particle, 0)
#define PARTICLES(X) \
    X(I64, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0) X(I32, n_hits, 0) X(I32, from_material, 0) X(F32, mass, 0)
#define VERTICES(X) X(I32, vertex, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
// clang-format on

static const hr_schema schemas[] = {
    {"hits", HR_COLUMNS(HITS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"vertices", HR_COLUMNS(VERTICES)}};

/* With copies of the chain's arrays, which are made anew whenever an option changes. */
typedef struct {
    const hr_tracker_simulation *settings;
    hr_tracker_detector detector;
    hr_tracker_layer layers[HR_TRACKER_MAX_LAYERS + 4];
    float field_values[];
} simulator;

static hepreco_status create(void **state, const hepreco_chain *chain, const void *settings, hr_dataset *conditions,
                             hr_error *error)
{
    (void)conditions;
    const hr_tracker_detector *detector = &((const hr_tracker_config *)chain->config)->host_detector;
    size_t field_bytes = hr_field_map_bytes(&detector->field);
    simulator *made = *state = malloc(sizeof *made + field_bytes);
    if (!made)
        return hr_out_of_memory(error);
    made->settings = settings;
    made->detector = *detector;
    made->detector.layers =
        memcpy(made->layers, detector->layers, sizeof *detector->layers * (size_t)detector->n_layers);
    if (field_bytes)
        made->detector.field.values = memcpy(made->field_values, detector->field.values, field_bytes);
    return HEPRECO_OK;
}

static hepreco_status write_event(const hr_tracker_event *event, int64_t number, hr_dataset *events, hr_error *error)
{
    hr_frame *tables[HR_COUNT(schemas)];
    HR_TRY(hr_dataset_begin_event(events, schemas, HR_COUNT(schemas), number, tables, error));
    for (int64_t i = 0; i < event->hits.n; i++) {
        const hr_tracker_sim_hit *hit = &event->hits.at[i];
        HR_TRY(HR_FRAME_ROW(tables[0], error, i, hit->x, hit->y, hit->z, hit->particle));
    }
    for (int64_t i = 0; i < event->particles.n; i++) {
        const hr_tracker_particle *one = &event->particles.at[i];
        const double *p = one->momentum;
        double pt = hr_sim_transverse(p);
        HR_TRY(HR_FRAME_ROW(tables[1], error, i, one->vertex, one->charge, pt, hr_sim_asinh(p[2] / pt),
                            hr_sim_atan2(p[1], p[0]), one->at[0], one->at[1], one->at[2], one->n_hits,
                            one->origin == HR_FROM_MATERIAL, one->mass));
    }
    for (int64_t i = 0; i < event->collisions.n; i++) {
        const double *at = event->collisions.at[i].at;
        HR_TRY(HR_FRAME_ROW(tables[2], error, i, at[0], at[1], at[2]));
    }
    return HEPRECO_OK;
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    const simulator *own = state;
    hr_tracker_event event = {0};
    hepreco_status status = hr_simulate_tracker_event(&own->detector, own->settings, seed, number, &event)
                                ? write_event(&event, number, events, error)
                                : hr_out_of_memory(error);
    hr_free_tracker_event(&event);
    return status;
}

const hr_simulator hr_tracker_simulator = {
    .options = hr_tracker_simulation_options,
    .settings_bytes = sizeof(hr_tracker_simulation),
    .default_events = 4,
    .inputs = {"hits"},
    .create = create,
    .add_event = add_event,
    .destroy = free,
};
