/* Reads the list of rounds, and finds each round's seed layers by sending helices through the detector. */
#include "tracker/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY(name, type, fallback, least, greatest)                                                                     \
    {#name, type, offsetof(entry, round.name), fallback, "", "", least, greatest}

typedef struct {
    hr_tracker_round round;
    const char *seeds;
} entry;

static const hr_option keys[] = {{"seeds", HR_TEXT, offsetof(entry, seeds), NULL, "", "", 0, 0},
                                 KEY(min_pt, HR_FLOAT, NULL, 0.01, 1e3),
                                 KEY(max_pt, HR_FLOAT, "1e9", 0.01, 1e9),
                                 KEY(max_tip, HR_FLOAT, "0", 0, 1e3),
                                 KEY(z_sigmas, HR_FLOAT, "3.5", 0, 100),
                                 KEY(extra_z, HR_FLOAT, "0", 0, 1e4),
                                 KEY(max_step, HR_FLOAT, "1000", 1, 1e3),
                                 KEY(seed_chi2, HR_FLOAT, "12", 0, 1e3),
                                 KEY(seed_likelihood, HR_FLOAT, "1", -100, 100),
                                 KEY(seed_margin, HR_FLOAT, "1.5", 0, 100),
                                 KEY(max_pairs, HR_FLOAT, "1e9", 1, 1e9),
                                 KEY(seeds_per_hit, HR_INT, "2", 1, HR_TRACKER_MAX_SEEDS_PER_HIT),
                                 KEY(scattering, HR_FLOAT, "1", 0.01, 100),
                                 KEY(max_holes, HR_INT, "100", 0, 100),
                                 KEY(holes_in_a_row, HR_INT, "2", 1, 100),
                                 KEY(inward_gain, HR_FLOAT, "5", 0, 1e3),
                                 KEY(min_layers, HR_INT, "3", 3, 100),
                                 KEY(min_likelihood, HR_FLOAT, NULL, -100, 1e3),
                                 {0}};

enum { MAX_TRIPLES = 32, N_TRIAL_SLOPES = 600, N_ORIGINS = 5, N_MOMENTA = 3 };
#define LONG_STEP 1.7f    /* the outer hit's radius over the middle one's; the pairs grow with its square */
#define SLOPE_STEP 1.018f /* a factor in tan(theta / 2), so that the slopes reach |eta| = 5.3 */

typedef struct {
    int n;
    int places[MAX_TRIPLES][3];
    bool is_spare[MAX_TRIPLES];
} triple_list;

/* "234 123": a seed's hits are on the 2nd, 3rd and 4th layer that its track crosses, or on the first three.
 * "234|123": the second only where the first does not exist, or has too long a step. */
static hepreco_status read_triples(const char *text, triple_list *list, hr_error *error)
{
    list->n = 0;
    for (const char *at = text; *(at += strspn(at, " ,")) || list->n == 0; at += 3, list->n++) {
        bool is_spare = list->n > 0 && *at == '|';
        at += is_spare;
        if (list->n == MAX_TRIPLES || strspn(at, "123456789") != 3 || at[0] >= at[1] || at[1] >= at[2])
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "seeds must be up to %d groups of three rising digits, such as \"123 234\", not \"%s\"",
                           MAX_TRIPLES, text);
        list->is_spare[list->n] = is_spare;
        for (int i = 0; i < 3; i++)
            list->places[list->n][i] = at[i] - '1';
    }
    return HEPRECO_OK;
}

typedef struct {
    float path, reach;
    int32_t layer;
} crossing;

/* The layers that a helix from the beam crosses on its way out, in order. Returns their number. */
static int32_t cross_layers(const hr_tracker_detector *detector, float z, float slope, float curvature, crossing *found)
{
    int32_t n = 0;
    for (int32_t i = 0; i < detector->n_layers; i++) {
        const hr_tracker_layer *layer = &detector->layers[i];
        float path, reach, half_turn;
        if (i < detector->first_disc) {
            half_turn = 0.5f * curvature * layer->position;
            path = half_turn < 1 ? 3 * layer->position / (2 + sqrtf(1 - half_turn * half_turn)) : -1;
            reach = z + slope * path;
        } else {
            path = (layer->position - z) / slope;
            half_turn = 0.5f * curvature * path;
            reach = path * (1 - half_turn * half_turn / 6 * (1 - half_turn * half_turn / 20));
        }
        if (!hr_tracker_is_layer(detector, i) || !(path > 0 && half_turn < 1.5f) || reach < layer->min_reach ||
            reach > layer->max_reach)
            continue;
        int32_t place = n++;
        for (; place > 0 && found[place - 1].path > path; place--)
            found[place] = found[place - 1];
        found[place] = (crossing){path, reach, i};
    }
    return n;
}

