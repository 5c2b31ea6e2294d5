/* Carries the particles through a uniform field and thin layers. All have the pion's mass. */
#include "pixel/tools/simulation/particles.h"
#include "pixel/tools/simulation/sensors.h"

#include <math.h>

#define MASS 0.1396     /* GeV */
#define LEAST_P 0.03    /* GeV: a slower particle stops */
#define LEAST_COS 0.04  /* of the incidence: bounds the path in a layer */
#define LONGEST_TURN 6. /* radians, after which a looper is dropped */

typedef struct {
    double at[3], direction[3];
    double p, charge;
} state;

typedef struct {
    const hr_pixel_sim *sim;
    hr_random random;
    hr_sim_event *event;
    bool failed;
} transport;

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
static double sin_theta(const state *now) { return sqrt(fmax(1 - now->direction[2] * now->direction[2], 1e-12)); }
static double beta2(double p) { return p * p / (p * p + MASS * MASS); }

/* The turn, in radians anticlockwise, is at most 0.25, so that short series are exact to 1e-10. */
static state advance(state now, double path, double turn)
{
    double t2 = turn * turn;
    double along = 1 - t2 * (1. / 6 - t2 * (1. / 120 - t2 * (1. / 5040)));              /* sin t / t */
    double aside = turn * (0.5 - t2 * (1. / 24 - t2 * (1. / 720 - t2 * (1. / 40320)))); /* (1 - cos t) / t */
    double x = now.direction[0], y = now.direction[1], sine = along * turn, cosine = 1 - aside * turn;
    now.at[0] += path * (along * x - aside * y);
    now.at[1] += path * (along * y + aside * x);
    now.at[2] += path * now.direction[2];
    now.direction[0] = cosine * x - sine * y;
    now.direction[1] = cosine * y + sine * x;
    return now;
}

/* Highland's width. */
static void scatter(hr_random *random, state *now, double material)
{
    double width = 0.0136 / (now->p * sqrt(beta2(now->p))) * sqrt(material) * (1 + 0.038 * hr_sim_log(material));
    double *d = now->direction, sine = sin_theta(now), x = d[0] / sine, y = d[1] / sine;
    double sideways = width * hr_normal(random);
    double upwards = width * hr_normal(random);
    double turned[3] = {d[0] - sideways * y - upwards * d[2] * x, d[1] + sideways * x - upwards * d[2] * y,
                        d[2] + upwards * sine};
    double length = sqrt(dot(turned, turned));
    for (int i = 0; i < 3; i++)
        d[i] = turned[i] / length;
}

static void slow_down(state *now, double material)
{
    const double gev_per_radiation_length = 0.04; /* at least ionisation, in silicon and carbon */
    double energy = sqrt(now->p * now->p + MASS * MASS) - gev_per_radiation_length * material / beta2(now->p);
    now->p = energy > MASS ? sqrt(energy * energy - MASS * MASS) : 0;
}

static void break_up(transport *run, state *now)
{
    double sine = sin_theta(now);
    hr_momentum parent = {now->p * sine, hr_sim_asinh(now->direction[2] / sine),
                          hr_sim_atan2(now->direction[1], now->direction[0])};
    int32_t n = 1 + hr_poisson(&run->random, fmin(now->p, 3));
    for (int32_t i = 0; i < n; i++) {
        double share = hr_between(&run->random, 0.2, 1) / n;
        hr_momentum child = hr_spray(&run->random, parent, share, 0.25);
        run->failed |= !hr_add_particle(run->event, -1, hr_any_charge(&run->random), child, now->at);
    }
    now->p = 0;
}

static void pass_material(transport *run, state *now, double material)
{
    const double interactions_per_radiation_length = 0.35;
    const hr_pixel_sim_settings *settings = &run->sim->settings;
    if (material <= 0)
        return;
    if (settings->secondaries && hr_chance(&run->random, interactions_per_radiation_length * material)) {
        break_up(run, now);
        return;
    }
    if (settings->scattering)
        scatter(&run->random, now, material);
    if (settings->energy_loss)
        slow_down(now, material);
}

