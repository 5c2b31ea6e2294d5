/* The ECAL chain's stages: what each makes, by which function, with which options, and from what. */
#ifndef HR_ECAL_STAGES_H
#define HR_ECAL_STAGES_H

#include "ecal/config.h"

#define HR_ECAL_OPTION(name, type, ...) {#name, type, offsetof(hr_ecal_settings, name), __VA_ARGS__}
#define HR_ECAL_FLAG(name, fallback, meaning) HR_ECAL_OPTION(name, HR_FLAG, fallback, "", meaning, 0, 0)

// clang-format off
#define HR_ECAL_STAGES(X) \
    X(HR_ECAL_AMPLITUDES, hr_ecal_find_amplitudes, HR_ECAL_AMPLITUDE_OPTIONS, "amplitudes", \
      HR_COLUMNS(HR_ECAL_AMPLITUDE_COLUMNS), .needs = HR_BIT(HR_ECAL_DIGIS)) \
    X(HR_ECAL_TIMES, hr_ecal_find_times, HR_ECAL_TIME_OPTIONS, "times", \
      HR_COLUMNS(HR_ECAL_TIME_COLUMNS), .needs = HR_BIT(HR_ECAL_DIGIS) | HR_BIT(HR_ECAL_AMPLITUDES)) \
    X(HR_ECAL_HITS, hr_ecal_calibrate, HR_ECAL_HIT_OPTIONS, "hits", \
      HR_COLUMNS(HR_ECAL_HIT_COLUMNS), .needs = HR_BIT(HR_ECAL_TIMES), .is_result = true)

#define HR_ECAL_AMPLITUDE_OPTIONS \
    HR_ECAL_OPTION(crossings, HR_TEXT, "", "", \
        "those that are fitted, such as -4,-2,0,2,4; by default the detector's", 0, 0), \
    HR_ECAL_FLAG(amplitude_error, "false", "add the columns amplitude_error and energy_error, from two more fits"), \
    HR_ECAL_FLAG(prefit, "false", \
        "try the in-time pulse alone first, and keep that if its chi2 is below prefit_max_chi2"), \
    HR_ECAL_FLAG(dynamic_pedestal, "false", "fit the pedestal too, unless the gain switches"), \
    HR_ECAL_OPTION(pedestal_uncertainty, HR_FLOAT, "0", "counts", "common to all samples of a gain", 0, 4096), \
    HR_ECAL_FLAG(full_gain_noise, "false", "each sample has the noise of its own gain, not that of sample 5"), \
    HR_ECAL_OPTION(bad_samples, HR_CHOICE, "none", "none|switch|edge", \
        "sample 4 is only a lower limit: after any gain switch, or if sample 5 has another gain", 0, 0), \
    HR_ECAL_OPTION(max_sample, HR_CHOICE, "auto", "auto|never|always", \
        "after a gain switch the amplitude is sample 5, with no fit; auto: as the detector says", 0, 0),

#define HR_ECAL_TIME_OPTIONS \
    HR_ECAL_OPTION(timing, HR_CHOICE, "ratio", "ratio|cross-correlation|none", "how the time is measured", 0, 0), \
    HR_ECAL_FLAG(slew_correction, "true", \
        "cross-correlation leaves out a barrel sample before a switch to a lower gain"), \
    HR_ECAL_FLAG(correlation_time_const, "false", \
        "cross-correlation adds time_const even if the crystal has its own template"),

#define HR_ECAL_HIT_OPTIONS \
    HR_ECAL_FLAG(packed_time, "true", "fill the bits 24 to 31 of the column extra"), \
    HR_ECAL_OPTION(max_extrapolation, HR_INT, "0", "s", "of the laser values beyond their times", 0, 1e9), \
    HR_ECAL_OPTION(laser_extrapolation, HR_CHOICE, "limited", "limited|unlimited", \
        "unlimited: as CMSSW, max_extrapolation holds only after the last time, and not for the linear values", 0, 0), \
    HR_ECAL_OPTION(unlisted_crystals, HR_CHOICE, "flag", "flag|trust", \
        "flag: a crystal that the channels or covariances lack is marked as poorly calibrated", 0, 0), \
    HR_ECAL_OPTION(excluded_status, HR_TEXT, "1,3,4,8,9,10,11,12,13,14", "", \
        "the codes whose crystals' hits are not kept", 0, 0), \
    HR_ECAL_FLAG(kill_dead, "true", "nor are those of the codes 10 to 14"),

// clang-format on

#endif
