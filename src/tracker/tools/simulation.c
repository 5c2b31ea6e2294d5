/* Proton collisions with pile-up, and where their particles meet the layers.
 * The defaults follow the counts of the TrackML events. */
#include "tracker/tools/hooks.h"

#include "physics/transport.h"
#include "tracker/config.h"

typedef struct {
    double pileup, density, max_eta, mean_pt, min_pt, beam_length;
    double heavy_share, neutral_decays, secondaries, tails;
} hr_tracker_simulation;

#define OPTION(name, ...) {#name, HR_DOUBLE, offsetof(hr_tracker_simulation, name), __VA_ARGS__}
static const hr_option options[] = {
    OPTION(pileup, "200", "collisions", "in each event", 0, 1e4),
    OPTION(density, "5.6", "", "dN/deta of a collision's charged particles above min_pt, on average", 0, 1e4),
    OPTION(max_eta, "4", "", "of the particles", 0, 6),
    OPTION(mean_pt, "0.6", "GeV", "of pions above min_pt", 0.01, 1e4),
    OPTION(min_pt, "0.15", "GeV", "softer particles are left out", 0.01, 1e4),
    OPTION(beam_length, "0", "cm", "the collisions' spread in z; 0 for the detector's sigma_z", 0, 1e3),
    OPTION(heavy_share, "0.16", "", "kaons and protons among the particles", 0, 1),
    OPTION(neutral_decays, "0.055", "", "K0 and Lambda that decay in flight, for each charged particle", 0, 1),
    OPTION(secondaries, "1.3", "", "charged particles that come out where one ends in a layer", 0, 10),
    OPTION(tails, "0.003", "", "of the scattering angles, those that are three times as wide", 0, 1),
    {0}};

// clang-format off
#define HITS(X) X(I32, hit, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0) X(I64, particle, 0)
#define PARTICLES(X) \
    X(I64, particle, 0) X(I32, vertex, 0) X(I32, charge, 0) X(F32, pt, 0) X(F32, eta, 0) X(F32, phi, 0) \
    X(F32, vx, 0) X(F32, vy, 0) X(F32, vz, 0) X(I32, n_hits, 0) X(I32, from_material, 0) X(F32, mass, 0)
#define VERTICES(X) X(I32, vertex, 0) X(F32, x, 0) X(F32, y, 0) X(F32, z, 0)
// clang-format on

static const hr_schema schemas[] = {
    {"hits", HR_COLUMNS(HITS)}, {"particles", HR_COLUMNS(PARTICLES)}, {"vertices", HR_COLUMNS(VERTICES)}};

typedef enum { HR_FROM_COLLISION, HR_FROM_DECAY, HR_FROM_MATERIAL } hr_tracker_origin;

typedef struct {
    double at[3], momentum[3], mass;
    int32_t charge, vertex, n_hits;
    hr_tracker_origin origin;
} hr_tracker_particle;

typedef struct {
    float x, y, z;
    int32_t layer, particle; /* -1 for noise */
} hr_tracker_sim_hit;

#define SLOWEST 0.25     /* p / m, below which a particle stops */
#define LONGEST_STEP 4.0 /* cm */

typedef struct {
    const hr_tracker_detector *detector;
    const hr_tracker_simulation *settings;
    hr_random random;
    HR_LIST(hr_tracker_particle) particles;
    HR_LIST(hr_tracker_sim_hit) hits;
    bool is_short; /* of memory */
} world;

static void add_particle(world *w, hr_tracker_particle made)
{
    double pt = hr_sim_transverse(made.momentum);
    if (pt >= w->settings->min_pt && fabs(made.momentum[2]) < pt * hr_sim_sinh(w->settings->max_eta))
        w->is_short |= !hr_append(&w->particles, made);
}

/* At any azimuth. */
static void place_around(world *w, double across, double z, double v[3])
{
    v[0] = across, v[1] = 0, v[2] = z;
    hr_sim_turn(v, hr_between(&w->random, -HR_PI, HR_PI));
}

