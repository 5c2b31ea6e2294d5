/* Reads a detector's description, and copies what the kernels need to the processor. */
#include "tracker/config.h"
#include "physics/kalman.h"

typedef struct {
    const json_t *layers, *field, *beam, *rounds;
} description;

#define PART(name, fallback) {#name, HR_JSON, offsetof(description, name), fallback, "", "", 0, 0}
static const hr_option parts[] = {PART(layers, NULL), PART(field, NULL), PART(beam, ""), PART(rounds, ""), {0}};

#define BEAM(name, fallback, least, greatest)                                                                          \
    {#name, HR_FLOAT, offsetof(hr_tracker_beam, name), fallback, "", "", least, greatest}
static const hr_option beam_keys[] = {BEAM(x, "0", -1, 1),
                                      BEAM(y, "0", -1, 1),
                                      BEAM(sigma_xy, "0.0015", 1e-5, 1),
                                      BEAM(z, "0", -1e3, 1e3),
                                      BEAM(sigma_z, "5.5", 1e-4, 1e3),
                                      BEAM(pipe_radius, "0", 0, 1e3),
                                      BEAM(pipe_material, "0", 0, 1),
                                      {0}};

static hepreco_status read_description(hr_setup *setup, hr_tracker_config *config, hr_error *error)
{
    description found;
    hr_tracker_detector *detector = &config->host_detector;
    HR_TRY(hr_read_options(parts, setup->description, &found, error));
    HR_TRY(hr_read_tracker_layers(setup, found.layers, detector, error));
    HR_TRY(hr_default_options(beam_keys, &detector->beam, error));
    if (found.beam && hr_update_options(beam_keys, found.beam, &detector->beam, error))
        return hr_locate(error, "beam");
    if (hr_read_tracker_field(setup, found.field, detector, error))
        return error->table ? error->status : hr_locate(error, "field");
    hr_vector centre = {hr_floats_of(detector->beam.x), hr_floats_of(detector->beam.y), hr_floats_of(detector->beam.z)};
    detector->curvature_at_1_gev = (float)HR_GEV_PER_TESLA_CM * hr_abs(hr_field_at(&detector->field, centre).z[0]);
    json_t *rounds = hr_tracker_rounds_of(setup->description);
    hepreco_status status = rounds ? hr_read_tracker_rounds(setup, rounds, config, error) : hr_out_of_memory(error);
    json_decref(rounds);
    return status;
}

hepreco_status hr_prepare_tracker(hr_setup *setup, const void **config, hr_error *error)
{
    hr_tracker_config *made = hr_setup_take(setup, sizeof *made);
    if (!made)
        return hr_out_of_memory(error);
    made->constants.settings = *(const hr_tracker_settings *)setup->settings;
    if (read_description(setup, made, error)) {
        error->status = error->status == HEPRECO_ERR_USAGE ? HEPRECO_ERR_INPUT : error->status;
        return error->table ? error->status : hr_locate(error, "%s", setup->origin);
    }
    hr_tracker_detector *detector = &made->constants.detector;
    *detector = made->host_detector;
    detector->layers = hr_setup_share(setup, detector->layers, sizeof *detector->layers * (size_t)detector->n_layers);
    if (detector->field.values)
        detector->field.values = hr_setup_share(setup, detector->field.values, hr_field_map_bytes(&detector->field));
    *config = made;
    return HEPRECO_OK;
}
