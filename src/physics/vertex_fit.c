/* An adaptive multi-vertex fit (R. Fruehwirth, W. Waltenberger and P. Vanlaer, J. Phys. G 34 (2007) N343).
 *
 * The vertices start at the peaks of the tracks' density along the beam. Each track then shares a weight of at most 1
 * between the vertex on either side of it, by its chi2 to each and their sizes, and each vertex is the weighted least
 * squares of its tracks. The two steps take turns while a temperature falls. A vertex with too few tracks is dropped.
 * The covariance allows for the doubt in the weights (T. A. Louis, J. R. Stat. Soc. B 44 (1982) 226), and for the
 * chance that the vertex is two collisions too close to part. */
#include "physics/vertex_fit.h"
#include "math/elementary.h"
#include "offload/launch.h"
#include "offload/sort.h"
#include "offload/transpose.h"

#define FREE_BEAM_SIGMA 1.f /* cm. Without the constraint, this only keeps the fit of parallel tracks solvable */
#define LEAST_GAP 5.f       /* sigmas, between two vertices */
#define LEAST_WEIGHT 1e-3f

enum { N_ITERATIONS = 6, N_BINS = 4096 };

// clang-format off
#define TRACK_MEMBERS(X) \
    X(tip) X(zip) X(cos_phi) X(sin_phi) X(slope) X(weight_tt) X(weight_tz) X(weight_zz) X(sharpness) X(density) \
    X(weight_below) X(weight_above)
// clang-format on

/* What a track adds to a vertex's equations: the information xx, xy, yy, xz, yz, zz; the gradient at the beam, for a
 * vertex at the track's own z; and a 1 that counts it. */
enum { GRADIENT = 6, COUNT_OF_TRACKS = 9, N_TERMS = 12 };

typedef struct {
    _Alignas(16) float term[N_TERMS];
} track_terms;

/* The tracks that take part, by rising z. */
typedef struct {
#define POINTER(name) float *name;
    TRACK_MEMBERS(POINTER)
    track_terms *terms;
    int32_t *track, *above; /* its place in the input; the first vertex above it */
} sorted_tracks;

typedef struct {
    float x, y, z, size; /* from the beam; the sum of its tracks' weights */
} estimate;

typedef struct {
    hr_vertex_input in;
    hr_vertex_fit_settings settings;
    hr_vertex_output out;
    sorted_tracks sorted;
    estimate *estimates;
    uint64_t *keys;
    int32_t *bins, *bin_first, *flags, *first_above;
} vertexing;

/* One event's part of the arrays. */
typedef struct {
    int32_t first, n_tracks, n_vertices;
    sorted_tracks tracks;
    estimate *vertices;
    int32_t *flags, *first_above; /* by vertex: the first track that it is the vertex above of */
} event;

HR_INLINE bool takes_part(const hr_vertex_input *in, int32_t i)
{
    float covariance = in->cov_tip_zip ? in->cov_tip_zip[i] : 0;
    return !(in->is_left_out && in->is_left_out[i]) && hr_abs(in->tip[i]) < 1e3f && hr_abs(in->zip[i]) < 1e4f &&
           hr_abs(in->phi[i]) < 10 && hr_abs(in->cot_theta[i]) < 1e4f && in->var_tip[i] > 1e-12f &&
           in->var_zip[i] > 1e-12f && in->var_tip[i] < 1e6f && in->var_zip[i] < 1e6f &&
           covariance * covariance < 0.9999f * in->var_tip[i] * in->var_zip[i];
}

/* Bins of equal width in z / (|z| + 10 cm) serve any beam. */
HR_INLINE int32_t bin_of(float z)
{
    return hr_min((int32_t)((1 + z / (hr_abs(z) + 10)) * (0.5f * N_BINS)), N_BINS - 1);
}

