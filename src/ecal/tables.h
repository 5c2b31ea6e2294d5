/* The ECAL chain's tables and conditions. docs/ecal.md gives their meaning. Every stage has one row for each digi. */
#ifndef HR_ECAL_TABLES_H
#define HR_ECAL_TABLES_H

#include "core/schema.h"

enum { HR_ECAL_DIGIS, HR_ECAL_AMPLITUDES, HR_ECAL_TIMES, HR_ECAL_HITS, HR_ECAL_N_TABLES };
enum { HR_ECAL_CHANNELS, HR_ECAL_COVARIANCES, HR_ECAL_LASER_TIMES, HR_ECAL_N_CONDITIONS };

enum {
    HR_ECAL_SAMPLES = 10,
    HR_ECAL_PULSES = 10,
    HR_ECAL_IN_TIME = 5, /* the in-time pulse, and the sample at its peak */
    HR_ECAL_SHAPE = 12,  /* points of a pulse template */
    HR_ECAL_PEAK = 2,    /* the template's highest point */
    HR_ECAL_CLOCK_NS = 25,
    HR_ECAL_NO_TIME_NS = 999 * HR_ECAL_CLOCK_NS /* the time_error of a hit that has no time */
};

/* A sample is a count of 12 bits below a gain id of two. */
enum { HR_ECAL_COUNT_BITS = 12, HR_ECAL_MAX_COUNT = 4095, HR_ECAL_MAX_WORD = 16383 };
enum { HR_ECAL_OVERFLOW, HR_ECAL_GAIN_12, HR_ECAL_GAIN_6, HR_ECAL_GAIN_1 };

/* The column "flags". */
enum {
    HR_ECAL_POOR_FIT = 1,
    HR_ECAL_SATURATED = 2,
    HR_ECAL_OUT_OF_TIME = 4,
    HR_ECAL_LEADING_EDGE = 8,
    HR_ECAL_HAS_GAIN_6 = 16,
    HR_ECAL_HAS_GAIN_1 = 32
};

/* The column "hit_flags". */
enum {
    HR_ECAL_HIT_GOOD = 1 << 0,
    HR_ECAL_HIT_POOR_FIT = 1 << 1,
    HR_ECAL_HIT_OUT_OF_TIME = 1 << 2,
    HR_ECAL_HIT_NOISY = 1 << 4,
    HR_ECAL_HIT_POOR_CALIBRATION = 1 << 5,
    HR_ECAL_HIT_SATURATED = 1 << 6,
    HR_ECAL_HIT_LEADING_EDGE = 1 << 7,
    HR_ECAL_HIT_NEIGHBOURS_RECOVERED = 1 << 8,
    HR_ECAL_HIT_TOWER_RECOVERED = 1 << 9,
    HR_ECAL_HIT_DEAD = 1 << 10,
    HR_ECAL_HIT_GAIN_6 = 1 << 16,
    HR_ECAL_HIT_GAIN_1 = 1 << 17
};

