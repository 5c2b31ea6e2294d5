/* The particles of the collisions: a toy with the multiplicities and spectra of the LHC, not its physics. */
#include "pixel/tools/simulation/simulation.h"

#include <math.h>

typedef struct {
    const hr_pixel_sim_settings *settings;
    const float *beam_spot;
    hr_random random;
    hr_sim_event *event;
} generator;

bool hr_add_particle(hr_sim_event *event, int32_t vertex, int32_t charge, hr_momentum momentum, const double at[3])
{
    double phi = momentum.phi - 2 * HR_PI * floor(momentum.phi / (2 * HR_PI) + 0.5);
    hr_true_particle particle = {(int32_t)event->particles.n,
                                 vertex,
                                 charge,
                                 (float)momentum.pt,
                                 (float)momentum.eta,
                                 (float)phi,
                                 (float)at[0],
                                 (float)at[1],
                                 (float)at[2]};
    return hr_append(&event->particles, particle);
}

hr_momentum hr_spray(hr_random *random, hr_momentum axis, double share, double transverse)
{
    double pt = axis.pt * share, spread = fmin(transverse / pt, 1);
    double eta = axis.eta + spread * hr_normal(random);
    return (hr_momentum){pt, eta, axis.phi + spread * hr_normal(random)};
}

/* A thermal spectrum whose temperature fluctuates, which gives Tsallis's power-law tail. */
static hr_momentum soft_momentum(generator *from, double mean_pt)
{
    enum { TAIL = 7 };
    hr_momentum momentum;
    momentum.pt = mean_pt / 2 * (TAIL - 1) * hr_gamma_variate(&from->random, 2);
    momentum.pt /= hr_gamma_variate(&from->random, TAIL);
    momentum.eta = hr_between(&from->random, -from->settings->max_eta, from->settings->max_eta);
    momentum.phi = hr_between(&from->random, -HR_PI, HR_PI);
    return momentum;
}

static void fly(const double from[3], hr_momentum momentum, double transverse_path, double to[3])
{
    double sine, cosine;
    hr_sim_sincos(momentum.phi, &sine, &cosine);
    to[0] = from[0] + transverse_path * cosine;
    to[1] = from[1] + transverse_path * sine;
    to[2] = from[2] + transverse_path * hr_sim_sinh(momentum.eta);
}

static bool add_kaon_decay(generator *from, const double at[3])
{
    const double cm_per_gev = 2.684 / 0.4976; /* c tau over the mass */
    hr_momentum kaon = soft_momentum(from, 1.4 * from->settings->mean_pt);
    double decay[3];
    fly(at, kaon, cm_per_gev * kaon.pt * hr_exponential(&from->random), decay);
    double share = hr_between(&from->random, 0.1, 0.9);
    return hr_add_particle(from->event, -1, 1, hr_spray(&from->random, kaon, share, 0.12), decay) &&
           hr_add_particle(from->event, -1, -1, hr_spray(&from->random, kaon, 1 - share, 0.12), decay);
}

static bool add_soft_particles(generator *from, int32_t vertex, const double at[3], double density, double mean_pt)
{
    const double kaons_per_particle = 0.04;
    for (int32_t n = hr_poisson(&from->random, 2 * from->settings->max_eta * density); n > 0; n--) {
        int32_t charge = hr_random_sign(&from->random);
        if (!hr_add_particle(from->event, vertex, charge, soft_momentum(from, mean_pt), at))
            return false;
        if (from->settings->secondaries && hr_chance(&from->random, kaons_per_particle) && !add_kaon_decay(from, at))
            return false;
    }
    return true;
}

/* In a b jet, the first particles come from a decay in flight. */
static bool add_jet(generator *from, const double at[3], bool has_beauty)
{
    hr_momentum jet;
    jet.pt = 20 + 25 * hr_exponential(&from->random); /* of its charged particles */
    jet.eta = 1.2 * hr_normal(&from->random);
    jet.phi = hr_between(&from->random, -HR_PI, HR_PI);
    double decay[3];
    fly(at, jet, 0.009 * jet.pt * hr_exponential(&from->random), decay);
    int32_t n = 4 + hr_poisson(&from->random, 7);
    for (int32_t i = 0; i < n; i++) {
        double root = hr_exponential(&from->random);
        hr_momentum momentum = hr_spray(&from->random, jet, (0.1 + root * sqrt(root)) / (1.43 * n), 0.3);
        if (!hr_add_particle(from->event, 0, hr_random_sign(&from->random), momentum, has_beauty && i < 4 ? decay : at))
            return false;
    }
    return true;
}

static bool add_collision(generator *from, hr_main_collision kind)
{
    const hr_pixel_sim_settings *settings = from->settings;
    int32_t vertex = (int32_t)from->event->vertices.n;
    double at[3];
    for (int i = 0; i < 3; i++)
        at[i] = from->beam_spot[i] + (i == 2 ? settings->beam_length : settings->beam_width) * hr_normal(&from->random);
    if (!hr_append(&from->event->vertices, (hr_true_vertex){vertex, (float)at[0], (float)at[1], (float)at[2]}))
        return false;
    if (kind == HR_CENTRAL_LEAD)
        return add_soft_particles(from, vertex, at, settings->lead_density, 1.25 * settings->mean_pt);
    if (kind == HR_NO_COLLISION) {
        double activity = 0.1 + 0.9 * hr_exponential(&from->random);
        return add_soft_particles(from, vertex, at, activity * settings->density, settings->mean_pt);
    }
    for (int jet = 0; jet < 6; jet++)
        if (!add_jet(from, at, jet < 2))
            return false;
    return add_soft_particles(from, vertex, at, 2.5 * settings->density, 1.5 * settings->mean_pt);
}

bool hr_collide(const hr_pixel_sim *sim, uint64_t seed, int64_t number, hr_sim_event *event)
{
    event->seed = seed;
    event->number = number;
    event->vertices.n = event->particles.n = event->crossings.n = event->hits.n = 0;
    generator from = {&sim->settings, sim->beam_spot, hr_pixel_random(event, HR_COLLISION_STREAM), event};
    if (sim->settings.collision != HR_NO_COLLISION && !add_collision(&from, sim->settings.collision))
        return false;
    for (int32_t n = hr_poisson(&from.random, sim->settings.pileup); n > 0; n--)
        if (!add_collision(&from, HR_NO_COLLISION))
            return false;
    return true;
}