/* The collisions */

/* Flat in eta. The pT above min_pt falls as a power, and heavier particles are harder. */
static void draw_momentum(world *w, double mass, double p[3])
{
    enum { POWER = 7 };
    double mean = fmax(w->settings->mean_pt - w->settings->min_pt, 0) * (0.85 + 0.8 * mass), pt;
    do
        pt = w->settings->min_pt + mean * (POWER - 1) * (hr_sim_pow(hr_uniform(&w->random), -1.0 / POWER) - 1);
    while (mass > HR_PION_MASS && pt < 0.7 * mass && hr_chance(&w->random, 0.6));
    place_around(w, pt, pt * hr_sim_sinh(hr_between(&w->random, -w->settings->max_eta, w->settings->max_eta)), p);
}

/* `first` comes with the place and number of its collision. */
static void decay_neutral(world *w, hr_tracker_particle first)
{
    bool is_lambda = hr_chance(&w->random, 0.3);
    double mass = is_lambda ? HR_LAMBDA_MASS : HR_NEUTRAL_KAON_MASS, c_tau = is_lambda ? 7.89 : 2.68, p[3];
    double flight = c_tau / mass * hr_exponential(&w->random); /* cm for each GeV */
    draw_momentum(w, mass, p);
    first.mass = is_lambda ? HR_PROTON_MASS : HR_PION_MASS;
    first.origin = HR_FROM_DECAY;
    hr_sim_decay(&w->random, p, mass, first.mass, HR_PION_MASS, first.momentum);
    hr_tracker_particle second = first;
    second.mass = HR_PION_MASS;
    second.charge = -first.charge;
    for (int k = 0; k < 3; k++) {
        second.at[k] = first.at[k] += flight * p[k];
        second.momentum[k] = p[k] - first.momentum[k];
    }
    add_particle(w, first);
    add_particle(w, second);
}

static hepreco_status collide(world *w, int32_t vertex, hr_frame *vertices, hr_error *error)
{
    const hr_tracker_beam *beam = &w->detector->beam;
    const hr_tracker_simulation *settings = w->settings;
    hr_tracker_particle made = {.vertex = vertex, .origin = HR_FROM_COLLISION};
    made.at[0] = beam->x + beam->sigma_xy * hr_normal(&w->random);
    made.at[1] = beam->y + beam->sigma_xy * hr_normal(&w->random);
    made.at[2] = beam->z + (settings->beam_length > 0 ? settings->beam_length : beam->sigma_z) * hr_normal(&w->random);
    double mean = 2 * settings->max_eta * settings->density * (0.2 + 0.8 * hr_exponential(&w->random));
    for (int32_t n = hr_poisson(&w->random, mean); n > 0; n--) {
        made.mass = !hr_chance(&w->random, settings->heavy_share) ? HR_PION_MASS
                    : hr_chance(&w->random, 0.6)                  ? HR_KAON_MASS
                                                                  : HR_PROTON_MASS;
        made.charge = hr_random_sign(&w->random);
        draw_momentum(w, made.mass, made.momentum);
        add_particle(w, made);
        if (hr_chance(&w->random, settings->neutral_decays))
            decay_neutral(w, made);
    }
    return HR_FRAME_ROW(vertices, error, vertex, made.at[0], made.at[1], made.at[2]);
}

/* The way through the detector */

typedef struct {
    double at[3], way[3], p, charge;
} flight;

static flight fly(const world *w, flight now, double path)
{
    hr_sim_fly(&w->detector->field, now.at, now.way, now.charge / now.p, path);
    return now;
}

static double depth_of(const double at[3], bool is_disc) { return is_disc ? at[2] : hr_sim_transverse(at); }

/* The direction's part along a layer's normal. */
static double speed_of(const flight *now, bool is_disc)
{
    return is_disc ? now->way[2] : (now->way[0] * now->at[0] + now->way[1] * now->at[1]) / hr_sim_transverse(now->at);
}

