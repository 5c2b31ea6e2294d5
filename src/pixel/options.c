/* The defaults give the best physics; kind.c has those of the preset `reference`. A description may have others. */
#include "pixel/config.h"
#include "pixel/stages.h"

#define OPTION(name, type, ...) {#name, type, offsetof(hr_pixel_settings, name), __VA_ARGS__}
#define READOUT(name, type, ...) {#name, type, offsetof(hr_pixel_settings, readout.name), __VA_ARGS__}
#define VERTEX_OPTION(name, type, ...) {"vertex_" #name, type, offsetof(hr_pixel_settings, vertices.name), __VA_ARGS__}
#define FLAG(name, fallback, meaning) OPTION(name, HR_FLAG, fallback, "", meaning, 0, 0)

// clang-format off
#define DIGI_OPTIONS \
    READOUT(time_out_link, HR_CHOICE, "word", "word|blocks", \
        "a time-out's link is in its top bits, or coded by blocks as in Phase-0", 0, 0), \
    READOUT(calibration, HR_CHOICE, "gains", "gains|kinked", \
        "from ADC to charge: the gain tables, or the curve of Phase-2", 0, 0), \
    READOUT(vcal_factor_layer0, HR_FLOAT, "50", "electrons", \
        "for each unit of the gain tables; 1 for those of Run 3", 0, 1e4), \
    READOUT(vcal_offset_layer0, HR_FLOAT, "-670", "electrons", "added after the factor; 0 for Run 3", -1e5, 1e5), \
    READOUT(vcal_factor, HR_FLOAT, "47", "electrons", "the factor in the other layers", 0, 1e4), \
    READOUT(vcal_offset, HR_FLOAT, "-60", "electrons", "the offset in the other layers", -1e5, 1e5), \
    READOUT(adc_threshold, HR_INT, "1000", "electrons", "where the kinked curve starts", 0, 65535), \
    READOUT(adc_gain, HR_FLOAT, "1500", "electrons", "for each count below the kink", 0, 65535), \
    READOUT(adc_kink, HR_INT, "8", "counts", "where the curve gets steeper", 0, 1024), \
    READOUT(adc_slope, HR_FLOAT, "4", "", "how much steeper", 0, 1e3), \
    READOUT(charge_overflow, HR_CHOICE, "saturate", "saturate|wrap", \
        "a digi's charge stops at 65535 electrons, or starts again from 0", 0, 0),

#define CLUSTER_OPTIONS \
    READOUT(repeated_pixels, HR_CHOICE, "drop", "drop|keep", \
        "all copies of a pixel that an event has more than once", 0, 0), \
    READOUT(cluster_charge_layer0, HR_INT, "2000", "electrons", "a cluster of layer 0 must have more", -1, 1e9), \
    READOUT(cluster_charge, HR_INT, "4000", "electrons", "a cluster of another layer must have more", -1, 1e9),

#define HIT_OPTIONS \
    READOUT(estimator, HR_CHOICE, "conditions", "conditions|nominal", \
        "nominal: with no such conditions, use the detector's own sensors", 0, 0), \
    READOUT(sensor_rows, HR_INT, "160", "pixels", "of the largest module, along its u", 1, HR_MAX_PIXELS_ACROSS), \
    READOUT(sensor_cols, HR_INT, "416", "pixels", "of the largest module, along its v", 1, HR_MAX_PIXELS_ACROSS), \
    READOUT(big_pixels, HR_FLAG, "true", "", "pixels at the chips' borders are twice as wide, as in Phase-1", 0, 0), \
    READOUT(pitch_x, HR_FLOAT, "0.01", "cm", "of the rows, for the nominal estimator", 1e-5, 100), \
    READOUT(pitch_y, HR_FLOAT, "0.015", "cm", "of the columns, likewise", 1e-5, 100), \
    READOUT(sensor_thickness, HR_FLOAT, "0.0285", "cm", "likewise", 0, 10), \
    READOUT(edge_sigma_x, HR_FLOAT, "0.005", "cm", "the error of a cluster in the first or last row", 1e-6, 100), \
    READOUT(edge_sigma_y, HR_FLOAT, "0.0085", "cm", "the error of a cluster in the first or last column", 1e-6, 100), \
    READOUT(max_cluster_size, HR_INT, "1023", "eighths of a pixel", "larger sizes are written as this", 8, 1e6), \
    READOUT(beam, HR_CHOICE, "auto", "auto|fixed", \
        "fixed: at beam_x, beam_y and beam_z; auto: the conditions' beam spot if those are all 0", 0, 0), \
    READOUT(beam_x, HR_FLOAT, "0", "cm", "the beam spot, to which tracks and vertices are relative", -100, 100), \
    READOUT(beam_y, HR_FLOAT, "0", "cm", "likewise", -100, 100), \
    READOUT(beam_z, HR_FLOAT, "0", "cm", "likewise", -100, 100), \
    READOUT(hit_origin, HR_CHOICE, "detector", "detector|beam", \
        "from where input hits without the columns beam_x to beam_z are measured", 0, 0),