/* What the helices have shown about a middle and an outer layer. */
typedef struct {
    bool is_used;
    float min_slope, max_slope, min_reach, max_reach;
    bool has_origin[N_ORIGINS];
    float slopes[N_ORIGINS][2]; /* the least and the greatest */
    uint32_t inner[(HR_TRACKER_MAX_LAYERS + 4 + 31) / 32];
} layer_pair;

static void note_triple(layer_pair *pair, int32_t inner, int origin, float least, float greatest, float reach)
{
    pair->slopes[origin][0] = pair->has_origin[origin] ? fminf(pair->slopes[origin][0], least) : least;
    pair->slopes[origin][1] = pair->has_origin[origin] ? fmaxf(pair->slopes[origin][1], greatest) : greatest;
    pair->has_origin[origin] = true;
    pair->min_reach = pair->is_used ? fminf(pair->min_reach, reach) : reach;
    pair->max_reach = pair->is_used ? fmaxf(pair->max_reach, reach) : reach;
    pair->min_slope = pair->is_used ? fminf(pair->min_slope, least) : least;
    pair->max_slope = pair->is_used ? fmaxf(pair->max_slope, greatest) : greatest;
    pair->is_used = true;
    pair->inner[inner / 32] |= UINT32_C(1) << inner % 32;
}

static float radius_of(const hr_tracker_detector *detector, const crossing *at)
{
    return at->layer < detector->first_disc ? detector->layers[at->layer].position : at->reach;
}

/* From the beam region's centre. */
static float origin_at(const hr_tracker_detector *detector, const hr_tracker_round *round, int origin)
{
    return (round->z_sigmas * detector->beam.sigma_z + round->extra_z) * ((float)(2 * origin) / (N_ORIGINS - 1) - 1);
}

static float slope_at(float tangent) { return 0.5f * (tangent - 1 / tangent); }

/* Returns the most layers that one helix crosses. */
static int32_t send_helices(const hr_tracker_detector *detector, const hr_tracker_round *round,
                            const triple_list *triples, layer_pair *pairs)
{
    float tangent = 1;
    int32_t most = 0;
    for (int i = 0; i < N_TRIAL_SLOPES / 2; i++)
        tangent /= SLOPE_STEP;
    for (int i = 0; i <= N_TRIAL_SLOPES; i++, tangent *= SLOPE_STEP) {
        for (int k = 0; k < N_ORIGINS * N_MOMENTA; k++) {
            crossing found[HR_TRACKER_MAX_LAYERS];
            int origin = k / N_MOMENTA, momentum = k % N_MOMENTA;
            float z = detector->beam.z + origin_at(detector, round, origin);
            float curvature = detector->curvature_at_1_gev / round->min_pt * (float)momentum / (N_MOMENTA - 1);
            int32_t n = cross_layers(detector, z, slope_at(tangent), curvature, found);
            most = n > most ? n : most;
            bool is_served = false;
            for (int t = 0; t < triples->n; t++) {
                const int *place = triples->places[t];
                is_served &= triples->is_spare[t];
                if (is_served || place[2] >= n)
                    continue;
                const crossing *middle = &found[place[1]], *outer = &found[place[2]];
                bool is_last = t + 1 == triples->n || !triples->is_spare[t + 1];
                if (radius_of(detector, outer) > (is_last ? round->max_step : LONG_STEP) * radius_of(detector, middle))
                    continue;
                is_served = true;
                note_triple(&pairs[2 * (middle->layer * detector->n_layers + outer->layer) + (tangent > 1)],
                            found[place[0]].layer, origin, slope_at(tangent / SLOPE_STEP),
                            slope_at(tangent * SLOPE_STEP), outer->reach);
            }
        }
    }
    return most;
}

/* Rising and falling tracks stay apart unless they meet at a slope of 0. */
static void join_signs(layer_pair both[2])
{
    if (!both[0].is_used || !both[1].is_used || both[0].max_slope < both[1].min_slope)
        return;
    both[0].max_slope = both[1].max_slope;
    both[0].min_reach = fminf(both[0].min_reach, both[1].min_reach);
    both[0].max_reach = fmaxf(both[0].max_reach, both[1].max_reach);
    for (int i = 0; i < N_ORIGINS; i++) {
        for (int side = 0; side < 2 && both[1].has_origin[i]; side++)
            if (side == 1 || !both[0].has_origin[i])
                both[0].slopes[i][side] = both[1].slopes[i][side];
        both[0].has_origin[i] |= both[1].has_origin[i];
    }
    for (int i = 0; i < HR_COUNT(both->inner); i++)
        both[0].inner[i] |= both[1].inner[i];
    both[1].is_used = false;
}

/* A line in z that bounds the slopes of all origins, from below (side 0) or above. Without it, the tracks near a
 * layer's edge would be seeded both with that layer and without. */
