/* The whole pixel chain: from hits to tracks and vertices. */
#include "toy_event.h"

int main(void)
{
    toy_hit hits[N_HITS];
    make_toy_hits(hits);
    hepreco_table *input = toy_hit_table(hits);

    hepreco_chain *chain;
    if (hepreco_chain_create(&chain, "pixel"))
        return EXIT_FAILURE;
    check(hepreco_set(chain, "threads", "1"), chain);
    check(hepreco_input(chain, "hits", input), chain);
    check(hepreco_run(chain, "vertices"), chain);

    const hepreco_table *tracks = hepreco_output(chain, "tracks"), *vertices = hepreco_output(chain, "vertices");
    const float *pt = hepreco_table_column(tracks, "pt")->data, *z = hepreco_table_column(vertices, "z")->data;
    const hepreco_column *lists = hepreco_table_column(tracks, "hits");
    int n_right = 0;
    for (int64_t i = 0; i < hepreco_table_rows(tracks); i++) {
        int32_t first_hit = ((const int32_t *)lists->data)[lists->offsets[i]];
        printf("a track from hit %d, with a pT of %.3f GeV\n", first_hit, pt[i]);
        n_right += fabsf(pt[i] / toy_pt(first_hit / N_LAYERS) - 1) < 0.01F;
    }
    for (int64_t i = 0; i < hepreco_table_rows(vertices); i++)
        printf("a vertex at z = %.4f cm\n", z[i]);
    int found = n_right == N_TRACKS && hepreco_table_rows(vertices) == 1 && fabsf(z[0] - VERTEX_Z) < 1e-3F;

    hepreco_chain_destroy(chain);
    hepreco_table_destroy(input);
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
