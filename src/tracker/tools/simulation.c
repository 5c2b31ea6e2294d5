/* Proton collisions with pile-up, and their particles' way through the field and the layers. It shares no code with
 * the tracker's own propagation but the field. The defaults follow the counts of the TrackML events. */
#include "tracker/tools/simulation.h"
#include "math/random.h"
#include "physics/kalman.h"

#include <math.h>

#define OPTION(name, ...) {#name, HR_DOUBLE, offsetof(hr_tracker_simulation, name), __VA_ARGS__}
const hr_option hr_tracker_simulation_options[] = {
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

#define SLOWEST 0.25     /* p / m, below which a particle stops */
#define LONGEST_STEP 4.0 /* cm */

typedef struct {
    const hr_tracker_detector *detector;
    const hr_tracker_simulation *settings;
    hr_random random;
    hr_tracker_event *event;
    bool is_short; /* of memory */
} world;

typedef struct {
    double x, y, z;
} vector;

static vector plus(vector a, double factor, vector b)
{
    return (vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}
static vector times(double factor, vector a) { return plus((vector){0}, factor, a); }
static double dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static vector unit(vector a) { return times(1 / sqrt(dot(a, a)), a); }
static double radius(vector a) { return sqrt(a.x * a.x + a.y * a.y); }

static vector tilted(vector way, double left, double up)
{
    vector side = unit((vector){-way.y, way.x, 0});
    return unit(plus(plus(way, left, side), up, cross(way, side)));
}

static vector random_way(world *w, double cos_theta)
{
    vector way = {.z = cos_theta};
    hr_sim_sincos(hr_between(&w->random, -HR_PI, HR_PI), &way.y, &way.x);
    double sine = sqrt(1 - cos_theta * cos_theta);
    return (vector){sine * way.x, sine * way.y, cos_theta};
}

static void add_particle(world *w, vector at, vector p, double mass, int32_t charge, int32_t vertex,
                         hr_tracker_origin origin)
{
    if (radius(p) >= w->settings->min_pt && fabs(p.z) < radius(p) * hr_sim_sinh(w->settings->max_eta))
        w->is_short |=
            !hr_append(&w->event->particles,
                       (hr_tracker_particle){{at.x, at.y, at.z}, {p.x, p.y, p.z}, mass, charge, vertex, 0, origin});
}

/* The collisions */

/* Flat in eta. The pT above min_pt falls as a power, and heavier particles are harder. */
static vector draw_momentum(world *w, double mass)
{
    enum { POWER = 7 };
    double mean = fmax(w->settings->mean_pt - w->settings->min_pt, 0) * (0.85 + 0.8 * mass);
    double pt = w->settings->min_pt + mean * (POWER - 1) * (hr_sim_pow(hr_uniform(&w->random), -1.0 / POWER) - 1);
    if (mass > HR_PION_MASS && pt < 0.7 * mass && hr_chance(&w->random, 0.6))
        return draw_momentum(w, mass);
    vector p = times(pt, random_way(w, 0));
    p.z = pt * hr_sim_sinh(hr_between(&w->random, -w->settings->max_eta, w->settings->max_eta));
    return p;
}

static void decay_neutral(world *w, vector at, int32_t vertex)
{
    bool is_lambda = hr_chance(&w->random, 0.3);
    double mass = is_lambda ? HR_LAMBDA_MASS : HR_NEUTRAL_KAON_MASS,
           heavier = is_lambda ? HR_PROTON_MASS : HR_PION_MASS, lifetime = is_lambda ? 7.89 : 2.68; /* cm */
    vector p = draw_momentum(w, mass);
    at = plus(at, lifetime / mass * hr_exponential(&w->random), p);
    double energy = (mass * mass + heavier * heavier - HR_PION_MASS * HR_PION_MASS) / (2 * mass),
           total = sqrt(mass * mass + dot(p, p));
    double cos_theta = hr_between(&w->random, -1, 1);
    vector at_rest = times(sqrt(energy * energy - heavier * heavier), random_way(w, cos_theta));
    vector first = plus(at_rest, (dot(at_rest, p) / (total + mass) + energy) / mass, p);
    int32_t charge = hr_chance(&w->random, 0.5) ? 1 : -1;
    add_particle(w, at, first, heavier, charge, vertex, HR_FROM_DECAY);
    add_particle(w, at, plus(p, -1, first), HR_PION_MASS, -charge, vertex, HR_FROM_DECAY);
}

static void collide(world *w, int32_t vertex)
{
    const hr_tracker_beam *beam = &w->detector->beam;
    const hr_tracker_simulation *settings = w->settings;
    vector at;
    at.x = beam->x + beam->sigma_xy * hr_normal(&w->random);
    at.y = beam->y + beam->sigma_xy * hr_normal(&w->random);
    at.z = beam->z + (settings->beam_length > 0 ? settings->beam_length : beam->sigma_z) * hr_normal(&w->random);
    w->is_short |= !hr_append(&w->event->collisions, (hr_tracker_collision){{at.x, at.y, at.z}});
    double mean = 2 * settings->max_eta * settings->density * (0.2 + 0.8 * hr_exponential(&w->random));
    for (int32_t n = hr_poisson(&w->random, mean); n > 0; n--) {
        double mass = !hr_chance(&w->random, settings->heavy_share) ? HR_PION_MASS
                      : hr_chance(&w->random, 0.6)                  ? HR_KAON_MASS
                                                                    : HR_PROTON_MASS;
        int32_t charge = hr_chance(&w->random, 0.5) ? 1 : -1;
        add_particle(w, at, draw_momentum(w, mass), mass, charge, vertex, HR_FROM_COLLISION);
        if (hr_chance(&w->random, settings->neutral_decays))
            decay_neutral(w, at, vertex);
    }
}

/* The way through the detector */

typedef struct {
    vector at, way;
    double p;
} flight;

static vector bend(const world *w, vector at, vector way, double q_over_p)
{
    hr_vector b = hr_field_at(&w->detector->field, (hr_vector){hr_floats_of((float)at.x), hr_floats_of((float)at.y),
                                                               hr_floats_of((float)at.z)});
    return times(HR_GEV_PER_TESLA_CM * q_over_p, cross(way, (vector){b.x[0], b.y[0], b.z[0]}));
}

/* One step of Runge, Kutta and Nystroem. */
static flight fly(const world *w, flight from, int32_t charge, double step)
{
    double q = charge / from.p;
    vector k1 = bend(w, from.at, from.way, q), middle = plus(plus(from.at, step / 2, from.way), step * step / 8, k1);
    vector k2 = bend(w, middle, plus(from.way, step / 2, k1), q), k3 = bend(w, middle, plus(from.way, step / 2, k2), q);
    vector straight = plus(from.at, step, from.way);
    vector k4 = bend(w, plus(straight, step * step / 2, k3), plus(from.way, step, k3), q), inner = plus(k2, 1, k3);
    return (flight){plus(straight, step * step / 6, plus(k1, 1, inner)),
                    unit(plus(from.way, step / 6, plus(plus(k1, 2, inner), 1, k4))), from.p};
}

static double depth_of(vector at, bool is_disc) { return is_disc ? at.z : radius(at); }
static vector normal_at(vector at, bool is_disc) { return is_disc ? (vector){0, 0, 1} : unit((vector){at.x, at.y, 0}); }

/* To a surface that is near. False if the particle only grazes it. */
static bool land(const world *w, flight *now, int32_t charge, bool is_disc, double position)
{
    for (int i = 0; i < 4; i++) {
        double gap = position - depth_of(now->at, is_disc), speed = dot(now->way, normal_at(now->at, is_disc));
        if (fabs(gap) < 1e-4)
            return true;
        if (fabs(gap) > 10 * LONGEST_STEP * fabs(speed))
            return false;
        *now = fly(w, *now, charge, gap / speed);
    }
    return false;
}

static void add_hit(world *w, vector at, int32_t index, int32_t particle)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    vector radial = normal_at(at, false);
    double u = layer->sigma_u * hr_normal(&w->random), v = layer->sigma_v * hr_normal(&w->random);
    at = plus(plus(at, u, (vector){-radial.y, radial.x, 0}), v,
              index >= w->detector->first_disc ? radial : (vector){0, 0, 1});
    w->is_short |=
        !hr_append(&w->event->hits, (hr_tracker_sim_hit){(float)at.x, (float)at.y, (float)at.z, index, particle});
}

static bool is_within(const hr_tracker_layer *layer, vector at, bool is_disc)
{
    return depth_of(at, !is_disc) >= layer->min_reach && depth_of(at, !is_disc) <= layer->max_reach;
}

static void pass_material(world *w, flight *now, double mass, double radiation_lengths, double loss)
{
    double inverse_beta2 = 1 + mass * mass / (now->p * now->p);
    double angle = sqrt(HR_SCATTERING_VARIANCE(double, radiation_lengths, 1 / (now->p * now->p), inverse_beta2)) *
                   (hr_chance(&w->random, w->settings->tails) ? 3 : 1);
    double left = angle * hr_normal(&w->random), up = angle * hr_normal(&w->random);
    now->way = tilted(now->way, left, up);
    double spread = 1 + HR_LOSS_SPREAD * (hr_exponential(&w->random) - 1);
    now->p -= loss * inverse_beta2 * sqrt(inverse_beta2) * spread;
}

static void interact(world *w, flight now, int32_t vertex)
{
    for (int32_t n = hr_poisson(&w->random, w->settings->secondaries); n > 0; n--) {
        double p = 0.25 + 0.25 * hr_exponential(&w->random), left = 0.7 * hr_normal(&w->random),
               up = 0.7 * hr_normal(&w->random);
        bool is_proton = hr_chance(&w->random, 0.4);
        int32_t charge = is_proton || hr_chance(&w->random, 0.5) ? 1 : -1;
        add_particle(w, plus(now.at, 0.3, now.way), times(p, tilted(now.way, left, up)),
                     is_proton ? HR_PROTON_MASS : HR_PION_MASS, charge, vertex, HR_FROM_MATERIAL);
    }
}

/* A layer has modules at four depths, and a particle meets one or more of them. False if it ends here. */
static bool cross_layer(world *w, flight *now, int32_t particle, int32_t index)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    hr_tracker_particle who = w->event->particles.at[particle];
    bool is_disc = index >= w->detector->first_disc, is_seen = !hr_chance(&w->random, layer->hole_chance);
    double speed = dot(now->way, normal_at(now->at, is_disc)), obliquity = 1 / fmax(fabs(speed), 0.05);
    if (speed < 0 && !is_disc)
        return false;                                   /* it has curled back */
    double share = obliquity / (1 + layer->extra_hits); /* of the layer's material, in one module */
    int32_t certain = hr_below(&w->random, HR_TRACKER_HITS_IN_LAYER);
    for (int32_t k = 0; k < HR_TRACKER_HITS_IN_LAYER && now->p > SLOWEST * who.mass; k++) {
        if (k != certain && !hr_chance(&w->random, layer->extra_hits / (HR_TRACKER_HITS_IN_LAYER - 1)))
            continue;
        double depth = (k + hr_between(&w->random, 0.2, 0.8)) * 2 / HR_TRACKER_HITS_IN_LAYER - 1;
        flight there = *now;
        if (!land(w, &there, who.charge, is_disc, layer->position + copysign(layer->half_thickness, speed) * depth) ||
            !is_within(layer, there.at, is_disc))
            continue;
        *now = there;
        if (is_seen) {
            add_hit(w, now->at, index, particle);
            w->event->particles.at[particle].n_hits++;
        }
        pass_material(w, now, who.mass, layer->material * share, layer->energy_loss * share);
    }
    if (hr_chance(&w->random, layer->end_chance * obliquity / 1.4)) {
        if (who.origin != HR_FROM_MATERIAL)
            interact(w, *now, who.vertex);
        return false;
    }
    return now->p > SLOWEST * who.mass;
}

