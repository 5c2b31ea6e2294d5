/* Simulated events as the detector reads them out: raw data for Phase-1, digis for one that has no FED format. */
#ifndef HR_PIXEL_TOOLS_SIMULATION_RAW_H
#define HR_PIXEL_TOOLS_SIMULATION_RAW_H

#include "pixel/readout.h"
#include "pixel/tools/simulation/simulation.h"

typedef struct {
    int32_t module, col, row;
    float electrons;
} hr_lit_pixel;

typedef HR_LIST(hr_lit_pixel) hr_lit_pixels;

/* Where a module's chips are plugged in. They fill its links in order. */
typedef struct {
    uint32_t det_id;
    int32_t fed, first_link, chips_on_link;
} hr_plug;

typedef struct {
    hr_pixel_sim particles;
    hr_readout_settings readout;
    hr_plug *plugs;  /* by module; NULL if the output is digis */
    uint32_t *gains; /* by module and column, as in the conditions */
} hr_raw_sim;

#define HR_SIM_GAIN_STEP 0.04F
#define HR_SIM_PEDESTAL_STEP 1.0F

/* The tangent of the angle at which the charge drifts along u. A nominal estimator knows of none. */
static inline double hr_sim_drift(const hr_raw_sim *sim, int32_t layer)
{
    return sim->plugs && sim->particles.geometry.layers[layer].is_barrel ? sim->particles.settings.lorentz : 0;
}

/* Makes up the cabling, the gains and an estimator that suits the simulation, and adds them to the conditions. */
hepreco_status hr_invent_conditions(hr_raw_sim *sim, hr_arena *memory, hr_dataset *conditions, hr_error *error);

/* Lists the pixels above threshold, by module, column and row. False if the memory has run out. */
bool hr_share_charge(const hr_raw_sim *sim, const hr_sim_event *event, hr_lit_pixels *pixels);

/* Its options are those of hr_pixel_simulator. Its frames are "raw" or "digis", and that one's truth but the hits. */
extern const hr_simulator hr_raw_simulator;

#endif