// clang-format off
#define HR_ECAL_TEN(X, kind, name, role) \
    X(kind, name##0, role) X(kind, name##1, role) X(kind, name##2, role) X(kind, name##3, role) X(kind, name##4, role) \
    X(kind, name##5, role) X(kind, name##6, role) X(kind, name##7, role) X(kind, name##8, role) X(kind, name##9, role)

/* s10 is only looked for so that a longer digi is refused, not cut. */
#define HR_ECAL_DIGI_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) HR_ECAL_TEN(X, U16, s, HR_REQUIRED) X(U64, event_time, HR_EXTRA) X(U16, s10, HR_EXTRA)

#define HR_ECAL_AMPLITUDE_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) X(F32, amplitude, HR_REQUIRED) X(F32, chi2, HR_OPTIONAL) X(F32, pedestal, HR_OPTIONAL) \
    X(U8, flags, HR_OPTIONAL) HR_ECAL_TEN(X, F32, oot, HR_OPTIONAL) X(U8, passes, HR_WRITTEN) \
    X(F32, amplitude_error, HR_EXTRA)

#define HR_ECAL_TIME_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) X(F32, amplitude, HR_REQUIRED) X(F32, chi2, HR_OPTIONAL) X(F32, pedestal, HR_OPTIONAL) \
    X(F32, time, HR_REQUIRED) X(U8, flags, HR_OPTIONAL) X(F32, time_error, HR_OPTIONAL) \
    X(F32, amplitude_error, HR_EXTRA) X(F32, uncorrected_time, HR_EXTRA) X(U64, event_time, HR_EXTRA)

#define HR_ECAL_HIT_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) X(F32, amplitude, HR_REQUIRED) X(F32, chi2, HR_WRITTEN) X(F32, pedestal, HR_WRITTEN) \
    X(F32, time, HR_REQUIRED) X(U8, flags, HR_WRITTEN) X(F32, energy, HR_REQUIRED) X(F32, time_error, HR_WRITTEN) \
    X(F32, hit_time, HR_WRITTEN) X(I32, hit_flags, HR_WRITTEN) X(F32, laser, HR_WRITTEN) X(U32, extra, HR_WRITTEN) \
    X(U8, kept, HR_WRITTEN) X(F32, amplitude_error, HR_EXTRA) X(F32, energy_error, HR_EXTRA)

#define HR_ECAL_CHANNEL_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) X(F32, mean12, HR_OPTIONAL) X(F32, mean6, HR_OPTIONAL) X(F32, mean1, HR_OPTIONAL) \
    X(F32, rms12, HR_OPTIONAL) X(F32, rms6, HR_OPTIONAL) X(F32, rms1, HR_OPTIONAL) X(F32, g12over6, HR_OPTIONAL) \
    X(F32, g6over1, HR_OPTIONAL) X(F32, time_const, HR_OPTIONAL) \
    HR_ECAL_TEN(X, F32, t, HR_OPTIONAL) X(F32, t10, HR_OPTIONAL) X(F32, t11, HR_OPTIONAL) \
    X(F32, intercalib, HR_OPTIONAL) X(F32, p1, HR_OPTIONAL) X(F32, p2, HR_OPTIONAL) X(F32, p3, HR_OPTIONAL) \
    X(F32, l1, HR_OPTIONAL) X(F32, l2, HR_OPTIONAL) X(F32, l3, HR_OPTIONAL) X(F32, ref, HR_OPTIONAL) \
    X(F32, alpha, HR_OPTIONAL) X(U16, status, HR_OPTIONAL) HR_ECAL_CMSSW_NAMES(X)

/* Other names of mean12 to g6over1, in their order. */
#define HR_ECAL_CMSSW_NAMES(X) \
    X(F32, mean_x12, HR_OPTIONAL) X(F32, mean_x6, HR_OPTIONAL) X(F32, mean_x1, HR_OPTIONAL) \
    X(F32, rms_x12, HR_OPTIONAL) X(F32, rms_x6, HR_OPTIONAL) X(F32, rms_x1, HR_OPTIONAL) \
    X(F32, gain12over6, HR_OPTIONAL) X(F32, gain6over1, HR_OPTIONAL)

/* The lower triangle, row by row: v0_0, v1_0, v1_1, ... v11_11. */
#define HR_ECAL_V0(X, row) X(F32, row##0, HR_REQUIRED)
#define HR_ECAL_V1(X, row) HR_ECAL_V0(X, row) X(F32, row##1, HR_REQUIRED)
#define HR_ECAL_V2(X, row) HR_ECAL_V1(X, row) X(F32, row##2, HR_REQUIRED)
#define HR_ECAL_V3(X, row) HR_ECAL_V2(X, row) X(F32, row##3, HR_REQUIRED)
#define HR_ECAL_V4(X, row) HR_ECAL_V3(X, row) X(F32, row##4, HR_REQUIRED)
#define HR_ECAL_V5(X, row) HR_ECAL_V4(X, row) X(F32, row##5, HR_REQUIRED)
#define HR_ECAL_V6(X, row) HR_ECAL_V5(X, row) X(F32, row##6, HR_REQUIRED)
#define HR_ECAL_V7(X, row) HR_ECAL_V6(X, row) X(F32, row##7, HR_REQUIRED)
#define HR_ECAL_V8(X, row) HR_ECAL_V7(X, row) X(F32, row##8, HR_REQUIRED)
#define HR_ECAL_V9(X, row) HR_ECAL_TEN(X, F32, row, HR_REQUIRED)
#define HR_ECAL_COVARIANCE_COLUMNS(X) \
    X(U32, id, HR_REQUIRED) HR_ECAL_V0(X, v0_) HR_ECAL_V1(X, v1_) HR_ECAL_V2(X, v2_) HR_ECAL_V3(X, v3_) \
    HR_ECAL_V4(X, v4_) HR_ECAL_V5(X, v5_) HR_ECAL_V6(X, v6_) HR_ECAL_V7(X, v7_) HR_ECAL_V8(X, v8_) HR_ECAL_V9(X, v9_) \
    HR_ECAL_V9(X, v10_) X(F32, v10_10, HR_REQUIRED) \
    HR_ECAL_V9(X, v11_) X(F32, v11_10, HR_REQUIRED) X(F32, v11_11, HR_REQUIRED)

#define HR_ECAL_LASER_TIME_COLUMNS(X) \
    X(I32, region, HR_REQUIRED) X(U64, t1, HR_REQUIRED) X(U64, t2, HR_REQUIRED) X(U64, t3, HR_REQUIRED) \
    X(U64, lt1, HR_OPTIONAL) X(U64, lt2, HR_OPTIONAL) X(U64, lt3, HR_OPTIONAL)

#define HR_ECAL_FAULTS(X) \
    X(HR_ECAL_DIGI_ID, HR_ECAL_DIGIS, "id", "is no ECAL crystal") \
    X(HR_ECAL_TIME_ID, HR_ECAL_TIMES, "id", "is no ECAL crystal") \
    X(HR_ECAL_LONG_DIGI, HR_ECAL_DIGIS, "id", "has a sample s10, but a digi has ten, s0 to s9") \
    X(HR_ECAL_WIDE_SAMPLE, HR_ECAL_DIGIS, "id", "has a sample above 16383, which is not 12 bits of count and 2 of gain") \
    X(HR_ECAL_OTHER_ID, HR_ECAL_AMPLITUDES, "id", "is not the id of the digi in the same place") \
    X(HR_ECAL_AMPLITUDE_VALUE, HR_ECAL_AMPLITUDES, "id", "has a value that is NaN or beyond 1e20") \
    X(HR_ECAL_TIME_VALUE, HR_ECAL_TIMES, "id", "has a value that is NaN or beyond 1e20")
// clang-format on

#define HR_ECAL_FAULT_NAME(name, table, column, text) name,
enum { HR_ECAL_FAULTS(HR_ECAL_FAULT_NAME) };

HR_DECLARE_TABLE(hr_ecal_digis, HR_ECAL_DIGI_COLUMNS)
HR_DECLARE_TABLE(hr_ecal_amplitudes, HR_ECAL_AMPLITUDE_COLUMNS)
HR_DECLARE_TABLE(hr_ecal_times, HR_ECAL_TIME_COLUMNS)
HR_DECLARE_TABLE(hr_ecal_hits, HR_ECAL_HIT_COLUMNS)
HR_DECLARE_TABLE(hr_ecal_channels, HR_ECAL_CHANNEL_COLUMNS)
HR_DECLARE_TABLE(hr_ecal_laser_times, HR_ECAL_LASER_TIME_COLUMNS)

#endif