HR_INLINE void sort_tracks(const hr_team *team, const vertexing *args, int32_t number, event *own)
{
    const hr_vertex_input *in = &args->in;
    int32_t n = in->first_track[number + 1] - own->first, *bins = args->bins + own->first;
    hr_lists by_z = {args->bin_first + (int64_t)number * (N_BINS + 2), own->flags};
    const float *zip = in->zip + own->first;
    uint64_t *keys = args->keys + own->first;
    HR_FOR (team, i, n) {
        bins[i] = takes_part(in, own->first + i) ? bin_of(zip[i]) : -1;
        keys[i] = hr_float_key(zip[i]);
        args->out.links[own->first + i] = (hr_vertex_link){.vertex = -1};
    }
    hr_group(team, bins, n, N_BINS, by_z);
    own->n_tracks = by_z.first[N_BINS];
    HR_FOR (team, bin, N_BINS)
        hr_heapsort(by_z.values + by_z.first[bin], by_z.first[bin + 1] - by_z.first[bin], keys);
    hr_barrier(team);
    HR_FOR (team, place, own->n_tracks) {
        int32_t row = own->first + by_z.values[place];
        float covariance = in->cov_tip_zip ? in->cov_tip_zip[row] : 0,
              scale = 1 / (in->var_tip[row] * in->var_zip[row] - covariance * covariance);
        float beam = args->settings.beam_constraint ? in->beam_sigma : hr_max(in->beam_sigma, 0.01f);
        bool founds = in->var_zip[row] < args->settings.max_error * args->settings.max_error &&
                      in->tip[row] * in->tip[row] < 9 * (in->var_tip[row] + beam * beam);
        own->tracks.track[place] = row;
        own->tracks.tip[place] = in->tip[row];
        own->tracks.zip[place] = in->zip[row];
        own->tracks.cos_phi[place] = in->phi[row];
        own->tracks.slope[place] = in->cot_theta[row];
        own->tracks.weight_tt[place] = in->var_zip[row] * scale;
        own->tracks.weight_tz[place] = -covariance * scale;
        own->tracks.weight_zz[place] = in->var_tip[row] * scale;
        own->tracks.sharpness[place] =
            founds ? 1 / hr_sqrt(in->var_zip[row] + 0.03f * args->settings.separation * args->settings.separation) : 0;
    }
    hr_barrier(team);
}

HR_INLINE void find_terms(const sorted_tracks *tracks, int32_t first, hr_floats cosine, hr_floats sine)
{
    hr_floats slope = hr_load(tracks->slope + first), zero = hr_floats_of(0),
              terms[N_TERMS] = {[COUNT_OF_TRACKS] = zero + 1};
    hr_floats by_tip[3] = {sine, -cosine, zero}, by_zip[3] = {-slope * cosine, -slope * sine, zero + 1};
    HR_EACH (a, 3) {
        hr_floats to_tip =
            by_tip[a] * hr_load(tracks->weight_tt + first) + by_zip[a] * hr_load(tracks->weight_tz + first);
        hr_floats to_zip =
            by_tip[a] * hr_load(tracks->weight_tz + first) + by_zip[a] * hr_load(tracks->weight_zz + first);
        terms[GRADIENT + a] = to_tip * hr_load(tracks->tip + first);
        HR_EACH (b, a + 1)
            terms[a * (a + 1) / 2 + b] = to_tip * by_tip[b] + to_zip * by_zip[b];
    }
    hr_store_records(tracks->terms->term, N_TERMS, hr_count_from(first), N_TERMS, terms);
}

