/* Reads a description's layers and puts them in order. */
#include "physics/material.h"
#include "tracker/config.h"

#include <math.h>
#include <stdlib.h>

/* An entry of the list: layers that differ in their positions alone. */
typedef struct {
    hr_tracker_layer layer;
    int32_t is_disc;
    bool mirrored;
    const json_t *positions;
} group;

#define KEY(name, fallback, least, greatest)                                                                           \
    {#name, HR_FLOAT, offsetof(group, layer.name), fallback, "", "", least, greatest}
static const hr_option keys[] = {{"kind", HR_CHOICE, offsetof(group, is_disc), NULL, "barrel|disc", "", 0, 0},
                                 {"positions", HR_JSON, offsetof(group, positions), NULL, "", "", 0, 0},
                                 {"mirrored", HR_FLAG, offsetof(group, mirrored), "false", "", "", 0, 0},
                                 KEY(min_reach, NULL, -1e4, 1e4),
                                 KEY(max_reach, NULL, -1e4, 1e4),
                                 KEY(half_thickness, "0.2", 0, 100),
                                 KEY(sigma_u, NULL, 1e-5, 10),
                                 KEY(sigma_v, NULL, 1e-5, 10),
                                 KEY(material, NULL, 0, 1),
                                 KEY(energy_loss, "-1", -1, 1),
                                 KEY(hole_chance, "0.01", 0, 0.9),
                                 KEY(end_chance, "0.02", 0, 0.9),
                                 KEY(extra_hits, "0.2", 0, HR_TRACKER_HITS_IN_LAYER - 1),
                                 KEY(noise, "0.05", 0, 0.99),
                                 {0}};

typedef struct {
    int32_t n[2];
    hr_tracker_layer of_kind[2][HR_TRACKER_MAX_LAYERS];
} layer_lists;

static hepreco_status add_layer(layer_lists *lists, bool is_disc, hr_tracker_layer layer, hr_error *error)
{
    if (lists->n[0] + lists->n[1] == HR_TRACKER_MAX_LAYERS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "a detector has %d layers at most", HR_TRACKER_MAX_LAYERS);
    lists->of_kind[is_disc][lists->n[is_disc]++] = layer;
    return HEPRECO_OK;
}

static hepreco_status add_group(layer_lists *lists, const json_t *object, hr_error *error)
{
    group found = {0};
    HR_TRY(hr_read_options(keys, object, &found, error));
    hr_tracker_layer layer = found.layer;
    layer.energy_loss = layer.energy_loss < 0 ? (float)HR_SILICON_LOSS * layer.material : layer.energy_loss;
    if (layer.min_reach >= layer.max_reach || (found.is_disc && layer.min_reach <= 0))
        return hr_fail(error, HEPRECO_ERR_INPUT, "min_reach must be below max_reach, and above 0 for a disc");
    if (json_array_size(found.positions) == 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "positions must be a list of numbers in brackets");
    for (size_t i = 0; i < json_array_size(found.positions); i++) {
        const json_t *position = json_array_get(found.positions, i);
        layer.position = (float)json_number_value(position);
        if (!json_is_number(position) || fabsf(layer.position) > 1e4f ||
            (found.is_disc ? fabsf(layer.position) : layer.position) <= layer.half_thickness)
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "position %zu must be a number beyond half_thickness, up to 10000 cm", i + 1);
        HR_TRY(add_layer(lists, found.is_disc, layer, error));
        hr_tracker_layer image = layer;
        if (found.is_disc) {
            image.position = -layer.position;
        } else {
            image.min_reach = -layer.max_reach;
            image.max_reach = -layer.min_reach;
        }
        if (found.mirrored)
            HR_TRY(add_layer(lists, found.is_disc, image, error));
    }
    return HEPRECO_OK;
}

static int by_position(const void *first, const void *second)
{
    const hr_tracker_layer *a = first, *b = second;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->min_reach > b->min_reach) - (a->min_reach < b->min_reach);
}

