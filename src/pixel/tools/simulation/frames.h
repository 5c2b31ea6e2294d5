/* Simulated pixel events as the tables that the chain reads and `simulate` writes. */
#ifndef HR_PIXEL_TOOLS_SIMULATION_FRAMES_H
#define HR_PIXEL_TOOLS_SIMULATION_FRAMES_H

#include "io/simulator.h"
#include "pixel/tools/simulation/simulation.h"

/* Appends the event to the frames "particles" and "vertices", after moving its truth to where the tracks are measured
 * from: the beam spot. */
hepreco_status hr_add_pixel_truth(const hr_pixel_sim *sim, hr_sim_event *event, hr_dataset *events, hr_error *error);

/* All three steps. Its state is an hr_pixel_sim. */
extern const hr_simulator hr_pixel_simulator;

#endif
