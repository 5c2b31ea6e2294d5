/* What happens to a simulated particle: its way through the field, its decay, and its way through a thin layer. A
 * detector's simulation only adds where the layers are. The reconstruction uses none of this, so that it cannot share a
 * mistake with it. */
#ifndef HR_PHYSICS_TRANSPORT_H
#define HR_PHYSICS_TRANSPORT_H

#include "math/random.h"
#include "physics/constants.h"
#include "physics/field.h"

#include <math.h>

static inline double hr_sim_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
static inline double hr_sim_length(const double v[3]) { return sqrt(hr_sim_dot(v, v)); }
static inline double hr_sim_transverse(const double v[3]) { return sqrt(v[0] * v[0] + v[1] * v[1]); }
static inline double hr_sim_sin_theta(const double unit[3]) { return sqrt(fmax(1 - unit[2] * unit[2], 1e-12)); }
static inline double hr_sim_beta2(double p, double mass) { return p * p / (p * p + mass * mass); }

/* About z, in radians anticlockwise. */
void hr_sim_turn(double v[3], double angle);

#define HR_SIM_LARGEST_TURN 0.25 /* radians */

/* Along a helix about z, whose unit `direction` turns by at most that on the way. */
void hr_sim_advance(double at[3], double direction[3], double path, double turn);

/* One step of Runge, Kutta and Nystroem through any field. */
void hr_sim_fly(const hr_magnetic_field *field, double at[3], double direction[3], double q_over_p, double path);

/* Turns a unit vector by small angles, to its left and towards +z. */
void hr_sim_tilt(double direction[3], double sideways, double upwards);

/* Fills the momentum of the first of two daughters, which fly apart isotropically. The second has the rest. */
void hr_sim_decay(hr_random *random, const double p[3], double mass, double first_mass, double second_mass,
                  double first_p[3]);

/* How much of the physics of a layer a simulation has. */
typedef struct {
    bool scatters, loses_energy;
    bool is_effective;   /* x is chosen so that the scattering angle needs no logarithm */
    double interactions; /* nuclear ones, in a radiation length */
    double tails;        /* the share of the crossings that scatter three times as widely */
    enum { HR_SMALL_ANGLES, HR_ANY_ANGLES } deflection;       /* small angles need a direction of length 1 */
    enum { HR_MEAN_LOSS, HR_BETHE_LOSS, HR_GIVEN_LOSS } loss; /* by radiation lengths, by grams, or as follows */
    double given_loss;                                        /* GeV, on average, for a fast particle */
} hr_material_model;

typedef enum { HR_GOES_ON, HR_STOPS, HR_INTERACTS } hr_material_outcome;

/* Takes a charged particle through x radiation lengths, or `grams` per cm^2. Its direction keeps its length, and its
 * momentum p falls. */
hr_material_outcome hr_sim_cross_material(const hr_material_model *model, hr_random *random, double x, double grams,
                                          double mass, double direction[3], double *p);

#endif
