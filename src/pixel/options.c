/* The defaults are those of Patatrack for Phase-1. A detector's description may have others. */
#include "pixel/config.h"

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_settings, name), __VA_ARGS__}
#define FLAG(name, fallback, meaning) OPTION(name, HR_FLAG, fallback, "", meaning, 0, 0)

const hr_option hr_pixel_options[] = {
    OPTION(field, HR_DOUBLE, "3.81120237", "T", "the field along +z", -100, 100),
    OPTION(max_work, HR_DOUBLE, "1e9", "candidates", "an event is refused if a stage would test more", 1, 2e9),

    HR_READOUT_OPTIONS(HR_READOUT_OPTION),

    OPTION(min_hits, HR_INT, "3", "hits", "of a tuple", 3, 64),
    OPTION(jumps, HR_CHOICE, "auto", "auto|none|barrel|all", "pairs that skip a layer; auto: all if min_hits is 3", 0,
           0),
    FLAG(z0_cut, "true", "doublets must point at the luminous region"),
    FLAG(pt_cut, "true", "doublets must allow their pair's least pT"),
    FLAG(cluster_cut, "true", "doublets must suit their cluster sizes"),
    FLAG(ideal_conditions, "true", "if false, the odd ladders of layer 0 are exempt from the cluster cut"),
    OPTION(alignment_pt, HR_FLOAT, "0.9", "GeV", "the pT at which a layer's max_kink holds", 1e-3, 1e3),
    OPTION(hard_pt, HR_DOUBLE, "0.34791248", "GeV", "the least pT of a connection; 0 for no cut", 0, 1e3),
    FLAG(hard_pt_both_signs, "false", "if false, hard_pt spares the tracks that turn anticlockwise"),
    FLAG(early_fishbone, "true", "merge collinear doublets before the tuples are listed"),
    FLAG(late_fishbone, "false", "mark tuples with a collinear doublet as bad afterwards"),
    FLAG(fishbone_keeps_hits, "false", "of two hits in a layer, add the one that the fishbone removes to the track"),
    FLAG(early_duplicates, "true", "do not fit a tuple that shares a doublet with a longer one"),

    OPTION(fit, HR_CHOICE, "broken-line", "broken-line|riemann", "the track fit", 0, 0),
    FLAG(fit_as_4, "true", "fit longer tuples on their first four hits"),
    OPTION(max_fit_hits, HR_INT, "16", "hits", "without fit_as_4, a longer tuple is fitted on this many, evenly spread",
           3, HR_MAX_FIT_HITS),
    FLAG(exact_fit, "false", "fit without Patatrack's quirks, with each layer's material and the beam pipe"),
    OPTION(material_per_cm, HR_DOUBLE, "0.00375", "X0/cm", "the uniform material, without exact_fit", 0, 1),
    OPTION(max_scattering_pt, HR_DOUBLE, "20", "GeV", "a harder track is taken to scatter as one of this pT", 0.01,
           1e6),
    OPTION(beam_pipe_radius, HR_DOUBLE, "2.2", "cm", "for exact_fit", 0, 1e3),
    OPTION(beam_pipe_material, HR_DOUBLE, "0.0023", "X0", "for exact_fit", 0, 1),

    OPTION(qualities, HR_CHOICE, "pass-fail", "pass-fail|graded", "bad or loose; or strict, tight and high_purity", 0,
           0),
    OPTION(chi2_cut, HR_CHOICE, "cubic", "cubic|logarithmic", "see chi2_scale; or chi2 < scale (c0 + c1 log2 pT)", 0,
           0),
    OPTION(chi2_scale, HR_FLOAT, "0", "", "3 chi2 < scale (c0 + c1 pT + c2 pT^2 + c3 pT^3); 0: 30, or 45 for riemann",
           0, 1e30),
    OPTION(chi2_max_pt, HR_FLOAT, "10", "GeV", "the chi2 cut is constant above this", 0, 1e6),
    OPTION(chi2_c0, HR_FLOAT, "0.68177776", "", "see chi2_scale", 0, 0),
    OPTION(chi2_c1, HR_FLOAT, "0.74609577", "1/GeV", "see chi2_scale", 0, 0),
    OPTION(chi2_c2, HR_FLOAT, "-0.08035491", "1/GeV^2", "see chi2_scale", 0, 0),
    OPTION(chi2_c3, HR_FLOAT, "0.00315399", "1/GeV^3", "see chi2_scale", 0, 0),
    OPTION(triplet_max_tip, HR_FLOAT, "0.3", "cm", "transverse impact parameter of a track of 3 hits", 0, 1e6),
    OPTION(triplet_min_pt, HR_FLOAT, "0.5", "GeV", "pT of a track of 3 hits", 0, 1e6),
    OPTION(triplet_max_zip, HR_FLOAT, "12", "cm", "longitudinal impact parameter of a track of 3 hits", 0, 1e6),
    OPTION(max_tip, HR_FLOAT, "0.5", "cm", "transverse impact parameter of a longer track", 0, 1e6),
    OPTION(min_pt, HR_FLOAT, "0.3", "GeV", "pT of a longer track", 0, 1e6),
    OPTION(max_zip, HR_FLOAT, "12", "cm", "longitudinal impact parameter of a longer track", 0, 1e6),
    OPTION(cleaning, HR_CHOICE, "tip", "tip|likeness", "duplicates lose by |tip|, or by quality if their fits agree", 0,
           0),
    FLAG(doublet_cleaner, "true", "of the tracks on one doublet, keep that of least |tip|"),
    FLAG(hit_cleaner, "true", "of the tracks on one hit, drop the shorter ones, and all triplets but one"),
    OPTION(layer0_sharing_above, HR_INT, "10", "layers", "likeness: a longer track may share a hit of layer 0", 0, 64),
    FLAG(duplicates_stay_loose, "false", "likeness: duplicates fall to loose instead"),
    OPTION(min_quality, HR_CHOICE, "loose", "loose|strict|tight|high_purity", "of the tracks that are listed", 0, 0),
    FLAG(keep_rejected, "false", "list the bad and the duplicate tracks too"),

    {0}};
