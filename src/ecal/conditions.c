/* From the tables of conditions, where there are any, to a record for every crystal. */
#include "ecal/config.h"
#include "math/algebra.h"

#include <inttypes.h>
#include <string.h>

#define PLACE(column) HR_COLUMN_INDEX(hr_ecal_channels, column)
#define VALUE(column, otherwise) (row >= 0 && channels->column ? channels->column[row] : (otherwise))

extern const hr_kind hr_ecal_kind;

/* For a run of columns. They are wide of anything real, and keep every result finite. */
typedef struct {
    int first, last;
    float least, greatest;
} range;

static const range channel_ranges[] = {{PLACE(mean12), PLACE(rms1), 0, 4096},
                                       {PLACE(g12over6), PLACE(g6over1), 0.01F, 100},
                                       {PLACE(time_const), PLACE(time_const), -1e3F, 1e3F},
                                       {PLACE(t0), PLACE(t11), -10, 10},
                                       {PLACE(t2), PLACE(t2), 0.1F, 10},
                                       {PLACE(intercalib), PLACE(intercalib), 0, 1e4F},
                                       {PLACE(p1), PLACE(ref), -1e4F, 1e4F},
                                       {PLACE(alpha), PLACE(alpha), -100, 100},
                                       {PLACE(mean_x12), PLACE(rms_x1), 0, 4096},
                                       {PLACE(gain12over6), PLACE(gain6over1), 0.01F, 100},
                                       {0}};
static const range covariance_ranges[] = {{1, HR_TRIANGLE(HR_ECAL_SHAPE), -1, 1}, {0}};

/* A row of -1 is the whole table. */
static hepreco_status blame(hr_error *error, int table, int32_t row)
{
    error->table = hr_ecal_kind.conditions[table].name;
    error->row = row;
    return row < 0 ? error->status : hr_locate(error, "%s, row %" PRId32, error->table, row);
}

static hepreco_status check_row(const hr_rows *rows, int table, const range *ranges, int32_t row, hr_error *error)
{
    for (; ranges->first; ranges++)
        for (int c = ranges->first; c <= ranges->last; c++) {
            const float *column = rows->column[c];
            if (column && !(column[row] >= ranges->least && column[row] <= ranges->greatest))
                return hr_fail(error, HEPRECO_ERR_INPUT, "id %" PRIu32 " has %s %g, which must be from %g to %g",
                               ((const uint32_t *)rows->column[0])[row], hr_ecal_kind.conditions[table].columns[c].name,
                               column[row], ranges->least, ranges->greatest);
        }
    return HEPRECO_OK;
}

/* Checks a table whose first column is the id, and finds each crystal's row in it, or -1. */
static hepreco_status find_rows(hr_setup *setup, int table, const range *ranges, int32_t *row_of, hr_error *error)
{
    const hr_rows *rows = &setup->conditions[table];
    memset(row_of, 0xFF, sizeof *row_of * HEPRECO_ECAL_CRYSTALS);
    for (int32_t row = 0; row < rows->n_rows; row++) {
        uint32_t id = ((const uint32_t *)rows->column[0])[row];
        int32_t index = hepreco_ecal_index(id);
        if (index < 0 || row_of[index] >= 0) {
            hr_fail(error, HEPRECO_ERR_INPUT, "id %" PRIu32 " is %s", id,
                    index < 0 ? "no ECAL crystal" : "listed twice");
            return blame(error, table, row);
        }
        if (check_row(rows, table, ranges, row, error))
            return blame(error, table, row);
        row_of[index] = row;
    }
    return HEPRECO_OK;
}

/* A part of a template, or of three values in time, is more likely a misspelt column than meant. */
static hepreco_status check_whole(const hr_rows *rows, int table, int first, int last, int alone, hr_error *error)
{
    const hr_schema *schema = &hr_ecal_kind.conditions[table];
    int present = -1, absent = -1;
    for (int c = last; c >= first; c--)
        if (!rows->column[c])
            absent = c;
        else if (c != alone)
            present = c;
    if (present < 0 || absent < 0)
        return HEPRECO_OK;
    hr_fail(error, HEPRECO_ERR_INPUT, "the column '%s' is missing, though '%s' is there", schema->columns[absent].name,
            schema->columns[present].name);
    return blame(error, table, -1);
}

static hepreco_status adopt_cmssw_names(hr_ecal_channels *channels, hr_error *error)
{
    const hr_column_spec *specs = hr_ecal_kind.conditions[HR_ECAL_CHANNELS].columns;
    void **column = channels->rows.column;
    for (int own = PLACE(mean12), other = PLACE(mean_x12); own <= PLACE(g6over1); own++, other++) {
        if (column[own] && column[other]) {
            hr_fail(error, HEPRECO_ERR_INPUT, "the columns '%s' and '%s' are the same constant: keep one",
                    specs[own].name, specs[other].name);
            return blame(error, HR_ECAL_CHANNELS, -1);
        }
        column[own] = column[own] ? column[own] : column[other];
    }
    return HEPRECO_OK;
}