static float ionise(const hr_pixel_sim *sim, hr_random *random, const hr_crossing *crossing, double p)
{
    const double likeliest_per_cm = 7.5e5; /* electrons, in silicon */
    double path =
        sqrt(1 + (double)crossing->slope_u * crossing->slope_u + (double)crossing->slope_v * crossing->slope_v);
    double likeliest = likeliest_per_cm * sim->settings.thickness * path / fmax(beta2(p), 0.2);
    return (float)(likeliest * (1 + 0.09 * hr_landau(random)));
}

static void set_ideal_frame(hr_crossing *crossing, bool is_barrel, const double at[3])
{
    double r = fmax(sqrt(at[0] * at[0] + at[1] * at[1]), 1e-9);
    float x = (float)(at[0] / r), y = (float)(at[1] / r);
    for (int i = 0; i < 3; i++)
        crossing->centre[i] = (float)at[i];
    memcpy(crossing->u_axis, (float[]){-y, x, 0}, sizeof crossing->u_axis);
    memcpy(crossing->v_axis, is_barrel ? (float[]){0, 0, 1} : (float[]){-x, -y, 0}, sizeof crossing->v_axis);
}

static void record(transport *run, int32_t particle, const hr_surface *surface, const state *now, double cosine)
{
    hr_crossing crossing = {.particle = particle, .layer = surface->layer, .module = surface->module};
    if (surface->kind == HR_MODULE) {
        const hr_module *module = &run->sim->geometry.modules[surface->module];
        double offset[3];
        for (int i = 0; i < 3; i++) {
            offset[i] = now->at[i] - module->centre[i];
            crossing.centre[i] = module->centre[i];
            crossing.u_axis[i] = module->u[i];
            crossing.v_axis[i] = module->v[i];
        }
        crossing.u = (float)hr_along(module->u, offset);
        crossing.v = (float)hr_along(module->v, offset);
        if (fabsf(crossing.u) >= hr_half_u(module) || fabsf(crossing.v) >= hr_half_v(module))
            return; /* the chord met the module, and the helix just missed it */
    } else {
        set_ideal_frame(&crossing, surface->is_cylinder, now->at);
    }
    crossing.slope_u = (float)(hr_along(crossing.u_axis, now->direction) / cosine);
    crossing.slope_v = (float)(hr_along(crossing.v_axis, now->direction) / cosine);
    crossing.electrons = ionise(run->sim, &run->random, &crossing, now->p);
    if (!hr_chance(&run->random, run->sim->settings.inefficiency))
        run->failed |= !hr_append(&run->event->crossings, crossing);
}

/* From near the surface: Newton's steps along the helix, and then what happens there. */
static void cross(transport *run, int32_t particle, const hr_surface *surface, state *now, double turn_per_cm)
{
    const hr_pixel_sim *sim = run->sim;
    double normal[3], cosine = 1;
    for (int round = 0; round < 3; round++) {
        double height = hr_height_above(surface, now->at, normal);
        cosine = dot(normal, now->direction);
        cosine = copysign(fmax(fabs(cosine), LEAST_COS), cosine);
        *now = advance(*now, -height / cosine, -height / cosine * turn_per_cm);
    }
    if (surface->kind == HR_IDEAL_OVERLAP && !hr_chance(&run->random, sim->settings.overlap))
        return;
    if (surface->kind != HR_PIPE)
        record(run, particle, surface, now, cosine);
    double material =
        surface->kind == HR_PIPE ? sim->settings.pipe_material : sim->geometry.layers[surface->layer].material;
    pass_material(run, now, material / fabs(cosine));
}

static state start_of(const hr_true_particle *particle)
{
    double sine, cosine, cot_theta = hr_sim_sinh(particle->eta), length = sqrt(1 + cot_theta * cot_theta);
    hr_sim_sincos(particle->phi, &sine, &cosine);
    return (state){{particle->vx, particle->vy, particle->vz},
                   {cosine / length, sine / length, cot_theta / length},
                   particle->pt * length,
                   particle->charge};
}

