/* Making particles, in collisions and in the material. */
#ifndef HR_PIXEL_TOOLS_SIMULATION_PARTICLES_H
#define HR_PIXEL_TOOLS_SIMULATION_PARTICLES_H

#include "pixel/tools/simulation/simulation.h"

typedef struct {
    double pt, eta, phi;
} hr_momentum;

/* A share of the momentum, with `transverse` GeV at random across it. */
hr_momentum hr_spray(hr_random *random, hr_momentum axis, double share, double transverse);

bool hr_add_particle(hr_sim_event *event, int32_t vertex, int32_t charge, hr_momentum momentum, const double at[3]);

#endif
