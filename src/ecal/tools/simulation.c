/* Toy ECAL digis: each crystal's own pulse, pile-up, correlated noise, gain switches and saturation. No showers.
 * Its frames are "digis" and "truth". Unless the chain has "channels", it draws those too. */
#include "ecal/tools/hooks.h"

#include "chain/chain.h"
#include "ecal/config.h"
#include "math/algebra.h"
#include "math/random.h"

#include <math.h>
#include <string.h>

enum { FIRST_CROSSING = -12, LAST_CROSSING = 4, LONG_SHAPE = HR_ECAL_SAMPLES - FIRST_CROSSING, HELD_SAMPLES = 5 };
enum { CHOICE_STREAM, DIGI_STREAM, CRYSTAL_STREAM, COVARIANCE_STREAM };

typedef struct {
    double occupancy, pileup, signals, noise;
    bool own_covariances;
} sim_settings;

#define NUMBER(name, ...) {#name, HR_DOUBLE, offsetof(sim_settings, name), __VA_ARGS__}

static const hr_option options[] = {
    NUMBER(occupancy, "0.25", "", "the share of the crystals that are read out in an event", 0, 1),
    NUMBER(pileup, "50", "collisions", "in each bunch crossing", 0, 1e4),
    NUMBER(signals, "0.14", "", "the share of the digis with an in-time pulse, of 5 to 70,000 counts", 0, 1),
    NUMBER(noise, "1", "", "times that of the conditions", 0, 100),
    {"own_covariances", HR_FLAG, offsetof(sim_settings, own_covariances), "false", "",
     "give every crystal a pulse covariance of its own", 0, 0},
    {0}};

/* Arrays of three are by gain: 12, 6, 1. */
typedef struct {
    uint32_t id;
    float mean[3], rms[3], scale[3], shape[HR_ECAL_SHAPE];
    float delay;    /* ns, of its pulse after the nominal one */
    float exposure; /* pile-up pulses in a crossing, for each collision */
} crystal;

typedef struct {
    const sim_settings *settings;
    double alpha[2], beta[2];
    float ratio_offset[2]; /* ns: the time that the ratio method gives a nominal pulse */
    double noise_factor[2][3][HR_TRIANGLE(HR_ECAL_SAMPLES)]; /* Cholesky's, of the correlations */
    crystal crystals[HEPRECO_ECAL_CRYSTALS];
} simulation;

static int part_of(const crystal *own) { return hepreco_ecal_is_endcap(own->id); }

/* The alpha-beta shape, some clocks after its peak. */
static double smooth_pulse(const simulation *sim, int part, double clocks)
{
    double x = clocks / (sim->alpha[part] * sim->beta[part]);
    return x > -1 ? hr_sim_exp(sim->alpha[part] * (hr_sim_log(1 + x) - x)) : 0;
}

/* A template has no values between its points, so a further delay changes it as it does the smooth shape. */
static double delayed_point(const simulation *sim, const crystal *own, int point, double ns)
{
    double clocks = (double)(point - HR_ECAL_PEAK) - own->delay / HR_ECAL_CLOCK_NS;
    double change =
        smooth_pulse(sim, part_of(own), clocks - ns / HR_ECAL_CLOCK_NS) - smooth_pulse(sim, part_of(own), clocks);
    return fmax((point < 0 ? 0 : own->shape[point]) + change, 0);
}

static void factor_noise(const float *rho, double *factor)
{
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        for (int j = 0; j <= i; j++) {
            double sum = rho[i - j];
            for (int k = 0; k < j; k++)
                sum -= factor[hr_at(i, k)] * factor[hr_at(j, k)];
            double pivot = j < i ? factor[hr_at(j, j)] : sqrt(fmax(sum, 0));
            factor[hr_at(i, j)] = pivot > 1e-6 ? sum / pivot : 0;
        }
}

