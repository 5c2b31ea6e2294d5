/* Hits that are already on the device, and tracks that stay there. $HEPRECO_DEVICE is "gpu" or "host". */
#include "toy_event.h"

#include <omp.h>

enum { DEVICE = 0, SKIPPED = 77 };

int main(void)
{
    const char *device = getenv("HEPRECO_DEVICE");
    if (!device || !device[0])
        return SKIPPED;

    /* Columns in the library's own types, without a stride, are used where they are. */
    toy_hit hits[N_HITS];
    make_toy_hits(hits);
    float *xyz = omp_target_alloc(sizeof(float) * 3 * N_HITS, DEVICE);
    int32_t *layer = omp_target_alloc(sizeof(int32_t) * N_HITS, DEVICE);
    if (!xyz || !layer)
        return EXIT_FAILURE;
    float *x = xyz, *y = x + N_HITS, *z = y + N_HITS;
#pragma omp target teams distribute parallel for device(DEVICE) map(to : hits) is_device_ptr(x, y, z, layer)
    for (int i = 0; i < N_HITS; i++) {
        x[i] = hits[i].x;
        y[i] = hits[i].y;
        z[i] = hits[i].z;
        layer[i] = hits[i].layer;
    }

    hepreco_table *input;
    hepreco_chain *chain;
    if (hepreco_table_create(&input, N_HITS) || hepreco_table_add_column(input, "x", HEPRECO_F32, x, 0, DEVICE) ||
        hepreco_table_add_column(input, "y", HEPRECO_F32, y, 0, DEVICE) ||
        hepreco_table_add_column(input, "z", HEPRECO_F32, z, 0, DEVICE) ||
        hepreco_table_add_column(input, "layer", HEPRECO_I32, layer, 0, DEVICE) ||
        hepreco_chain_create(&chain, "pixel"))
        return EXIT_FAILURE;
    check(hepreco_set(chain, "device", device), chain);
    check(hepreco_set(chain, "outputs_on_device", "true"), chain);
    check(hepreco_input(chain, "hits", input), chain);
    check(hepreco_run(chain, "tracks"), chain);

    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    const float *pt = hepreco_table_column(tracks, "pt")->data;
    int n_tracks = (int)hepreco_table_rows(tracks), n_hard = 0;
#pragma omp target teams distribute parallel for device(DEVICE) reduction(+ : n_hard) is_device_ptr(pt)
    for (int i = 0; i < n_tracks; i++)
        n_hard += pt[i] > 2.5F;
    printf("%d of %d tracks are above 2.5 GeV\n", n_hard, n_tracks);

    hepreco_chain_destroy(chain);
    hepreco_table_destroy(input);
    omp_target_free(layer, DEVICE);
    omp_target_free(xyz, DEVICE);
    return n_tracks == N_TRACKS && n_hard == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
