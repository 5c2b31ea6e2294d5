/* From the standalone's conditions files to the pixel chain's tables. The files have no magic numbers, so each is
 * known by its size and by the numbers that are the same in all of its kind. */
#include "pixel/tools/standalone_layout.h"

#include "io/reader.h"

#include <limits.h>
#include <math.h>

#define REFUSE(...) hr_fail(error, HEPRECO_ERR_INPUT, __VA_ARGS__)

static hepreco_status take_feds(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error)
{
    enum { PILOT_BLADE = 40 }; /* a FED of 2016, which CMS lists and does not unpack */
    const hr_fed_file *file = data;
    if (bytes != 4 * ((size_t)file->n + 1))
        return REFUSE("it has %zu bytes, which is not a count and that many FEDs", bytes);
    hr_frame *feds = hr_pixel_frame(conditions, "feds", error);
    if (!feds)
        return error->status;
    bool is_listed[HR_N_FEDS] = {false};
    for (const uint32_t *fed = file->fed; fed < file->fed + file->n; fed++) {
        if (*fed == PILOT_BLADE)
            continue;
        if (*fed - HR_FIRST_FED >= HR_N_FEDS || is_listed[*fed - HR_FIRST_FED])
            return REFUSE("FED %u is repeated, or not within 1200 to 1349", *fed);
        is_listed[*fed - HR_FIRST_FED] = true;
        HR_TRY(HR_FRAME_ROW(feds, error, *fed));
    }
    return HEPRECO_OK;
}

static hepreco_status take_cabling(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error)
{
    (void)bytes;
    const hr_cabling_file *file = data;
    if (file->n_flags != HR_N_SLOTS || file->n_used > HR_N_SLOTS)
        return REFUSE("it counts %u slots, %u of them in use, where there are %d", file->n_flags, file->n_used,
                      HR_N_SLOTS);
    hr_frame *cabling = hr_pixel_frame(conditions, "cabling", error);
    if (!cabling)
        return error->status;
    for (uint32_t slot = 1; slot <= file->n_used && slot < HR_N_SLOTS; slot++) {
        if (file->module[slot] == HR_CMS_NO_MODULE)
            continue;
        uint32_t fed = HR_FIRST_FED + (slot - 1) / (HR_LINKS * HR_ROCS), link = (slot - 1) / HR_ROCS % HR_LINKS + 1;
        uint32_t roc = (slot - 1) % HR_ROCS + 1;
        if (file->fed[slot] != fed || file->link[slot] != link || file->roc[slot] != roc ||
            file->module[slot] >= HR_CMS_MODULES || file->chip[slot] >= 16)
            return REFUSE("slot %u does not lead from FED %u, link %u, roc %u to a chip of a module", slot, fed, link,
                          roc);
        HR_TRY(HR_FRAME_ROW(cabling, error, fed, link, roc, file->det_id[slot], file->module[slot], file->chip[slot],
                            file->is_bad[slot] || file->is_skipped[slot]));
    }
    return HEPRECO_OK;
}

static hepreco_status take_gains(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error)
{
    (void)bytes;
    const hr_gain_file *file = data;
    if (file->n_bytes != sizeof file->table || file->rows_averaged != HR_ROC_ROWS)
        return REFUSE("it speaks of %u bytes and of %u rows for each gain, not of %zu and %d", file->n_bytes,
                      file->rows_averaged, sizeof file->table, HR_ROC_ROWS);
    if (!isfinite(file->min_gain + file->gain_step + file->min_pedestal + file->pedestal_step))
        return REFUSE("its scales are not numbers");
    hr_frame *gains = hr_pixel_frame(conditions, "gains", error),
             *scale = hr_pixel_frame(conditions, "gain_scale", error);
    if (!gains || !scale)
        return error->status;
    for (int m = 0; m < HR_CMS_MODULES; m++) {
        uint32_t begin = file->modules[m].begin, end = file->modules[m].end;
        if (file->modules[m].n_cols != HR_MODULE_COLS || begin % 4 || begin > end || end > sizeof file->table ||
            end - begin != 4 * HR_MODULE_COLS)
            return REFUSE("module %d does not have 4 bytes for each of %d columns", m, HR_MODULE_COLS);
        HR_TRY(HR_FRAME_ROW(gains, error, m));
        HR_TRY(hr_frame_extend_list(gains, HR_COLUMN_INDEX(hr_gain_rows, columns), file->table + begin / 4,
                                    HR_MODULE_COLS, error));
    }
    return HR_FRAME_ROW(scale, error, file->min_gain, file->gain_step, file->min_pedestal, file->pedestal_step,
                        (int32_t)file->dead, (int32_t)file->noisy);
}