/* Times a noiseless nominal pulse in each part, with a chain that has no conditions. */
static hepreco_status time_nominal_pulses(simulation *sim, const hepreco_chain *chain, hepreco_chain *plain,
                                          hr_frame *digis, hr_error *error)
{
    const double pedestal = 200, amplitude = 600; /* counts */
    const hr_ecal_config *config = chain->config;
    HR_TRY(hr_frame_add_columns(digis, chain->kind->tables[HR_ECAL_DIGIS].columns, 1 + HR_ECAL_SAMPLES, error));
    for (int part = 0; part < 2; part++) {
        long double row[1 + HR_ECAL_SAMPLES] = {hepreco_ecal_unhash(part, 0)};
        for (int i = 0, point = HR_ECAL_PEAK - HR_ECAL_IN_TIME; i < HR_ECAL_SAMPLES; i++, point++) {
            double count = round(pedestal + (point < 0 ? 0 : amplitude * config->nominal[part].shape[point]));
            row[1 + i] = (HR_ECAL_GAIN_12 << HR_ECAL_COUNT_BITS) + fmin(fmax(count, 0), HR_ECAL_MAX_COUNT);
        }
        HR_TRY(hr_frame_add_row(digis, row, HR_COUNT(row), error));
    }
    plain->detector_file = json_deep_copy(chain->detector_file);
    if (hepreco_set(plain, "detector", chain->common.detector) || hepreco_set(plain, "preset", chain->common.preset) ||
        hepreco_set(plain, "parameters", config->host.settings.parameters) || hepreco_set(plain, "timing", "ratio") ||
        hepreco_set(plain, "threads", "1") || hepreco_prepare(plain) || hepreco_input(plain, "digis", &digis->table) ||
        hepreco_run(plain, NULL)) {
        *error = plain->error;
        return error->status;
    }
    memcpy(sim->ratio_offset, hepreco_table_column(hepreco_output(plain, "hits"), "time")->data,
           sizeof sim->ratio_offset);
    return HEPRECO_OK;
}

/* The time constants undo these too, as those of CMS do, which are measured with the same method. */
static hepreco_status find_ratio_offsets(simulation *sim, const hepreco_chain *chain, hr_error *error)
{
    hepreco_chain *plain = NULL;
    if (hepreco_chain_create(&plain, chain->kind->name))
        return hr_out_of_memory(error);
    hr_frame digis = {0};
    hepreco_status status = time_nominal_pulses(sim, chain, plain, &digis, error);
    hepreco_chain_destroy(plain);
    hr_frame_free(&digis);
    return status;
}

static crystal copy_crystal(const hr_ecal_config *config, int32_t index)
{
    const hr_ecal_crystal *from = &config->host.crystals[index];
    const hr_ecal_gains *low = &config->host.gains[index];
    crystal own = {.id = hepreco_ecal_id_at(index),
                   .mean = {from->mean12, low->mean6, low->mean1},
                   .rms = {from->rms12, low->rms6, low->rms1},
                   .scale = {1, low->scale6, low->scale1},
                   .delay = -from->time_shift,
                   .exposure = 0.002F};
    memcpy(own.shape, from->shape, sizeof own.shape);
    if (part_of(&own)) { /* more towards the beam */
        double x = hepreco_ecal_ix(own.id) - 50.5, y = hepreco_ecal_iy(own.id) - 50.5;
        own.exposure = (float)(0.15 / sqrt(x * x + y * y));
    }
    return own;
}

static void vary_crystal(const simulation *sim, crystal *own)
{
    hr_random random = hr_random_for(0, own->id, CRYSTAL_STREAM);
    double mean = 200 + 5 * hr_normal(&random);
    double noise = hr_between(&random, 0.85, 1.15);
    for (int gain = 0; gain < 3; gain++) {
        own->mean[gain] = (float)(mean + hr_normal(&random));
        own->rms[gain] *= (float)noise;
    }
    own->scale[1] = (float)(1.95 + 0.02 * hr_normal(&random));
    own->scale[2] = own->scale[1] * (float)(5.5 + 0.05 * hr_normal(&random));
    double delay = 0.8 * hr_normal(&random), peak = delayed_point(sim, own, HR_ECAL_PEAK, delay);
    for (int k = 0; k < HR_ECAL_SHAPE; k++)
        own->shape[k] = (float)(delayed_point(sim, own, k, delay) / peak);
    own->delay += (float)delay;
}

static hepreco_status open_conditions(const hepreco_chain *chain, int table, int n_columns, hr_dataset *conditions,
                                      hr_frame **frame, hr_error *error)
{
    const hr_schema *schema = &chain->kind->conditions[table];
    *frame = hr_dataset_frame(conditions, schema->name);
    HR_TRY(hr_frame_add_columns(*frame, schema->columns, n_columns, error));
    return hr_frame_add_rows(*frame, HEPRECO_ECAL_CRYSTALS, error);
}

static void put_row(const hr_frame *frame, int32_t row, uint32_t id, const float *values)
{
    ((uint32_t *)frame->table.columns[0].data)[row] = id;
    for (int c = 1; c < frame->table.n_columns; c++)
        ((float *)frame->table.columns[c].data)[row] = values[c - 1];
}

