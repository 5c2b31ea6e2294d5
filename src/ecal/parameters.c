/* The parameters of the barrel and the endcaps: from the detector's description, a file laid over it, and settings. */
#include "core/json_file.h"
#include "ecal/config.h"
#include "math/algebra.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BIAS_POINTS = 1024 };

typedef struct {
    const json_t *multifit, *EB, *EE;
} sections;

typedef struct {
    const json_t *crossings;
    int32_t max_passes;
    float chi2_tolerance;
    double unused;
} multifit_text;

typedef struct {
    const json_t *pulse_template, *pulse_covariance, *noise_correlation_g12, *noise_correlation_g6,
        *noise_correlation_g1, *time_bias_amplitude, *time_bias_shift_ns, *time_polynomial, *ratio_limits,
        *out_of_time_sigmas, *laser_limits;
    hr_ecal_part part;
    hr_ecal_nominal nominal;
    float cross_correlation_sigmas;
    double alpha, beta;
    bool max_sample_on_gain_switch;
} part_text;

#define KEY(owner, name, type, least, greatest) {#name, type, offsetof(owner, name), NULL, "", "", least, greatest}
#define LIST(name) KEY(part_text, name, HR_JSON, 0, 0)
#define NUMBER(key, member, least, greatest) {key, HR_FLOAT, offsetof(part_text, member), NULL, "", "", least, greatest}
/* These steer CMSSW's solver. The minimum is unique, so they do not change it. */
#define IGNORED(name) {name, HR_DOUBLE, offsetof(multifit_text, unused), "0", "", "", 0, 0}

static const hr_option section_keys[] = {
    KEY(sections, multifit, HR_JSON, 0, 0), KEY(sections, EB, HR_JSON, 0, 0), KEY(sections, EE, HR_JSON, 0, 0), {0}};

static const hr_option multifit_keys[] = {KEY(multifit_text, crossings, HR_JSON, 0, 0),
                                          KEY(multifit_text, max_passes, HR_INT, 1, 255),
                                          KEY(multifit_text, chi2_tolerance, HR_FLOAT, 0, 1e6),
                                          IGNORED("nnls_max_rounds"),
                                          IGNORED("nnls_threshold"),
                                          IGNORED("nnls_relax_period"),
                                          IGNORED("nnls_relax_factor"),
                                          {0}};

static const hr_option part_keys[] = {
    LIST(pulse_template),
    LIST(pulse_covariance),
    LIST(noise_correlation_g12),
    LIST(noise_correlation_g6),
    LIST(noise_correlation_g1),
    LIST(time_bias_amplitude),
    LIST(time_bias_shift_ns),
    LIST(time_polynomial),
    LIST(ratio_limits),
    LIST(out_of_time_sigmas),
    LIST(laser_limits),
    NUMBER("pedestal_rms12", nominal.rms12, 0, 4096),
    NUMBER("prefit_max_chi2", part.prefit_max_chi2, 0, 1e30),
    NUMBER("time_constant_term_ns", part.constant_term_ns, 0, 1e3),
    NUMBER("time_noise_term_ns", part.noise_term_ns, 0, 1e6),
    NUMBER("time_offset_ns", nominal.time_offset_ns, -1e3, 1e3),
    NUMBER("adc_to_gev", nominal.gev_per_count, 0, 1e3),
    NUMBER("out_of_time_min_amplitude_in_rms", part.least_amplitude_in_rms, 0, 1e9),
    NUMBER("cross_correlation_sigmas", cross_correlation_sigmas, 0, 1e9),
    KEY(part_text, alpha, HR_DOUBLE, 0.5, 4),
    KEY(part_text, beta, HR_DOUBLE, 0.5, 4),
    {"sample_mask", HR_INT, offsetof(part_text, part.sample_mask), NULL, "", "", 0, 1023},
    KEY(part_text, max_sample_on_gain_switch, HR_FLAG, 0, 0),
    {0}};

#define READ(key, ...) HR_TRY(hr_read_numbers(text->key, #key, __VA_ARGS__, NULL, error))

