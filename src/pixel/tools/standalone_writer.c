/* From the pixel chain's conditions tables to the standalone's files. */
#include "pixel/tools/standalone_layout.h"

#include "pixel/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_fed_file feds;
    hr_cabling_file cabling;
    hr_gain_file gains;
    hr_estimator_file estimator;
    hr_beam_spot_file beam_spot;
} folder_image;

#define ROWS(type, name) ((type){.rows = hr_frame_rows(hr_dataset_find(conditions, name))})

static void fill_cabling(const hr_dataset *conditions, folder_image *image)
{
    hr_cabling_file *file = &image->cabling;
    const hr_cabling_rows map = ROWS(hr_cabling_rows, "cabling");
    const hr_fed_rows feds = ROWS(hr_fed_rows, "feds");
    for (; image->feds.n < (uint32_t)feds.n_rows; image->feds.n++)
        image->feds.fed[image->feds.n] = (uint32_t)feds.fed[image->feds.n];
    file->n_flags = HR_N_SLOTS;
    file->n_used = HR_N_SLOTS - 1;
    for (uint32_t slot = 1; slot < HR_N_SLOTS; slot++) {
        file->fed[slot] = HR_FIRST_FED + (slot - 1) / (HR_LINKS * HR_ROCS);
        file->link[slot] = (slot - 1) / HR_ROCS % HR_LINKS + 1;
        file->roc[slot] = (slot - 1) % HR_ROCS + 1;
        file->det_id[slot] = file->chip[slot] = file->module[slot] = HR_CMS_NO_MODULE;
        file->is_bad[slot] = file->is_skipped[slot] = true;
    }
    for (int32_t i = 0; i < map.n_rows; i++) {
        int32_t slot = hr_cabling_slot(map.fed[i], map.link[i], map.roc[i]) + 1;
        file->det_id[slot] = image->estimator.modules[map.module[i]].det_id = map.det_id[i];
        file->chip[slot] = (uint32_t)map.chip[i];
        file->module[slot] = (uint32_t)map.module[i];
        file->is_bad[slot] = map.masked[i] != 0;
        file->is_skipped[slot] = false;
    }
}

static void fill_gains(const hr_dataset *conditions, hr_gain_file *file)
{
    const hr_gain_scale_rows scale = ROWS(hr_gain_scale_rows, "gain_scale");
    for (uint32_t m = 0; m < HR_CMS_MODULES; m++) {
        file->modules[m].begin = 4 * HR_MODULE_COLS * m;
        file->modules[m].end = 4 * HR_MODULE_COLS * (m + 1);
        file->modules[m].n_cols = HR_MODULE_COLS;
    }
    file->n_bins = 253;
    file->min_gain = *scale.min_gain;
    file->gain_step = *scale.gain_step;
    file->max_gain = file->min_gain + file->gain_step * (float)file->n_bins;
    file->min_pedestal = *scale.min_pedestal;
    file->pedestal_step = *scale.pedestal_step;
    file->max_pedestal = file->min_pedestal + file->pedestal_step * (float)file->n_bins;
    file->rows_averaged = HR_ROC_ROWS;
    file->dead = (uint32_t)*scale.dead;
    file->noisy = (uint32_t)*scale.noisy;
    file->n_bytes = sizeof file->table;
    memcpy(file->table, ROWS(hr_gain_rows, "gains").columns, sizeof file->table);
}

/* The mean places of the ladders, and of the first discs. */
static void fill_averages(hr_estimator_file *file)
{
    const float half_length = 3.24F; /* cm, of a module */
    for (int ladder = 0; ladder < HR_CMS_LADDERS; ladder++) {
        const hr_estimator_entry *first = &file->modules[8 * (size_t)ladder], *last = first + 7;
        file->ladder_x[ladder] = (first->centre[0] + last->centre[0]) / 2;
        file->ladder_y[ladder] = (first->centre[1] + last->centre[1]) / 2;
        file->ladder_z[ladder] = (first->centre[2] + last->centre[2]) / 2;
        file->ladder_r[ladder] =
            sqrtf(file->ladder_x[ladder] * file->ladder_x[ladder] + file->ladder_y[ladder] * file->ladder_y[ladder]);
        file->ladder_min_z[ladder] = fminf(first->centre[2], last->centre[2]) - half_length;
        file->ladder_max_z[ladder] = fmaxf(first->centre[2], last->centre[2]) + half_length;
    }
    for (int side = 0; side < 2; side++)
        file->first_disc_z[side] = file->modules[file->first_module[HR_CMS_BARREL_LAYERS + 3 * side]].centre[2];
}

