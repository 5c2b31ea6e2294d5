/* The ITS chain's options: those of each stage, and those of the whole chain. A description may have other defaults. */
#include "its/config.h"
#include "its/stages.h"

#define NAMED(key, member, type, ...) {key, type, offsetof(hr_its_settings, member), __VA_ARGS__}
#define OPTION(name, ...) NAMED(#name, name, __VA_ARGS__)
#define FLAG(name, fallback, meaning) OPTION(name, HR_FLAG, fallback, "", meaning, 0, 0)

// clang-format off
#define VERTEX_OPTIONS \
    OPTION(first_rof, HR_INT, "0", "", "earlier ROFs are masked", 0, INT32_MAX), \
    OPTION(last_rof, HR_INT, "2147483647", "", "later ROFs are masked", 0, INT32_MAX), \
    OPTION(min_contributors, HR_INT, "0", "lines", "a ROF with vertices is masked unless one has this many or more", 0, \
           INT32_MAX), \
    OPTION(max_contributors, HR_INT, "2147483647", "lines", "see min_contributors: that vertex has no more than this", \
           0, INT32_MAX), \
    OPTION(min_multiplicity, HR_FLOAT, "0", "", "a ROF is masked if its clusters suggest a lower dN/deta", 0, 1e30), \
    OPTION(max_multiplicity, HR_FLOAT, "1e30", "", "a ROF is masked if its clusters suggest a higher dN/deta", 0, 1e30), \
    OPTION(beam, HR_CHOICE, "auto", "auto|fixed|vertices", \
           "the beam is at beam_x and beam_y, or at the vertices' mean; auto: see find_beam", 0, 0), \
    FLAG(find_beam, "true", \
         "look for a beam that is far from beam_x and beam_y; if false, beam=auto also ignores given vertices that " \
         "lack contributors"), \
    OPTION(beam_x, HR_FLOAT, "0", "cm", "see beam", -1, 1), \
    OPTION(beam_y, HR_FLOAT, "0", "cm", "see beam", -1, 1), \
    OPTION(contributors, HR_INT, "100", "lines", "of given vertices that lack this column", 1, INT32_MAX), \
    NAMED("vertex_phi_cut", vertexer.phi_cut, HR_FLOAT, "0", "rad", \
          "between the clusters and pairs of a line; 0 takes it from the detector", 0, 1), \
    NAMED("vertex_slope_cut", vertexer.slope_cut, HR_FLOAT, "0", "", "dz/dr, between the pairs of a line; 0 likewise", \
          0, 1), \
    NAMED("vertex_n_sigma", vertexer.n_sigma, HR_FLOAT, "4", "", "of a vertex from the beam", 0, 1e3), \
    NAMED("vertex_radius", vertexer.radius, HR_FLOAT, "0.05", "cm", "the beam's width, for vertex_n_sigma", 0, 1e3), \
    NAMED("vertex_max_pairs", vertexer.max_pairs, HR_INT, "100", "pairs", "on each side of a cluster on layer 1", 1, \
          1e5), \
    OPTION(pair_cut, HR_FLOAT, "0", "cm", \
           "between lines, and their groups, that form one vertex; 0 takes it from the detector", 0, 1), \
    OPTION(low_contributors, HR_INT, "16", "lines", "a ROF's further vertices with fewer need low_distance", 0, 1e9), \
    OPTION(low_distance, HR_FLOAT, "0.1", "cm", "from the beam; see low_contributors", 0, 1e3), \
    OPTION(vertex_separation, HR_FLOAT, "1", "cm", "drop a vertex this near in z to one with ten times its lines", 0, \
           1e3), \
    OPTION(vertex_min_share, HR_FLOAT, "0.0025", "", "of its ROF's grouped lines; a smaller vertex is put down to chance", 0, 1), \
    FLAG(mend_vertexer, "true", \
         "search the whole window in phi, judge every group, and take the range in z from the detector"), \
    FLAG(retry_partners, "true", "a line whose first partner meets it far from the axis tries the next ones"), \
    FLAG(upc, "false", "a second, wider search in ROFs without a vertex, and the iteration for what it finds"), \
    NAMED("upc_phi_cut", upc_vertexer.phi_cut, HR_FLOAT, "0", "rad", \
          "vertex_phi_cut in the second search; 0 for 3 times that", 0, 1), \
    NAMED("upc_slope_cut", upc_vertexer.slope_cut, HR_FLOAT, "0", "", "vertex_slope_cut there; 0 for 7.5 times that", 0, \
          1), \
    NAMED("upc_n_sigma", upc_vertexer.n_sigma, HR_FLOAT, "6", "", "vertex_n_sigma there", 0, 1e3), \
    NAMED("upc_radius", upc_vertexer.radius, HR_FLOAT, "0.33", "cm", "vertex_radius there", 0, 1e3), \
    NAMED("upc_max_pairs", upc_vertexer.max_pairs, HR_INT, "2000", "pairs", "vertex_max_pairs there", 1, 1e5),

