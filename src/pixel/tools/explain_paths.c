#include "pixel/tools/explain_paths.h"

#include <math.h>
#include <stdio.h>

/* Later hits are those of a looper's further turns. */
enum { MOST_HITS = 64 };

/* Of paths with as many failures, the one that gets further is preferred. A missing pair counts as two. */
enum { BAD_CONNECTION = 10, BAD_DOUBLET = 11, BAD_START = 12, NO_PAIR = 25, NO_PATH = 1 << 20 };

typedef struct {
    int32_t cost;
    uint64_t members; /* a bit for each of the particle's hits */
} route;

typedef struct {
    const hr_pixel_config *config;
    const hr_hits *hits;
    const int32_t *hit;
    uint64_t live_layers; /* a bit for each that has a hit in the event */
    int32_t n, step_cost[MOST_HITS][MOST_HITS];
    route best[MOST_HITS][MOST_HITS]; /* by its last two hits */
} search;

bool hr_blame_cut(const hr_probe *probe, const char *stage, hr_explanation *explanation)
{
    const hr_cut *cut = hr_failing_cut(probe);
    return cut && hr_blame(explanation, stage, cut->name, hr_value_of(probe, cut), hr_limit_of(probe, cut));
}

void hr_name_place(hr_explanation *explanation, const char *before, const hr_hits *hits, const int32_t *hit, int32_t n)
{
    size_t length = (size_t)snprintf(explanation->place, sizeof explanation->place, "%slayers", before);
    for (int32_t i = 0; i < 2 * n && length < sizeof explanation->place; i++)
        length +=
            (size_t)snprintf(explanation->place + length, sizeof explanation->place - length, "%s %d",
                             i == n ? ", hits" : "", i < n ? hits->layer[hit[i]] : hr_hit_number(hits, hit[i - n]));
}

/* NULL if the detector has none, whether in use or not. */
static const hr_layer_pair *pair_between(const search *all, int32_t inner, int32_t outer)
{
    const hr_geometry *geometry = all->config->host_geometry;
    for (const hr_layer_pair *pair = geometry->pairs; pair < geometry->pairs + geometry->n_pairs; pair++)
        if (pair->inner == all->hits->layer[inner] && pair->outer == all->hits->layer[outer])
            return pair;
    return NULL;
}

static int32_t cost_of_step(const search *all, int32_t inner, int32_t outer)
{
    const hr_layer_pair *pair = pair_between(all, inner, outer);
    if (all->hits->layer[inner] == all->hits->layer[outer])
        return NO_PATH;
    if (!pair || !hr_is_pair_in_use(pair, &all->config->settings))
        return NO_PAIR;
    hr_probe probe = hr_probe_doublet(all->config, pair, all->hits, inner, outer);
    return hr_passes(&probe) ? 0 : BAD_DOUBLET;
}

static bool starts_tuples(const search *all, const hr_layer_pair *pair)
{
    uint64_t before = all->config->layers_before[pair->inner];
    return all->config->settings.min_hits <= pair->starts_up_to ||
           (all->config->settings.skip_empty_layers && before && !(before & all->live_layers));
}

static void start_routes(search *all)
{
    for (int32_t a = 0; a < all->n; a++)
        for (int32_t b = a + 1; b < all->n; b++) {
            const hr_layer_pair *pair = pair_between(all, all->hit[a], all->hit[b]);
            bool starts = !pair || starts_tuples(all, pair);
            all->step_cost[a][b] = cost_of_step(all, all->hit[a], all->hit[b]);
            all->best[a][b] =
                (route){all->step_cost[a][b] + (starts ? 0 : BAD_START), UINT64_C(1) << a | UINT64_C(1) << b};
        }
}

/* By one hit, in place: a route that ends with b and c comes from one that ends with b, which is renewed later. */
static void extend_routes(search *all)
{
    for (int32_t c = all->n - 1; c > 0; c--)
        for (int32_t b = 0; b < c; b++) {
            route best = {NO_PATH, 0};
            for (int32_t a = 0; a < b; a++) {
                int32_t cost = all->best[a][b].cost + all->step_cost[b][c];
                if (cost >= best.cost)
                    continue;
                hr_probe probe = hr_probe_triplet(HR_A_CONNECTION, all->config, all->hits,
                                                  (int32_t[]){all->hit[a], all->hit[b], all->hit[c]});
                cost += hr_passes(&probe) ? 0 : BAD_CONNECTION;
                if (cost < best.cost)
                    best = (route){cost, all->best[a][b].members | UINT64_C(1) << c};
            }
            all->best[b][c] = best;
        }
}

/* Returns the number of its hits: min_hits, or 0. */
static int32_t find_path(search *all, int32_t *path)
{
    start_routes(all);
    for (int32_t length = 2; length < all->config->settings.min_hits; length++)
        extend_routes(all);
    route best = {NO_PATH, 0};
    for (int32_t a = 0; a < all->n; a++)
        for (int32_t b = a + 1; b < all->n; b++)
            best = all->best[a][b].cost < best.cost ? all->best[a][b] : best;
    int32_t length = 0;
    for (; best.members; best.members &= best.members - 1)
        path[length++] = all->hit[__builtin_ctzll(best.members)];
    return length;
}

static bool blame_step(const search *all, const int32_t *hit, hr_explanation *explanation)
{
    const hr_layer_pair *pair = pair_between(all, hit[0], hit[1]);
    hr_name_place(explanation, "", all->hits, hit, 2);
    if (!pair || !hr_is_pair_in_use(pair, &all->config->settings))
        return hr_blame(explanation, "doublets", pair ? "jumps" : "pairs", NAN, NAN);
    hr_probe probe = hr_probe_doublet(all->config, pair, all->hits, hit[0], hit[1]);
    return hr_blame_cut(&probe, "doublets", explanation);
}

bool hr_blame_path(const hr_pixel_config *config, const hr_hits *hits, const hr_particle *particle, int32_t *path,
                   hr_explanation *explanation)
{
    search all = {.config = config, .hits = hits, .hit = particle->hits, .n = hr_min(particle->n_hits, MOST_HITS)};
    for (int32_t i = 0; i < hits->n; i++)
        all.live_layers |= UINT64_C(1) << hits->layer[i];
    int32_t min_hits = config->settings.min_hits, n = particle->n_layers < min_hits ? 0 : find_path(&all, path);
    if (n == 0) {
        if (all.n > 0)
            hr_name_place(explanation, "", hits, all.hit, all.n);
        return hr_blame(explanation, "hits", "min_hits", particle->n_layers, min_hits);
    }
    for (int32_t i = 0; i + 1 < n; i++)
        if (blame_step(&all, path + i, explanation))
            return true;
    for (int32_t i = 0; i + 2 < n; i++) {
        hr_probe probe = hr_probe_triplet(HR_A_CONNECTION, config, hits, path + i);
        hr_name_place(explanation, "", hits, path + i, 3);
        if (hr_blame_cut(&probe, "connections", explanation))
            return true;
    }
    const hr_layer_pair *first = pair_between(&all, path[0], path[1]);
    hr_name_place(explanation, "", hits, path, 2);
    return !starts_tuples(&all, first) &&
           hr_blame(explanation, "tuples", "starts_up_to", min_hits, first->starts_up_to);
}
