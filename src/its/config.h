/* The ITS chain's options, and the constants made from them and from the detector's description. */
#ifndef HR_ITS_CONFIG_H
#define HR_ITS_CONFIG_H

#include "offload/kind.h"
#include "physics/vertex_fit.h"

enum { HR_ITS_LAYER_BITS = 4, HR_ITS_MAX_LAYERS = 1 << HR_ITS_LAYER_BITS, HR_ITS_MAX_ITERATIONS = 16 };
enum { HR_ITS_BEAM_AUTO, HR_ITS_BEAM_FIXED, HR_ITS_BEAM_VERTICES };
enum { HR_ITS_THIN_LAYERS, HR_ITS_MAP };
enum { HR_ITS_WIDE_PRIOR, HR_ITS_SCALED_PRIOR, HR_ITS_NARROW_PRIOR };

typedef struct {
    float phi_cut, slope_cut, n_sigma, radius;
    int32_t max_pairs;
    /* Only in the search for the beam: radians that are added to the window, and clusters skipped for each used. */
    float swing;
    int32_t skipped;
} hr_its_vertexer_pass;

/* options.c says what each means. */
typedef struct {
    double field;
    const char *mode;
    int32_t iteration, max_candidates;
    int32_t first_rof, last_rof, min_contributors, max_contributors;
    float min_multiplicity, max_multiplicity;

    int32_t beam, contributors, vertex, low_contributors;
    float beam_x, beam_y, diamond_z, pair_cut, low_distance, vertex_separation, vertex_min_share;
    bool per_vertex, upc, find_beam, mend_vertexer, retry_partners;
    hr_its_vertexer_pass vertexer, upc_vertexer;

    int32_t delta_rof, min_length;
    float n_sigma, tracklet_min_pt;
    bool neighbouring_vertices, limit_span, scale_with_field, own_density, mend_seed, exact_levels;

    int32_t material, prior, reseed_if_shorter, cluster_sharing;
    float max_chi2, max_chi2_ndf;
    bool linearise, shift_ref_to_cluster, repeat_refit_out, mend_material, share_first_cluster, extend_tracks;
    bool exact_jacobians, short_steps, truncate_chi2, linearise_as_o2, assume_pt;

    bool adaptive_vertices;
    float beam_spread;
    hr_vertex_fit_settings adaptive;
} hr_its_settings;

typedef struct {
    int32_t n;
    float radius[HR_ITS_MAX_LAYERS], half_length[HR_ITS_MAX_LAYERS];
    float thickness[HR_ITS_MAX_LAYERS], areal_density[HR_ITS_MAX_LAYERS]; /* x/X0 and g/cm^2 */
    float var_y[HR_ITS_MAX_LAYERS], var_z[HR_ITS_MAX_LAYERS];             /* of the alignment */
    float resolution2[HR_ITS_MAX_LAYERS];                                 /* cm^2, for the windows */
    float usual_variance[HR_ITS_MAX_LAYERS]; /* of a cluster, cm^2; 0 if the description does not say */
} hr_its_layers;

/* By z bin, phi bin and r edge: the thickness and the areal density from the innermost edge out to that one. */
typedef struct {
    int32_t n_r, n_z, n_phi; /* edges */
    const float *r, *z, *phi, *thickness, *areal_density;
} hr_its_map;

typedef struct {
    float tracklet_min_pt, max_slope_change, vertex_variance, max_chi2_ndf, max_impact;
    int32_t min_length, holes;
    uint32_t last_layers; /* a bit for each layer on which a road may end */
    bool diamond, upc;
    /* By the layers skipped (0 or 1) and the inner layer: the window in phi, and the variance in z from scattering. */
    float max_phi[2][HR_ITS_MAX_LAYERS], scattering2[2][HR_ITS_MAX_LAYERS];
    float max_bend_change[HR_ITS_MAX_LAYERS]; /* rad/cm, by the layer of a cell's middle cluster */
    float min_pt[HR_ITS_MAX_LAYERS + 1];      /* by the number of clusters */
} hr_its_iteration;

/* What kernels read. */
typedef struct {
    hr_its_settings settings;
    hr_its_layers layers;
    hr_its_map map;
    float bend; /* the curvature, in 1/cm, of q/pT = 1/GeV */
} hr_its_constants;

/* The tracker ends outside the beam pipe: only the simulation, the scores and the adaptive vertices need it. */
typedef struct {
    float radius, thickness;
} hr_its_pipe;

typedef struct {
    hr_its_constants constants;
    hr_its_pipe pipe;
    int32_t n_iterations, n_masked;
    hr_its_iteration iterations[HR_ITS_MAX_ITERATIONS];
    float clusters_per_particle[HR_ITS_MAX_LAYERS]; /* for the multiplicity; 0 leaves a layer out */
    const int32_t *masked;                          /* ROF numbers, on the host */
} hr_its_config;

extern const hr_option hr_its_options[];

hepreco_status hr_prepare_its(hr_setup *setup, const void **config, hr_error *error);

#endif
