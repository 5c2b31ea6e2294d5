/* The fit alone, on hits that the caller has already assigned to tracks. */
#include "toy_event.h"

int main(void)
{
    toy_hit hits[N_HITS];
    make_toy_hits(hits);
    hepreco_table *hit_table = toy_hit_table(hits), *tuples;

    /* All of track 0, and three hits of track 2. */
    const int32_t lists[] = {0, 1, 2, 3, 8, 9, 11};
    const int64_t offsets[] = {0, 4, 7};
    hepreco_chain *chain;
    if (hepreco_table_create(&tuples, 2) ||
        hepreco_table_add_list(tuples, "hits", HEPRECO_I32, lists, offsets, HEPRECO_HOST) ||
        hepreco_chain_create(&chain, "pixel"))
        return EXIT_FAILURE;
    check(hepreco_set(chain, "fit", "riemann"), chain);
    check(hepreco_input(chain, "hits", hit_table), chain);
    check(hepreco_input(chain, "tuples", tuples), chain);
    check(hepreco_run(chain, "fits"), chain);

    const hepreco_table *fits = hepreco_output(chain, "fits");
    const float *pt = hepreco_table_column(fits, "pt")->data, *zip = hepreco_table_column(fits, "zip")->data;
    int n_right = 0;
    for (int i = 0; i < hepreco_table_rows(fits); i++) {
        printf("pT %.3f GeV, from z = %.3f cm\n", pt[i], zip[i]);
        n_right += fabsf(pt[i] / toy_pt(2 * i) - 1) < 0.01F && fabsf(zip[i] - VERTEX_Z) < 1e-3F;
    }

    hepreco_chain_destroy(chain);
    hepreco_table_destroy(tuples);
    hepreco_table_destroy(hit_table);
    return n_right == 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
