/* The standalone's files are little-endian dumps of these structures. */
#ifndef HR_PIXEL_TOOLS_STANDALONE_LAYOUT_H
#define HR_PIXEL_TOOLS_STANDALONE_LAYOUT_H

#include "pixel/readout.h"
#include "pixel/tools/standalone.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the files are read as they lie in memory");

enum { HR_CMS_MODULES = 1856, HR_CMS_LAYERS = 10, HR_CMS_BARREL_LAYERS = 4, HR_CMS_LADDERS = 148 };

/* Its slots count from 1. */
typedef struct {
    uint32_t fed[HR_N_SLOTS], link[HR_N_SLOTS], roc[HR_N_SLOTS], det_id[HR_N_SLOTS], chip[HR_N_SLOTS],
        module[HR_N_SLOTS];
    uint8_t is_bad[HR_N_SLOTS];
    uint32_t n_used, padding[31], n_flags;
    uint8_t is_skipped[HR_N_SLOTS];
} hr_cabling_file;

typedef struct {
    uint32_t pointer[2];
    struct {
        uint32_t begin, end, n_cols; /* begin and end in bytes */
    } modules[2000];
    float min_pedestal, max_pedestal, min_gain, max_gain, pedestal_step, gain_step;
    uint32_t rows_averaged, n_bins, dead, noisy, n_bytes;
    uint32_t table[HR_CMS_MODULES * HR_MODULE_COLS];
} hr_gain_file;

typedef struct {
    uint8_t is_barrel, is_at_positive_z;
    uint16_t layer, module, padding;
    uint32_t det_id;
    float shift_x, shift_y, width_x, width_y, x0, y0, z0, sigma_x[3], sigma_y[3];
    float centre[3], u[3], v[3], w[3];
} hr_estimator_entry;

typedef struct {
    float barrel_thickness, disc_thickness, pitch_x, pitch_y;
    uint32_t n_modules;
    hr_estimator_entry modules[HR_CMS_MODULES];
    float ladder_z[HR_CMS_LADDERS], ladder_x[HR_CMS_LADDERS], ladder_y[HR_CMS_LADDERS], ladder_r[HR_CMS_LADDERS];
    float ladder_min_z[HR_CMS_LADDERS], ladder_max_z[HR_CMS_LADDERS], first_disc_z[2];
    uint32_t first_module[HR_CMS_LAYERS + 1];
    uint8_t layer_of_16[HR_CMS_MODULES / 16];
} hr_estimator_file;

typedef struct {
    float x, y, z, unused[8];
} hr_beam_spot_file;

typedef struct {
    uint32_t n, fed[HR_N_FEDS + 1]; /* only n of them */
} hr_fed_file;

_Static_assert(sizeof(hr_cabling_file) == 1497732 && sizeof(hr_gain_file) == 3112436 &&
                   sizeof(hr_estimator_file) == 211612 && sizeof(hr_beam_spot_file) == 44,
               "no padding but that written out");

hepreco_status hr_append_binary(const char *folder, const char *name, const void *data, size_t bytes, hr_error *error);

#endif