/* To a surface that is near. False if the particle only grazes it. */
static bool land(const world *w, flight *now, bool is_disc, double position)
{
    for (int i = 0; i < 4; i++) {
        double gap = position - depth_of(now->at, is_disc), speed = speed_of(now, is_disc);
        if (fabs(gap) < 1e-4)
            return true;
        if (!(fabs(gap) < 10 * LONGEST_STEP * fabs(speed)))
            return false;
        *now = fly(w, *now, gap / speed);
    }
    return false;
}

static void add_hit(world *w, const double at[3], int32_t index, int32_t particle)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    double u = layer->sigma_u * hr_normal(&w->random);
    double v = layer->sigma_v * hr_normal(&w->random);
    double r = hr_sim_transverse(at), outwards = index >= w->detector->first_disc ? v : 0;
    hr_tracker_sim_hit hit = {(float)(at[0] + (outwards * at[0] - u * at[1]) / r),
                              (float)(at[1] + (outwards * at[1] + u * at[0]) / r), (float)(at[2] + v - outwards), index,
                              particle};
    w->is_short |= !hr_append(&w->hits, hit);
}

static bool is_within(const hr_tracker_layer *layer, double reach)
{
    return reach >= layer->min_reach && reach <= layer->max_reach;
}

static void pass_material(world *w, flight *now, double mass, double radiation_lengths, double loss)
{
    hr_material_model model = {.scatters = true,
                               .loses_energy = true,
                               .is_effective = true,
                               .tails = w->settings->tails,
                               .loss = HR_GIVEN_LOSS,
                               .given_loss = loss};
    if (hr_sim_cross_material(&model, &w->random, radiation_lengths, 0, mass, now->way, &now->p) != HR_GOES_ON)
        now->p = 0;
}

static void interact(world *w, const flight *now, int32_t vertex)
{
    for (int32_t n = hr_poisson(&w->random, w->settings->secondaries); n > 0; n--) {
        bool is_proton = hr_chance(&w->random, 0.4);
        hr_tracker_particle made = {.mass = is_proton ? HR_PROTON_MASS : HR_PION_MASS,
                                    .charge = is_proton ? 1 : hr_random_sign(&w->random),
                                    .vertex = vertex,
                                    .origin = HR_FROM_MATERIAL};
        double p = 0.25 + 0.25 * hr_exponential(&w->random), left = 0.7 * hr_normal(&w->random);
        flight out = *now;
        hr_sim_tilt(out.way, left, 0.7 * hr_normal(&w->random));
        for (int k = 0; k < 3; k++) {
            made.at[k] = now->at[k] + 0.3 * now->way[k];
            made.momentum[k] = p * out.way[k];
        }
        add_particle(w, made);
    }
}

/* A layer has modules at four depths, and a particle meets one or more of them. False if it ends here. */
static bool cross_layer(world *w, flight *now, int32_t particle, int32_t index)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    hr_tracker_particle who = w->particles.at[particle];
    bool is_disc = index >= w->detector->first_disc, is_seen = !hr_chance(&w->random, layer->hole_chance);
    double speed = speed_of(now, is_disc), obliquity = 1 / fmax(fabs(speed), 0.05);
    if (speed < 0 && !is_disc)
        return false;                                   /* it has curled back */
    double share = obliquity / (1 + layer->extra_hits); /* of the layer's material, in one module */
    int32_t certain = hr_below(&w->random, HR_TRACKER_HITS_IN_LAYER);
    for (int32_t k = 0; k < HR_TRACKER_HITS_IN_LAYER && now->p > SLOWEST * who.mass; k++) {
        if (k != certain && !hr_chance(&w->random, layer->extra_hits / (HR_TRACKER_HITS_IN_LAYER - 1)))
            continue;
        double depth = (k + hr_between(&w->random, 0.2, 0.8)) * 2 / HR_TRACKER_HITS_IN_LAYER - 1;
        flight there = *now;
        if (!land(w, &there, is_disc, layer->position + copysign(layer->half_thickness, speed) * depth) ||
            !is_within(layer, depth_of(there.at, !is_disc)))
            continue;
        *now = there;
        if (is_seen) {
            add_hit(w, now->at, index, particle);
            w->particles.at[particle].n_hits++;
        }
        pass_material(w, now, who.mass, layer->material * share, layer->energy_loss * share);
    }
    if (hr_chance(&w->random, layer->end_chance * obliquity / 1.4)) {
        if (who.origin != HR_FROM_MATERIAL)
            interact(w, now, who.vertex);
        return false;
    }
    return now->p > SLOWEST * who.mass;
}

