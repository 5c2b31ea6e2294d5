/* Reads a pixel detector's layers and layer pairs. docs/detectors.md describes the format. */
#include "pixel/geometry.h"

#include "pixel/modules.h"
#include "pixel/next_layers.h"

#define FAR "1e4" /* cm: beyond any hit */

typedef struct {
    const json_t *layers, *layer_defaults, *pairs, *pair_defaults, *modules, *simulation;
    int32_t findable_layers;
} description;

#define PART(name, fallback) {#name, HR_JSON, offsetof(description, name), fallback, "", "", 0, 0}
static const hr_option description_keys[] = {
    PART(layers, NULL),
    PART(layer_defaults, ""),
    PART(pairs, ""),
    PART(pair_defaults, ""),
    PART(modules, ""),
    PART(simulation, ""),
    {"findable_layers", HR_INT, offsetof(description, findable_layers), "3", "", "", 1, HR_MAX_LAYERS},
    {0}};

typedef struct {
    hr_layer layer;
    enum { DISC, BARREL } kind;
} layer_entry;

#define LAYER(name, fallback, least, greatest)                                                                         \
    {#name, HR_FLOAT, offsetof(layer_entry, layer.name), fallback, "", "", least, greatest}
static const hr_option layer_keys[] = {{"kind", HR_CHOICE, offsetof(layer_entry, kind), NULL, "disc|barrel", "", 0, 0},
                                       LAYER(position, NULL, -5e3, 5e3),
                                       LAYER(min_reach, "-" FAR, -1e4, 1e4),
                                       LAYER(max_reach, FAR, -1e4, 1e4),
                                       LAYER(sigma_u, "0.0015", 1e-6, 100),
                                       LAYER(sigma_v, "0.0025", 1e-6, 100),
                                       LAYER(material, "0.015", 0, 10),
                                       LAYER(crossings, "1", 0, 10),
                                       LAYER(max_dca, "0.25", 0, 1e4),
                                       LAYER(max_kink, "0.003", 0, 10),
                                       LAYER(fishbone_cos2, "0.99999", 0, 2),
                                       LAYER(size_offset, "0", -1e4, 1e4),
                                       LAYER(size_per_slope, "0", 0, 1e4),
                                       LAYER(size_spread, "0", 0, 1e4),
                                       {0}};

typedef struct {
    hr_layer_pair pair;
    bool mirrored;
} pair_entry;

#define PAIR(name, type, fallback, choices, least, greatest)                                                           \
    {#name, type, offsetof(pair_entry, pair.name), fallback, choices, "", least, greatest}
#define LENGTH(name, fallback) PAIR(name, HR_FLOAT, fallback, "", -1e4, 1e4)
#define SIZE(name, fallback) PAIR(name, HR_FLOAT, fallback, "", 0, 1e4)
static const hr_option pair_keys[] = {PAIR(inner, HR_INT, NULL, "", 0, HR_MAX_LAYERS - 1),
                                      PAIR(outer, HR_INT, NULL, "", 0, HR_MAX_LAYERS - 1),
                                      {"mirrored", HR_FLAG, offsetof(pair_entry, mirrored), "false", "", "", 0, 0},
                                      PAIR(jump, HR_CHOICE, "none", "none|barrel|forward", 0, 0),
                                      PAIR(starts_up_to, HR_INT, "64", "", 0, HR_MAX_LAYERS),
                                      PAIR(max_dphi, HR_INT, NULL, "", 0, HR_TURN / 4.0 - 1),
                                      LENGTH(min_inner_z, "-" FAR),
                                      LENGTH(max_inner_z, FAR),
                                      SIZE(min_inner_r, "0"),
                                      SIZE(max_inner_r, FAR),
                                      LENGTH(min_outer_z, "-" FAR),
                                      LENGTH(max_outer_z, FAR),
                                      SIZE(min_outer_r, "0"),
                                      SIZE(max_outer_r, FAR),
                                      SIZE(max_dr, FAR),
                                      LENGTH(min_dz, "-" FAR),
                                      LENGTH(max_dz, FAR),
                                      SIZE(max_z0, FAR),
                                      PAIR(min_pt, HR_DOUBLE, "0", "", 0, 1e3),
                                      PAIR(size_cut, HR_CHOICE, "any", "any|alike|from-slope", 0, 0),
                                      SIZE(min_size, "0"),
                                      SIZE(max_dsize, FAR),
                                      SIZE(size_per_slope, "0"),
                                      {0}};

/* An entry of a list, laid over that list's defaults. */
static hepreco_status read_entry(const hr_option *keys, const json_t *defaults, const json_t *object, void *entry,
                                 hr_error *error)
{
    if (!defaults || !json_is_object(object))
        return hr_read_options(keys, object, entry, error);
    json_t *merged = json_copy((json_t *)defaults);
    hepreco_status status = merged && json_object_update(merged, (json_t *)object) == 0
                                ? hr_read_options(keys, merged, entry, error)
                                : hr_out_of_memory(error);
    json_decref(merged);
    return status;
}

static hepreco_status check_window(const char *name, float least, float greatest, hr_error *error)
{
    if (least > greatest)
        return hr_fail(error, HEPRECO_ERR_INPUT, "min_%s (%g) is above max_%s (%g)", name, (double)least, name,
                       (double)greatest);
    return HEPRECO_OK;
}

static hepreco_status read_layer(const json_t *defaults, const json_t *object, hr_layer *layer, hr_error *error)
{
    layer_entry entry = {0};
    HR_TRY(read_entry(layer_keys, defaults, object, &entry, error));
    *layer = entry.layer;
    layer->is_barrel = entry.kind == BARREL;
    if (layer->is_barrel ? layer->position <= 0 : layer->position == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "position is %g, but must be %s", (double)layer->position,
                       layer->is_barrel ? "a barrel's radius, above 0" : "a disc's z, not 0");
    return check_window("reach", layer->min_reach, layer->max_reach, error);
}

static hepreco_status read_layers(const description *parts, hr_layer *layers, hr_geometry *geometry, hr_error *error)
{
    size_t n = json_array_size(parts->layers);
    if (n < 3 || n > HR_MAX_LAYERS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "layers must be a list in brackets, of 3 to %d layers", HR_MAX_LAYERS);
    if (parts->layer_defaults && hr_update_options(layer_keys, parts->layer_defaults, &(layer_entry){0}, error))
        return hr_locate(error, "layer_defaults");
    for (size_t i = 0; i < n; i++)
        if (read_layer(parts->layer_defaults, json_array_get(parts->layers, i), &layers[i], error))
            return hr_locate(error, "layers[%zu]", i);
    geometry->layers = layers;
    geometry->n_layers = (int32_t)n;
    return HEPRECO_OK;
}

int32_t hr_opposite_layer(const hr_geometry *geometry, int32_t number)
{
    const hr_layer *layer = &geometry->layers[number];
    if (layer->is_barrel)
        return number;
    for (int32_t other = 0; other < geometry->n_layers; other++)
        if (!geometry->layers[other].is_barrel && geometry->layers[other].position == -layer->position)
            return other;
    return -1;
}

static hepreco_status mirror_layer(const hr_geometry *geometry, int32_t *number, hr_error *error)
{
    int32_t opposite = hr_opposite_layer(geometry, *number);
    if (opposite < 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "it is mirrored, but no disc lies at z = %g, opposite layer %d",
                       (double)-geometry->layers[*number].position, *number);
    *number = opposite;
    return HEPRECO_OK;
}

static void mirror_window(float *least, float *greatest)
{
    float old_least = *least;
    *least = -*greatest;
    *greatest = -old_least;
}

static hepreco_status mirror_pair(const hr_geometry *geometry, hr_layer_pair *pair, hr_error *error)
{
    if (geometry->layers[pair->inner].is_barrel && geometry->layers[pair->outer].is_barrel)
        return hr_fail(error, HEPRECO_ERR_INPUT, "only a pair with a disc can be mirrored");
    mirror_window(&pair->min_inner_z, &pair->max_inner_z);
    mirror_window(&pair->min_outer_z, &pair->max_outer_z);
    mirror_window(&pair->min_dz, &pair->max_dz);
    HR_TRY(mirror_layer(geometry, &pair->inner, error));
    return mirror_layer(geometry, &pair->outer, error);
}

/* Whether the pairs so far lead from one layer to the other. */
static bool leads_to(const hr_geometry *geometry, int32_t from, int32_t to)
{
    uint64_t reached = UINT64_C(1) << from;
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        for (int32_t p = 0; p < geometry->n_pairs; p++)
            reached |= (reached >> geometry->pairs[p].inner & 1) << geometry->pairs[p].outer;
    }
    return reached >> to & 1;
}

static hepreco_status add_pair(hr_layer_pair pair, hr_layer_pair *pairs, hr_geometry *geometry, hr_error *error)
{
    for (int32_t p = 0; p < geometry->n_pairs; p++)
        if (pairs[p].inner == pair.inner && pairs[p].outer == pair.outer)
            return hr_fail(error, HEPRECO_ERR_INPUT, "the pair of layers %d and %d is repeated", pair.inner,
                           pair.outer);
    if (leads_to(geometry, pair.outer, pair.inner))
        return hr_fail(error, HEPRECO_ERR_INPUT, "going from layer %d to %d closes a cycle: pairs must lead outward",
                       pair.inner, pair.outer);
    if (geometry->n_pairs == HR_MAX_PAIRS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are more than %d pairs", HR_MAX_PAIRS);
    pairs[geometry->n_pairs++] = pair;
    return HEPRECO_OK;
}

static hepreco_status check_pair(const hr_layer_pair *pair, int32_t n_layers, hr_error *error)
{
    if (pair->inner >= n_layers || pair->outer >= n_layers)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there is no layer %d: they are numbered from 0 to %d",
                       pair->inner >= n_layers ? pair->inner : pair->outer, n_layers - 1);
    if (pair->size_cut == HR_SIZE_FROM_SLOPE && pair->size_per_slope == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the size_cut 'from-slope' needs a size_per_slope");
    HR_TRY(check_window("inner_z", pair->min_inner_z, pair->max_inner_z, error));
    HR_TRY(check_window("inner_r", pair->min_inner_r, pair->max_inner_r, error));
    HR_TRY(check_window("outer_z", pair->min_outer_z, pair->max_outer_z, error));
    HR_TRY(check_window("outer_r", pair->min_outer_r, pair->max_outer_r, error));
    return check_window("dz", pair->min_dz, pair->max_dz, error);
}

static hepreco_status read_pair(const json_t *defaults, const json_t *object, hr_layer_pair *pairs,
                                hr_geometry *geometry, hr_error *error)
{
    pair_entry entry = {0};
    HR_TRY(read_entry(pair_keys, defaults, object, &entry, error));
    HR_TRY(check_pair(&entry.pair, geometry->n_layers, error));
    HR_TRY(add_pair(entry.pair, pairs, geometry, error));
    if (!entry.mirrored)
        return HEPRECO_OK;
    HR_TRY(mirror_pair(geometry, &entry.pair, error));
    return add_pair(entry.pair, pairs, geometry, error);
}

/* For a description without pairs: the neighbours along lines from the origin, with wide cuts. */
static hepreco_status guess_pairs(const json_t *defaults, hr_layer_pair *pairs, hr_geometry *geometry, hr_error *error)
{
    uint64_t next[HR_MAX_LAYERS] = {0};
    hr_find_next_layers(geometry, next);
    json_t *cuts = json_pack("{si si sf}", "max_dphi", 1000, "max_z0", 20, "min_pt", 0.8);
    hepreco_status status =
        !cuts || (defaults && json_object_update(cuts, (json_t *)defaults)) ? hr_out_of_memory(error) : HEPRECO_OK;
    for (int32_t inner = 0; inner < geometry->n_layers; inner++)
        for (int32_t outer = 0; outer < geometry->n_layers && !status; outer++) {
            if (!(next[inner] >> outer & 1) || leads_to(geometry, outer, inner))
                continue;
            json_t *layers = json_pack("{si si sb}", "inner", inner, "outer", outer, "mirrored", false);
            status = layers ? read_pair(cuts, layers, pairs, geometry, error) : hr_out_of_memory(error);
            json_decref(layers);
        }
    json_decref(cuts);
    if (!status && geometry->n_pairs == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are no pairs, and no line from the origin meets two layers");
    return status;
}

static hepreco_status read_pairs(const description *parts, hr_layer_pair *pairs, hr_geometry *geometry, hr_error *error)
{
    if (parts->pairs && json_array_size(parts->pairs) == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "pairs must be a list in brackets, and not empty");
    if (parts->pair_defaults && hr_update_options(pair_keys, parts->pair_defaults, &(pair_entry){0}, error))
        return hr_locate(error, "pair_defaults");
    geometry->pairs = pairs;
    if (!parts->pairs)
        return guess_pairs(parts->pair_defaults, pairs, geometry, error);
    for (size_t i = 0; i < json_array_size(parts->pairs); i++)
        if (read_pair(parts->pair_defaults, json_array_get(parts->pairs, i), pairs, geometry, error))
            return hr_locate(error, "pairs[%zu]", i);
    return HEPRECO_OK;
}

static hepreco_status read_description(hr_setup *setup, hr_geometry *geometry, hr_error *error)
{
    description parts;
    hr_layer *layers = hr_setup_take(setup, sizeof *layers * HR_MAX_LAYERS);
    hr_layer_pair *pairs = hr_setup_take(setup, sizeof *pairs * HR_MAX_PAIRS);
    if (!layers || !pairs)
        return hr_out_of_memory(error);
    HR_TRY(hr_read_options(description_keys, setup->description, &parts, error));
    geometry->findable_layers = parts.findable_layers;
    HR_TRY(read_layers(&parts, layers, geometry, error));
    HR_TRY(read_pairs(&parts, pairs, geometry, error));
    if (parts.modules && hr_place_modules(setup, parts.modules, geometry, error))
        return hr_locate(error, "modules");
    return HEPRECO_OK;
}

hepreco_status hr_read_geometry(hr_setup *setup, hr_geometry *geometry, hr_error *error)
{
    *geometry = (hr_geometry){0};
    if (read_description(setup, geometry, error)) {
        if (error->status == HEPRECO_ERR_USAGE)
            error->status = HEPRECO_ERR_INPUT;
        return hr_locate(error, "%s", setup->origin);
    }
    return hr_take_given_modules(setup, geometry, error);
}