/* The layer whose middle surface a step passes first, or -1. */
static int32_t first_passed(const hr_tracker_detector *detector, vector from, vector to, int32_t last_layer)
{
    int32_t found = -1;
    double earliest = 2, depths[2][2] = {{radius(from), radius(to)}, {from.z, to.z}};
    for (int32_t i = 0; i < detector->n_layers; i++) {
        const hr_tracker_layer *layer = &detector->layers[i];
        bool is_disc = i >= detector->first_disc;
        double before = depths[is_disc][0] - layer->position, after = depths[is_disc][1] - layer->position;
        if (before * after >= 0 || i == last_layer || !hr_tracker_is_layer(detector, i))
            continue;
        double share = before / (before - after);
        if (share < earliest && is_within(layer, plus(from, share, plus(to, -1, from)), is_disc)) {
            earliest = share;
            found = i;
        }
    }
    return found;
}

static void transport(world *w, int32_t particle)
{
    const hr_tracker_detector *detector = w->detector;
    hr_tracker_particle who = w->event->particles.at[particle];
    vector p = {who.momentum[0], who.momentum[1], who.momentum[2]};
    flight now = {{who.at[0], who.at[1], who.at[2]}, unit(p), sqrt(dot(p, p))};
    bool is_in_pipe = radius(now.at) < detector->beam.pipe_radius;
    double length = 0, longest = 2 * (detector->max_r + detector->max_z);
    for (int32_t last_layer = -1;
         radius(now.at) < detector->max_r && fabs(now.at.z) < detector->max_z && length < longest;
         length += LONGEST_STEP) {
        flight next = fly(w, now, who.charge, LONGEST_STEP);
        if (is_in_pipe && radius(next.at) > detector->beam.pipe_radius) {
            is_in_pipe = false;
            if (land(w, &now, who.charge, false, detector->beam.pipe_radius))
                pass_material(w, &now, who.mass, detector->beam.pipe_material / radius(now.way), 0);
            continue;
        }
        int32_t layer = first_passed(detector, now.at, next.at, last_layer);
        if (layer < 0) {
            if (dot(next.way, normal_at(next.at, false)) < -0.3 * radius(next.way) &&
                radius(next.at) < radius(now.at) && last_layer >= 0)
                return;
            now = next;
        } else if (!land(w, &now, who.charge, layer >= detector->first_disc, detector->layers[layer].position) ||
                   !cross_layer(w, &now, particle, last_layer = layer)) {
            return;
        }
    }
}

