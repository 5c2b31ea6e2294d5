/* Toy ECAL digis: each crystal's own pulse, pile-up, correlated noise, gain switches and saturation. No showers. */
#ifndef HR_ECAL_TOOLS_SIMULATION_H
#define HR_ECAL_TOOLS_SIMULATION_H

#include "io/simulator.h"

/* Its frames are "digis" and "truth". Unless the chain has "channels", it draws those too. */
extern const hr_simulator hr_ecal_simulator;

#endif