static hepreco_status draw_channels(simulation *sim, const hepreco_chain *chain, hr_dataset *conditions,
                                    hr_error *error)
{
    enum { FIRST_POINT = HR_COLUMN_INDEX(hr_ecal_channels, t0) };
    const hr_ecal_config *config = chain->config;
    hr_frame *frame;
    HR_TRY(find_ratio_offsets(sim, chain, error));
    HR_TRY(open_conditions(chain, HR_ECAL_CHANNELS, FIRST_POINT + HR_ECAL_SHAPE, conditions, &frame, error));
    for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++) {
        crystal *own = &sim->crystals[index];
        vary_crystal(sim, own);
        float values[HR_MAX_COLUMNS] = {own->mean[0],
                                        own->mean[1],
                                        own->mean[2],
                                        own->rms[0],
                                        own->rms[1],
                                        own->rms[2],
                                        own->scale[1],
                                        own->scale[2] / own->scale[1],
                                        -own->delay - sim->ratio_offset[part_of(own)] -
                                            config->nominal[part_of(own)].time_offset_ns};
        memcpy(&values[FIRST_POINT - 1], own->shape, sizeof own->shape);
        put_row(frame, index, own->id, values);
    }
    return HEPRECO_OK;
}

static hepreco_status draw_covariances(const simulation *sim, const hepreco_chain *chain, hr_dataset *conditions,
                                       hr_error *error)
{
    const hr_ecal_config *config = chain->config;
    hr_frame *frame;
    HR_TRY(open_conditions(chain, HR_ECAL_COVARIANCES, 1 + HR_TRIANGLE(HR_ECAL_SHAPE), conditions, &frame, error));
    for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++) {
        const crystal *own = &sim->crystals[index];
        hr_random random = hr_random_for(0, own->id, COVARIANCE_STREAM);
        hr_ecal_covariance covariance = config->nominal[part_of(own)].covariance;
        float factor = (float)hr_between(&random, 0.8, 1.2);
        for (int k = 0; k < HR_COUNT(covariance.element); k++)
            covariance.element[k] *= factor;
        put_row(frame, index, own->id, covariance.element);
    }
    return HEPRECO_OK;
}

static hepreco_status create(void *state, hr_arena *memory, const hepreco_chain *chain, const void *settings,
                             hr_dataset *conditions, hr_error *error)
{
    (void)memory;
    const hr_ecal_config *config = chain->config;
    simulation *sim = state;
    sim->settings = settings;
    for (int part = 0; part < 2; part++) {
        sim->alpha[part] = config->host.parts[part].alpha;
        sim->beta[part] = config->host.parts[part].beta;
        for (int gain = 0; gain < 3; gain++)
            factor_noise(config->host.correlations[3 * part + gain].rho, sim->noise_factor[part][gain]);
    }
    for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++)
        sim->crystals[index] = copy_crystal(config, index);
    if (!chain->conditions[HR_ECAL_CHANNELS].rows.first_row)
        HR_TRY(draw_channels(sim, chain, conditions, error));
    return sim->settings->own_covariances ? draw_covariances(sim, chain, conditions, error) : HEPRECO_OK;
}

/* In counts of gain 12, and what of that is in time. */
typedef struct {
    double samples[HR_ECAL_SAMPLES], amplitude, weighted_time;
} waveform;

static double log_uniform(hr_random *random, double least, double greatest)
{
    return least * hr_sim_pow(greatest / least, hr_uniform(random));
}

static void add_pileup(const simulation *sim, const crystal *own, hr_random *random, waveform *wave)
{
    double shape[LONG_SHAPE], chance = own->exposure * sim->settings->pileup;
    for (int k = 0; k < LONG_SHAPE; k++) /* the tail goes on falling by a third in each clock */
        shape[k] = k < HR_ECAL_SHAPE ? own->shape[k] : 0.69 * shape[k - 1];
    bool has_large_pulse = hr_chance(random, 2e-4 * sim->settings->pileup);
    int large_crossing = hr_below(random, HR_ECAL_PULSES) - HR_ECAL_IN_TIME;
    for (int crossing = FIRST_CROSSING; crossing <= LAST_CROSSING; crossing++) {
        double amplitude =
            hr_chance(random, chance) ? (part_of(own) ? 3 : 2) * fmax(chance, 1) * hr_exponential(random) : 0;
        if (has_large_pulse && crossing == large_crossing && crossing != 0)
            amplitude += log_uniform(random, 30, 3000);
        int onset = crossing + HR_ECAL_IN_TIME - HR_ECAL_PEAK;
        for (int i = hr_max(onset, 0); amplitude > 0 && i < HR_ECAL_SAMPLES; i++)
            wave->samples[i] += amplitude * shape[i - onset];
        wave->amplitude += crossing == 0 ? amplitude : 0;
    }
}

