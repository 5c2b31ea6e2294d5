#include "physics/transport.h"

#include "physics/material.h"

static void normalise(double v[3])
{
    double length = hr_sim_length(v);
    for (int k = 0; k < 3; k++)
        v[k] /= length;
}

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

/* How fast the direction changes along the path. */
static void find_bend(const hr_magnetic_field *field, const double at[3], const double d[3], double q_over_p,
                      double bend[3])
{
    hr_vector b = hr_field_at(
        field, (hr_vector){hr_floats_of((float)at[0]), hr_floats_of((float)at[1]), hr_floats_of((float)at[2])});
    bend[0] = HR_GEV_PER_TESLA_CM * q_over_p * (d[1] * b.z[0] - d[2] * b.y[0]);
    bend[1] = HR_GEV_PER_TESLA_CM * q_over_p * (d[2] * b.x[0] - d[0] * b.z[0]);
    bend[2] = HR_GEV_PER_TESLA_CM * q_over_p * (d[0] * b.y[0] - d[1] * b.x[0]);
}

void hr_sim_fly(const hr_magnetic_field *field, double at[3], double direction[3], double q_over_p, double path)
{
    static const double shares[4] = {0, 0.5, 0.5, 1};
    double bend[5][3] = {{0}}; /* none, and then those of the four trials */
    for (int trial = 0; trial < 4; trial++) {
        double step = shares[trial] * path, there[3], way[3];
        for (int k = 0; k < 3; k++) {
            there[k] = at[k] + step * (direction[k] + step / 2 * bend[trial][k]);
            way[k] = direction[k] + step * bend[trial][k];
        }
        find_bend(field, there, way, q_over_p, bend[trial + 1]);
    }
    for (int k = 0; k < 3; k++) {
        at[k] += path * (direction[k] + path / 6 * (bend[1][k] + bend[2][k] + bend[3][k]));
        direction[k] += path / 6 * (bend[1][k] + 2 * (bend[2][k] + bend[3][k]) + bend[4][k]);
    }
    normalise(direction);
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

void hr_sim_tilt(double direction[3], double sideways, double upwards)
{
    double sine = hr_sim_sin_theta(direction), x = direction[0] / sine, y = direction[1] / sine, z = direction[2];
    direction[0] = direction[0] - sideways * y - upwards * z * x;
    direction[1] = direction[1] + sideways * x - upwards * z * y;
    direction[2] = z + upwards * sine;
    normalise(direction);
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
    const double least_kinetic = 1e-3; /* GeV */
    if (x <= 0 && model->given_loss <= 0)
        return HR_GOES_ON;
    if (model->interactions > 0 && mass != HR_ELECTRON_MASS && hr_chance(random, model->interactions * x))
        return HR_INTERACTS;
    double energy = sqrt(*p * *p + mass * mass);
    if (model->scatters) {
        double width = model->is_effective
                           ? sqrt(HR_SCATTERING_VARIANCE(double, x, 1 / (*p * *p), 1 / hr_sim_beta2(*p, mass)))
                           : hr_scattering_angle(x, *p / energy * *p);
        width *= model->tails > 0 && hr_chance(random, model->tails) ? 3 : 1;
        double sideways = width * hr_normal(random);
        double upwards = width * hr_normal(random);
        (model->deflection == HR_SMALL_ANGLES ? hr_sim_tilt : rotate)(direction, sideways, upwards);
    }
    if (model->loses_energy) {
        if (model->loss == HR_MEAN_LOSS)
            energy -= HR_SILICON_LOSS * x / hr_sim_beta2(*p, mass);
        else if (model->loss == HR_BETHE_LOSS)
            energy -= bethe_loss(random, x, grams, mass, *p, energy);
        else
            energy -= model->given_loss / hr_sim_beta2(*p, mass) * (1 + HR_LOSS_SPREAD * (hr_exponential(random) - 1));
        if (energy < mass + least_kinetic)
            return HR_STOPS;
        *p = sqrt(energy * energy - mass * mass);
    }
    return HR_GOES_ON;
}