/* A layer's noise is a share of all its hits, spread evenly in phi and the reach. */
static void add_noise(world *w, int32_t index, int32_t n_real)
{
    const hr_tracker_layer *layer = &w->detector->layers[index];
    for (int32_t n = hr_poisson(&w->random, (float)n_real * layer->noise / (1 - layer->noise)); n > 0; n--) {
        double depth = layer->position + layer->half_thickness * hr_between(&w->random, -0.9, 0.9);
        double reach = hr_between(&w->random, layer->min_reach, layer->max_reach);
        bool is_disc = index >= w->detector->first_disc;
        vector at = times(is_disc ? reach : depth, random_way(w, 0));
        at.z = is_disc ? depth : reach;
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

bool hr_simulate_tracker_event(const hr_tracker_detector *detector, const hr_tracker_simulation *settings,
                               uint64_t seed, int64_t number, hr_tracker_event *event)
{
    world w = {detector, settings, hr_random_for(seed, (uint64_t)number, 0), event, false};
    event->collisions.n = event->particles.n = event->hits.n = 0;
    for (int32_t vertex = 0; vertex < settings->pileup; vertex++)
        collide(&w, vertex);
    for (int32_t particle = 0; particle < event->particles.n; particle++)
        transport(&w, particle);
    int32_t n_real[HR_TRACKER_MAX_LAYERS + 4] = {0};
    for (int64_t i = 0; i < event->hits.n; i++)
        n_real[event->hits.at[i].layer]++;
    for (int32_t layer = 0; layer < detector->n_layers; layer++)
        add_noise(&w, layer, n_real[layer]);
    if (event->hits.n > 0)
        qsort(event->hits.at, (size_t)event->hits.n, sizeof *event->hits.at, by_place);
    return !w.is_short;
}

void hr_free_tracker_event(hr_tracker_event *event)
{
    free(event->collisions.at);
    free(event->particles.at);
    free(event->hits.at);
    *event = (hr_tracker_event){0};
}
