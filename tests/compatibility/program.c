/* A user's program for version 0.1.0. Every later version must build and pass it unchanged. */
#include <hepreco.h>
#include <hepreco/ecal_id.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition) (failures += (condition) ? 0 : (fprintf(stderr, "failed: %s\n", #condition), 1))

int main(void)
{
    const double radii[] = {2.9, 6.8, 10.9, 16.0}, curvature = 0.0057; /* cm; 2 GeV */
    const int32_t layer[] = {0, 1, 2, 3};
    const int64_t offsets[] = {0, 4}, numbers[] = {42};
    double x[4], y[4], z[4];
    int failures = 0;
    for (int i = 0; i < 4; i++) {
        double turn = asin(radii[i] * curvature / 2);
        x[i] = radii[i] * cos(turn), y[i] = radii[i] * sin(turn), z[i] = 1 + turn / curvature;
    }
    hepreco_table *hits = NULL;
    hepreco_chain *chain = NULL;
    if (hepreco_table_create(&hits, 4) || hepreco_chain_create(&chain, "pixel"))
        return 1;
    EXPECT(hepreco_table_add_column(hits, "x", HEPRECO_F64, x, 0, HEPRECO_HOST) == HEPRECO_OK);
    EXPECT(hepreco_table_add_column(hits, "y", HEPRECO_F64, y, 0, HEPRECO_HOST) == HEPRECO_OK);
    EXPECT(hepreco_table_add_column(hits, "z", HEPRECO_F64, z, 0, HEPRECO_HOST) == HEPRECO_OK);
    EXPECT(hepreco_table_add_column(hits, "layer", HEPRECO_I32, layer, 0, HEPRECO_HOST) == HEPRECO_OK);
    EXPECT(hepreco_table_set_events(hits, 1, offsets, numbers) == HEPRECO_OK);
    EXPECT(hepreco_set(chain, "no_such_option", "1") == HEPRECO_ERR_USAGE && strlen(hepreco_message(chain)) > 0);
    EXPECT(hepreco_set(chain, "threads", "1") == HEPRECO_OK && hepreco_set(chain, "preset", "reference") == HEPRECO_OK);
    if (hepreco_input(chain, "hits", hits) || hepreco_run(chain, "vertices"))
        return 1;
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    const hepreco_column *pt = hepreco_table_column(tracks, "pt"), *list = hepreco_table_column(tracks, "hits");
    EXPECT(hepreco_table_rows(tracks) == 1 && hepreco_table_event_number(tracks, 0) == 42);
    EXPECT(pt->type == HEPRECO_F32 && fabsf(*(const float *)pt->data - 2) < 0.05);
    EXPECT(list->type == HEPRECO_I32 && list->offsets[1] == 4 && ((const int32_t *)list->data)[3] == 3);
    EXPECT(hepreco_ecal_hashed_index(hepreco_ecal_barrel_id(-85, 1)) == 0);
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(hits);
    return failures;
}