/* The layer whose middle surface a step passes first, or -1. */
static int32_t first_passed(const hr_tracker_detector *detector, const double from[3], const double to[3],
                            int32_t last_layer)
{
    int32_t found = -1;
    double earliest = 2, depths[2][2] = {{hr_sim_transverse(from), hr_sim_transverse(to)}, {from[2], to[2]}};
    for (int32_t i = 0; i < detector->n_layers; i++) {
        const hr_tracker_layer *layer = &detector->layers[i];
        bool is_disc = i >= detector->first_disc;
        double before = depths[is_disc][0] - layer->position, after = depths[is_disc][1] - layer->position;
        if (before * after >= 0 || i == last_layer || !hr_tracker_is_layer(detector, i))
            continue;
        double share = before / (before - after), *reach = depths[!is_disc];
        if (share < earliest && is_within(layer, reach[0] + share * (reach[1] - reach[0]))) {
            earliest = share;
            found = i;
        }
    }
    return found;
}

static void transport(world *w, int32_t particle)
{
    const hr_tracker_detector *detector = w->detector;
    hr_tracker_particle who = w->particles.at[particle];
    flight now = {.p = hr_sim_length(who.momentum), .charge = who.charge};
    for (int k = 0; k < 3; k++)
        now.at[k] = who.at[k], now.way[k] = who.momentum[k] / now.p;
    bool is_in_pipe = hr_sim_transverse(now.at) < detector->beam.pipe_radius;
    double length = 0, longest = 2 * (detector->max_r + detector->max_z);
    for (int32_t last_layer = -1; now.p > 0 && hr_sim_transverse(now.at) < detector->max_r &&
                                  fabs(now.at[2]) < detector->max_z && length < longest;
         length += LONGEST_STEP) {
        flight next = fly(w, now, LONGEST_STEP);
        if (is_in_pipe && hr_sim_transverse(next.at) > detector->beam.pipe_radius) {
            is_in_pipe = false;
            if (land(w, &next, false, detector->beam.pipe_radius)) {
                now = next;
                pass_material(w, &now, who.mass, detector->beam.pipe_material / hr_sim_transverse(now.way), 0);
            }
            continue;
        }
        int32_t layer = first_passed(detector, now.at, next.at, last_layer);
        if (layer < 0) {
            if (last_layer >= 0 && speed_of(&next, false) < -0.3 * hr_sim_transverse(next.way))
                return;
            now = next;
        } else if (!land(w, &now, layer >= detector->first_disc, detector->layers[layer].position) ||
                   !cross_layer(w, &now, particle, last_layer = layer)) {
            return;
        }
    }
}

/* A layer's noise is a share of all its hits, spread evenly in phi and the reach. */
static void add_noise(world *w, int32_t index, int32_t n_real)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    bool is_disc = index >= w->detector->first_disc;
    for (int32_t n = hr_poisson(&w->random, (float)n_real * layer->noise / (1 - layer->noise)); n > 0; n--) {
        double depth = layer->position + layer->half_thickness * hr_between(&w->random, -0.9, 0.9);
        double reach = hr_between(&w->random, layer->min_reach, layer->max_reach), at[3];
        place_around(w, is_disc ? reach : depth, is_disc ? depth : reach, at);
        add_hit(w, at, index, -1);
    }
}

