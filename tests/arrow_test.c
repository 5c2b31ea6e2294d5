/* Tables through Arrow's C data interface and back. python/tests checks the same structs against pyarrow. */
#include "hepreco/arrow.h"

#include <criterion/criterion.h>
#include <string.h>

static const float pt[] = {1, 2, 3};
static const int32_t quality[] = {1, 0, 1}, hits[] = {4, 5, 6, 7};
static const int64_t first_hit[] = {0, 1, 1, 4}, offsets[] = {0, 2, 3}, numbers[] = {9, 7};
static const char *const labels[] = {"bad", "good", NULL};

typedef struct {
    hepreco_table *table;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int n_releases;
} exported;

static void count_release(void *tracks)
{
    hepreco_table_destroy(((exported *)tracks)->table);
    ((exported *)tracks)->n_releases++;
}

static void export_tracks(exported *tracks)
{
    struct ArrowArrayStream stream;
    struct ArrowArray end;
    cr_assert(!hepreco_table_create(&tracks->table, 3) &&
              !hepreco_table_set_events(tracks->table, 2, offsets, numbers));
    cr_assert(!hepreco_table_add_column(tracks->table, "pt", HEPRECO_F32, pt, 0, HEPRECO_HOST));
    cr_assert(!hepreco_table_add_column(tracks->table, "quality", HEPRECO_I32, quality, 0, HEPRECO_HOST));
    cr_assert(!hepreco_table_add_list(tracks->table, "hits", HEPRECO_I32, hits, first_hit, HEPRECO_HOST));
    cr_assert(!hepreco_table_set_labels(tracks->table, "quality", labels));
    cr_assert(!hepreco_table_to_arrow(tracks->table, &stream, count_release, tracks));
    cr_assert(!stream.get_schema(&stream, &tracks->schema) && !stream.get_next(&stream, &tracks->batch));
    cr_assert(!stream.get_next(&stream, &end) && !end.release);
    stream.release(&stream);
}

Test(arrow, a_table_comes_back_over_the_same_arrays)
{
    exported tracks = {0};
    hepreco_table *back;
    export_tracks(&tracks);
    cr_assert(!hepreco_table_from_arrow(&back, &tracks.schema, &tracks.batch), "%s", hepreco_table_message(back));
    tracks.schema.release(&tracks.schema);
    cr_assert_eq(hepreco_table_column(back, "pt")->data, pt);
    cr_assert_eq(hepreco_table_column(back, "hits")->data, hits);
    cr_assert_arr_eq(hepreco_table_column(back, "hits")->offsets, first_hit, sizeof first_hit);
    cr_assert_str_eq(hepreco_table_column(back, "quality")->labels[1], "good");
    cr_assert_arr_eq(hepreco_table_offsets(back), offsets, sizeof offsets);
    cr_assert_eq(hepreco_table_event_number(back, 1), 7);
    cr_assert_eq(tracks.n_releases, 0);
    hepreco_table_destroy(back);
    cr_assert_eq(tracks.n_releases, 1);
}

Test(arrow, a_slice_keeps_its_rows_and_a_null_in_it_is_refused)
{
    const uint8_t second_is_null = 5;
    for (int64_t first = 1; first <= 2; first++) {
        exported tracks = {0};
        hepreco_table *back;
        export_tracks(&tracks);
        tracks.batch.offset = first;
        tracks.batch.length = 3 - first;
        tracks.batch.children[1]->null_count = 1;
        tracks.batch.children[1]->buffers[0] = &second_is_null;
        hepreco_status status = hepreco_table_from_arrow(&back, &tracks.schema, &tracks.batch);
        cr_assert_eq(status, first == 1 ? HEPRECO_ERR_INPUT : HEPRECO_OK);
        if (status)
            cr_assert(strstr(hepreco_table_message(back), "'pt' has missing values"));
        else
            cr_assert(hepreco_table_column(back, "pt")->data == pt + 2 && hepreco_table_event_number(back, 0) == 7 &&
                      hepreco_table_column(back, "hits")->offsets[0] == 1);
        tracks.schema.release(&tracks.schema);
        hepreco_table_destroy(back);
        cr_assert_eq(tracks.n_releases, 1);
    }
}

Test(arrow, a_chain_refuses_labels_in_another_order)
{
    hepreco_chain *chain;
    hepreco_table *tracks;
    cr_assert(!hepreco_chain_create(&chain, "pixel") && !hepreco_table_create(&tracks, 3));
    for (const char *const *name = (const char *[]){"pt", "zip", "var_zip", NULL}; *name; name++)
        cr_assert(!hepreco_table_add_column(tracks, *name, HEPRECO_F32, pt, 0, HEPRECO_HOST));
    cr_assert(!hepreco_table_add_column(tracks, "quality", HEPRECO_I32, quality, 0, HEPRECO_HOST));
    cr_assert(!hepreco_table_set_labels(tracks, "quality", (const char *[]){"bad", "loose", NULL}));
    cr_assert(hepreco_input(chain, "tracks", tracks) || hepreco_run(chain, NULL));
    cr_assert(strstr(hepreco_message(chain), "'loose'"), "%s", hepreco_message(chain));
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(tracks);
}