#define DOUBLET_OPTIONS \
    OPTION(min_hits, HR_INT, "3", "hits", "of a tuple", 3, 64), \
    OPTION(jumps, HR_CHOICE, "auto", "auto|none|barrel|all", \
        "pairs that skip a layer; auto: all if min_hits is 3", 0, 0), \
    FLAG(z0_cut, "true", "doublets must point at the luminous region"), \
    FLAG(pt_cut, "true", "doublets must allow their pair's least pT"), \
    FLAG(cluster_cut, "true", "doublets must suit their cluster sizes"), \
    FLAG(ideal_conditions, "true", "if false, the odd ladders of layer 0 are exempt from the cluster cut"),

#define CONNECTION_OPTIONS \
    OPTION(alignment_pt, HR_FLOAT, "0.9", "GeV", "the pT at which a layer's max_kink holds", 1e-3, 1e3), \
    OPTION(hard_pt, HR_DOUBLE, "0.34791248", "GeV", "the least pT of a connection; 0 for no cut", 0, 1e3), \
    FLAG(hard_pt_both_signs, "true", "if false, hard_pt spares the tracks that turn anticlockwise"), \
    FLAG(prune_connections, "true", "if min_hits is above 3, drop the connections that are in no path of 4 hits"),

#define TUPLE_OPTIONS \
    FLAG(skip_empty_layers, "true", "any pair starts tuples if the layers before it have no hits"), \
    FLAG(early_fishbone, "true", "merge collinear doublets before the tuples are listed"), \
    FLAG(late_fishbone, "false", "mark tuples with a collinear doublet as bad afterwards"), \
    FLAG(fishbone_keeps_hits, "false", "of two hits in a layer, add the one that the fishbone removes to the track"), \
    FLAG(early_duplicates, "false", "do not fit a tuple that shares a doublet with a longer one"),

#define FIT_OPTIONS \
    OPTION(fit, HR_CHOICE, "broken-line", "broken-line|riemann", "the track fit", 0, 0), \
    FLAG(fit_as_4, "false", "fit longer tuples on their first four hits"), \
    OPTION(max_fit_hits, HR_INT, "16", "hits", \
        "without fit_as_4, a longer tuple is fitted on this many, evenly spread", 3, HR_MAX_FIT_HITS), \
    FLAG(exact_fit, "true", "fit without Patatrack's quirks, with each layer's material and the beam pipe"), \
    OPTION(material_per_cm, HR_DOUBLE, "0.00375", "X0/cm", "the uniform material, without exact_fit", 0, 1), \
    OPTION(max_scattering_pt, HR_DOUBLE, "20", "GeV", \
        "a harder track is taken to scatter as one of this pT", 0.01, 1e6), \
    OPTION(beam_pipe_radius, HR_DOUBLE, "2.2", "cm", "for exact_fit", 0, 1e3), \
    OPTION(beam_pipe_material, HR_DOUBLE, "0.0023", "X0", "for exact_fit", 0, 1), \
    OPTION(material_scale, HR_DOUBLE, "1", "", "exact_fit multiplies the layers' material by this", 0, 100), \
    OPTION(alignment_error, HR_FLOAT, "0", "cm", \
        "of a module's position in each of x, y and z; adds to its hits' errors", 0, 1), \
    OPTION(min_hit_error, HR_FLOAT, "0", "cm", "a smaller error along a module's axis is raised to this", 0, 1),