/* Each founding track is a bell of its own width that ends at 3 sigma. The lanes' extra terms are exact zeros. */
HR_INLINE void find_densities(const hr_team *team, const vertexing *args, const event *own)
{
    const sorted_tracks *tracks = &own->tracks;
    float reach = 3.2f * (args->settings.max_error + args->settings.separation);
    HR_FOR_LANES (team, first, own->n_tracks, HR_LANES) {
        int32_t other = first, n = hr_min(own->n_tracks - first, HR_LANES);
        hr_floats z = hr_load(tracks->zip + first), density = hr_floats_of(0), sine, cosine;
        while (other > 0 && tracks->zip[other - 1] > tracks->zip[first] - reach)
            other--;
        for (float end = tracks->zip[first + n - 1] + reach; other < own->n_tracks && tracks->zip[other] < end;
             other++) {
            hr_floats pull = (z - tracks->zip[other]) * tracks->sharpness[other];
            hr_floats bell = hr_max(1 - pull * pull * (1.f / 9), hr_floats_of(0));
            density += tracks->sharpness[other] * (bell * bell) * (bell * bell);
        }
        hr_sincos(hr_load(tracks->cos_phi + first), &sine, &cosine);
        hr_store(tracks->density + first, density);
        hr_store(tracks->cos_phi + first, cosine);
        hr_store(tracks->sin_phi + first, sine);
        find_terms(tracks, first, cosine, sine);
    }
    hr_barrier(team);
}

HR_INLINE bool is_peak(const vertexing *args, const event *own, int32_t i)
{
    const sorted_tracks *tracks = &own->tracks;
    bool is_highest = tracks->sharpness[i] > 0 && tracks->density[i] > 1.1f * tracks->sharpness[i];
    for (int32_t way = -1; way <= 1 && is_highest; way += 2) {
        for (int32_t other = i + way; is_highest && other >= 0 && other < own->n_tracks; other += way) {
            if (hr_abs(tracks->zip[other] - tracks->zip[i]) >
                hr_max(args->settings.separation, 1 / tracks->sharpness[i]))
                break;
            is_highest = tracks->sharpness[other] == 0 || (way < 0 ? tracks->density[other] < tracks->density[i]
                                                                   : tracks->density[other] <= tracks->density[i]);
        }
    }
    return is_highest;
}

HR_INLINE void seed_vertices(const hr_team *team, const vertexing *args, event *own)
{
    HR_FOR (team, i, own->n_tracks)
        own->flags[i] = is_peak(args, own, i);
    own->n_vertices = hr_team_offsets(team, own->flags, own->n_tracks);
    HR_FOR (team, i, own->n_tracks)
        if (own->flags[i + 1] > own->flags[i])
            own->vertices[own->flags[i]] = (estimate){0, 0, own->tracks.zip[i], 1};
    hr_barrier(team);
}

/* The vertices keep their order, even if two have just changed places in z. */
HR_INLINE void find_neighbours(const hr_team *team, const event *own)
{
    HR_SINGLE (team) {
        own->first_above[0] = 0;
        own->first_above[own->n_vertices + 1] = own->n_tracks;
    }
    HR_FOR (team, k, own->n_vertices) {
        int32_t low = 0;
        for (int32_t high = own->n_tracks; low < high;) {
            int32_t middle = (low + high) / 2;
            bool is_below = own->tracks.zip[middle] < own->vertices[k].z;
            low = is_below ? middle + 1 : low;
            high = is_below ? high : middle;
        }
        own->first_above[k + 1] = low;
    }
    hr_barrier(team);
    for (int32_t k = 1; team->rank == 0 && k <= own->n_vertices; k++)
        own->first_above[k] = hr_max(own->first_above[k], own->first_above[k - 1]);
    hr_barrier(team);
    HR_FOR (team, k, own->n_vertices + 1)
        for (int32_t i = own->first_above[k]; i < own->first_above[k + 1]; i++)
            own->tracks.above[i] = k;
    hr_barrier(team);
}

/* A track's impact parameters to a point. Near the beam it is straight enough. */
#define TIP_TO(tip, cos_phi, sin_phi, x, y) ((tip) - ((x) * (sin_phi) - (y) * (cos_phi)))
#define ZIP_TO(zip, slope, cos_phi, sin_phi, x, y, z) ((zip) - (z) + (slope) * ((x) * (cos_phi) + (y) * (sin_phi)))