/* The rectangle that a layer fills in (r, z). */
typedef struct {
    float low[2], high[2];
} outline;

static outline outline_of(const hr_tracker_detector *detector, int32_t index)
{
    const hr_tracker_layer *layer = &detector->layers[index];
    int across = index >= detector->first_disc;
    outline made;
    made.low[across] = layer->position - layer->half_thickness;
    made.high[across] = layer->position + layer->half_thickness;
    made.low[!across] = layer->min_reach;
    made.high[!across] = layer->max_reach;
    return made;
}

/* A track meets layers in one order only if no two of them share a place. */
static hepreco_status check_apart(hr_tracker_detector *detector, hr_error *error)
{
    for (int32_t i = 0; i < detector->n_layers; i++) {
        if (!hr_tracker_is_layer(detector, i))
            continue;
        outline a = outline_of(detector, i);
        detector->max_half_thickness = fmaxf(detector->max_half_thickness, detector->layers[i].half_thickness);
        detector->max_r = fmaxf(detector->max_r, a.high[0]);
        detector->max_z = fmaxf(detector->max_z, fmaxf(a.high[1], -a.low[1]));
        for (int32_t j = 0; j < i; j++) {
            outline b = outline_of(detector, j);
            if (hr_tracker_is_layer(detector, j) && a.low[0] <= b.high[0] && b.low[0] <= a.high[0] &&
                a.low[1] <= b.high[1] && b.low[1] <= a.high[1])
                return hr_fail(error, HEPRECO_ERR_INPUT,
                               "the layers cannot be ordered: the %s = %g and the %s = %g touch or cross each other",
                               j < detector->first_disc ? "barrel at r" : "disc at z", detector->layers[j].position,
                               i < detector->first_disc ? "barrel at r" : "disc at z", detector->layers[i].position);
        }
    }
    return HEPRECO_OK;
}

hepreco_status hr_read_tracker_layers(hr_setup *setup, const json_t *list, hr_tracker_detector *detector,
                                      hr_error *error)
{
    layer_lists lists = {0};
    if (!json_is_array(list))
        return hr_fail(error, HEPRECO_ERR_INPUT, "layers must be a list in brackets");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (add_group(&lists, json_array_get(list, i), error))
            return hr_locate(error, "entry %zu of the layers", i + 1);
    if (lists.n[0] + lists.n[1] < 3)
        return hr_fail(error, HEPRECO_ERR_INPUT, "a detector needs three layers at least");

    hr_tracker_layer *layers = hr_setup_take(setup, sizeof *layers * (size_t)(lists.n[0] + lists.n[1] + 4));
    if (!layers)
        return hr_out_of_memory(error);
    *detector = (hr_tracker_detector){.layers = layers, .first_disc = lists.n[0] + 2};
    for (int is_disc = 0; is_disc < 2; is_disc++) {
        hr_tracker_layer end = {.min_reach = 1, .max_reach = 2, .hole_chance = 1, .end_chance = 1};
        qsort(lists.of_kind[is_disc], (size_t)lists.n[is_disc], sizeof *layers, by_position);
        end.position = is_disc ? -1e7f : 0;
        layers[detector->n_layers++] = end;
        for (int32_t i = 0; i < lists.n[is_disc]; i++)
            layers[detector->n_layers++] = lists.of_kind[is_disc][i];
        end.position = 1e7f;
        layers[detector->n_layers++] = end;
    }
    for (int32_t i = 0; i < detector->n_layers; i++) {
        int32_t way = layers[i].position < 0 ? -1 : 1, next = i + way;
        while (hr_tracker_is_layer(detector, next) && layers[next].max_reach <= layers[i].max_reach &&
               (i >= detector->first_disc || layers[next].min_reach >= layers[i].min_reach))
            next += way;
        layers[i].to_wider = (float)abs(next - i);
    }
    return check_apart(detector, error);
}
