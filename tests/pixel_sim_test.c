#include "pixel_events.h"

#include "math/random.h"

#include <math.h>
#include <zlib.h>

Test(pixel_sim, random_numbers_have_their_moments)
{
    enum { N = 20000 };
    hr_random random = hr_random_for(1, 2, 3);
    double normal = 0, squares = 0, exponential = 0, poisson = 0;
    for (int i = 0; i < N; i++) {
        double x = hr_normal(&random);
        normal += x / N;
        squares += x * x / N;
        exponential += hr_exponential(&random) / N;
        poisson += hr_poisson(&random, 2.5) / (double)N;
    }
    cr_assert(fabs(normal) < 0.03 && fabs(squares - 1) < 0.04 && fabs(exponential - 1) < 0.03 &&
              fabs(poisson - 2.5) < 0.05);
    cr_assert_float_eq(hr_poisson(&random, 1e4), 1e4, 400);
}

static uint32_t checksum(const hepreco_table *table, int64_t event)
{
    uLong sum = 0;
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++)
        sum = crc32_z(sum, (const Bytef *)column->data + (size_t)table->offsets[event] * column->stride,
                      (size_t)(table->offsets[event + 1] - table->offsets[event]) * column->stride);
    return (uint32_t)sum;
}

/* The fixed value holds gcc and clang to the same bits. A deliberate change to the simulation changes it. */
Test(pixel_sim, an_event_depends_on_its_seed_and_number_alone)
{
    hepreco_chain *chain = new_chain("pixel", "");
    hr_dataset events = pixel_events(chain, 2, "pileup=3"), other = pixel_events(chain, 2, "pileup=3 seed=2");
    uint32_t sum = checksum(table_in(&events, "hits"), 1);
    cr_assert_eq(sum, 0xc4470b56, "%#x", sum);
    cr_assert_neq(sum, checksum(table_in(&events, "hits"), 0));
    cr_assert_neq(sum, checksum(table_in(&other, "hits"), 1));
    hr_dataset_free(&events);
    hr_dataset_free(&other);
    hepreco_chain_destroy(chain);
}

/* The two CMS events of pile-up 50 have 13,463 hits on average. */
Test(pixel_sim, phase1_is_as_full_as_cms)
{
    const double cms[] = {2521, 2063, 1702, 1330, 856, 985, 1014, 919, 985, 1014};
    enum { N_EVENTS = 12 };
    hepreco_chain *chain = new_chain("pixel", "");
    hr_dataset events = pixel_events(chain, N_EVENTS, "");
    const hepreco_table *hits = table_in(&events, "hits");
    double counts[HR_COUNT(cms)] = {0};
    for (int64_t row = 0; row < hits->n_rows; row++)
        counts[(int)cell(hits, "layer", row)] += 1.0 / N_EVENTS;
    for (int layer = 0; layer < HR_COUNT(cms); layer++)
        cr_expect_float_eq(counts[layer] / cms[layer], 1, 0.2, "layer %d has %g hits", layer, counts[layer]);
    hr_dataset_free(&events);
    hepreco_chain_destroy(chain);
}

/* In xy, from the helix of the hit's particle. */
static double miss_distance(const hepreco_table *hits, const hepreco_table *particles, int64_t hit, double field)
{
    int64_t row = (int64_t)cell(hits, "particle", hit);
    double radius = cell(particles, "charge", row) * cell(particles, "pt", row) / (0.00299792458 * field);
    double x = cell(particles, "vx", row) + radius * sin(cell(particles, "phi", row));
    double y = cell(particles, "vy", row) - radius * cos(cell(particles, "phi", row));
    return fabs(hypot(cell(hits, "x", hit) - x, cell(hits, "y", hit) - y) - fabs(radius));
}

Test(pixel_sim, without_material_the_hits_lie_on_the_helices)
{
    const struct {
        const char *options;
        double field;
    } cases[] = {{"", 3.81120237}, {"field=-1", -1}, {"detector=trackml", 2}};
    for (int i = 0; i < HR_COUNT(cases); i++) {
        hepreco_chain *chain = new_chain("pixel", cases[i].options);
        hr_dataset events = pixel_events(chain, 1, "pileup=3 scattering=no energy_loss=no noise=0");
        const hepreco_table *hits = table_in(&events, "hits");
        int64_t n_near = 0;
        for (int64_t hit = 0; hit < hits->n_rows; hit++)
            n_near += miss_distance(hits, table_in(&events, "particles"), hit, cases[i].field) < 0.006;
        cr_assert(hits->n_rows > 500 && n_near > hits->n_rows * 97 / 100, "%ld of %ld", (long)n_near,
                  (long)hits->n_rows);
        hr_dataset_free(&events);
        hepreco_chain_destroy(chain);
    }
}

Test(pixel_sim, no_collision_gives_no_hits)
{
    hepreco_chain *chain = new_chain("pixel", "");
    hr_dataset events = pixel_events(chain, 2, "pileup=0 collision=none");
    cr_assert(table_in(&events, "hits")->n_rows == 0 && table_in(&events, "hits")->n_events == 2);
    hr_dataset_free(&events);
    hepreco_chain_destroy(chain);
}