HR_INLINE void weigh_tracks(const hr_team *team, const vertexing *args, const event *own, float temperature)
{
    const sorted_tracks *tracks = &own->tracks;
    HR_FOR_LANES (team, i, own->n_tracks, HR_LANES) {
        hr_ints above = hr_load(tracks->above + i) & (hr_count_from(i) < own->n_tracks);
        hr_floats cosine = hr_load(tracks->cos_phi + i), sine = hr_load(tracks->sin_phi + i), likelihood[2],
                  size = hr_floats_of(0);
        HR_EACH (side, 2) {
            hr_ints k = above + side - 1;
            hr_mask exists = (k >= 0) & (k < own->n_vertices);
            hr_floats vertex[4];
            hr_load_records(&own->vertices->x, 4, k & exists, 4, vertex);
            hr_floats tip = TIP_TO(hr_load(tracks->tip + i), cosine, sine, vertex[0], vertex[1]);
            hr_floats zip = ZIP_TO(hr_load(tracks->zip + i), hr_load(tracks->slope + i), cosine, sine, vertex[0],
                                   vertex[1], vertex[2]);
            hr_floats chi2 = tip * (tip * hr_load(tracks->weight_tt + i) + 2 * zip * hr_load(tracks->weight_tz + i)) +
                             zip * zip * hr_load(tracks->weight_zz + i);
            likelihood[side] = hr_select(
                exists, vertex[3] * hr_exp((args->settings.max_chi2 - chi2) * (0.5f / temperature)), hr_floats_of(0));
            size = hr_select(exists, hr_max(size, vertex[3]), size);
        }
        hr_floats scale = 1 / (likelihood[0] + likelihood[1] + size);
        hr_store(tracks->weight_below + i, likelihood[0] * scale);
        hr_store(tracks->weight_above + i, likelihood[1] * scale);
    }
    hr_barrier(team);
}

/* Of a symmetric matrix xx, xy, yy, xz, yz, zz. False unless it is positive definite. */
HR_INLINE bool invert(const double m[6], double inverse[6])
{
    double minors[6] = {m[2] * m[5] - m[4] * m[4], m[3] * m[4] - m[1] * m[5], m[0] * m[5] - m[3] * m[3],
                        m[1] * m[4] - m[2] * m[3], m[1] * m[3] - m[0] * m[4], m[0] * m[2] - m[1] * m[1]};
    double determinant = m[0] * minors[0] + m[1] * minors[1] + m[3] * minors[3];
    if (!(m[0] > 0 && minors[5] > 0 && determinant > 0))
        return false;
    HR_EACH (i, 6)
        inverse[i] = minors[i] / determinant;
    return true;
}

typedef struct {
    double information[6], gradient[3];
    float doubt[6], size, chi2, sum_pt2;
    float best;                  /* the most information on z that one track gives */
    float excess, excess_weight; /* their ratio is the variance of the tracks' z beyond their errors */
    int32_t n_tracks;
} sums;

/* What only the last fit needs of a track. */
HR_INLINE void add_quality(const vertexing *args, const sorted_tracks *tracks, int32_t i, float weight, estimate at,
                           sums *sum)
{
    const float *t = tracks->terms[i].term;
    float cosine = tracks->cos_phi[i], sine = tracks->sin_phi[i], z = at.z - tracks->zip[i],
          q_over_pt = args->in.q_over_pt[tracks->track[i]];
    float tip = TIP_TO(tracks->tip[i], cosine, sine, at.x, at.y),
          zip = ZIP_TO(tracks->zip[i], tracks->slope[i], cosine, sine, at.x, at.y, at.z);
    float pull[3] = {t[GRADIENT] - t[0] * at.x - t[1] * at.y - t[3] * z,
                     t[GRADIENT + 1] - t[1] * at.x - t[2] * at.y - t[4] * z,
                     t[GRADIENT + 2] - t[3] * at.x - t[4] * at.y - t[5] * z};
    HR_EACH (a, 3) {
        HR_EACH (b, a + 1)
            sum->doubt[a * (a + 1) / 2 + b] += weight * (1 - weight) * pull[a] * pull[b];
    }
    sum->excess += weight * (pull[2] * pull[2] - t[5]);
    sum->excess_weight += weight * t[5] * t[5];
    sum->chi2 += weight * (tip * (tip * tracks->weight_tt[i] + 2 * zip * tracks->weight_tz[i]) +
                           zip * zip * tracks->weight_zz[i]);
    sum->sum_pt2 += weight > 0.5f && hr_abs(q_over_pt) > 1e-6f ? 1 / (q_over_pt * q_over_pt) : 0;
}