#define TRACKLET_OPTIONS \
    OPTION(diamond_z, HR_FLOAT, "0", "cm", "the one vertex of an iteration that has \"diamond\"", -1e4, 1e4), \
    OPTION(vertex, HR_INT, "-1", "", "use only this vertex of each ROF, counting from 0; -1 for all", -1, 1e6), \
    FLAG(per_vertex, "false", "run each iteration for the ROFs' first vertices, then for their second, and so on"), \
    OPTION(delta_rof, HR_INT, "0", "ROFs", "between the two clusters of a tracklet, at most", 0, 64), \
    FLAG(neighbouring_vertices, "false", "tracklets also try the vertices of the ROFs within delta_rof"), \
    OPTION(n_sigma, HR_FLOAT, "5", "", "the cut on a tracklet's z and on a cell's change of slope", 0, 1e3), \
    OPTION(tracklet_min_pt, HR_FLOAT, "0", "GeV", "replaces every iteration's own, unless it is 0", 0, 1e3), \
    FLAG(scale_with_field, "false", "the iterations' pT cuts hold at 0.50066791 T, and scale with the field"),

#define CELL_OPTIONS \
    FLAG(limit_span, "false", "a cell, and two neighbours together, span at most delta_rof"), \
    FLAG(own_density, "true", "in a cell each layer has its own density, not that of the innermost"), \
    FLAG(mend_seed, "true", \
         "a cell starts with the right sign of its dip, and with errors that single precision can hold"),

#define ROAD_OPTIONS \
    OPTION(min_length, HR_INT, "0", "clusters", "replaces every iteration's own, unless it is 0", 0, HR_ITS_MAX_LAYERS), \
    FLAG(exact_levels, "false", "the levels of a road's cells must be 1, 2, ...; if false, any chain is a road"), \
    FLAG(truncate_chi2, "false", "a road's chi2 is cut to a whole number at each cluster"),

#define FIT_OPTIONS \
    OPTION(max_chi2_ndf, HR_FLOAT, "0", "", "replaces every iteration's own, unless it is 0", 0, 1e30), \
    FLAG(linearise, "true", "fit about a reference track, with exact Jacobians and one step for each layer"), \
    FLAG(linearise_as_o2, "false", "with linearise: steps of 2 cm, in which the estimate's z ignores its azimuth"), \
    FLAG(shift_ref_to_cluster, "true", "with linearise, move the reference to each cluster"), \
    OPTION(prior, HR_CHOICE, "narrow", "wide|scaled|narrow", "the covariance with which each pass of the fit starts", 0, \
           0), \
    OPTION(reseed_if_shorter, HR_INT, "0", "clusters", "a shorter track's fit starts from three of its clusters", 0, \
           HR_ITS_MAX_LAYERS + 1), \
    FLAG(repeat_refit_out, "false", "a third pass of the fit gives the outer state"),

#define TRACK_OPTIONS \
    FLAG(extend_tracks, "true", "at the end, follow each short track, and keep the result if it has every layer"), \
    OPTION(cluster_sharing, HR_INT, "0", "clusters", "that a track may share with better ones", 0, HR_ITS_MAX_LAYERS), \
    FLAG(share_first_cluster, "false", "a cluster that is the innermost of both tracks does not count as shared"), \
    FLAG(adaptive_vertices, "false", HR_ADAPTIVE_MEANING), \
    OPTION(beam_spread, HR_FLOAT, "0.003", "cm", "of the collisions in x and y, for adaptive vertices", 1e-6, 1e3), \
    HR_VERTEX_FIT_OPTIONS(offsetof(hr_its_settings, adaptive)),
// clang-format on

const hr_option hr_its_options[] = {
    OPTION(field, HR_DOUBLE, "0.5", "T", "the field along +z", -100, 100),
    OPTION(mode, HR_TEXT, "async", "", "the detector's list of iterations: async, sync or cosmics", 0, 0),
    OPTION(iteration, HR_INT, "-1", "",
           "the only one that runs if the run ends before the tracks, or is given candidates without this column; "
           "-1 for all, or the first",
           -1, HR_ITS_MAX_ITERATIONS - 1),
    OPTION(max_candidates, HR_INT, "100000000", "candidates",
           "a ROF is refused if one stage would hold more, even for a piece of it", 1, 1e8),
    FLAG(exact_jacobians, "true", "a propagation's Jacobian is exact, not of first order"),
    FLAG(short_steps, "false", "roads, and a fit that is not linearised, go in steps of 2 cm"),
    FLAG(assume_pt, "false", "with no field, assume 0.6 GeV for the scattering, and report that in place of NaN"),
    OPTION(material, HR_CHOICE, "layers", "layers|map", "thin layers, or the detector's \"material_map\"", 0, 0),
    FLAG(mend_material, "true", "correct scattering; in the fit, material after each update and energy lost outwards"),
    OPTION(max_chi2, HR_FLOAT, "100", "", "of one more cluster, and between neighbours", 0, 1e30),
    HR_ITS_STAGES(HR_STAGE_OPTIONS){0}};
