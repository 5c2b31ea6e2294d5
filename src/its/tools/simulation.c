/* The ITS simulator's options and staves, and its time frames as tables. */
#include "its/tools/simulation.h"

#include "chain/chain.h"

#include <math.h>

#define OPTION(name, type, ...) {#name, type, offsetof(hr_its_sim_settings, name), __VA_ARGS__}
#define NUMBER(name, ...) OPTION(name, HR_DOUBLE, __VA_ARGS__)
#define FLAG(name, meaning) OPTION(name, HR_FLAG, "true", "", meaning, 0, 0)
#define STAVE(name, type, ...) {#name, type, offsetof(hr_its_sim_layer, name), __VA_ARGS__}

static const hr_option options[] = {
    OPTION(collision, HR_CHOICE, "pp", "pp|pb-pb|central", "the beams; central is Pb-Pb, always head on", 0, 0),
    OPTION(rofs, HR_INT, "100", "ROFs", "in a time frame", 1, 1e5),
    NUMBER(rate, "-1", "collisions", "in a mean ROF; -1 for 2.5 in pp and 1 in Pb-Pb", -1, 1e3),
    NUMBER(density, "0", "", "dN/deta of a mean pp or a central Pb-Pb collision; 0 for 7 and 1900", 0, 1e5),
    NUMBER(mean_pt, "0.53", "GeV", "of the charged primaries", 0.01, 1e4),
    NUMBER(max_eta, "1.8", "", "of the primaries", 0, 5),
    NUMBER(beam_length, "4", "cm", "the spread of the collisions in z", 0, 100),
    NUMBER(beam_width, "0.003", "cm", "the same in x and y, around beam_x and beam_y", 0, 1),
    NUMBER(late, "-1", "", "the share of clusters that fall in the next ROF; -1 for 0.024 in pp and 0 in Pb-Pb", -1,
           0.5),
    NUMBER(inefficiency, "0.01", "", "the chance that a crossing leaves no cluster", 0, 1),
    NUMBER(noise, "5e-9", "", "the chance that a pixel fires in a ROF", 0, 1e-4),
    FLAG(scattering, "multiple scattering"),
    FLAG(energy_loss, "ionisation, and the radiation of electrons"),
    FLAG(secondaries, "decays of neutral kaons and lambdas, photon conversions, and nuclear absorption"),
    {0}};

static const hr_option stave_keys[] = {STAVE(staves, HR_INT, "0", "", "", 0, HR_ITS_MAX_STAVES),
                                       STAVE(width, HR_DOUBLE, "0", "cm", "", 0, 1e4),
                                       STAVE(offset, HR_DOUBLE, "0", "cm", "", -1e4, 1e4),
                                       STAVE(stagger, HR_DOUBLE, "0", "cm", "", 0, 1e4),
                                       STAVE(thickness, HR_DOUBLE, "-1", "X0", "", -1, 1),
                                       STAVE(resolution, HR_DOUBLE, "5e-4", "cm", "", 1e-6, 10),
                                       {0}};

// clang-format off
#define CLUSTERS(X) \
    X(I32, rof, 0) X(I32, cluster, 0) X(I32, layer, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0) X(F32, alpha, 0) \
    X(F32, var_y, 0) X(F32, cov_yz, 0) X(F32, var_z, 0) X(I32, particle, 0)
#define PARTICLES(X) \
    X(I32, particle, 0) X(I32, rof, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) \
    X(F32, phi, 0) X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0) X(I32, primary, 0)
#define VERTICES(X) X(I32, rof, 0) X(I32, vertex, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
// clang-format on

