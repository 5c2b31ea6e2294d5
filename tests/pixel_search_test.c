/* The search for doublets and connections, against every pair of hits in double precision. */
#include "chain/chain.h"
#include "pixel/config.h"
#include "pixel_events.h"

#include <math.h>

typedef struct {
    double x, y, z, r, size;
    int layer;
} hit;

static hit hit_at(const hepreco_table *hits, int64_t i)
{
    double x = cell(hits, "x", i), y = cell(hits, "y", i);
    return (hit){x, y, cell(hits, "z", i), hypot(x, y), cell(hits, "size_y", i), (int)cell(hits, "layer", i)};
}

/* `slack` widens the cuts, or narrows them: the stages use single precision, and an azimuth good to 2e-4. */
static bool is_doublet(const hr_layer_pair *cuts, hit in, hit out, double slack)
{
    double dr = out.r - in.r, diameter = 2 * cuts->min_pt / 0.0114256972711507;
    double dphi = fmax(0, fabs(remainder(atan2(out.y, out.x) - atan2(in.y, in.x), 2 * M_PI)) - 5 * slack);
    bool sizes = true;
    if (in.size > 0 && cuts->size_cut == HR_SIZE_ALIKE)
        sizes = out.size <= 0 || fabs(out.size - in.size) <= cuts->max_dsize;
    if (in.size > 0 && cuts->size_cut == HR_SIZE_FROM_SLOPE)
        sizes = in.size >= cuts->min_size &&
                fabs(in.size - cuts->size_per_slope * fabs((out.z - in.z) / dr)) <= cuts->max_dsize + 0.5 + 50 * slack;
    return sizes && in.z >= cuts->min_inner_z && in.z <= cuts->max_inner_z && dphi <= cuts->max_dphi * M_PI / 32768 &&
           dr <= cuts->max_dr + slack && fabs(in.z * out.r - in.r * out.z) <= cuts->max_z0 * dr + 10 * slack &&
           dphi * dphi * (diameter * diameter - in.r * out.r) <= dr * dr;
}

static bool is_connected(const hr_layer *layers, hit a, hit b, hit c, double slack)
{
    double dr = fabs(c.r - a.r), length = hypot(dr, c.z - a.z);
    double area = fabs(a.z * (b.r - c.r) + b.z * (c.r - a.r) + c.z * (a.r - b.r));
    double ax = a.x - b.x, ay = a.y - b.y, cx = c.x - b.x, cy = c.y - b.y, cross = 2 * (ax * cy - ay * cx);
    double ux = ((ax * ax + ay * ay) * cy - (cx * cx + cy * cy) * ay) / cross;
    double uy = ((cx * cx + cy * cy) * ax - (ax * ax + ay * ay) * cx) / cross, radius = hypot(ux, uy);
    return area * 0.9 <= layers[b.layer].max_kink * length * dr + slack &&
           1 / radius <= 0.0328407224959 + slack / 100 &&
           fabs(hypot(b.x + ux, b.y + uy) - radius) < layers[a.layer].max_dca + slack * radius / 100;
}

/* How many rows have these hits. */
static int count_rows(const hepreco_table *table, int n, const char *const *names, const int32_t *values)
{
    const int32_t *columns[3];
    for (int c = 0; c < 3; c++)
        columns[c] = hepreco_table_column(table, names[c < n ? c : 0])->data;
    int count = 0;
    for (int64_t row = 0; row < table->n_rows; row++)
        count += columns[0][row] == values[0] && columns[1][row] == values[1] && columns[n - 1][row] == values[n - 1];
    return count;
}

Test(pixel_search, finds_what_brute_force_finds)
{
    const double slack = 1e-4;
    hepreco_chain *chain = new_chain("pixel", "dump=all");
    hr_dataset event = pixel_events(chain, 1, "pileup=5");
    const hepreco_table *hits = table_in(&event, "hits");
    assert_ok(chain, hepreco_input(chain, "hits", hits));
    assert_ok(chain, hepreco_run(chain, "connections"));
    const hepreco_table *doublets = hepreco_output(chain, "doublets"), *links = hepreco_output(chain, "connections");
    const hr_geometry *geometry = ((const hr_pixel_config *)chain->config)->host_geometry;
    cr_assert(doublets->n_rows > 1000 && links->n_rows > 200);

    hit *all = calloc((size_t)hits->n_rows, sizeof *all);
    for (int64_t i = 0; i < hits->n_rows; i++)
        all[i] = hit_at(hits, i);
    int64_t n_found = 0, n_missed = 0;
    for (const hr_layer_pair *pair = geometry->pairs; pair < geometry->pairs + geometry->n_pairs; pair++)
        for (int32_t i = 0; i < hits->n_rows; i++)
            for (int32_t o = 0; o < hits->n_rows && all[i].layer == pair->inner; o++)
                if (all[o].layer == pair->outer && is_doublet(pair, all[i], all[o], slack)) {
                    int n = count_rows(doublets, 2, (const char *[]){"inner", "outer"}, (int32_t[]){i, o});
                    n_found += n == 1;
                    n_missed += n != 1 && is_doublet(pair, all[i], all[o], -slack);
                }
    cr_assert_eq(n_found, doublets->n_rows);
    cr_assert_eq(n_missed, 0);

    const int32_t *inner = hepreco_table_column(doublets, "inner")->data;
    const int32_t *outer = hepreco_table_column(doublets, "outer")->data;
    n_found = 0;
    for (int64_t a = 0; a < doublets->n_rows; a++)
        for (int64_t b = 0; b < doublets->n_rows; b++)
            if (outer[a] == inner[b] &&
                is_connected(geometry->layers, all[inner[a]], all[inner[b]], all[outer[b]], slack)) {
                int n = count_rows(links, 3, (const char *[]){"inner", "middle", "outer"},
                                   (int32_t[]){inner[a], inner[b], outer[b]});
                n_found += n == 1;
                n_missed +=
                    n != 1 && is_connected(geometry->layers, all[inner[a]], all[inner[b]], all[outer[b]], -slack);
            }
    cr_assert_eq(n_found, links->n_rows);
    cr_assert_eq(n_missed, 0);
    free(all);
    hr_dataset_free(&event);
    hepreco_chain_destroy(chain);
}

Test(pixel_search, pruning_loses_no_tuple)
{
    const char *const options[] = {"min_hits=4 early_fishbone=false dump=all",
                                   "min_hits=4 early_fishbone=false dump=all prune_connections=false"};
    hepreco_chain *chains[] = {new_chain("pixel", options[0]), new_chain("pixel", options[1])};
    hr_dataset event = pixel_events(chains[0], 1, "pileup=30");
    for (int i = 0; i < HR_COUNT(chains); i++) {
        assert_ok(chains[i], hepreco_input(chains[i], "hits", table_in(&event, "hits")));
        assert_ok(chains[i], hepreco_run(chains[i], "tuples"));
    }
    cr_assert_lt(hepreco_output(chains[0], "connections")->n_rows, hepreco_output(chains[1], "connections")->n_rows);
    assert_same_table(hepreco_output(chains[0], "tuples"), hepreco_output(chains[1], "tuples"), "pruned");
    for (int i = 0; i < HR_COUNT(chains); i++)
        hepreco_chain_destroy(chains[i]);
    hr_dataset_free(&event);
}