/* As a readout would give them, so that their order says nothing of the particles. */
static int by_place(const void *first, const void *second)
{
    const hr_tracker_sim_hit *a = first, *b = second;
    if (a->layer != b->layer)
        return a->layer - b->layer;
    return a->x != b->x ? (a->x > b->x ? 1 : -1) : a->y != b->y ? (a->y > b->y ? 1 : -1) : a->particle - b->particle;
}

static hepreco_status write_rows(const world *w, hr_frame *const *tables, hr_error *error)
{
    for (int64_t i = 0; i < w->hits.n; i++) {
        const hr_tracker_sim_hit *hit = &w->hits.at[i];
        HR_TRY(HR_FRAME_ROW(tables[0], error, i, hit->x, hit->y, hit->z, hit->particle));
    }
    for (int64_t i = 0; i < w->particles.n; i++) {
        const hr_tracker_particle *one = &w->particles.at[i];
        const double *p = one->momentum;
        double pt = hr_sim_transverse(p);
        HR_TRY(HR_FRAME_ROW(tables[1], error, i, one->vertex, one->charge, pt, hr_sim_asinh(p[2] / pt),
                            hr_sim_atan2(p[1], p[0]), one->at[0], one->at[1], one->at[2], one->n_hits,
                            one->origin == HR_FROM_MATERIAL, one->mass));
    }
    return HEPRECO_OK;
}

static hepreco_status simulate(world *w, hr_frame *const *tables, hr_error *error)
{
    for (int32_t vertex = 0; vertex < w->settings->pileup; vertex++)
        HR_TRY(collide(w, vertex, tables[2], error));
    for (int32_t particle = 0; particle < w->particles.n; particle++)
        transport(w, particle);
    int32_t n_real[HR_TRACKER_MAX_LAYERS + 4] = {0};
    for (int64_t i = 0; i < w->hits.n; i++)
        n_real[w->hits.at[i].layer]++;
    for (int32_t layer = 0; layer < w->detector->n_layers; layer++)
        add_noise(w, layer, n_real[layer]);
    hr_sort_list(&w->hits, by_place);
    return w->is_short ? hr_out_of_memory(error) : write_rows(w, tables, error);
}

/* With copies of the chain's arrays, which are made anew whenever an option changes. */
typedef struct {
    const hr_tracker_simulation *settings;
    hr_tracker_detector detector;
} simulator;

static hepreco_status create(void *state, hr_arena *memory, const hepreco_chain *chain, const void *settings,
                             hr_dataset *conditions, hr_error *error)
{
    (void)conditions;
    simulator *made = state;
    *made = (simulator){settings, ((const hr_tracker_config *)chain->config)->host_detector};
    hr_tracker_detector *detector = &made->detector;
    detector->layers = hr_arena_copy(memory, detector->layers, sizeof *detector->layers * (size_t)detector->n_layers);
    detector->field.values = hr_arena_copy(memory, detector->field.values, hr_field_map_bytes(&detector->field));
    return detector->layers && detector->field.values ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    const simulator *own = state;
    hr_frame *tables[HR_COUNT(schemas)];
    HR_TRY(hr_dataset_begin_event(events, schemas, HR_COUNT(schemas), number, tables, error));
    world w = {&own->detector, own->settings, .random = hr_random_for(seed, (uint64_t)number, 0)};
    hepreco_status status = simulate(&w, tables, error);
    free(w.particles.at);
    free(w.hits.at);
    return status;
}

const hr_simulator hr_tracker_simulator = {
    .options = options,
    .settings_bytes = sizeof(hr_tracker_simulation),
    .state_bytes = sizeof(simulator),
    .default_events = 4,
    .inputs = {"hits"},
    .create = create,
    .add_event = add_event,
};