#define TRACK_OPTIONS \
    OPTION(qualities, HR_CHOICE, "pass-fail", "pass-fail|graded", \
        "bad or loose; or strict, tight and high_purity", 0, 0), \
    OPTION(chi2_cut, HR_CHOICE, "cost", "cubic|logarithmic|cost", \
        "see chi2_scale; chi2 < scale (c0 + c1 log2 pT); see max_cost", 0, 0), \
    OPTION(chi2_scale, HR_FLOAT, "0", "", \
        "3 chi2 < scale (c0 + c1 pT + c2 pT^2 + c3 pT^3); 0: 30, or 45 for riemann", 0, 1e30), \
    OPTION(chi2_max_pt, HR_FLOAT, "10", "GeV", "the chi2 cut is constant above this", 0, 1e6), \
    OPTION(chi2_c0, HR_FLOAT, "0.68177776", "", "see chi2_scale", 0, 0), \
    OPTION(chi2_c1, HR_FLOAT, "0.74609577", "1/GeV", "see chi2_scale", 0, 0), \
    OPTION(chi2_c2, HR_FLOAT, "-0.08035491", "1/GeV^2", "see chi2_scale", 0, 0), \
    OPTION(chi2_c3, HR_FLOAT, "0.00315399", "1/GeV^3", "see chi2_scale", 0, 0), \
    OPTION(max_cost, HR_FLOAT, "12", "", \
        "limit on the chi2 of fit, beam and clusters, less the hits' rewards", -1e30, 1e30), \
    OPTION(long_track_allowance, HR_FLOAT, "40", "", \
        "a track of 4 hits or more may exceed max_cost by this", 0, 1e30), \
    OPTION(hole_cost, HR_FLOAT, "5", "", \
        "each layer that a track crosses between two hits adds this to its cost", 0, 1e6), \
    OPTION(hit_reward, HR_FLOAT, "12", "", "each hit after the third lowers a track's cost by this", 0, 1e6), \
    OPTION(max_beam_chi2, HR_FLOAT, "16", "", "the most that missing the beam adds to a track's cost", 0, 1e30), \
    OPTION(beam_spread, HR_FLOAT, "0.0015", "cm", "of the collisions in x and y, for costs and adaptive vertices", 1e-6, 1e3), \
    OPTION(max_size_chi2, HR_FLOAT, "9", "", "the most that one cluster's length adds to a track's cost", 0, 1e30), \
    OPTION(triplet_max_tip, HR_FLOAT, "0.3", "cm", "transverse impact parameter of a track of 3 hits", 0, 1e6), \
    OPTION(triplet_min_pt, HR_FLOAT, "0.5", "GeV", "pT of a track of 3 hits", 0, 1e6), \
    OPTION(triplet_max_zip, HR_FLOAT, "12", "cm", "longitudinal impact parameter of a track of 3 hits", 0, 1e6), \
    OPTION(max_tip, HR_FLOAT, "0.5", "cm", "transverse impact parameter of a longer track", 0, 1e6), \
    OPTION(min_pt, HR_FLOAT, "0.3", "GeV", "pT of a longer track", 0, 1e6), \
    OPTION(max_zip, HR_FLOAT, "12", "cm", "longitudinal impact parameter of a longer track", 0, 1e6), \
    OPTION(cleaning, HR_CHOICE, "cost", "tip|likeness|cost", \
        "duplicates lose by |tip|; by quality if their fits agree; by cost", 0, 0), \
    OPTION(max_shared_hits, HR_INT, "0", "hits", "cost: that a track may share with cheaper ones", 0, 64), \
    FLAG(doublet_cleaner, "true", "of the tracks on one doublet, keep that of least |tip|"), \
    FLAG(hit_cleaner, "true", "of the tracks on one hit, drop the shorter ones, and all triplets but one"), \
    OPTION(layer0_sharing_above, HR_INT, "10", "layers", \
        "likeness: a longer track may share a hit of layer 0", 0, 64), \
    FLAG(duplicates_stay_loose, "false", "likeness: duplicates fall to loose instead"), \
    OPTION(min_quality, HR_CHOICE, "loose", "loose|strict|tight|high_purity", "of the tracks that are listed", 0, 0), \
    FLAG(keep_rejected, "false", "list the bad and the duplicate tracks too"),

