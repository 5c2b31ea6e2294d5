/* The pixel chain's options, and the constants that its stages get. options.c says what each option means. */
#ifndef HR_PIXEL_CONFIG_H
#define HR_PIXEL_CONFIG_H

#include "physics/constants.h"
#include "physics/vertex_fit.h"
#include "physics/vertex_z/settings.h"
#include "pixel/readout.h"

enum { HR_SHORT_FIT_HITS = 4, HR_MAX_FIT_HITS = 16 };

typedef enum { HR_BROKEN_LINE, HR_RIEMANN } hr_fit_method;
typedef enum { HR_JUMPS_AUTO, HR_JUMPS_NONE, HR_JUMPS_BARREL, HR_JUMPS_ALL } hr_jumps;
typedef enum { HR_RULES_2020, HR_RULES_2024 } hr_rules;
typedef enum { HR_PASS_OR_FAIL, HR_GRADED } hr_qualities;
typedef enum { HR_CHI2_CUBIC, HR_CHI2_LOGARITHMIC, HR_CHI2_COST } hr_chi2_cut;
typedef enum { HR_BY_TIP, HR_BY_LIKENESS, HR_BY_COST } hr_cleaning;

typedef struct {
    double field;
    double max_work;
    hr_rules rules;
    hr_readout_settings readout;

    /* doublets, connections, tuples */
    int32_t min_hits;
    hr_jumps jumps;
    bool z0_cut, pt_cut, cluster_cut, ideal_conditions;
    float alignment_pt;
    double hard_pt;
    bool hard_pt_both_signs, early_fishbone, late_fishbone, fishbone_keeps_hits, early_duplicates;
    bool prune_connections, skip_empty_layers;

    /* fits */
    hr_fit_method fit;
    bool fit_as_4, exact_fit;
    int32_t max_fit_hits;
    double material_per_cm, max_scattering_pt, beam_pipe_radius, beam_pipe_material, material_scale;
    float alignment_error, min_hit_error;

    /* tracks */
    float chi2_scale, chi2_max_pt, chi2_c0, chi2_c1, chi2_c2, chi2_c3;
    float triplet_max_tip, triplet_min_pt, triplet_max_zip, max_tip, min_pt, max_zip;
    float max_cost, long_track_allowance, hit_reward, hole_cost, max_beam_chi2, beam_spread, max_size_chi2;
    int32_t max_shared_hits;
    hr_qualities qualities;
    hr_chi2_cut chi2_cut;
    hr_cleaning cleaning;
    int32_t layer0_sharing_above, min_quality; /* the second counts from HR_LOOSE */
    bool doublet_cleaner, hit_cleaner, duplicates_stay_loose, keep_rejected;

    /* vertices */
    int32_t vertex_min_hits, vertex_min_quality; /* the second counts from HR_LOOSE */
    bool vertex_counts_layers;
    float vertex_min_pt, vertex_max_pt;
    hr_vertex_settings vertices;
    bool adaptive_vertices;
    hr_vertex_fit_settings adaptive;
} hr_pixel_settings;

extern const hr_option hr_pixel_options[];

/* A layer pair in use, with the switches and the field applied. */
typedef struct {
    hr_layer_pair cuts;
    bool has_z0_cut, has_outer_windows;
    float min_diameter2; /* of the circle at the least pT, squared */
} hr_active_pair;

/* Its pointers are the processor's. */
typedef struct {
    hr_pixel_settings settings;
    hr_geometry geometry;
    const hr_geometry *host_geometry;
    hr_readout readout;
    float gev_per_cm;                      /* pT over radius, with the field's sign */
    double over_gev_per_cm, least_over_pt; /* both positive */
    float max_curvature;
    int32_t n_pairs, longest_path; /* in hits */
    uint64_t continuing_layers;    /* a bit for each layer that is the inner one of a pair */
    uint64_t reached_layers;       /* the outer one of a pair */
    uint64_t second_layers;        /* reached, but only from layers that are not */
    const hr_active_pair *pairs;   /* by inner layer */
    const int16_t *pair_of_layers; /* by inner * HR_MAX_LAYERS + outer: the place in the description, or -1 */
    const uint64_t *layers_before, *layers_after; /* by layer: a bit for each one that a pair joins it with */
} hr_pixel_config;

/* How the stages get a pair's cuts, and the option hard_pt. Both need the config's settings and gev_per_cm. */
hr_active_pair hr_activate_pair(hr_layer_pair cuts, const hr_pixel_config *config);
float hr_max_curvature(const hr_pixel_config *config);

bool hr_is_pair_in_use(const hr_layer_pair *pair, const hr_pixel_settings *settings);

hepreco_status hr_prepare_pixel(hr_setup *setup, const void **config, hr_error *error);

#endif
