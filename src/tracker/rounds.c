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
                                 KEY(max_tip, HR_FLOAT, "0", 0, 1e3),
                                 KEY(z_sigmas, HR_FLOAT, "3.5", 0, 100),
                                 KEY(extra_z, HR_FLOAT, "0", 0, 1e4),
                                 KEY(seed_chi2, HR_FLOAT, "12", 0, 1e3),
                                 KEY(seeds_per_hit, HR_INT, "2", 1, HR_TRACKER_MAX_SEEDS_PER_HIT),
                                 KEY(scattering, HR_FLOAT, "1", 0.01, 100),
                                 KEY(max_holes, HR_INT, "100", 0, 100),
                                 KEY(min_layers, HR_INT, "3", 3, 100),
                                 KEY(min_likelihood, HR_FLOAT, NULL, -100, 1e3),
                                 {0}};

enum { MAX_TRIPLES = 32, N_SLOPES = 600, N_ORIGINS = 5, N_MOMENTA = 3 };
#define SLOPE_STEP 1.018f /* a factor in tan(theta / 2), so that the slopes reach |eta| = 5.3 */

typedef struct {
    int n;
    int places[MAX_TRIPLES][3];
} triple_list;

/* "234 123": a seed's hits are on the 2nd, 3rd and 4th layer that its track crosses, or on the first three. */
static hepreco_status read_triples(const char *text, triple_list *list, hr_error *error)
{
    list->n = 0;
    for (const char *at = text; *(at += strspn(at, " ,")) || list->n == 0; at += 3, list->n++) {
        if (list->n == MAX_TRIPLES || strspn(at, "123456789") != 3 || at[0] >= at[1] || at[1] >= at[2])
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "seeds must be up to %d groups of three rising digits, such as \"123 234\", not \"%s\"",
                           MAX_TRIPLES, text);
        for (int i = 0; i < 3; i++)
            list->places[list->n][i] = at[i] - '1';
    }
    return HEPRECO_OK;
}

typedef struct {
    float path;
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
        found[place] = (crossing){path, i};
    }
    return n;
}

/* What the helices have shown about a middle and an outer layer. */
typedef struct {
    bool is_used;
    float min_slope, max_slope;
    uint32_t inner[(HR_TRACKER_MAX_LAYERS + 4 + 31) / 32];
} layer_pair;

static void note_triple(layer_pair *pair, int32_t inner, float least, float greatest)
{
    pair->min_slope = pair->is_used ? fminf(pair->min_slope, least) : least;
    pair->max_slope = pair->is_used ? fmaxf(pair->max_slope, greatest) : greatest;
    pair->is_used = true;
    pair->inner[inner / 32] |= UINT32_C(1) << inner % 32;
}

static float slope_at(float tangent) { return 0.5f * (tangent - 1 / tangent); }

/* Returns the most layers that one helix crosses. */
static int32_t send_helices(const hr_tracker_detector *detector, const hr_tracker_round *round,
                            const triple_list *triples, layer_pair *pairs)
{
    float most_z = round->z_sigmas * detector->beam.sigma_z + round->extra_z, tangent = 1;
    int32_t most = 0;
    for (int i = 0; i < N_SLOPES / 2; i++)
        tangent /= SLOPE_STEP;
    for (int i = 0; i <= N_SLOPES; i++, tangent *= SLOPE_STEP) {
        for (int k = 0; k < N_ORIGINS * N_MOMENTA; k++) {
            crossing found[HR_TRACKER_MAX_LAYERS];
            int origin = k / N_MOMENTA - N_ORIGINS / 2, momentum = k % N_MOMENTA;
            float z = detector->beam.z + most_z * (float)(2 * origin) / (N_ORIGINS - 1);
            float curvature = detector->curvature_at_1_gev / round->min_pt * (float)momentum / (N_MOMENTA - 1);
            int32_t n = cross_layers(detector, z, slope_at(tangent), curvature, found);
            most = n > most ? n : most;
            for (int t = 0; t < triples->n; t++) {
                const int *place = triples->places[t];
                if (place[2] < n)
                    note_triple(&pairs[found[place[1]].layer * detector->n_layers + found[place[2]].layer],
                                found[place[0]].layer, slope_at(tangent / SLOPE_STEP), slope_at(tangent * SLOPE_STEP));
            }
        }
    }
    return most;
}

static hepreco_status list_pairings(hr_setup *setup, const layer_pair *pairs, int32_t n_layers, hr_tracker_round *round,
                                    hr_error *error)
{
    size_t n_used = 0;
    for (int32_t i = 0; i < n_layers * n_layers; i++)
        n_used += pairs[i].is_used;
    int32_t *first = hr_setup_take(setup, sizeof *first * (size_t)(n_layers + 1)), n = 0, n_inner = 0;
    int32_t *inner = hr_setup_take(setup, sizeof *inner * n_used * (size_t)n_layers);
    hr_tracker_pairing *pairings = hr_setup_take(setup, sizeof *pairings * n_used);
    if (!first || !inner || !pairings)
        return hr_out_of_memory(error);
    for (int32_t i = 0; i < n_layers * n_layers; i++) {
        int32_t first_inner = n_inner;
        for (int32_t layer = 0; pairs[i].is_used && layer < n_layers; layer++)
            if (pairs[i].inner[layer / 32] >> layer % 32 & 1)
                inner[n_inner++] = layer;
        if (pairs[i].is_used)
            pairings[n++] =
                (hr_tracker_pairing){i % n_layers, pairs[i].min_slope, pairs[i].max_slope, first_inner, n_inner};
        first[i / n_layers + 1] = n;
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
    layer_pair *pairs = calloc((size_t)detector->n_layers * (size_t)detector->n_layers, sizeof *pairs);
    if (!pairs)
        return hr_out_of_memory(error);
    int32_t most_layers = send_helices(detector, &found.round, &triples, pairs);
    hepreco_status status = list_pairings(setup, pairs, detector->n_layers, &found.round, error);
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
        return hr_fail(error, HEPRECO_ERR_INPUT, "the layers cannot be ordered: no track from the beam crosses three of them");
    return HEPRECO_OK;
}