/* A table of status codes alone lists the exceptions, and the other crystals are known to be good. */
static bool has_measurements(const hr_ecal_channels *channels)
{
    for (int c = PLACE(mean12); c < PLACE(status); c++)
        if (channels->rows.column[c])
            return true;
    return false;
}

static void mark_unlisted(hr_ecal_config *config, int32_t index)
{
    float *flags = &((hr_ecal_calibration *)config->host.calibrations)[index].flags;
    config->is_unlisted[index] = true;
    if (config->host.settings.unlisted_crystals == HR_ECAL_FLAG_UNLISTED && *flags >= 0)
        *flags = (float)((int32_t)*flags | HR_ECAL_HIT_POOR_CALIBRATION);
}

static void fill_crystal(hr_ecal_config *config, const hr_ecal_channels *channels, int32_t index, int32_t row)
{
    bool in_endcap = index >= HEPRECO_ECAL_BARREL_CRYSTALS;
    const hr_ecal_nominal *nominal = &config->nominal[in_endcap];
    /* Cross-correlation measures from the crystal's own template, which has the delay that time_const undoes. */
    bool needs_constant = config->host.settings.timing != HR_ECAL_CROSS_CORRELATION || !channels->t0 ||
                          config->host.settings.correlation_time_const;
    hr_ecal_crystal crystal = {.mean12 = VALUE(mean12, 200),
                               .rms12 = VALUE(rms12, nominal->rms12),
                               .time_shift = (needs_constant ? VALUE(time_const, 0) : 0) + nominal->time_offset_ns,
                               .covariance = in_endcap};
    for (int k = 0; k < HR_ECAL_SHAPE; k++)
        crystal.shape[k] =
            row >= 0 && channels->t0 ? ((const float *)channels->rows.column[PLACE(t0) + k])[row] : nominal->shape[k];
    ((hr_ecal_crystal *)config->host.crystals)[index] = crystal;
    ((hr_ecal_gains *)config->host.gains)[index] = (hr_ecal_gains){.mean6 = VALUE(mean6, 200),
                                                                   .mean1 = VALUE(mean1, 200),
                                                                   .rms6 = VALUE(rms6, 0.8F * crystal.rms12),
                                                                   .rms1 = VALUE(rms1, 0.57F * crystal.rms12),
                                                                   .scale6 = VALUE(g12over6, 2),
                                                                   .scale1 = VALUE(g12over6, 2) * VALUE(g6over1, 6)};
    hr_ecal_laser *lasers = (hr_ecal_laser *)config->host.lasers;
    ((hr_ecal_calibration *)config->host.calibrations)[index] =
        (hr_ecal_calibration){.gev_per_count = nominal->gev_per_count * VALUE(intercalib, 1),
                              .time_shift = crystal.time_shift,
                              .flags = config->status_flags[VALUE(status, 0) % HR_ECAL_STATUS_CODES],
                              .region = lasers ? (float)hepreco_ecal_laser_region(hepreco_ecal_id_at(index)) : 0};
    float p = VALUE(p2, 1), l = VALUE(l2, 1);
    if (lasers)
        lasers[index] = (hr_ecal_laser){
            {VALUE(p1, p), p, VALUE(p3, p)}, {VALUE(l1, l), l, VALUE(l3, l)}, VALUE(ref, 1), VALUE(alpha, 1)};
}

static hepreco_status read_channels(hr_setup *setup, hr_ecal_config *config, int32_t *row_of, hr_error *error)
{
    hr_ecal_channels channels = {.rows = setup->conditions[HR_ECAL_CHANNELS]};
    HR_TRY(check_whole(&channels.rows, HR_ECAL_CHANNELS, PLACE(t0), PLACE(t11), -1, error));
    HR_TRY(check_whole(&channels.rows, HR_ECAL_CHANNELS, PLACE(p1), PLACE(p3), PLACE(p2), error));
    HR_TRY(check_whole(&channels.rows, HR_ECAL_CHANNELS, PLACE(l1), PLACE(l3), PLACE(l2), error));
    if ((channels.p1 || channels.l1) && !setup->conditions[HR_ECAL_LASER_TIMES].first_row)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the channels have three laser values, but there are no laser_times");
    HR_TRY(find_rows(setup, HR_ECAL_CHANNELS, channel_ranges, row_of, error));
    HR_TRY(adopt_cmssw_names(&channels, error));
    hr_ecal_constants *host = &config->host;
    config->is_unlisted = hr_setup_take(setup, HEPRECO_ECAL_CRYSTALS * sizeof *config->is_unlisted);
    host->crystals = hr_setup_take(setup, HEPRECO_ECAL_CRYSTALS * sizeof *host->crystals);
    host->gains = hr_setup_take(setup, HEPRECO_ECAL_CRYSTALS * sizeof *host->gains);
    host->calibrations = hr_setup_take(setup, HEPRECO_ECAL_CRYSTALS * sizeof *host->calibrations);
    if (channels.p2 || channels.l2 || channels.ref)
        host->lasers = hr_setup_take(setup, HEPRECO_ECAL_CRYSTALS * sizeof *host->lasers);
    if (hr_stream_status(setup->stream))
        return hr_out_of_memory(error);
    bool is_measured = has_measurements(&channels);
    for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++) {
        fill_crystal(config, &channels, index, row_of[index]);
        if (row_of[index] < 0 && is_measured)
            mark_unlisted(config, index);
    }
    return HEPRECO_OK;
}