static hepreco_status read_pulse(const part_text *text, hr_ecal_nominal *nominal, hr_error *error)
{
    READ(pulse_template, HR_ECAL_SHAPE, -10, 10, nominal->shape);
    if (nominal->shape[HR_ECAL_PEAK] < 0.1F)
        return hr_fail(error, HEPRECO_ERR_INPUT, "pulse_template[2] is the peak, and must be 0.1 at least");
    if (json_array_size(text->pulse_covariance) != HR_ECAL_SHAPE)
        return hr_fail(error, HEPRECO_ERR_INPUT, "pulse_covariance must be a list of 12 rows");
    float rows[HR_ECAL_SHAPE][HR_ECAL_SHAPE];
    for (int i = 0; i < HR_ECAL_SHAPE; i++) {
        char key[40];
        snprintf(key, sizeof key, "pulse_covariance[%d]", i);
        HR_TRY(hr_read_numbers(json_array_get(text->pulse_covariance, (size_t)i), key, HR_ECAL_SHAPE, -1, 1, rows[i],
                               NULL, error));
        for (int j = 0; j <= i; j++) {
            if (fabsf(rows[i][j] - rows[j][i]) > 1e-5F * fabsf(rows[i][j]))
                return hr_fail(error, HEPRECO_ERR_INPUT, "%s[%d] must equal pulse_covariance[%d][%d]", key, j, j, i);
            nominal->covariance.element[hr_at(i, j)] = rows[i][j];
        }
    }
    return HEPRECO_OK;
}

static hepreco_status read_correlations(const part_text *text, hr_ecal_correlation *by_gain, hr_error *error)
{
    static const char *const keys[] = {"noise_correlation_g12", "noise_correlation_g6", "noise_correlation_g1"};
    const json_t *lists[] = {text->noise_correlation_g12, text->noise_correlation_g6, text->noise_correlation_g1};
    for (int gain = 0; gain < HR_COUNT(keys); gain++)
        HR_TRY(hr_read_numbers(lists[gain], keys[gain], HR_ECAL_SAMPLES, -1, 1, by_gain[gain].rho, by_gain[gain].exact,
                               error));
    return HEPRECO_OK;
}

static hepreco_status read_bias(const part_text *text, int32_t room, hr_ecal_bias *bias, hr_error *error)
{
    float amplitudes[MOST_BIAS_POINTS] = {0}, shifts[MOST_BIAS_POINTS] = {0};
    size_t size = json_array_size(text->time_bias_amplitude);
    if (size > MOST_BIAS_POINTS || !json_is_array(text->time_bias_amplitude))
        return hr_fail(error, HEPRECO_ERR_INPUT, "time_bias_amplitude must be a list of %d numbers at most",
                       MOST_BIAS_POINTS);
    int n = (int)size;
    READ(time_bias_amplitude, size, -1e9, 1e9, amplitudes);
    READ(time_bias_shift_ns, size, -1e3, 1e3, shifts);
    for (int i = 0; i < room; i++) {
        bias[i] = (hr_ecal_bias){.amplitude = i < n || i == 0 ? amplitudes[i] : INFINITY, .shift = shifts[i]};
        if (i + 1 < n && amplitudes[i + 1] - amplitudes[i] < 1e-6F)
            return hr_fail(error, HEPRECO_ERR_INPUT, "time_bias_amplitude[%d] must be above the one before", i + 1);
        if (i + 1 < n)
            bias[i].slope = (shifts[i + 1] - shifts[i]) / (amplitudes[i + 1] - amplitudes[i]);
    }
    return HEPRECO_OK;
}

static double power(double base, double exponent) { return hr_exp(exponent * hr_log(hr_doubles_of(base)))[0]; }

/* Interpolates (1.5 + x)^alpha at the Chebyshev nodes, by Newton's divided differences. */
static void approximate_power(double alpha, float *terms)
{
    enum { N = HR_ECAL_POWER_TERMS };
    double nodes[N], values[N];
    for (int i = 0; i < N; i++) {
        hr_doubles sine, cosine;
        hr_sincos(hr_doubles_of(HR_PI * (i + 0.5) / N), &sine, &cosine);
        nodes[i] = cosine[0] / 2;
        values[i] = power(1.5 + nodes[i], alpha);
        for (int k = 0; k < i; k++)
            values[i] = (values[i] - values[k]) / (nodes[i] - nodes[k]);
    }
    for (int i = N - 2; i >= 0; i--)
        for (int k = i; k < N - 1; k++)
            values[k] -= nodes[i] * values[k + 1];
    for (int i = 0; i < N; i++)
        terms[i] = (float)values[i];
}

