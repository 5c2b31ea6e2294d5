/* One stage of the ITS tracker alone: which of the caller's own tracklets form cells? */
#include <hepreco.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int32_t rof, layer;
    float x, y, z, alpha, var_y, var_z;
} cluster;

#define ADD(table, rows, name, type)                                                                                   \
    hepreco_table_add_column(table, #name, type, &(rows)->name, sizeof *(rows), HEPRECO_HOST)

int main(void)
{
    /* One track through the three inner layers, and a stray cluster on the third. */
    const cluster found[] = {{0, 0, 2.34f, 0.0041f, 1.170f, 0, 2.5e-7f, 2.5e-7f},
                             {0, 1, 3.14f, 0.0074f, 1.570f, 0, 2.5e-7f, 2.5e-7f},
                             {0, 2, 3.92f, 0.0115f, 1.960f, 0, 2.5e-7f, 2.5e-7f},
                             {0, 2, 3.92f, 0.0200f, 2.400f, 0, 2.5e-7f, 2.5e-7f}};
    const int32_t pairs[] = {0, 1, 1, 2, 1, 3};
    const int64_t first_of_pair[] = {0, 2, 4, 6};

    hepreco_table *clusters, *tracklets;
    hepreco_chain *chain;
    if (hepreco_table_create(&clusters, 4) || ADD(clusters, found, rof, HEPRECO_I32) ||
        ADD(clusters, found, layer, HEPRECO_I32) || ADD(clusters, found, x, HEPRECO_F32) ||
        ADD(clusters, found, y, HEPRECO_F32) || ADD(clusters, found, z, HEPRECO_F32) ||
        ADD(clusters, found, alpha, HEPRECO_F32) || ADD(clusters, found, var_y, HEPRECO_F32) ||
        ADD(clusters, found, var_z, HEPRECO_F32) || hepreco_table_create(&tracklets, 3) ||
        hepreco_table_add_list(tracklets, "hits", HEPRECO_I32, pairs, first_of_pair, HEPRECO_HOST) ||
        hepreco_chain_create(&chain, "its"))
        return EXIT_FAILURE;
    if (hepreco_input(chain, "clusters", clusters) || hepreco_input(chain, "tracklets", tracklets) ||
        hepreco_run(chain, "cells")) {
        fprintf(stderr, "%s\n", hepreco_message(chain));
        return EXIT_FAILURE;
    }

    const hepreco_table *cells = hepreco_output(chain, "cells");
    const int32_t *hits = hepreco_table_column(cells, "hits")->data;
    const float *chi2 = hepreco_table_column(cells, "chi2")->data;
    for (int64_t i = 0; i < hepreco_table_rows(cells); i++)
        printf("clusters %d, %d and %d form a cell with chi2 %.2f\n", hits[3 * i], hits[3 * i + 1], hits[3 * i + 2],
               chi2[i]);
    int is_right = hepreco_table_rows(cells) == 1 && hits[2] == 2;

    hepreco_chain_destroy(chain);
    hepreco_table_destroy(tracklets);
    hepreco_table_destroy(clusters);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