HR_INLINE sums add_tracks(const vertexing *args, const event *own, int32_t k, bool is_last)
{
    estimate at = own->vertices[k];
    float beam = args->settings.beam_constraint ? args->in.beam_sigma : FREE_BEAM_SIGMA;
    float t[N_TERMS] = {1 / (beam * beam), 0, 1 / (beam * beam)}, times_z[N_TERMS] = {0};
    sums sum = {0};
    for (int side = 0; side < 2; side++) {
        const float *weights = side ? own->tracks.weight_below : own->tracks.weight_above;
        for (int32_t i = own->first_above[k + side]; i < own->first_above[k + side + 1]; i++) {
            float weight = weights[i], weighted_z = weight * (own->tracks.zip[i] - at.z);
            for (int j = 0; j < N_TERMS; j++) {
                t[j] += weight * own->tracks.terms[i].term[j];
                times_z[j] += weighted_z * own->tracks.terms[i].term[j];
            }
            sum.n_tracks += weight > 0.5f;
            sum.best = hr_max(sum.best, weight * own->tracks.terms[i].term[5]);
            if (is_last && weight > LEAST_WEIGHT)
                add_quality(args, &own->tracks, i, weight, at, &sum);
        }
    }
    HR_EACH (j, 6)
        sum.information[j] = t[j];
    sum.gradient[0] = t[GRADIENT] + times_z[3] - t[0] * at.x - t[1] * at.y;
    sum.gradient[1] = t[GRADIENT + 1] + times_z[4] - t[1] * at.x - t[2] * at.y;
    sum.gradient[2] = t[GRADIENT + 2] + times_z[5] - t[3] * at.x - t[4] * at.y;
    sum.size = t[COUNT_OF_TRACKS];
    return sum;
}

/* A vertex of two collisions lies between them, and its tracks spread in z by more than their errors. The odds for two
 * are those of another collision within the fit's resolving power, times the likelihood ratio of that excess. The
 * factors are from simulated collisions, where the nearer one lies about 0.8 of that spread from the vertex. */
HR_INLINE void allow_for_merging(const vertexing *args, const event *own, int32_t k, const sums *sum, hr_vertex *vertex)
{
    enum { NEIGHBOURS = 4 };
    int32_t low = hr_max(k - NEIGHBOURS, 0), high = hr_min(k + NEIGHBOURS, own->n_vertices - 1);
    float per_cm = ((float)(high - low) + 0.1f) / (hr_abs(own->vertices[high].z - own->vertices[low].z) + 0.1f);
    float excess = hr_max(sum->excess / sum->excess_weight, 0.f), its_error = hr_sqrt(2 / sum->excess_weight);
    float sigmas = hr_min(excess / its_error, 6.f);
    float odds = 14 * hr_sqrt(its_error) * per_cm * hr_exp(hr_floats_of(0.5f * sigmas * sigmas))[0];
    float chance = odds / (1 + odds), across = 0.4f * chance * args->in.beam_sigma * args->in.beam_sigma;
    vertex->covariance[0] += across;
    vertex->covariance[2] += across;
    vertex->covariance[5] += 0.65f * chance * excess;
}