static hepreco_status read_ratio_method(const part_text *text, hr_ecal_part *part, float *octaves, hr_error *error)
{
    const int longest_rise = (1 << HR_ECAL_OCTAVES) - HR_ECAL_SAMPLES;
    if (text->alpha * text->beta > longest_rise)
        return hr_fail(error, HEPRECO_ERR_INPUT, "alpha times beta is the pulse's rise, and must be %d clocks at most",
                       longest_rise);
    approximate_power(text->alpha, part->power);
    for (int octave = 0; octave < HR_ECAL_OCTAVES; octave++)
        octaves[octave] = (float)power(1 << octave, text->alpha);
    double terms[HR_ECAL_POLYNOMIAL] = {0};
    READ(ratio_limits, 2, 0, 10, part->ratio_limits);
    HR_TRY(
        hr_read_numbers(text->time_polynomial, "time_polynomial", HR_ECAL_POLYNOMIAL, -1e6, 1e6, NULL, terms, error));
    /* About 0 its terms are hundreds of times their sum, which single precision cannot afford. */
    part->centre = (part->ratio_limits[0] + part->ratio_limits[1]) / 2;
    for (int i = 0; i < HR_ECAL_POLYNOMIAL; i++) {
        for (int k = HR_ECAL_POLYNOMIAL - 2; k >= i; k--)
            terms[k] += part->centre * terms[k + 1];
        part->polynomial[i] = (float)terms[i];
    }
    for (int k = 0; k < HR_ECAL_SAMPLES; k++) {
        double growth = hr_exp(hr_doubles_of(k / text->beta))[0];
        part->max_ratio[k] = (float)(growth - 0.001);
        part->decay[k] = (float)(1 / growth);
    }
    return HEPRECO_OK;
}

static hepreco_status read_part(const part_text *text, int which, hr_ecal_config *config, hr_error *error)
{
    const hr_ecal_settings *settings = &config->host.settings;
    hr_ecal_part *part = &config->host.parts[which];
    *part = text->part;
    part->alpha = (float)text->alpha;
    part->beta = (float)text->beta;
    part->uses_max_sample = settings->max_sample == HR_ECAL_MAX_SAMPLE_AUTO
                                ? text->max_sample_on_gain_switch
                                : settings->max_sample == HR_ECAL_MAX_SAMPLE_ALWAYS;
    config->nominal[which] = text->nominal;
    HR_TRY(read_pulse(text, &config->nominal[which], error));
    HR_TRY(read_correlations(text, (hr_ecal_correlation *)config->host.correlations + (ptrdiff_t)3 * which, error));
    READ(laser_limits, 2, 0, 1e30, part->laser_limits);
    double sigmas = json_number_value(text->out_of_time_sigmas);
    if (!json_is_number(text->out_of_time_sigmas) || sigmas < 0 || sigmas > 1e9)
        READ(out_of_time_sigmas, 4, 0, 1e9, part->sigmas);
    for (int i = 0; i < 4; i++)
        if (settings->timing == HR_ECAL_CROSS_CORRELATION)
            part->sigmas[i] = text->cross_correlation_sigmas;
        else if (json_is_number(text->out_of_time_sigmas))
            part->sigmas[i] = (float)sigmas;
    HR_TRY(read_ratio_method(text, part, config->host.octaves + (ptrdiff_t)which * HR_ECAL_OCTAVES, error));
    return read_bias(text, config->host.n_bias,
                     (hr_ecal_bias *)config->host.bias + (ptrdiff_t)which * config->host.n_bias, error);
}

static hepreco_status read_multifit(const json_t *object, hr_ecal_constants *constants, hr_error *error)
{
    multifit_text text = {0};
    HR_TRY(hr_read_options(multifit_keys, object, &text, error));
    constants->max_passes = text.max_passes;
    constants->chi2_tolerance = text.chi2_tolerance;
    for (size_t i = 0; i < json_array_size(text.crossings); i++) {
        const json_t *item = json_array_get(text.crossings, i);
        double crossing = json_number_value(item);
        if (!json_is_number(item) || crossing < -5 || crossing > 4 || crossing != trunc(crossing))
            return hr_fail(error, HEPRECO_ERR_INPUT, "crossings[%zu] must be a whole number from -5 to 4", i);
        constants->pulses |= 1 << ((int)crossing + HR_ECAL_IN_TIME);
    }
    if (!(constants->pulses & 1 << HR_ECAL_IN_TIME))
        return hr_fail(error, HEPRECO_ERR_INPUT, "crossings must be a list that includes 0");
    return HEPRECO_OK;
}

