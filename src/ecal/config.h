/* The ECAL's settings and conditions, laid out for the kernels. Amplitudes are in counts of gain 12. */
#ifndef HR_ECAL_CONFIG_H
#define HR_ECAL_CONFIG_H

#include "ecal/tables.h"
#include "hepreco/ecal_id.h"
#include "offload/kind.h"

typedef enum { HR_ECAL_RATIO, HR_ECAL_CROSS_CORRELATION, HR_ECAL_NO_TIMING } hr_ecal_timing;
typedef enum { HR_ECAL_TRUST_SAMPLES, HR_ECAL_DOUBT_ON_SWITCH, HR_ECAL_DOUBT_AT_EDGE } hr_ecal_bad_samples;
typedef enum { HR_ECAL_MAX_SAMPLE_AUTO, HR_ECAL_MAX_SAMPLE_NEVER, HR_ECAL_MAX_SAMPLE_ALWAYS } hr_ecal_max_sample;

typedef enum { HR_ECAL_LASER_LIMITED, HR_ECAL_LASER_UNLIMITED } hr_ecal_extrapolation;
typedef enum { HR_ECAL_FLAG_UNLISTED, HR_ECAL_TRUST_UNLISTED } hr_ecal_unlisted;

typedef struct {
    const char *parameters, *crossings, *excluded_status;
    bool amplitude_error, prefit, dynamic_pedestal, full_gain_noise, kill_dead;
    bool slew_correction, correlation_time_const, packed_time;
    hr_ecal_extrapolation laser_extrapolation;
    hr_ecal_unlisted unlisted_crystals;
    hr_ecal_timing timing;
    hr_ecal_bad_samples bad_samples;
    hr_ecal_max_sample max_sample;
    float pedestal_uncertainty;
    int32_t max_extrapolation; /* seconds */
} hr_ecal_settings;

extern const hr_option hr_ecal_options[];

/* Records, which the kernels transpose into lanes four floats at a time. */

/* All that most digis need of their crystal: one cache line. */
typedef struct {
    float shape[HR_ECAL_SHAPE];
    float mean12, rms12;
    float time_shift; /* ns: the crystal's constant and the subdetector's offset */
    float covariance; /* its place among the covariances */
} hr_ecal_crystal;

typedef struct {
    float mean6, mean1, rms6, rms1, scale6, scale1, unused[2];
} hr_ecal_gains;

typedef struct {
    float element[80]; /* the lower triangle of 12 x 12 */
} hr_ecal_covariance;

typedef struct {
    float rho[12];                 /* by the distance between two samples, which is 9 at most */
    double exact[HR_ECAL_SAMPLES]; /* for LAPACK */
} hr_ecal_correlation;

typedef struct {
    float gev_per_count, time_shift;
    float flags; /* those that its status starts a hit with; -1 if it gives no hit */
    float region;
} hr_ecal_calibration;

typedef struct {
    float p[3], l[3], ref, alpha;
} hr_ecal_laser;

typedef struct {
    float amplitude, shift, slope, unused; /* a point of the time bias, in ns, and the line to the next */
} hr_ecal_bias;

typedef struct {
    uint64_t laser[3], linear[3];
} hr_ecal_stamps;

/* CMS keeps the seconds in the upper 32 bits. A time without those can only be in plain seconds. */
static inline uint64_t hr_ecal_packed_time(uint64_t time) { return time >> 32 ? time : time << 32; }

enum { HR_ECAL_POLYNOMIAL = 8, HR_ECAL_POWER_TERMS = 7, HR_ECAL_OCTAVES = 4, HR_ECAL_STATUS_CODES = 32 };

/* The barrel's parameters, or the endcaps'. Times are in clocks, unless their names say ns. */
typedef struct {
    int32_t uses_max_sample, sample_mask;
    float prefit_max_chi2;
    float alpha, beta, max_ratio[HR_ECAL_SAMPLES];
    float decay[HR_ECAL_SAMPLES];                                  /* exp(-sample / beta) */
    float power[HR_ECAL_POWER_TERMS];                              /* x^alpha from 1 to 2, in powers of x - 1.5 */
    float ratio_limits[2], centre, polynomial[HR_ECAL_POLYNOMIAL]; /* in powers of the ratio less `centre` */
    float constant_term_ns, noise_term_ns, least_amplitude_in_rms;
    float sigmas[4]; /* late, early; the same after a gain switch */
    float laser_limits[2];
} hr_ecal_part;

/* The arrays are on the processor, and those for crystals go by hepreco_ecal_index. */
typedef struct {
    hr_ecal_settings settings;
    hr_ecal_part parts[2];
    float octaves[2 * HR_ECAL_OCTAVES]; /* by part: 1, 2, 4 and 8 to the power of alpha */
    int32_t pulses;                     /* a bit for each that is fitted */
    int32_t max_passes;
    float chi2_tolerance;
    int32_t n_bias; /* points for each part: a power of two */
    const hr_ecal_crystal *crystals;
    const hr_ecal_gains *gains;
    const hr_ecal_calibration *calibrations;
    const hr_ecal_laser *lasers;             /* NULL if there are no laser values */
    const hr_ecal_stamps *stamps;            /* by region */
    const hr_ecal_covariance *covariances;   /* the barrel's, the endcaps', then those of single crystals */
    const hr_ecal_correlation *correlations; /* by part, then gain 12, 6, 1 */
    const hr_ecal_bias *bias;
} hr_ecal_constants;

/* What a crystal of a part has unless it is listed. */
typedef struct {
    float shape[HR_ECAL_SHAPE], rms12, time_offset_ns, gev_per_count;
    hr_ecal_covariance covariance;
} hr_ecal_nominal;

typedef struct {
    hr_ecal_constants constants;
    hr_ecal_constants host; /* the same with its arrays on the host */
    hr_ecal_nominal nominal[2];
    float status_flags[HR_ECAL_STATUS_CODES];
    bool *is_unlisted; /* by crystal: a table of measured constants lacks it */
} hr_ecal_config;

hepreco_status hr_prepare_ecal(hr_setup *setup, const void **config, hr_error *error);

/* Its two steps, which fill `host`: what the description and the settings say, then the tables of conditions. */
hepreco_status hr_read_ecal_parameters(hr_setup *setup, hr_ecal_config *config, hr_error *error);
hepreco_status hr_read_ecal_conditions(hr_setup *setup, hr_ecal_config *config, hr_error *error);

#endif