#define VERTEX_OPTIONS \
    OPTION(vertex_min_hits, HR_INT, "4", "hits", "of a track that is used for vertices", 3, 64), \
    FLAG(vertex_counts_layers, "true", "for vertex_min_hits, two hits in one layer count as one"), \
    OPTION(vertex_min_quality, HR_CHOICE, "loose", "loose|strict|tight|high_purity", \
        "of a track that is used for vertices", 0, 0), \
    OPTION(vertex_min_pt, HR_FLOAT, "0.5", "GeV", "of a track that is used for vertices", 0, 1e6), \
    OPTION(vertex_max_pt, HR_FLOAT, "75", "GeV", "a harder track counts with this pT in sum_pt2", 0, 1e9), \
    VERTEX_OPTION(finder, HR_CHOICE, "density", "density|dbscan|iterative", "how tracks are clustered in z", 0, 0), \
    VERTEX_OPTION(max_distance, HR_FLOAT, "0.07", "cm", "two tracks within this in z are near", 0, 1e3), \
    VERTEX_OPTION(max_chi2, HR_FLOAT, "4.5", "", "two near tracks within this chi2 are compatible", 0, 1e6), \
    VERTEX_OPTION(max_seed_error, HR_FLOAT, "0.01", "cm", \
        "a track with a larger error on zip seeds no cluster", 0, 1e3), \
    VERTEX_OPTION(min_neighbours, HR_INT, "2", "tracks", "of a cluster's seed", 0, 1e6), \
    VERTEX_OPTION(min_share, HR_FLOAT, "0", "", "a cluster needs this share of the largest one's tracks", 0, 1), \
    VERTEX_OPTION(first_outlier_chi2, HR_DOUBLE, "50", "", \
        "a track beyond this leaves its vertex before the split", 0, 1e12), \
    VERTEX_OPTION(outlier_chi2, HR_DOUBLE, "5000", "", \
        "a track beyond this leaves its vertex after the split", 0, 1e12), \
    VERTEX_OPTION(split_min_tracks, HR_INT, "5", "tracks", "of a vertex that may be split", 2, 1e9), \
    VERTEX_OPTION(split_chi2, HR_DOUBLE, "4.5", "", "a vertex is tried as two from this chi2 / ndof on", 0, 1e12), \
    VERTEX_OPTION(split_separation2, HR_DOUBLE, "4", "", \
        "least squared distance of the two parts, in their errors", 0, 1e12), \
    VERTEX_OPTION(split_rounds, HR_INT, "20", "", \
        "most rounds of moving tracks between the parts; 0 for no split", 0, 1000), \
    VERTEX_OPTION(mend_error, HR_FLAG, "true", "", "z_err allows for merged collisions, and no chi2 lowers it", 0, 0), \
    FLAG(adaptive_vertices, "false", HR_ADAPTIVE_MEANING), \
    HR_VERTEX_FIT_OPTIONS(offsetof(hr_pixel_settings, adaptive)),
// clang-format on

const hr_option hr_pixel_options[] = {
    OPTION(field, HR_DOUBLE, "3.81120237", "T", "the field along +z", -100, 100),
    OPTION(max_work, HR_DOUBLE, "1e9", "candidates", "an event is refused if a stage would test more", 1, 2e9),
    OPTION(rules, HR_CHOICE, "2024", "2020|2024", "Patatrack's year, for the fishbone and the fits without exact_fit",
           0, 0),
    HR_PIXEL_STAGES(HR_STAGE_OPTIONS){0}};