static hepreco_status read_sections(hr_setup *setup, const json_t *root, hr_ecal_config *config, hr_error *error)
{
    static const char *const names[] = {"EB", "EE"};
    hr_ecal_constants *host = &config->host;
    sections all = {0};
    part_text texts[2] = {0};
    HR_TRY(hr_read_options(section_keys, root, &all, error));
    if (read_multifit(all.multifit, host, error))
        return hr_locate(error, "multifit");
    host->n_bias = 1;
    for (int which = 0; which < 2; which++) {
        if (hr_read_options(part_keys, which ? all.EE : all.EB, &texts[which], error))
            return hr_locate(error, "%s", names[which]);
        while (host->n_bias < MOST_BIAS_POINTS &&
               (size_t)host->n_bias < json_array_size(texts[which].time_bias_amplitude))
            host->n_bias *= 2;
    }
    host->bias = hr_setup_take(setup, 2 * (size_t)host->n_bias * sizeof *host->bias);
    host->correlations = hr_setup_take(setup, 6 * sizeof *host->correlations);
    if (!host->bias || !host->correlations)
        return hr_out_of_memory(error);
    for (int which = 0; which < 2; which++)
        if (read_part(&texts[which], which, config, error))
            return hr_locate(error, "%s", names[which]);
    return HEPRECO_OK;
}

static hepreco_status lay_file_over(json_t *root, const char *path, hr_error *error)
{
    json_t *changes = NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return hr_fail(error, HEPRECO_ERR_INPUT, "cannot open %s: %s", path, strerror(errno));
    HR_TRY(hr_read_json(path, file, &changes, error));
    hepreco_status status = HEPRECO_OK;
    if (!json_is_object(changes))
        status = hr_fail(error, HEPRECO_ERR_INPUT, "%s must hold an object in braces", path);
    else if (json_object_update_recursive(root, changes) != 0)
        status = hr_out_of_memory(error);
    json_decref(changes);
    return status;
}

/* A bit for each number of a text such as "1,3,4". The lowest stands for `least`. */
static hepreco_status read_set(const char *key, const char *text, int least, int greatest, uint32_t *set,
                               hr_error *error)
{
    *set = 0;
    for (const char *rest = text; *(rest += strspn(rest, ", []"));) {
        char *end;
        long number = strtol(rest, &end, 10);
        if (end == rest || !strchr(", ]", *end) || number < least || number > greatest)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be whole numbers from %d to %d with commas, not '%s'",
                           key, least, greatest, text);
        *set |= HR_BIT(number - least);
        rest = end;
    }
    return HEPRECO_OK;
}

static int32_t flags_of_status(int code)
{
    return code <= 3                             ? HR_ECAL_HIT_GOOD
           : code == 4 || code == 8 || code == 9 ? HR_ECAL_HIT_NOISY
           : code >= 10 && code <= 12            ? HR_ECAL_HIT_NEIGHBOURS_RECOVERED
           : code == 13                          ? HR_ECAL_HIT_TOWER_RECOVERED
           : code == 14                          ? HR_ECAL_HIT_DEAD
                                                 : 0;
}

static hepreco_status apply_settings(hr_ecal_config *config, hr_error *error)
{
    const hr_ecal_settings *settings = &config->host.settings;
    uint32_t pulses, excluded;
    HR_TRY(read_set("crossings", settings->crossings, -5, 4, &pulses, error));
    if (pulses && !(pulses & HR_BIT(HR_ECAL_IN_TIME)))
        return hr_fail(error, HEPRECO_ERR_USAGE, "crossings must include 0, the one whose amplitude is reported");
    if (pulses)
        config->host.pulses = (int32_t)pulses;
    HR_TRY(read_set("excluded_status", settings->excluded_status, 0, HR_ECAL_STATUS_CODES - 1, &excluded, error));
    for (int code = 0; code < HR_ECAL_STATUS_CODES; code++) {
        int32_t flags = flags_of_status(code);
        bool is_killed = settings->kill_dead && flags >= HR_ECAL_HIT_NEIGHBOURS_RECOVERED;
        config->status_flags[code] = is_killed || excluded & HR_BIT(code) ? -1 : (float)flags;
    }
    return HEPRECO_OK;
}

hepreco_status hr_read_ecal_parameters(hr_setup *setup, hr_ecal_config *config, hr_error *error)
{
    const char *file = config->host.settings.parameters;
    json_t *root = json_deep_copy(setup->description);
    if (!root)
        return hr_out_of_memory(error);
    hepreco_status status = file[0] ? lay_file_over(root, file, error) : HEPRECO_OK;
    if (!status && read_sections(setup, root, config, error)) {
        error->status = error->status == HEPRECO_ERR_USAGE ? HEPRECO_ERR_INPUT : error->status;
        status = hr_locate(error, "%s", file[0] ? file : setup->origin);
    }
    json_decref(root);
    return status ? status : apply_settings(config, error);
}