/* They are stored in the crystals' order, in which digis usually come. */
static hepreco_status read_covariances(hr_setup *setup, hr_ecal_config *config, int32_t *row_of, hr_error *error)
{
    const hr_rows *rows = &setup->conditions[HR_ECAL_COVARIANCES];
    HR_TRY(find_rows(setup, HR_ECAL_COVARIANCES, covariance_ranges, row_of, error));
    hr_ecal_covariance *covariances = hr_setup_take(setup, (2 + (size_t)rows->n_rows) * sizeof *covariances);
    if (!covariances)
        return hr_out_of_memory(error);
    covariances[0] = config->nominal[0].covariance;
    covariances[1] = config->nominal[1].covariance;
    for (int32_t index = 0, place = 2; index < HEPRECO_ECAL_CRYSTALS; index++) {
        if (row_of[index] < 0 && rows->first_row)
            mark_unlisted(config, index);
        if (row_of[index] < 0)
            continue;
        for (int k = 0; k < HR_TRIANGLE(HR_ECAL_SHAPE); k++)
            covariances[place].element[k] = ((const float *)rows->column[1 + k])[row_of[index]];
        ((hr_ecal_crystal *)config->host.crystals)[index].covariance = (float)place++;
    }
    config->host.covariances = covariances;
    return HEPRECO_OK;
}

static hepreco_status read_laser_times(hr_setup *setup, hr_ecal_config *config, hr_error *error)
{
    const hr_ecal_laser_times times = {.rows = setup->conditions[HR_ECAL_LASER_TIMES]};
    if (!times.first_row)
        return HEPRECO_OK;
    HR_TRY(check_whole(&times.rows, HR_ECAL_LASER_TIMES, HR_COLUMN_INDEX(hr_ecal_laser_times, lt1),
                       HR_COLUMN_INDEX(hr_ecal_laser_times, lt3), -1, error));
    hr_ecal_stamps *stamps = hr_setup_take(setup, (HEPRECO_ECAL_LASER_REGIONS + 1) * sizeof *stamps);
    if (!stamps)
        return hr_out_of_memory(error);
    bool is_listed[HEPRECO_ECAL_LASER_REGIONS + 1] = {false};
    for (int32_t row = 0; row < times.n_rows; row++) {
        int32_t region = times.region[row];
        uint64_t t1 = times.t1[row], t2 = times.t2[row], t3 = times.t3[row];
        hr_ecal_stamps own = {{t1, t2, t3}, {t1, t2, t3}};
        if (times.lt1)
            own = (hr_ecal_stamps){{t1, t2, t3}, {times.lt1[row], times.lt2[row], times.lt3[row]}};
        for (int k = 0; k < 3 && config->host.settings.laser_extrapolation == HR_ECAL_LASER_LIMITED; k++) {
            own.laser[k] = hr_ecal_packed_time(own.laser[k]);
            own.linear[k] = hr_ecal_packed_time(own.linear[k]);
        }
        const char *fault = region < 1 || region > HEPRECO_ECAL_LASER_REGIONS ? "is not from 1 to 92"
                            : is_listed[region]                               ? "is listed twice"
                            : own.laser[0] > own.laser[1] || own.laser[1] > own.laser[2] ||
                                    own.linear[0] > own.linear[1] || own.linear[1] > own.linear[2]
                                ? "has times that fall"
                                : NULL;
        if (fault) {
            hr_fail(error, HEPRECO_ERR_INPUT, "region %" PRId32 " %s", region, fault);
            return blame(error, HR_ECAL_LASER_TIMES, row);
        }
        is_listed[region] = true;
        stamps[region] = own;
    }
    config->host.stamps = stamps;
    return HEPRECO_OK;
}

hepreco_status hr_read_ecal_conditions(hr_setup *setup, hr_ecal_config *config, hr_error *error)
{
    int32_t *row_of = hr_setup_take(setup, sizeof *row_of * HEPRECO_ECAL_CRYSTALS);
    if (!row_of)
        return hr_out_of_memory(error);
    HR_TRY(read_channels(setup, config, row_of, error));
    HR_TRY(read_covariances(setup, config, row_of, error));
    return read_laser_times(setup, config, error);
}