/* Leaves the vertex in the output, from the beam, and returns whether it stays. */
HR_INLINE bool fit_vertex(const vertexing *args, const event *own, int32_t k, bool is_last)
{
    estimate at = own->vertices[k];
    sums sum = add_tracks(args, own, k, is_last);
    double c[6];
    hr_vertex *vertex = &args->out.vertices[own->first + k];
    *vertex = (hr_vertex){0};
    if (sum.n_tracks < args->settings.min_tracks || !invert(sum.information, c))
        return false;
    const double *g = sum.gradient;
    *vertex = (hr_vertex){.at = {at.x + (float)(c[0] * g[0] + c[1] * g[1] + c[3] * g[2]),
                                 at.y + (float)(c[1] * g[0] + c[2] * g[1] + c[4] * g[2]),
                                 at.z + (float)(c[3] * g[0] + c[4] * g[1] + c[5] * g[2])},
                          .chi2 = sum.chi2,
                          .ndf = 2 * sum.size - (args->settings.beam_constraint ? 1.f : 3.f),
                          .sum_pt2 = sum.sum_pt2,
                          .n_tracks = sum.n_tracks};
    if (!is_last) { /* for is_satellite */
        vertex->covariance[5] = 1 / hr_max((float)sum.information[5] - sum.best, 1e-6f);
        return true;
    }
    HR_EACH (i, 6)
        sum.information[i] -= sum.doubt[i];
    if (!invert(sum.information, c))
        return false; /* it is no minimum of the chi2 */
    HR_EACH (i, 6)
        vertex->covariance[i] = (float)c[i];
    allow_for_merging(args, own, k, &sum, vertex);
    return true;
}

/* Tracks in the tails of a vertex make small ones beside it. Those often rest on one wrong track, so the gap is
 * judged by the errors without the best track of each. */
HR_INLINE bool is_satellite(const vertexing *args, const event *own, int32_t k)
{
    const hr_vertex *vertices = args->out.vertices + own->first, *vertex = &vertices[k];
    bool is_near = false;
    for (int32_t other = hr_max(k - 2, 0); other <= hr_min(k + 2, own->n_vertices - 1); other++) {
        float gap = vertices[other].at[2] - vertex->at[2],
              variance = vertices[other].covariance[5] + vertex->covariance[5];
        bool is_larger = vertices[other].ndf > vertex->ndf || (vertices[other].ndf == vertex->ndf && other < k);
        is_near |= vertices[other].n_tracks > 0 && is_larger && gap * gap < LEAST_GAP * LEAST_GAP * variance;
    }
    return is_near;
}

HR_INLINE void fit_vertices(const hr_team *team, const vertexing *args, event *own, bool is_last)
{
    HR_FOR (team, k, own->n_vertices)
        own->flags[k] = is_last ? fit_vertex(args, own, k, true) : fit_vertex(args, own, k, false);
    hr_barrier(team);
    HR_FOR (team, k, is_last ? 0 : own->n_vertices)
        own->flags[k] = own->flags[k] && !is_satellite(args, own, k);
    int32_t n_kept = hr_team_offsets(team, own->flags, own->n_vertices);
    HR_FOR (team, k, is_last ? 0 : own->n_vertices) {
        const hr_vertex *vertex = &args->out.vertices[own->first + k];
        if (own->flags[k + 1] > own->flags[k])
            own->vertices[own->flags[k]] =
                (estimate){vertex->at[0], vertex->at[1], vertex->at[2], 0.5f * vertex->ndf + 1.5f};
    }
    own->n_vertices = is_last ? own->n_vertices : n_kept;
    hr_barrier(team);
}