static void fill_estimator(const hr_dataset *conditions, hr_estimator_file *file)
{
    const hr_estimator_rows from = ROWS(hr_estimator_rows, "estimator");
    const hr_module_rows at = ROWS(hr_module_rows, "modules");
    file->barrel_thickness = from.thickness[0];
    file->disc_thickness = from.thickness[HR_CMS_MODULES - 1];
    file->pitch_x = from.pitch_x[0];
    file->pitch_y = from.pitch_y[0];
    file->n_modules = HR_CMS_MODULES;
    for (int m = 0; m < HR_CMS_MODULES; m++) {
        int layer = at.layer[m], disc = layer - HR_CMS_BARREL_LAYERS;
        hr_estimator_entry *entry = &file->modules[m];
        *entry = (hr_estimator_entry){disc < 0,
                                      at.z[m] > 0,
                                      (uint16_t)(1 + (disc < 0 ? layer : disc % 3)),
                                      (uint16_t)m,
                                      0,
                                      entry->det_id,
                                      from.shift_x[m],
                                      from.shift_y[m],
                                      from.width_x[m],
                                      from.width_y[m],
                                      from.x0[m],
                                      from.y0[m],
                                      from.z0[m],
                                      {from.sigma_x[m], from.sigma_x_one[m], from.sigma_x_big[m]},
                                      {from.sigma_y[m], from.sigma_y_one[m], from.sigma_y_big[m]},
                                      {at.x[m], at.y[m], at.z[m]},
                                      {at.ux[m], at.uy[m], at.uz[m]},
                                      {at.vx[m], at.vy[m], at.vz[m]},
                                      {0}};
        for (int i = 0; i < 3; i++)
            entry->w[i] = entry->u[(i + 1) % 3] * entry->v[(i + 2) % 3] - entry->u[(i + 2) % 3] * entry->v[(i + 1) % 3];
        file->first_module[layer + 1] = (uint32_t)m + 1;
        file->layer_of_16[m / 16] = (uint8_t)layer;
    }
    fill_averages(file);
}

static bool has_cms_layers(const hr_dataset *conditions)
{
    static const int32_t first_module[] = {0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, HR_CMS_MODULES};
    const hr_module_rows modules = ROWS(hr_module_rows, "modules");
    for (int32_t m = 0; m < modules.n_rows; m++)
        if (modules.layer[m] >= HR_CMS_LAYERS || m < first_module[modules.layer[m]] ||
            m >= first_module[modules.layer[m] + 1])
            return false;
    return modules.n_rows == HR_CMS_MODULES;
}

static hepreco_status write_image(const char *folder, const folder_image *image, hr_error *error)
{
    HR_TRY(hr_append_binary(folder, "fedIds.bin", &image->feds, 4 * ((size_t)image->feds.n + 1), error));
    HR_TRY(hr_append_binary(folder, "cablingMap.bin", &image->cabling, sizeof image->cabling, error));
    HR_TRY(hr_append_binary(folder, "gain.bin", &image->gains, sizeof image->gains, error));
    HR_TRY(hr_append_binary(folder, "cpefast.bin", &image->estimator, sizeof image->estimator, error));
    return hr_append_binary(folder, "beamspot.bin", &image->beam_spot, sizeof image->beam_spot, error);
}

hepreco_status hr_write_standalone_conditions(const char *folder, const hr_dataset *conditions, hr_error *error)
{
    if (!has_cms_layers(conditions))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "the standalone's files hold only the 1856 modules of Phase-1, in its layers");
    folder_image *image = calloc(1, sizeof *image);
    if (!image)
        return hr_out_of_memory(error);
    const hr_beam_spot_rows spot = ROWS(hr_beam_spot_rows, "beam_spot");
    image->beam_spot = (hr_beam_spot_file){*spot.x, *spot.y, *spot.z, {0}};
    fill_cabling(conditions, image);
    fill_gains(conditions, &image->gains);
    fill_estimator(conditions, &image->estimator);
    hepreco_status status = write_image(folder, image, error);
    free(image);
    return status;
}