static const hr_schema schemas[] = {
    {"clusters", HR_COLUMNS(CLUSTERS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"vertices", HR_COLUMNS(VERTICES)}};

/* A layer that says nothing of its staves is a closed polygon. */
static hepreco_status build_layer(const hr_its_layers *known, int32_t l, const json_t *described,
                                  hr_its_sim_layer *layer, hr_error *error)
{
    const json_t *own = json_object_get(described, "simulation");
    const double margin = 1; /* cm of half_length that are not sensitive */
    HR_TRY(hr_default_options(stave_keys, layer, error));
    if (known->usual_variance[l] > 0)
        layer->resolution = json_number_value(json_object_get(described, "resolution"));
    if (own)
        HR_TRY(hr_update_options(stave_keys, own, layer, error));
    double radius = known->radius[l], sine, cosine;
    if (2 * (fabs(layer->offset) + layer->stagger) >= radius || (layer->staves > 0 && layer->staves < 4))
        return hr_fail(error, HEPRECO_ERR_INPUT, "it needs 4 staves, with offset and stagger below half the radius");
    layer->staves = layer->staves ? layer->staves : 48;
    hr_sim_sincos(HR_PI / layer->staves, &sine, &cosine);
    layer->distance = sqrt(radius * radius - layer->offset * layer->offset);
    layer->width = layer->width > 0 ? layer->width : 2 * (layer->distance + layer->stagger) * sine / cosine;
    layer->half_length = fmax(known->half_length[l] - margin, known->half_length[l] / 2);
    layer->thickness = layer->thickness < 0 ? known->thickness[l] : layer->thickness;
    layer->grams = known->thickness[l] > 0 ? layer->thickness * known->areal_density[l] / known->thickness[l] : 0;
    for (int32_t k = 0; k < layer->staves; k++) {
        layer->alpha[k] = (float)((2 * k + 1 - layer->staves) * HR_PI / layer->staves);
        hr_sim_sincos(layer->alpha[k], &layer->sine[k], &layer->cosine[k]);
    }
    return HEPRECO_OK;
}

static hepreco_status create(void *state, hr_arena *memory, const hepreco_chain *chain, const void *chosen,
                             hr_dataset *conditions, hr_error *error)
{
    (void)memory, (void)conditions;
    const hr_its_config *config = chain->config;
    const hr_its_constants *constants = &config->constants;
    hr_its_sim *sim = state;
    hr_its_sim_settings *settings = memcpy(&sim->settings, chosen, sizeof *settings);
    bool is_pp = settings->collision == HR_ITS_SIM_PP;
    if (settings->rate < 0)
        settings->rate = is_pp ? 2.5 : 1;
    if (settings->late < 0)
        settings->late = is_pp ? 0.024 : 0;
    sim->pipe = config->pipe, sim->bend = constants->bend, sim->n_layers = constants->layers.n;
    sim->beam_x = constants->settings.beam_x, sim->beam_y = constants->settings.beam_y;
    for (int32_t l = 0; l < sim->n_layers; l++) {
        const json_t *layer = json_array_get(json_object_get(chain->description, "layers"), (size_t)l);
        if (build_layer(&constants->layers, l, layer, &sim->layers[l], error)) {
            error->status = HEPRECO_ERR_INPUT;
            return hr_locate(error, "%s: layer %d: simulation", chain->common.detector, l);
        }
    }
    return HEPRECO_OK;
}

typedef struct {
    hr_its_sim_frame frame;
    hr_frame *clusters, *particles, *vertices;
    int32_t n_clusters, n_particles, n_vertices;
} making;

static hepreco_status write_particle(making *made, const hr_its_sim_particle *particle, hr_error *error)
{
    const double *p = particle->p, *at = particle->at;
    double pt = hr_sim_transverse(p), phi = hr_sim_atan2(p[1], p[0]);
    return HR_FRAME_ROW(made->particles, error, made->n_particles++, made->frame.rof, made->n_vertices,
                        particle->charge, pt, hr_sim_asinh(p[2] / pt), phi < 0 ? phi + 2 * HR_PI : phi, at[0], at[1],
                        at[2], particle->is_primary);
}

/* The truth lists the primaries, and the secondaries that left a cluster. */
static hepreco_status add_collision(const hr_its_sim *sim, making *made, hr_error *error)
{
    hr_its_sim_frame *frame = &made->frame;
    double vertex[] = {sim->beam_x, sim->beam_y, 0};
    for (int k = 0; k < 3; k++)
        vertex[k] += (k < 2 ? sim->settings.beam_width : sim->settings.beam_length) * hr_normal(&frame->random);
    frame->time = hr_uniform(&frame->random), frame->waiting.n = 0;
    if (!hr_its_collide(sim, frame, vertex))
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < frame->waiting.n; i++) {
        hr_its_sim_particle particle = frame->waiting.at[i];
        int64_t before = frame->clusters.n;
        if (!hr_its_transport(sim, frame, particle, made->n_particles))
            return hr_out_of_memory(error);
        if (particle.is_primary || frame->clusters.n > before)
            HR_TRY(write_particle(made, &particle, error));
    }
    return HR_FRAME_ROW(made->vertices, error, frame->rof, made->n_vertices++, vertex[0], vertex[1], vertex[2]);
}

/* As a detector reads them out, so that the order tells nothing of the particles. */
static int by_stave(const void *left, const void *right)
{
    const hr_its_sim_cluster *a = left, *b = right;
    if (a->rof != b->rof || a->layer != b->layer)
        return a->rof != b->rof ? a->rof - b->rof : a->layer - b->layer;
    if (a->alpha != b->alpha || a->z != b->z)
        return (a->alpha != b->alpha ? a->alpha < b->alpha : a->z < b->z) ? -1 : 1;
    return (a->x > b->x) - (a->x < b->x);
}

static hepreco_status add_rof(const hr_its_sim *sim, making *made, hr_error *error)
{
    hr_its_sim_frame *frame = &made->frame;
    for (int32_t n = hr_poisson(&frame->random, sim->settings.rate); n > 0; n--)
        HR_TRY(add_collision(sim, made, error));
    if (!hr_its_add_noise(sim, frame) || !hr_reserve(&frame->clusters, 1))
        return hr_out_of_memory(error);
    hr_its_sim_cluster *next = frame->clusters.at, *end = next + frame->clusters.n;
    qsort(next, (size_t)frame->clusters.n, sizeof *next, by_stave);
    for (; next < end && next->rof == frame->rof; next++)
        HR_TRY(HR_FRAME_ROW(made->clusters, error, next->rof, made->n_clusters++, next->layer, next->x, next->y,
                            next->z, next->alpha, next->var_y, 0, next->var_z, next->particle));
    frame->clusters.n = end - next;
    memmove(frame->clusters.at, next, sizeof *next * (size_t)frame->clusters.n);
    return HEPRECO_OK;
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    const hr_its_sim *sim = state;
    hr_frame *tables[HR_COUNT(schemas)];
    HR_TRY(hr_dataset_begin_event(events, schemas, HR_COUNT(schemas), number, tables, error));
    making made = {.clusters = tables[0], .particles = tables[1], .vertices = tables[2]};
    hepreco_status status = HEPRECO_OK;
    for (; !status && made.frame.rof < sim->settings.rofs; made.frame.rof++) {
        made.frame.random = hr_random_for(seed, (uint64_t)number, (uint32_t)made.frame.rof);
        status = add_rof(sim, &made, error);
    }
    free(made.frame.waiting.at);
    free(made.frame.clusters.at);
    return status;
}

const hr_simulator hr_its_simulator = {
    .options = options,
    .settings_bytes = sizeof(hr_its_sim_settings),
    .state_bytes = sizeof(hr_its_sim),
    .default_events = 4,
    .inputs = {"clusters"},
    .create = create,
    .add_event = add_event,
};