static hepreco_status take_estimator(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error)
{
    (void)bytes;
    const hr_estimator_file *file = data;
    if (file->n_modules != HR_CMS_MODULES || file->first_module[0] != 0 ||
        file->first_module[HR_CMS_LAYERS] != HR_CMS_MODULES)
        return REFUSE("it counts %u modules, and its layers have those from %u to %u, where there are %d",
                      file->n_modules, file->first_module[0], file->first_module[HR_CMS_LAYERS], HR_CMS_MODULES);
    hr_frame *estimator = hr_pixel_frame(conditions, "estimator", error),
             *modules = hr_pixel_frame(conditions, "modules", error);
    if (!estimator || !modules)
        return error->status;
    for (uint32_t m = 0, layer = 0; m < HR_CMS_MODULES; m++) {
        const hr_estimator_entry *at = &file->modules[m];
        while (m >= file->first_module[layer + 1])
            layer++;
        HR_TRY(HR_FRAME_ROW(modules, error, m, layer, at->centre[0], at->centre[1], at->centre[2], at->u[0], at->u[1],
                            at->u[2], at->v[0], at->v[1], at->v[2]));
        HR_TRY(HR_FRAME_ROW(estimator, error, m, at->is_barrel ? file->barrel_thickness : file->disc_thickness,
                            file->pitch_x, file->pitch_y, at->shift_x, at->shift_y, at->width_x, at->width_y, at->x0,
                            at->y0, at->z0, at->sigma_x[0], at->sigma_x[1], at->sigma_x[2], at->sigma_y[0],
                            at->sigma_y[1], at->sigma_y[2], HR_MODULE_ROWS, HR_MODULE_COLS));
    }
    return HEPRECO_OK;
}

static hepreco_status take_beam_spot(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error)
{
    (void)bytes;
    const hr_beam_spot_file *file = data;
    if (!(fabsf(file->x) < 2 && fabsf(file->y) < 2 && fabsf(file->z) < 50) || fpclassify(file->x) == FP_SUBNORMAL)
        return REFUSE("(%g, %g, %g) cm is no place in the beam pipe", (double)file->x, (double)file->y,
                      (double)file->z);
    hr_frame *spot = hr_pixel_frame(conditions, "beam_spot", error);
    return spot ? HR_FRAME_ROW(spot, error, file->x, file->y, file->z) : error->status;
}

typedef struct {
    const char *name, *kind;
    size_t least_bytes, bytes;
    hepreco_status (*take)(const void *data, size_t bytes, hr_dataset *conditions, hr_error *error);
} conditions_file;

#define OF_SIZE(type) sizeof(type), sizeof(type)

static const conditions_file files[] = {
    {"fedIds.bin", "a list of FEDs", 0, sizeof(hr_fed_file), take_feds},
    {"cablingMap.bin", "a cabling map", OF_SIZE(hr_cabling_file), take_cabling},
    {"gain.bin", "a table of gains", OF_SIZE(hr_gain_file), take_gains},
    {"cpefast.bin", "a position estimator", OF_SIZE(hr_estimator_file), take_estimator},
    {"beamspot.bin", "a beam spot", OF_SIZE(hr_beam_spot_file), take_beam_spot},
};

static hepreco_status check_and_take(const conditions_file *file, const void *data, size_t bytes,
                                     hr_dataset *conditions, hr_error *error)
{
    if (bytes > file->bytes)
        return REFUSE("it has more than %zu bytes", file->bytes);
    if (bytes < file->least_bytes)
        return REFUSE("it has %zu bytes instead of %zu", bytes, file->bytes);
    return file->take(data, bytes, conditions, error);
}

hepreco_status hr_read_standalone_conditions(const char *folder, bool needs_all, hr_dataset *conditions,
                                             hr_error *error)
{
    for (const conditions_file *file = files; file < files + HR_COUNT(files); file++) {
        char path[PATH_MAX];
        if (!hr_find_file(path, folder, file->name)) {
            if (needs_all)
                return REFUSE("%s: there is no %s or %s.gz, and raw data need %s", folder, file->name, file->name,
                              file->kind);
            continue;
        }
        hr_input input;
        hepreco_status status = hr_input_load(&input, path, (int64_t)file->bytes, error);
        if (!status && (status = check_and_take(file, input.buffer.at, (size_t)input.buffer.n, conditions, error)) ==
                           HEPRECO_ERR_INPUT)
            hr_locate(error, "%s is not %s", path, file->kind);
        hr_input_close(&input);
        HR_TRY(status);
    }
    return HEPRECO_OK;
}
