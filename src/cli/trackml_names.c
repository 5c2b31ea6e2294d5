#include "cli/trackml_names.h"

#include "cli/table_feed.h"

#include <limits.h>
#include <string.h>

enum { MINUS_DISCS = 7, BARREL = 8, PLUS_DISCS = 9, N_BARREL_LAYERS = 4, N_DISCS = 7, MODULES_ON_A_DISC = 108 };

bool hr_is_trackml_pixel_volume(int32_t volume) { return volume >= MINUS_DISCS && volume <= PLUS_DISCS; }

int32_t hr_trackml_layer(int32_t volume, int32_t layer_id)
{
    int32_t step = layer_id / 2 - 1;
    if (layer_id % 2 || step < 0 || step >= (volume == BARREL ? N_BARREL_LAYERS : N_DISCS))
        return -1;
    return volume == BARREL       ? step
           : volume == PLUS_DISCS ? N_BARREL_LAYERS + step
                                  : N_BARREL_LAYERS + 2 * N_DISCS - 1 - step;
}

static int32_t first_module(int32_t layer)
{
    static const int32_t of_barrel[N_BARREL_LAYERS + 1] = {0, 224, 672, 1400, 2492};
    return layer < N_BARREL_LAYERS ? of_barrel[layer]
                                   : of_barrel[N_BARREL_LAYERS] + MODULES_ON_A_DISC * (layer - N_BARREL_LAYERS);
}

int32_t hr_trackml_module(int32_t layer, int32_t module_id)
{
    bool exists = layer >= 0 && module_id >= 1 && module_id <= first_module(layer + 1) - first_module(layer);
    return exists ? first_module(layer) + module_id - 1 : -1;
}

const char *hr_trackml_number(const char *path)
{
    const char *word = strstr(basename(path), "event");
    size_t n_digits = word ? strspn(word + strlen("event"), "0123456789") : 0;
    return n_digits > 0 && n_digits < 19 ? word + strlen("event") : NULL;
}

bool hr_find_trackml_sibling(char *sibling, const char *path, const char *digits, const char *ending)
{
    char folder[PATH_MAX], name[PATH_MAX];
    const char *start = basename(path);
    hr_folder_of(folder, path);
    snprintf(name, sizeof name, "%.*s-%s.csv", (int)(digits - start) + (int)strspn(digits, "0123456789"), start,
             ending);
    return hr_find_file(sibling, folder, name);
}
