/* From ADC counts to electrons. */
#ifndef HR_PIXEL_CALIBRATION_H
#define HR_PIXEL_CALIBRATION_H

#include "offload/columns.h"
#include "pixel/stage.h"

HR_INLINE hr_ints hr_charge_on_curve(const hr_readout_settings *settings, hr_ints adc)
{
    hr_floats steep = (float)settings->adc_kink + settings->adc_slope * (hr_to_floats(adc - settings->adc_kink) + 0.5F);
    hr_floats counts = hr_select(adc < settings->adc_kink, hr_to_floats(adc) + 0.5F, steep);
    hr_ints above = hr_to_ints(hr_min(settings->adc_gain * counts, hr_floats_of(UINT16_MAX)));
    return hr_min(above + settings->adc_threshold, hr_ints_of(UINT16_MAX));
}

/* One digi in each lane, with the members of hr_digis. */
typedef struct {
    hr_ints module, pixel, signal;
} hr_digi_lanes;

HR_INLINE hr_ints hr_gain_index(hr_digi_lanes digi)
{
    return (digi.module >= 0) & (digi.module * HR_MODULE_COLS + (digi.pixel >> 16));
}

/* The gains are larger than a CPU's cache. Neighbouring digis mostly share a cache line. */
HR_INLINE void hr_prefetch_gains(const hr_readout *readout, hr_digi_lanes digi)
{
    if (!readout->gains)
        return;
    hr_ints index = hr_gain_index(digi);
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane += 2)
        hr_prefetch(readout->gains + index[lane]);
}

/* Fills in the charges. Until then each signal's lowest bit says whether the digi is in layer 0.
 * The digis of a dead or noisy column go. */
HR_INLINE hr_digi_lanes hr_with_charge(const hr_readout_settings *settings, const hr_readout *readout,
                                       hr_digi_lanes digi)
{
    hr_ints adc = digi.signal >> 16;
    if (settings->calibration == HR_CALIBRATE_BY_CURVE)
        return (hr_digi_lanes){digi.module, digi.pixel, adc << 16 | hr_charge_on_curve(settings, adc)};
    hr_mask is_digi = digi.module >= 0, in_layer0 = (digi.signal & 1) != 0;
    hr_ints bytes = hr_gather(readout->gains, hr_gain_index(digi));
    bytes = hr_select((digi.pixel & UINT16_MAX) >= HR_ROC_ROWS, bytes >> 16, bytes);
    hr_ints pedestal_byte = bytes >> 8 & UINT8_MAX;
    hr_floats gain = hr_to_floats(bytes & UINT8_MAX) * readout->gain_step + readout->min_gain;
    hr_floats pedestal = hr_to_floats(pedestal_byte) * readout->pedestal_step + readout->min_pedestal;
    hr_floats factor =
        hr_select(in_layer0, hr_floats_of(settings->vcal_factor_layer0), hr_floats_of(settings->vcal_factor));
    hr_floats offset =
        hr_select(in_layer0, hr_floats_of(settings->vcal_offset_layer0), hr_floats_of(settings->vcal_offset));
    hr_floats electrons = (hr_to_floats(adc) * gain - pedestal * gain) * factor + offset;
    float most_charge = settings->charge_overflow == HR_CHARGE_WRAPS ? 1e9F : UINT16_MAX;
    hr_ints charge = hr_to_ints(hr_min(hr_max(electrons, hr_floats_of(100)), hr_floats_of(most_charge)));
    hr_mask is_masked = is_digi & ((pedestal_byte == readout->dead) | (pedestal_byte == readout->noisy));
    return (hr_digi_lanes){digi.module | is_masked, digi.pixel, adc << 16 | (charge & UINT16_MAX)};
}

/* The same for the digis from i on, in place. It reads none from `end` on, and stores `count`. */
HR_INLINE void hr_calibrate(const hr_readout_settings *settings, const hr_readout *readout, hr_digis digis, int32_t i,
                            int32_t end, int32_t count)
{
    hr_digi_lanes digi = {hr_load_column(digis.module, i, end), hr_load_column(digis.pixel, i, end),
                          hr_load_column(digis.signal, i, end)};
    digi = hr_with_charge(settings, readout, digi);
    hr_store_some(digis.module + i, digi.module, count);
    hr_store_some(digis.signal + i, digi.signal, count);
}

HR_INLINE hr_digis hr_keep_digis(hr_team *team, int32_t n)
{
    hr_digis digis = {.n = n, .has_order = true};
    digis.module = HR_KEEP(team, int32_t, n);
    digis.pixel = HR_KEEP(team, int32_t, n);
    digis.signal = HR_KEEP(team, int32_t, n);
    return digis;
}

/* On the host: fails the stream, and so every later launch, unless the conditions are there. */
static inline void hr_need_conditions(hr_stream *stream, bool are_there, const char *purpose, const char *conditions)
{
    if (!are_there && !hr_stream_status(stream))
        hr_fail(&stream->error, HEPRECO_ERR_USAGE, "%s needs the conditions %s", purpose, conditions);
}

static inline void hr_need_gains(hr_stream *stream, const hr_pixel_config *config)
{
    hr_need_conditions(stream, config->readout.gains || config->settings.readout.calibration != HR_CALIBRATE_BY_GAINS,
                       "turning ADC counts into charges", "'gains' and 'gain_scale' (gain.bin)");
}

static inline void hr_need_modules(hr_stream *stream, const hr_pixel_config *config)
{
    hr_need_conditions(stream, config->readout.sensors, "an input of digis or clusters",
                       "'modules', with this detector");
}

#endif
