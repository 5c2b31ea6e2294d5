/* The table of digis, as an input and as an output, and that of errors. */
#include "pixel/calibration.h"

/* Returns the fault of a row, or -1. */
HR_INLINE int32_t check_digi(const hr_pixel_args *args, int32_t at)
{
    const hr_digi_rows *from = &args->digis;
    if (from->module[at] < 0 || from->module[at] >= args->config.geometry.n_modules)
        return HR_BAD_DIGI_MODULE;
    const hr_sensor *sensor = &args->config.readout.sensors[from->module[at]];
    if (from->row[at] < 0 || from->row[at] >= (int32_t)sensor->x.n_pixels)
        return HR_BAD_ROW;
    if (from->col[at] < 0 || from->col[at] >= (int32_t)sensor->y.n_pixels)
        return HR_BAD_COL;
    if (from->charge)
        return from->charge[at] < 0 || from->charge[at] > UINT16_MAX ? HR_BAD_DIGI_CHARGE : -1;
    return from->adc[at] < 0 || from->adc[at] > 1023 ? HR_BAD_ADC : -1;
}

/* A pixel fires from about 1000 electrons on, so such charges are ADC counts, and would all fail the charge cut. */
HR_INLINE void check_charge_unit(const hr_team *team, const hr_pixel_args *args, hr_digis digis)
{
    enum { MOST_COUNTS = 1023, ENOUGH_DIGIS = 32 };
    int32_t n_small = 0, small = 0;
    bool has_large = false;
    HR_FOR (team, i, digis.n) {
        has_large |= digis.signal[i] > MOST_COUNTS;
        if (digis.module[i] >= 0 && n_small++ == 0)
            small = i;
    }
    if (!hr_team_any(team, has_large) && hr_team_sum(team, n_small) >= ENOUGH_DIGIS && n_small &&
        args->config.settings.readout.cluster_charge > MOST_COUNTS)
        hr_report_fault(team, HR_CHARGES_IN_COUNTS, small);
}

HR_INLINE void read_digis(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_digi_rows *from = &args->digis;
    int32_t first = from->first_row[e];
    hr_digis digis = hr_keep_digis(team, from->first_row[e + 1] - first);
    bool is_shuffled = false;
    HR_FOR (team, i, digis.n) {
        int32_t at = first + i, module = from->module[at], fault = check_digi(args, at);
        bool is_empty = module == HR_NO_DIGI || (module == HR_CMS_NO_MODULE && fault == HR_BAD_DIGI_MODULE);
        is_shuffled |= from->word && from->word[at] != i;
        digis.module[i] = HR_NO_DIGI;
        digis.pixel[i] = digis.signal[i] = 0;
        if (fault >= 0 && !is_empty)
            hr_report_fault(team, (hr_pixel_fault)fault, i);
        if (fault >= 0)
            continue;
        digis.module[i] = module;
        digis.pixel[i] = from->col[at] << 16 | from->row[at];
        digis.signal[i] =
            from->charge ? from->charge[at] : from->adc[at] << 16 | (args->config.geometry.modules[module].layer == 0);
    }
    digis.number = hr_team_any(team, is_shuffled) ? from->word + first : NULL;
    digis.has_order = from->word != NULL;
    if (from->charge)
        check_charge_unit(team, args, digis);
    else
        HR_FOR_LANES (team, i, digis.n, HR_LANES)
            hr_calibrate(&args->config.settings.readout, &args->config.readout, digis, i, digis.n, HR_LANES);
    HR_SINGLE (team)
        hr_event(args, e)->digis = digis;
}

void HR_NAME(hr_read_digis)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    if (!args->digis.charge && !args->digis.adc && !hr_stream_status(stream))
        hr_fail(&stream->error, HEPRECO_ERR_INPUT, "digis: they need the column 'charge' or 'adc'");
    hr_need_modules(stream, &args->config);
    if (!args->digis.charge)
        hr_need_gains(stream, &args->config);
    HR_RUN_TEAMS(stream, read_digis, args, n_events, 1024);
}

HR_INLINE void write_digis(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_digi_rows *to = &args->digis;
    const hr_digis digis = hr_event(args, e)->digis;
    int32_t first = to->first_row[e];
    HR_FOR (team, i, to->first_row[e + 1] - first) {
        bool is_digi = digis.module[i] >= 0;
        int32_t pixel = is_digi ? digis.pixel[i] : 0, signal = is_digi ? digis.signal[i] : 0;
        to->word[first + i] = i;
        to->module[first + i] = is_digi ? digis.module[i] : HR_NO_DIGI;
        to->row[first + i] = pixel & UINT16_MAX;
        to->col[first + i] = pixel >> 16;
        to->adc[first + i] = signal >> 16;
        to->charge[first + i] = signal & UINT16_MAX;
    }
}

HR_PIXEL_STEP(hr_write_digis, HR_RUN_TEAMS, write_digis, 1024)

HR_INLINE int32_t code_of(int32_t cause)
{
    int32_t found = 0;
#define MATCH(name, label, code) found = cause == (name) ? (code) : found;
    HR_RAW_CAUSES(MATCH)
    return found;
}

HR_INLINE void write_errors(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_error_rows *to = &args->errors;
    HR_FOR_RANGE (team, row, to->first_row[e], to->first_row[e + 1]) {
        hr_raw_error error = hr_event(args, e)->errors.at[row - to->first_row[e]];
        to->fed[row] = error.fed;
        to->cause[row] = error.cause;
        to->code[row] = code_of(error.cause);
        to->word[row] = error.word;
        to->data[row] = error.data;
        to->det_id[row] = error.det_id;
    }
}

void HR_NAME(hr_write_errors)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    HR_RUN_TEAMS(stream, write_errors, args, args->errors.n_rows ? n_events : 0, 128);
}
