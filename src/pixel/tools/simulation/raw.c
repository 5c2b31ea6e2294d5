/* From the pixels' charges to ADC counts, and from those to FED fragments or digis. */
#include "pixel/tools/simulation/raw.h"

#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel/tools/standalone.h"

#include <math.h>

static uint32_t adc_by_gains(const hr_raw_sim *sim, const hr_lit_pixel *pixel)
{
    const hr_readout_settings *readout = &sim->readout;
    uint32_t bytes = sim->gains[pixel->module * HR_MODULE_COLS + pixel->col] >> (pixel->row < HR_ROC_ROWS ? 0 : 16);
    double vcal = sim->particles.geometry.modules[pixel->module].layer == 0
                      ? (pixel->electrons - readout->vcal_offset_layer0) / readout->vcal_factor_layer0
                      : (pixel->electrons - readout->vcal_offset) / readout->vcal_factor;
    double counts = vcal / ((float)(bytes & 255) * HR_SIM_GAIN_STEP) + (float)(bytes >> 8 & 255) * HR_SIM_PEDESTAL_STEP;
    return (uint32_t)fmax(fmin(counts + 0.5, 255), 0);
}

static int32_t adc_on_curve(const hr_readout_settings *readout, double electrons)
{
    const double most = 15; /* the chip of Phase-2 has four bits */
    double counts = (electrons - readout->adc_threshold) / readout->adc_gain;
    if (counts > readout->adc_kink)
        counts = readout->adc_kink + (counts - readout->adc_kink) / readout->adc_slope;
    return (int32_t)fmax(fmin(counts, most), 0);
}

static uint32_t word_of(const hr_raw_sim *sim, const hr_lit_pixel *pixel)
{
    const hr_plug *plug = &sim->plugs[pixel->module];
    bool cols_fall = pixel->row < HR_ROC_ROWS;
    int32_t place = pixel->col / HR_ROC_COLS, within = pixel->col % HR_ROC_COLS;
    int32_t chip = (cols_fall != hr_is_turned(plug->det_id) ? 0 : 8) + (cols_fall ? 7 - place : place);
    int32_t row = cols_fall ? pixel->row : HR_MODULE_ROWS - 1 - pixel->row,
            col = cols_fall ? HR_ROC_COLS - 1 - within : within;
    int32_t address =
        hr_has_row_and_col_words(plug->det_id) ? col << 7 | row : col / 2 << 8 | (2 * (HR_ROC_ROWS - row) + col % 2);
    return (uint32_t)(plug->first_link + chip / plug->chips_on_link) << 26 |
           (uint32_t)(chip % plug->chips_on_link + 1) << 21 | (uint32_t)address << 8 | adc_by_gains(sim, pixel);
}

static hepreco_status put_words(hr_frame *raw, const uint32_t *words, int64_t n, hr_error *error)
{
    return hr_frame_extend_list(raw, HR_COLUMN_INDEX(hr_raw_rows, words), words, n, error);
}

static hepreco_status add_fragment(const hr_raw_sim *sim, int32_t fed, int64_t event, const hr_lit_pixel *pixels,
                                   int64_t n, hr_frame *raw, hr_error *error)
{
    const uint32_t header[] = {(uint32_t)fed << 8, 0x51U << 24 | ((uint32_t)(event + 1) & 0xFFFFFF)};
    const uint32_t filler_and_trailer[] = {0, 0, 0xAU << 28 | (uint32_t)((n + 1) / 2 + 2)};
    HR_TRY(HR_FRAME_ROW(raw, error, fed));
    HR_TRY(put_words(raw, header, 2, error));
    for (int64_t i = 0; i < n; i++)
        HR_TRY(put_words(raw, &(uint32_t){word_of(sim, &pixels[i])}, 1, error));
    return put_words(raw, filler_and_trailer + 1 - n % 2, 2 + n % 2, error);
}

static hepreco_status add_raw(const hr_raw_sim *sim, int64_t event, const hr_lit_pixels *pixels, hr_frame *raw,
                              hr_error *error)
{
    int64_t end = 0;
    for (int32_t fed = HR_FIRST_FED; fed <= sim->plugs[sim->particles.geometry.n_modules - 1].fed; fed++) {
        int64_t begin = end;
        while (end < pixels->n && sim->plugs[pixels->at[end].module].fed == fed)
            end++;
        HR_TRY(add_fragment(sim, fed, event, pixels->at + begin, end - begin, raw, error));
    }
    return HEPRECO_OK;
}

static hepreco_status add_digis(const hr_raw_sim *sim, const hr_lit_pixels *pixels, hr_frame *digis, hr_error *error)
{
    static const hr_column_spec columns[] = {{"module", HR_KIND_I32, HR_REQUIRED},
                                             {"row", HR_KIND_I32, HR_REQUIRED},
                                             {"col", HR_KIND_I32, HR_REQUIRED},
                                             {"adc", HR_KIND_I32, HR_REQUIRED}};
    HR_TRY(hr_frame_add_columns(digis, columns, HR_COUNT(columns), error));
    for (const hr_lit_pixel *pixel = pixels->at; pixel < pixels->at + pixels->n; pixel++)
        HR_TRY(HR_FRAME_ROW(digis, error, pixel->module, pixel->row, pixel->col,
                            adc_on_curve(&sim->readout, pixel->electrons)));
    return HEPRECO_OK;
}

static hepreco_status read_out(const hr_raw_sim *sim, hr_sim_event *event, const hr_lit_pixels *pixels,
                               hr_dataset *events, hr_error *error)
{
    hr_frame *frame = sim->plugs ? hr_pixel_frame(events, "raw", error) : hr_dataset_frame(events, "digis");
    if (!frame)
        return error->status;
    HR_TRY(hr_frame_begin_event(frame, event->number, error));
    HR_TRY(sim->plugs ? add_raw(sim, event->number, pixels, frame, error) : add_digis(sim, pixels, frame, error));
    return hr_add_pixel_truth(&sim->particles, event, events, error);
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    const hr_raw_sim *sim = state;
    hr_sim_event event = {0};
    hr_lit_pixels pixels = {0};
    bool has_room = hr_collide(&sim->particles, seed, number, &event) && hr_transport(&sim->particles, &event) &&
                    hr_share_charge(sim, &event, &pixels);
    hepreco_status status = has_room ? read_out(sim, &event, &pixels, events, error) : hr_out_of_memory(error);
    hr_free_sim_event(&event);
    free(pixels.at);
    return status;
}

static hepreco_status create(void *state, hr_arena *memory, const hepreco_chain *chain, const void *settings,
                             hr_dataset *conditions, hr_error *error)
{
    hr_raw_sim *sim = state;
    HR_TRY(hr_pixel_simulator.create(&sim->particles, memory, chain, settings, conditions, error));
    sim->readout = ((const hr_pixel_config *)chain->config)->settings.readout;
    if (sim->particles.geometry.n_modules == 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s has no modules, so its pixels cannot be simulated",
                       chain->common.detector);
    if (sim->readout.calibration == HR_CALIBRATE_BY_CURVE)
        return HEPRECO_OK;
    if (!sim->readout.big_pixels)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "raw data need the modules of Phase-1; calibration=kinked gives digis");
    return hr_invent_conditions(sim, memory, conditions, error);
}

const hr_simulator hr_raw_simulator = {
    .options = hr_pixel_sim_options,
    .settings_bytes = sizeof(hr_pixel_sim_settings),
    .state_bytes = sizeof(hr_raw_sim),
    .default_events = 100,
    .inputs = {"raw", "digis"},
    .create = create,
    .add_event = add_event,
};
