/* Carries the particles through a uniform field and thin layers. All have the pion's mass. */
#include "pixel/tools/simulation/sensors.h"

#include <math.h>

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

static state advance(state now, double path, double turn)
{
    hr_sim_advance(now.at, now.direction, path, turn);
    return now;
}

static void break_up(transport *run, state *now)
{
    double sine = hr_sim_sin_theta(now->direction);
    hr_momentum parent = {now->p * sine, hr_sim_asinh(now->direction[2] / sine),
                          hr_sim_atan2(now->direction[1], now->direction[0])};
    int32_t n = 1 + hr_poisson(&run->random, fmin(now->p, 3));
    for (int32_t i = 0; i < n; i++) {
        double share = hr_between(&run->random, 0.2, 1) / n;
        hr_momentum child = hr_spray(&run->random, parent, share, 0.25);
        run->failed |= !hr_add_particle(run->event, -1, hr_random_sign(&run->random), child, now->at);
    }
}

static void pass_material(transport *run, state *now, double material)
{
    const hr_pixel_sim_settings *settings = &run->sim->settings;
    hr_material_model model = {.scatters = settings->scattering,
                               .loses_energy = settings->energy_loss,
                               .interactions = settings->secondaries ? 0.35 : 0,
                               .deflection = HR_SMALL_ANGLES,
                               .loss = HR_MEAN_LOSS};
    hr_material_outcome outcome =
        hr_sim_cross_material(&model, &run->random, material, 0, HR_SIMULATED_PIXEL_PION_MASS, now->direction, &now->p);
    if (outcome == HR_INTERACTS)
        break_up(run, now);
    if (outcome != HR_GOES_ON)
        now->p = 0;
}

static float ionise(const hr_pixel_sim *sim, hr_random *random, const hr_crossing *crossing, double p)
{
    const double likeliest_per_cm = 7.5e5; /* electrons, in silicon */
    double path =
        sqrt(1 + (double)crossing->slope_u * crossing->slope_u + (double)crossing->slope_v * crossing->slope_v);
    double likeliest =
        likeliest_per_cm * sim->settings.thickness * path / fmax(hr_sim_beta2(p, HR_SIMULATED_PIXEL_PION_MASS), 0.2);
    return (float)(likeliest * (1 + 0.09 * hr_landau(random)));
}

static void set_ideal_frame(hr_crossing *crossing, bool is_barrel, const double at[3])
{
    double r = fmax(hr_sim_transverse(at), 1e-9);
    float x = (float)(at[0] / r), y = (float)(at[1] / r);
    for (int i = 0; i < 3; i++)
        crossing->centre[i] = (float)at[i];
    memcpy(crossing->u_axis, (float[]){-y, x, 0}, sizeof crossing->u_axis);
    memcpy(crossing->v_axis, is_barrel ? (float[]){0, 0, 1} : (float[]){-x, -y, 0}, sizeof crossing->v_axis);
}

static void record(transport *run, int32_t particle, const hr_sim_surface *surface, const state *now, double cosine)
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
static void cross(transport *run, int32_t particle, const hr_sim_surface *surface, state *now, double turn_per_cm)
{
    const hr_pixel_sim *sim = run->sim;
    double normal[3], cosine = 1;
    for (int round = 0; round < 3; round++) {
        double height = hr_height_above(surface, now->at, normal);
        cosine = hr_sim_dot(normal, now->direction);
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
    const hr_sim_surface *last = NULL;
    for (double turned = 0; now.p > LEAST_P && turned < LONGEST_TURN && hr_is_inside(sensors, now.at);) {
        double turn_per_cm = -now.charge * run->sim->gev_per_cm / now.p, fraction = 1;
        double path = fabs(turn_per_cm) * HR_LONGEST_STEP > HR_SIM_LARGEST_TURN
                          ? HR_SIM_LARGEST_TURN / fabs(turn_per_cm)
                          : HR_LONGEST_STEP;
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
        double at[] = {crossing.centre[0], crossing.centre[1], crossing.centre[2]};
        hr_sim_turn(at, hr_between(random, -HR_PI, HR_PI));
        set_ideal_frame(&crossing, layer->is_barrel, at);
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