static void bound_slopes(const hr_tracker_detector *detector, const hr_tracker_round *round, const layer_pair *pair,
                         int side, float line[2])
{
    int first = 0, last = N_ORIGINS - 1;
    while (!pair->has_origin[first])
        first++;
    while (!pair->has_origin[last])
        last--;
    float width = origin_at(detector, round, last) - origin_at(detector, round, first);
    line[1] = width > 0 ? (pair->slopes[last][side] - pair->slopes[first][side]) / width : 0;
    line[0] = side ? -INFINITY : INFINITY;
    for (int i = first; i <= last; i++)
        if (pair->has_origin[i])
            line[0] = (side ? fmaxf : fminf)(line[0], pair->slopes[i][side] - line[1] * origin_at(detector, round, i));
}

static hepreco_status list_pairings(hr_setup *setup, const hr_tracker_detector *detector, layer_pair *pairs,
                                    hr_tracker_round *round, hr_error *error)
{
    int32_t n_layers = detector->n_layers;
    size_t n_used = 0;
    for (int32_t i = 0; i < 2 * n_layers * n_layers; i += 2) {
        join_signs(&pairs[i]);
        n_used += pairs[i].is_used + pairs[i + 1].is_used;
    }
    int32_t *first = hr_setup_take(setup, sizeof *first * (size_t)(n_layers + 1)), n = 0, n_inner = 0;
    int32_t *inner = hr_setup_take(setup, sizeof *inner * n_used * (size_t)n_layers);
    hr_tracker_pairing *pairings = hr_setup_take(setup, sizeof *pairings * n_used);
    if (!first || !inner || !pairings)
        return hr_out_of_memory(error);
    for (int32_t i = 0; i < 2 * n_layers * n_layers; i++) {
        const layer_pair *pair = &pairs[i];
        int32_t first_inner = n_inner;
        for (int32_t layer = 0; pair->is_used && layer < n_layers; layer++)
            if (pair->inner[layer / 32] >> layer % 32 & 1)
                inner[n_inner++] = layer;
        float margin = 1 + 0.03f * fmaxf(-pair->min_reach, pair->max_reach); /* cm, for the steps between the helices */
        if (pair->is_used) {
            pairings[n] = (hr_tracker_pairing){.outer = i / 2 % n_layers,
                                               .min_slope = pair->min_slope,
                                               .max_slope = pair->max_slope,
                                               .min_reach = pair->min_reach - margin,
                                               .max_reach = pair->max_reach + margin,
                                               .first_inner = first_inner,
                                               .end_inner = n_inner};
            bound_slopes(detector, round, pair, 0, pairings[n].least_slope);
            bound_slopes(detector, round, pair, 1, pairings[n++].greatest_slope);
        }
        first[i / 2 / n_layers + 1] = n;
    }
    round->first_pairing = hr_setup_share(setup, first, sizeof *first * (size_t)(n_layers + 1));
    round->pairings = hr_setup_share(setup, pairings, sizeof *pairings * (size_t)n);
    round->inner_layers = hr_setup_share(setup, inner, sizeof *inner * (size_t)n_inner);
    return HEPRECO_OK;
}

static hepreco_status add_round(hr_setup *setup, const json_t *object, hr_tracker_config *config, hr_error *error)
{
    const hr_tracker_detector *detector = &config->host_detector;
    entry found = {0};
    triple_list triples;
    HR_TRY(hr_read_options(keys, object, &found, error));
    HR_TRY(read_triples(found.seeds, &triples, error));
    layer_pair *pairs = calloc(2 * (size_t)detector->n_layers * (size_t)detector->n_layers, sizeof *pairs);
    if (!pairs)
        return hr_out_of_memory(error);
    int32_t most_layers = send_helices(detector, &found.round, &triples, pairs);
    hepreco_status status = list_pairings(setup, detector, pairs, &found.round, error);
    free(pairs);
    config->constants.max_hits = hr_max(config->constants.max_hits, HR_TRACKER_HITS_IN_LAYER * hr_max(most_layers, 1));
    config->rounds[config->n_rounds++] = found.round;
    return status;
}

hepreco_status hr_read_tracker_rounds(hr_setup *setup, const json_t *list, hr_tracker_config *config, hr_error *error)
{
    if (json_array_size(list) == 0 || json_array_size(list) > HR_TRACKER_MAX_ROUNDS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "rounds must be a list of 1 to %d objects", HR_TRACKER_MAX_ROUNDS);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (add_round(setup, json_array_get(list, i), config, error))
            return hr_locate(error, "entry %zu of the rounds", i + 1);
    if (config->constants.max_hits < 3 * HR_TRACKER_HITS_IN_LAYER)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "the layers cannot be ordered: no track from the beam crosses three of them");
    return HEPRECO_OK;
}
