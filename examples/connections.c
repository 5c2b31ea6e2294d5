/* One stage alone: which of the caller's own doublets connect? */
#include "toy_event.h"

int main(void)
{
    toy_hit hits[N_HITS];
    make_toy_hits(hits);
    hepreco_table *hit_table = toy_hit_table(hits), *doublets;

    /* Three doublets along track 0, and one that strays from it to track 1. */
    const int32_t inner[] = {0, 1, 2, 1}, outer[] = {1, 2, 3, 6};
    hepreco_chain *chain;
    if (hepreco_table_create(&doublets, 4) ||
        hepreco_table_add_column(doublets, "inner", HEPRECO_I32, inner, 0, HEPRECO_HOST) ||
        hepreco_table_add_column(doublets, "outer", HEPRECO_I32, outer, 0, HEPRECO_HOST) ||
        hepreco_chain_create(&chain, "pixel"))
        return EXIT_FAILURE;
    check(hepreco_input(chain, "hits", hit_table), chain);
    check(hepreco_input(chain, "doublets", doublets), chain);
    check(hepreco_run(chain, "connections"), chain);

    const hepreco_table *connections = hepreco_output(chain, "connections");
    const int32_t *middle = hepreco_table_column(connections, "middle")->data;
    for (int64_t i = 0; i < hepreco_table_rows(connections); i++)
        printf("two doublets connect at hit %d\n", middle[i]);
    int found = hepreco_table_rows(connections) == 2 && middle[0] == 1 && middle[1] == 2;

    hepreco_chain_destroy(chain);
    hepreco_table_destroy(doublets);
    hepreco_table_destroy(hit_table);
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