/* After the last fit, whose flags say which vertices stay. */
HR_INLINE void write_results(const hr_team *team, const vertexing *args, int32_t number, const event *own)
{
    const sorted_tracks *tracks = &own->tracks;
    hr_vertex *vertices = args->out.vertices + own->first;
    HR_FOR (team, i, own->n_vertices ? own->n_tracks : 0) {
        int32_t above = tracks->above[i];
        bool has_below = above > 0 && own->flags[above] > own->flags[above - 1];
        bool has_above = above < own->n_vertices && own->flags[above + 1] > own->flags[above];
        if (!has_below && !has_above)
            continue;
        bool is_below =
            !has_above || (has_below && (tracks->weight_below[i] != tracks->weight_above[i]
                                             ? tracks->weight_below[i] > tracks->weight_above[i]
                                             : 2 * tracks->zip[i] < vertices[above - 1].at[2] + vertices[above].at[2]));
        const float *at = vertices[above - is_below].at;
        float weight = is_below ? tracks->weight_below[i] : tracks->weight_above[i];
        args->out.links[tracks->track[i]] = (hr_vertex_link){
            weight > 0.5f ? own->flags[above - is_below] : -1, weight,
            TIP_TO(tracks->tip[i], tracks->cos_phi[i], tracks->sin_phi[i], at[0], at[1]),
            ZIP_TO(tracks->zip[i], tracks->slope[i], tracks->cos_phi[i], tracks->sin_phi[i], at[0], at[1], at[2])};
    }
    hr_barrier(team);
    if (team->rank != 0)
        return;
    for (int32_t k = 0; k < own->n_vertices; k++) {
        if (own->flags[k + 1] == own->flags[k])
            continue;
        hr_vertex vertex = vertices[k];
        vertex.at[0] += args->in.beam_x;
        vertex.at[1] += args->in.beam_y;
        vertices[own->flags[k]] = vertex;
    }
    args->out.n_vertices[number] = own->flags[own->n_vertices];
}

/* An event's arrays are padded, so that whole vectors can be stored. */
enum { PADDING = 16 };

HR_INLINE void find_vertices(const hr_team *team, const vertexing *args, int32_t number)
{
    int32_t first = args->in.first_track[number], start = first + PADDING * number;
    event own = {first, 0, 0, args->sorted, args->estimates + start, args->flags + start, args->first_above + start};
#define SHIFT(name) own.tracks.name += start;
    TRACK_MEMBERS(SHIFT) SHIFT(terms) SHIFT(track) SHIFT(above) sort_tracks(team, args, number, &own);
    find_densities(team, args, &own);
    seed_vertices(team, args, &own);
    for (int i = 0; i < N_ITERATIONS; i++) {
        find_neighbours(team, &own);
        if (own.n_vertices > 0)
            weigh_tracks(team, args, &own, i < 3 ? 4.f - (float)i : 1.f);
        fit_vertices(team, args, &own, i == N_ITERATIONS - 1);
    }
    write_results(team, args, number, &own);
}

hr_vertex_output HR_NAME(hr_fit_vertices)(hr_stream *stream, const hr_vertex_input *input,
                                          const hr_vertex_fit_settings *settings)
{
    size_t n = (size_t)input->n_tracks + PADDING * (size_t)input->n_events;
    vertexing args = {.in = *input, .settings = *settings};
    args.out.n_vertices = HR_TAKE(stream, int32_t, input->n_events + 1);
    args.out.vertices = HR_TAKE(stream, hr_vertex, input->n_tracks);
    args.out.links = HR_TAKE(stream, hr_vertex_link, input->n_tracks);
#define TAKE(name) args.sorted.name = HR_TAKE(stream, float, n);
    TRACK_MEMBERS(TAKE)
    args.sorted.terms = HR_TAKE(stream, track_terms, n);
    args.sorted.track = HR_TAKE(stream, int32_t, n);
    args.sorted.above = HR_TAKE(stream, int32_t, n);
    args.estimates = HR_TAKE(stream, estimate, n);
    args.keys = HR_TAKE(stream, uint64_t, n);
    args.bins = HR_TAKE(stream, int32_t, n);
    args.flags = HR_TAKE(stream, int32_t, n);
    args.first_above = HR_TAKE(stream, int32_t, n);
    args.bin_first = HR_TAKE(stream, int32_t, (size_t)input->n_events *(N_BINS + 2));
    HR_RUN_TEAMS(stream, find_vertices, &args, input->n_events, 256);
    return args.out;
}