static void follow(transport *run, int32_t particle)
{
    const hr_sensors *sensors = run->sim->sensors;
    state now = start_of(&run->event->particles.at[particle]);
    const hr_surface *last = NULL;
    for (double turned = 0; now.p > LEAST_P && turned < LONGEST_TURN && hr_is_inside(sensors, now.at);) {
        double turn_per_cm = -now.charge * run->sim->gev_per_cm / now.p, fraction = 1;
        double path = fabs(turn_per_cm) * HR_LONGEST_STEP > 0.25 ? 0.25 / fabs(turn_per_cm) : HR_LONGEST_STEP;
        state next = advance(now, path, path * turn_per_cm);
        last = hr_first_surface(sensors, now.at, next.at, last, &fraction);
        now = last ? advance(now, fraction * path, fraction * path * turn_per_cm) : next;
        if (last)
            cross(run, particle, last, &now, turn_per_cm);
        turned += fabs(path * turn_per_cm) * fmax(fraction, 0.1); /* bounds the steps too */
    }
}

/* Soft electrons, photons and late particles: as dense as the true hits nearby, but pointing anywhere. */
static hr_crossing stray_near(const hr_pixel_sim *sim, hr_random *random, hr_crossing crossing)
{
    crossing.particle = -1;
    if (crossing.module >= 0) {
        const hr_module *module = &sim->geometry.modules[crossing.module];
        crossing.u = (float)(hr_half_u(module) * hr_between(random, -0.999, 0.999));
        crossing.v = (float)(hr_half_v(module) * hr_between(random, -0.999, 0.999));
    } else {
        const hr_layer *layer = &sim->geometry.layers[crossing.layer];
        double sine, cosine, x = crossing.centre[0], y = crossing.centre[1], z = crossing.centre[2];
        hr_sim_sincos(hr_between(random, -HR_SIM_PI, HR_SIM_PI), &sine, &cosine);
        set_ideal_frame(&crossing, layer->is_barrel, (double[]){cosine * x - sine * y, sine * x + cosine * y, z});
    }
    crossing.slope_u = (float)(0.6 * hr_normal(random));
    crossing.slope_v *= (float)(0.7 * hr_exponential(random));
    crossing.electrons = ionise(sim, random, &crossing, 1);
    return crossing;
}

/* A total order: qsort's own order of ties differs between C libraries. */
static int by_place(const void *first, const void *second)
{
    const hr_crossing *a = first, *b = second;
    if (a->layer != b->layer || a->module != b->module)
        return a->layer != b->layer ? a->layer - b->layer : a->module - b->module;
    if (a->v != b->v)
        return a->v < b->v ? -1 : 1;
    if (a->centre[0] != b->centre[0])
        return a->centre[0] < b->centre[0] ? -1 : 1;
    return memcmp(first, second, sizeof *a);
}

bool hr_transport(const hr_pixel_sim *sim, hr_sim_event *event)
{
    transport run = {sim, hr_pixel_random(event, HR_TRANSPORT_STREAM), event, !hr_reserve(&event->crossings, 1)};
    for (int32_t particle = 0; particle < event->particles.n && !run.failed; particle++)
        follow(&run, particle);

    hr_random random = hr_pixel_random(event, HR_STRAY_STREAM);
    int32_t n_true = (int32_t)event->crossings.n;
    for (int32_t n = hr_poisson(&random, sim->settings.noise * n_true); n > 0 && !run.failed; n--) {
        hr_crossing stray = stray_near(sim, &random, event->crossings.at[hr_below(&random, n_true)]);
        run.failed = !hr_append(&event->crossings, stray);
    }
    if (!run.failed)
        qsort(event->crossings.at, (size_t)event->crossings.n, sizeof(hr_crossing), by_place);
    return !run.failed;
}
