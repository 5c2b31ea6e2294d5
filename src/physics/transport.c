#include "physics/transport.h"

#include "physics/material.h"

void hr_sim_turn(double v[3], double angle)
{
    double sine, cosine, x = v[0], y = v[1];
    hr_sim_sincos(angle, &sine, &cosine);
    v[0] = x * cosine - y * sine;
    v[1] = y * cosine + x * sine;
}

/* The short series are exact to 1e-10. */
void hr_sim_advance(double at[3], double direction[3], double path, double turn)
{
    double t2 = turn * turn;
    double along = 1 - t2 * (1. / 6 - t2 * (1. / 120 - t2 * (1. / 5040)));              /* sin t / t */
    double aside = turn * (0.5 - t2 * (1. / 24 - t2 * (1. / 720 - t2 * (1. / 40320)))); /* (1 - cos t) / t */
    double x = direction[0], y = direction[1], sine = along * turn, cosine = 1 - aside * turn;
    at[0] += path * (along * x - aside * y);
    at[1] += path * (along * y + aside * x);
    at[2] += path * direction[2];
    direction[0] = cosine * x - sine * y;
    direction[1] = cosine * y + sine * x;
}

void hr_sim_decay(hr_random *random, const double p[3], double mass, double first_mass, double second_mass,
                  double first_p[3])
{
    double rest_energy = (mass * mass + first_mass * first_mass - second_mass * second_mass) / (2 * mass);
    double rest_p = sqrt(rest_energy * rest_energy - first_mass * first_mass), along = hr_between(random, -1, 1), sine,
           cosine;
    hr_sim_sincos(hr_between(random, 0, 2 * HR_PI), &sine, &cosine);
    double across = rest_p * sqrt(1 - along * along), rest[] = {across * cosine, across * sine, rest_p * along};
    double energy = sqrt(mass * mass + p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
    double boost = (hr_sim_dot(p, rest) / (energy + mass) + rest_energy) / mass;
    for (int k = 0; k < 3; k++)
        first_p[k] = rest[k] + boost * p[k];
}

static void tilt(double d[3], double sideways, double upwards)
{
    double sine = hr_sim_sin_theta(d), x = d[0] / sine, y = d[1] / sine;
    double tilted[3] = {d[0] - sideways * y - upwards * d[2] * x, d[1] + sideways * x - upwards * d[2] * y,
                        d[2] + upwards * sine};
    double length = hr_sim_length(tilted);
    for (int k = 0; k < 3; k++)
        d[k] = tilted[k] / length;
}

static void rotate(double d[3], double sideways, double upwards)
{
    double across = hr_sim_transverse(d), along = d[2], sine, cosine;
    hr_sim_turn(d, sideways * hr_sim_length(d) / across);
    hr_sim_sincos(upwards, &sine, &cosine);
    double shrink = (across * cosine - along * sine) / across;
    d[0] *= shrink, d[1] *= shrink, d[2] = along * cosine + across * sine;
}

/* Bethe's mean in silicon, with a Landau-like spread; an electron also radiates. */
static double bethe_loss(hr_random *random, double x, double grams, double mass, double p, double energy)
{
    double beta = p / energy, logarithm = 8.684 + 2 * hr_sim_log(fmin(p / mass, 10)) - beta * beta;
    double loss = 1.53e-4 * grams * fmax(logarithm, 1) / (beta * beta) * (1 + 0.08 * (hr_landau(random) - 1.27));
    if (mass == HR_ELECTRON_MASS && hr_chance(random, 4. / 3 * x * 6.9)) /* 1/k, from a thousandth up */
        loss += energy * hr_sim_exp(-6.9 * hr_uniform(random));
    return loss;
}

hr_material_outcome hr_sim_cross_material(const hr_material_model *model, hr_random *random, double x, double grams,
                                          double mass, double direction[3], double *p)
{
    const double mean_loss = 0.04;     /* GeV in a radiation length of silicon and carbon, at least ionisation */
    const double least_kinetic = 1e-3; /* GeV */
    if (x <= 0)
        return HR_GOES_ON;
    if (model->interactions > 0 && mass != HR_ELECTRON_MASS && hr_chance(random, model->interactions * x))
        return HR_INTERACTS;
    double energy = sqrt(*p * *p + mass * mass);
    if (model->scatters) {
        double width = hr_scattering_angle(x, *p / energy * *p);
        width *= model->tails > 0 && hr_chance(random, model->tails) ? 3 : 1;
        double sideways = width * hr_normal(random);
        double upwards = width * hr_normal(random);
        (model->deflection == HR_SMALL_ANGLES ? tilt : rotate)(direction, sideways, upwards);
    }
    if (model->loses_energy) {
        energy -= model->loss == HR_MEAN_LOSS ? mean_loss * x / hr_sim_beta2(*p, mass)
                                              : bethe_loss(random, x, grams, mass, *p, energy);
        if (energy < mass + least_kinetic)
            return HR_STOPS;
        *p = sqrt(energy * energy - mass * mass);
    }
    return HR_GOES_ON;
}