static void add_signal(const simulation *sim, const crystal *own, hr_random *random, waveform *wave)
{
    double amplitude = hr_chance(random, 1.0 / 7) ? log_uniform(random, 3000, 70000) : log_uniform(random, 5, 3000);
    double ns = (part_of(own) ? 0.2 : 0.3) * hr_normal(random);
    if (amplitude > 50 && hr_chance(random, 0.05))
        ns += hr_between(random, -10, 10);
    for (int i = 0; i < HR_ECAL_SAMPLES; i++)
        wave->samples[i] += amplitude * delayed_point(sim, own, i - HR_ECAL_IN_TIME + HR_ECAL_PEAK, ns);
    wave->amplitude += amplitude;
    wave->weighted_time += amplitude * ns;
}

/* The amplifier takes the highest gain that does not overflow, and keeps a lower one for five samples. */
static void digitise(const simulation *sim, const crystal *own, hr_random *random, waveform *wave, uint16_t *words)
{
    int gains[HR_ECAL_SAMPLES];
    double normal[HR_ECAL_SAMPLES];
    for (int i = 0, held = 0, gain = 0; i < HR_ECAL_SAMPLES; i++, held++) {
        int needed = 0;
        while (needed < 3 && own->mean[needed] + wave->samples[i] / own->scale[needed] > HR_ECAL_MAX_COUNT - 16)
            needed++;
        if (needed >= gain)
            held = 0;
        gains[i] = gain = needed >= gain || held >= HELD_SAMPLES ? needed : gain;
        normal[i] = hr_normal(random);
    }
    for (int i = 0; i < HR_ECAL_SAMPLES; i++) {
        int gain = hr_min(gains[i], 2);
        double noise = 0, height = wave->samples[i];
        for (int k = 0; k <= i; k++)
            noise += sim->noise_factor[part_of(own)][gain][hr_at(i, k)] * normal[k];
        if (!part_of(own) && i + 1 < HR_ECAL_SAMPLES && gains[i + 1] > gains[i]) /* the barrel's slew rate */
            height -= 0.1 * fmax(height / own->scale[gain] - 2500, 0) * own->scale[gain];
        double count = own->mean[gain] + height / own->scale[gain] + sim->settings->noise * own->rms[gain] * noise;
        count = fmin(fmax(round(count), 0), HR_ECAL_MAX_COUNT);
        words[i] = (uint16_t)(gains[i] == 3 ? HR_ECAL_MAX_COUNT : (int)count | (gain + 1) << HR_ECAL_COUNT_BITS);
    }
}

static hepreco_status add_event(const void *state, uint64_t seed, int64_t number, hr_dataset *events, hr_error *error)
{
    const hr_schema schemas[] = {
        {"digis", hr_ecal_kind.tables[HR_ECAL_DIGIS].columns, .n_columns = 1 + HR_ECAL_SAMPLES},
        {"truth", HR_COLUMNS(HR_ECAL_TRUTH_COLUMNS)}};
    const simulation *sim = state;
    hr_frame *tables[HR_COUNT(schemas)];
    HR_TRY(hr_dataset_begin_event(events, schemas, HR_COUNT(schemas), number, tables, error));
    hr_random choice = hr_random_for(seed, (uint64_t)number, CHOICE_STREAM);
    hr_random random = hr_random_for(seed, (uint64_t)number, DIGI_STREAM);
    for (const crystal *own = sim->crystals; own < sim->crystals + HEPRECO_ECAL_CRYSTALS; own++) {
        if (!hr_chance(&choice, sim->settings->occupancy))
            continue;
        waveform wave = {0};
        uint16_t s[HR_ECAL_SAMPLES];
        add_pileup(sim, own, &random, &wave);
        if (hr_chance(&random, sim->settings->signals))
            add_signal(sim, own, &random, &wave);
        digitise(sim, own, &random, &wave, s);
        HR_TRY(HR_FRAME_ROW(tables[0], error, own->id, s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8], s[9]));
        HR_TRY(HR_FRAME_ROW(tables[1], error, own->id, wave.amplitude,
                            wave.amplitude > 0 ? wave.weighted_time / wave.amplitude : 0));
    }
    return HEPRECO_OK;
}

const hr_simulator hr_ecal_simulator = {
    .options = options,
    .settings_bytes = sizeof(sim_settings),
    .state_bytes = sizeof(simulation),
    .default_events = 56,
    .inputs = {"digis"},
    .create = create,
    .add_event = add_event,
};
