/* Conditions for simulated raw data. They follow from the detector alone, whatever the seed. */
#include "pixel/tools/simulation/raw.h"

#include "pixel/tools/standalone.h"

enum { DEAD = 255, NOISY = 254, CHIPS = 16 };

/* In the pattern of CMS, as far as the decoding reads it; the other bits make it unique. */
static uint32_t det_id_of(const hr_geometry *geometry, int32_t m)
{
    const hr_module *module = &geometry->modules[m];
    if (!geometry->layers[module->layer].is_barrel)
        return 1U << 28 | 2U << 25 | (uint32_t)m << 12 | 4;
    return 1U << 28 | 1U << 25 | (uint32_t)(module->layer + 1) << 20 | (uint32_t)(m / 8) << 12 |
           (uint32_t)(m % 8 + 1) << 2;
}

static hepreco_status plug_in(hr_raw_sim *sim, hr_random *random, hr_dataset *conditions, hr_error *error)
{
    const double masked_chips = 0.002;
    const hr_geometry *geometry = &sim->particles.geometry;
    hr_frame *feds = hr_pixel_frame(conditions, "feds", error), *cabling = hr_pixel_frame(conditions, "cabling", error);
    if (!feds || !cabling)
        return error->status;
    for (int32_t m = 0, fed = HR_FIRST_FED - 1, link = HR_LINKS + 1; m < geometry->n_modules; m++) {
        int32_t layer = geometry->modules[m].layer, on_link = layer < 2 ? 2 << layer : HR_ROCS;
        if (link + CHIPS / on_link > HR_LINKS + 1) {
            if (++fed == HR_FIRST_FED + HR_N_FEDS)
                return hr_fail(error, HEPRECO_ERR_USAGE, "the %d FEDs of Phase-1 cannot read %d modules", HR_N_FEDS,
                               geometry->n_modules);
            HR_TRY(HR_FRAME_ROW(feds, error, fed));
            link = 1;
        }
        sim->plugs[m] = (hr_plug){det_id_of(geometry, m), fed, link, on_link};
        for (int32_t chip = 0; chip < CHIPS; chip++) {
            int32_t its_link = link + chip / on_link, roc = chip % on_link + 1;
            bool is_masked = hr_chance(random, masked_chips);
            HR_TRY(HR_FRAME_ROW(cabling, error, fed, its_link, roc, sim->plugs[m].det_id, m, chip, is_masked));
        }
        link += CHIPS / on_link;
    }
    return HEPRECO_OK;
}

static uint32_t gain_and_pedestal(hr_random *random)
{
    uint32_t gain = 72 + (uint32_t)hr_below(random, 17), pedestal = 12 + (uint32_t)hr_below(random, 9);
    int32_t drawn = hr_below(random, 2000);
    return gain | (drawn == 0 ? DEAD : drawn == 1 ? NOISY : pedestal) << 8;
}

static hepreco_status add_gains(hr_raw_sim *sim, hr_random *random, hr_dataset *conditions, hr_error *error)
{
    hr_frame *gains = hr_pixel_frame(conditions, "gains", error),
             *scale = hr_pixel_frame(conditions, "gain_scale", error);
    if (!gains || !scale)
        return error->status;
    for (int32_t m = 0; m < sim->particles.geometry.n_modules; m++) {
        uint32_t *columns = sim->gains + (size_t)m * HR_MODULE_COLS;
        for (int col = 0; col < HR_MODULE_COLS; col++) {
            columns[col] = gain_and_pedestal(random);
            columns[col] |= gain_and_pedestal(random) << 16;
        }
        HR_TRY(HR_FRAME_ROW(gains, error, m));
        HR_TRY(hr_frame_extend_list(gains, HR_COLUMN_INDEX(hr_gain_rows, columns), columns, HR_MODULE_COLS, error));
    }
    return HR_FRAME_ROW(scale, error, 0, HR_SIM_GAIN_STEP, 0, HR_SIM_PEDESTAL_STEP, DEAD, NOISY);
}

static hepreco_status add_estimator(const hr_raw_sim *sim, hr_dataset *conditions, hr_error *error)
{
    const hr_geometry *geometry = &sim->particles.geometry;
    const hr_readout_settings *sensor = &sim->readout;
    hr_frame *estimator = hr_pixel_frame(conditions, "estimator", error),
             *spot = hr_pixel_frame(conditions, "beam_spot", error);
    if (!estimator || !spot)
        return error->status;
    for (int32_t m = 0; m < geometry->n_modules; m++) {
        const hr_module *module = &geometry->modules[m];
        const hr_layer *layer = &geometry->layers[module->layer];
        double origin[3], width = -sensor->sensor_thickness * hr_sim_drift(sim, module->layer);
        hr_local_origin(module, origin);
        HR_TRY(HR_FRAME_ROW(estimator, error, m, sensor->sensor_thickness, sensor->pitch_x, sensor->pitch_y, width / 2,
                            0, width, 0, origin[0], origin[1], origin[2], layer->sigma_u, 0.2 * sensor->pitch_x,
                            0.5 * sensor->pitch_x, layer->sigma_v, 0.25 * sensor->pitch_y, 0.55 * sensor->pitch_y,
                            sensor->sensor_rows, sensor->sensor_cols));
    }
    return spot->table.n_rows ? HEPRECO_OK : HR_FRAME_ROW(spot, error, 0, 0, 0); /* raw data need one */
}

hepreco_status hr_invent_conditions(hr_raw_sim *sim, hr_arena *memory, hr_dataset *conditions, hr_error *error)
{
    int64_t n_modules = sim->particles.geometry.n_modules;
    hr_random random = hr_random_for(0, 0, HR_FIRST_FREE_STREAM + 1);
    sim->plugs = hr_arena_zeros(memory, n_modules, sizeof *sim->plugs);
    sim->gains = hr_arena_zeros(memory, n_modules * HR_MODULE_COLS, sizeof *sim->gains);
    if (!sim->plugs || !sim->gains)
        return hr_out_of_memory(error);
    HR_TRY(plug_in(sim, &random, conditions, error));
    HR_TRY(add_gains(sim, &random, conditions, error));
    return add_estimator(sim, conditions, error);
}
