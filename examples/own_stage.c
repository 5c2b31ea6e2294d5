/* A stage of one's own: the isolation of each pixel track, in plain OpenMP that runs on the CPU and on a GPU.
 *
 *   cc -fopenmp own_stage.c $(pkg-config --cflags --libs hepreco) -lm -o own_stage              a program
 *   cc -fopenmp own_stage.c $(pkg-config --cflags --libs hepreco) -lm -shared -fPIC -o own_stage.so
 *   hepreco pixel --plugin own_stage.so -o out                                                  writes isolation.csv
 *
 * For a GPU, add your compiler's offload flags, such as --offload-arch=sm_90. For the CPU alone, a gcc
 * that has GPU compilers installed needs -foffload=disable. */
#include "toy_event.h"

#include <hepreco/stage.h>

#define CONE 1.1F   /* in (eta, phi) */
#define MAX_DZ 0.1F /* cm: tracks further apart are from other collisions */
#define PI 3.14159265F

/* For each track, the sum of the pT of its event's other tracks within the cone. */
static hepreco_status find_isolation(hepreco_batch *batch, void *context)
{
    (void)context;
    int32_t n_events = hepreco_batch_events(batch), n_tracks = hepreco_batch_rows(batch, "tracks"), *own_first_row;
    const int32_t *first_row = hepreco_batch_first_row(batch, "tracks");
    const float *pt = hepreco_batch_column(batch, "tracks", "pt", HEPRECO_F32);
    const float *eta = hepreco_batch_column(batch, "tracks", "eta", HEPRECO_F32);
    const float *phi = hepreco_batch_column(batch, "tracks", "phi", HEPRECO_F32);
    const float *zip = hepreco_batch_column(batch, "tracks", "zip", HEPRECO_F32);

    hepreco_batch_open(batch, n_tracks, 0, &own_first_row, NULL);
    int32_t *track = hepreco_batch_output(batch, "track", HEPRECO_I32);
    float *sum_pt = hepreco_batch_output(batch, "sum_pt", HEPRECO_F32);
    if (hepreco_batch_status(batch))
        return hepreco_batch_status(batch);

#pragma omp target teams distribute parallel for device(hepreco_batch_device(batch))                                   \
    is_device_ptr(first_row, own_first_row)
    for (int32_t event = 0; event <= n_events; event++)
        own_first_row[event] = first_row[event];

#pragma omp target teams distribute parallel for device(hepreco_batch_device(batch))                                   \
    is_device_ptr(first_row, pt, eta, phi, zip, track, sum_pt)
    for (int32_t i = 0; i < n_tracks; i++) {
        int32_t event = 0;
        while (first_row[event + 1] <= i)
            event++;
        float sum = 0;
        for (int32_t j = first_row[event]; j < first_row[event + 1]; j++) {
            float d_eta = eta[j] - eta[i], d_phi = phi[j] - phi[i], dz = zip[j] - zip[i];
            d_phi += d_phi > PI ? -2 * PI : d_phi < -PI ? 2 * PI : 0;
            if (j != i && d_eta * d_eta + d_phi * d_phi < CONE * CONE && dz * dz < MAX_DZ * MAX_DZ)
                sum += pt[j];
        }
        track[i] = i - first_row[event];
        sum_pt[i] = sum;
    }
    return HEPRECO_OK;
}

hepreco_status hepreco_plugin(hepreco_chain *chain)
{
    static const char *const needs[] = {"tracks", NULL};
    static const hepreco_stage_column columns[] = {{"track", HEPRECO_I32, false}, {"sum_pt", HEPRECO_F32, false}, {0}};
    return hepreco_add_stage(chain, &(hepreco_stage){"isolation", needs, columns, find_isolation, NULL});
}

/* $HEPRECO_DEVICE may be "gpu" or "host". */
int main(void)
{
    toy_hit hits[N_HITS];
    make_toy_hits(hits);
    hepreco_table *input = toy_hit_table(hits);
    const char *device = getenv("HEPRECO_DEVICE");

    hepreco_chain *chain;
    if (hepreco_chain_create(&chain, "pixel"))
        return EXIT_FAILURE;
    check(hepreco_plugin(chain), chain);
    check(hepreco_set(chain, "device", device && device[0] ? device : "cpu"), chain);
    check(hepreco_input(chain, "hits", input), chain);
    check(hepreco_run(chain, NULL), chain);

    /* The cone around a toy track holds the one before it and the one after it, whose pT differ by 1 GeV. */
    const hepreco_table *isolation = hepreco_output(chain, "isolation");
    const float *pt = hepreco_table_column(hepreco_output(chain, "tracks"), "pt")->data;
    const float *sum_pt = hepreco_table_column(isolation, "sum_pt")->data;
    int n_right = 0;
    for (int64_t i = 0; i < hepreco_table_rows(isolation); i++) {
        printf("a track of %.2f GeV has %.2f GeV around it\n", pt[i], sum_pt[i]);
        n_right += fabsf(sum_pt[i] - (pt[i] > N_TRACKS - 0.5F ? pt[i] - 1 : 2 * pt[i])) < 0.1F;
    }
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(input);
    return n_right == N_TRACKS ? EXIT_SUCCESS : EXIT_FAILURE;
}
