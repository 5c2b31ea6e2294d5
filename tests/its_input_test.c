/* The ITS chain on input that is unusual, too large, or wrong. */
#include "its_frames.h"

#include <math.h>
#include <stdio.h>

#define must(call) cr_assert_eq(call, HEPRECO_OK, "%s", error.message)

static hr_frame *clusters_of(hr_dataset *frame) { return hr_dataset_frame(frame, "clusters"); }

/* The rows for which `keeps` holds, in the order `step`, 2 * `step`, ... modulo their number. */
static hr_frame pick_rows(const hr_frame *from, bool (*keeps)(const hepreco_table *, int64_t), int64_t step)
{
    hr_error error = {0};
    hr_frame picked = {0};
    int64_t n = from->table.n_rows, kept = 0;
    must(hr_frame_append(&picked, &from->table, 0, 1, &error));
    hr_frame_clear(&picked);
    must(hr_frame_add_rows(&picked, 0, &error));
    for (int64_t i = 0, row = 0; i < n; i++, row = (row + step) % n) {
        if (keeps && !keeps(&from->table, row))
            continue;
        must(hr_frame_add_rows(&picked, 1, &error));
        for (const hepreco_column *c = from->table.columns; c < from->table.columns + from->table.n_columns; c++)
            memcpy((char *)hr_frame_data(&picked, c->name) + 4 * kept, (const char *)c->data + 4 * row, 4);
        kept++;
    }
    return picked;
}

static int64_t tracks_in_rof(hepreco_chain *chain, int rof)
{
    const hepreco_table *tracks = hepreco_output(chain, "tracks");
    int64_t n = 0;
    for (int64_t i = 0; i < tracks->n_rows; i++)
        n += cell(tracks, "rof", i) == rof;
    return n;
}

Test(its_input, rows_in_any_order)
{
    hr_dataset frame = its_frame("", "rofs=8");
    hr_frame mixed = pick_rows(clusters_of(&frame), NULL, 1000003);
    hepreco_chain *a = run_its("", table_in(&frame, "clusters"), NULL), *b = run_its("", &mixed.table, NULL);
    cr_assert_gt(hepreco_output(a, "tracks")->n_rows, 100);
    assert_same_table(hepreco_output(a, "tracks"), hepreco_output(b, "tracks"), "tracks");
    assert_same_table(hepreco_output(a, "vertices"), hepreco_output(b, "vertices"), "vertices");
    hepreco_chain_destroy(a);
    hepreco_chain_destroy(b);
    hr_frame_free(&mixed);
    hr_dataset_free(&frame);
}

static bool never(const hepreco_table *table, int64_t row) { return table && row < 0; }
static bool is_noise(const hepreco_table *table, int64_t row) { return cell(table, "particle", row) < 0; }
static bool misses_layer_3(const hepreco_table *table, int64_t row) { return cell(table, "layer", row) != 3; }
static bool is_in_odd_rof(const hepreco_table *table, int64_t row) { return (int)cell(table, "rof", row) % 2; }

/* The search treats a ROF's first vertices apart from the rest, so their order must change nothing. */
Test(its_input, many_vertices_in_any_order)
{
    const char *options = "preset=sync min_length=7 dump=tracklets";
    hr_dataset frame = its_frame("", "rofs=1 rate=40");
    hr_frame *vertices = hr_dataset_frame(&frame, "vertices");
    int64_t n = vertices->table.n_rows;
    cr_assert_gt(n, 24);
    hr_frame reversed = pick_rows(vertices, NULL, n - 1);
    hepreco_chain *a = run_with_true_vertices(options, &frame);
    hepreco_chain *b = run_its(options, table_in(&frame, "clusters"), &reversed.table);
    const hepreco_table *tracklets = hepreco_output(a, "tracklets");
    cr_assert_gt(tracklets->n_rows, 1000);
    cr_assert_eq(hepreco_output(b, "tracklets")->n_rows, tracklets->n_rows);
    cr_assert_eq(count_common(tracklets, hepreco_output(b, "tracklets")), tracklets->n_rows);
    hepreco_chain_destroy(a);
    hepreco_chain_destroy(b);
    hr_frame_free(&reversed);
    hr_dataset_free(&frame);
}

Test(its_input, nothing_to_find)
{
    hr_dataset frame = its_frame("", "rofs=6");
    bool (*const filters[])(const hepreco_table *, int64_t) = {never, is_noise, misses_layer_3};
    for (int i = 0; i < HR_COUNT(filters); i++) {
        hr_frame clusters = pick_rows(clusters_of(&frame), filters[i], 1);
        for (const char *const *options = equivalent_options(); *options; options++) {
            char all[300]; /* the default bridges a dead layer */
            snprintf(all, sizeof all, "%s %s", i == 2 ? "preset=reference" : "", *options);
            hepreco_chain *chain = run_its(all, &clusters.table, i % 2 ? table_in(&frame, "vertices") : NULL);
            cr_assert_eq(hepreco_output(chain, "tracks")->n_rows, 0, "%d %s", i, *options);
            hepreco_chain_destroy(chain);
        }
        hr_frame_free(&clusters);
    }
    hr_dataset_free(&frame);
}

Test(its_input, tuned_bridges_a_dead_layer)
{
    hr_dataset frame = its_frame("", "rofs=8");
    hr_frame clusters = pick_rows(clusters_of(&frame), misses_layer_3, 1);
    hepreco_chain *chain = run_its("preset=tuned", &clusters.table, NULL);
    double efficiency = its_score(chain, &frame, hepreco_output(chain, "tracks"), "pure_efficiency");
    cr_assert_gt(efficiency, 0.75, "%g", efficiency); /* the passes with holes leave out the slowest tracks */
    hepreco_chain_destroy(chain);
    hr_frame_free(&clusters);
    hr_dataset_free(&frame);
}

/* Empty ROFs, ROFs with no vertex and masked ROFs have no tracks, and leave the others alone. */
Test(its_input, rofs_that_are_left_out)
{
    hr_dataset frame = its_frame("", "rofs=6 rate=6");
    const hepreco_table *all = table_in(&frame, "clusters"), *collisions = table_in(&frame, "vertices");
    hr_frame clusters = pick_rows(clusters_of(&frame), is_in_odd_rof, 1);
    hr_frame vertices = pick_rows(hr_dataset_frame(&frame, "vertices"), is_in_odd_rof, 1);
    hepreco_chain *chains[] = {run_its("", &clusters.table, collisions), run_its("", all, &vertices.table),
                               new_chain("its", "threads=1")};
    hepreco_chain *whole = run_its("", all, collisions), *range = run_its("first_rof=2 last_rof=3", all, collisions);
    hepreco_table *mask;
    cr_assert(!hepreco_table_create(&mask, 3) &&
              !hepreco_table_add_column(mask, "rof", HEPRECO_I32, (int32_t[]){4, 0, 2}, 0, HEPRECO_HOST) &&
              !hepreco_conditions(chains[2], "mask", mask));
    cr_assert(!hepreco_input(chains[2], "clusters", all) && !hepreco_input(chains[2], "vertices", collisions));
    assert_ok(chains[2], hepreco_run(chains[2], NULL));
    for (int rof = 0; rof < 6; rof++) {
        int64_t n = tracks_in_rof(whole, rof);
        cr_assert_gt(n, 0);
        cr_assert_eq(tracks_in_rof(range, rof), rof / 2 == 1 ? n : 0);
        for (int i = 0; i < HR_COUNT(chains); i++)
            cr_assert_eq(tracks_in_rof(chains[i], rof), rof % 2 ? n : 0, "ROF %d of run %d", rof, i);
    }
    for (int i = 0; i < HR_COUNT(chains); i++)
        hepreco_chain_destroy(chains[i]);
    hepreco_chain_destroy(whole);
    hepreco_chain_destroy(range);
    hepreco_table_destroy(mask);
    hr_frame_free(&clusters);
    hr_frame_free(&vertices);
    hr_dataset_free(&frame);
}

/* 60 clusters on one spot of each layer make 60^7 roads. */
Test(its_input, a_rof_that_cannot_fit_is_refused)
{
    static const double radii[] = {2.34, 3.14, 3.92, 19.6, 24.6, 34.4, 39.3};
    hr_error error = {0};
    hr_dataset frame = its_frame("", "rofs=4 rate=5");
    hepreco_chain *before = run_with_true_vertices("", &frame);
    const hepreco_table *vertices = table_in(&frame, "vertices");
    int rof = (int)cell(vertices, "rof", vertices->n_rows / 2);
    for (int i = 0; i < 7 * 60; i++)
        must(HR_FRAME_ROW(clusters_of(&frame), &error, rof, 1000000 + i, i % 7, radii[i % 7], 1e-6 * i,
                          cell(vertices, "z", vertices->n_rows / 2), 0, 1e-6, 0, 1e-6, -1));
    for (int delta = 0; delta < 2; delta++) {
        hepreco_chain *chain = new_chain("its", delta ? "threads=2 max_memory=20M delta_rof=1" : "max_memory=20M");
        cr_assert(!hepreco_input(chain, "clusters", table_in(&frame, "clusters")) &&
                  !hepreco_input(chain, "vertices", vertices));
        cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_REFUSED);
        cr_assert_eq(hepreco_output(chain, "refused")->n_rows, 1);
        cr_assert_eq(cell(hepreco_output(chain, "refused"), "rof", 0), rof);
        cr_assert_eq(cell(hepreco_output(chain, "refused"), "limit", 0), 0); /* max_memory */
        cr_assert_eq(tracks_in_rof(chain, rof), 0);
        for (int other = 0; other < 4; other++)
            cr_assert(other == rof || (delta ? tracks_in_rof(chain, other) > 0
                                             : tracks_in_rof(chain, other) == tracks_in_rof(before, other)));
        hepreco_chain_destroy(chain);
    }
    hepreco_chain_destroy(before);
    hr_dataset_free(&frame);
}

Test(its_input, a_bad_value_is_named)
{
    static const struct {
        const char *column;
        double value;
    } faults[] = {{"rof", -1},    {"z", 100},    {"layer", 7},    {"layer", -1}, {"layer", 6},
                  {"x", NAN},     {"y", 1e30},   {"z", INFINITY}, {"alpha", 90}, {"var_y", 0},
                  {"var_z", NAN}, {"cov_yz", 1}, {"cluster", 3}};
    enum { ROW = 21 };
    hr_dataset frame = its_frame("", "rofs=2 rate=8");
    hepreco_chain *chain = new_chain("its", "threads=2");
    for (int i = 0; i < HR_COUNT(faults); i++) {
        int32_t *place = (int32_t *)hr_frame_data(clusters_of(&frame), faults[i].column) + ROW, before = *place;
        if (hepreco_table_column(table_in(&frame, "clusters"), faults[i].column)->type == HEPRECO_I32)
            *place = (int32_t)faults[i].value;
        else
            memcpy(place, &(float){(float)faults[i].value}, sizeof *place);
        assert_ok(chain, hepreco_input(chain, "clusters", table_in(&frame, "clusters")));
        cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_INPUT, "%s", faults[i].column);
        cr_assert(strstr(hepreco_message(chain), faults[i].column), "%s", hepreco_message(chain));
        cr_assert_eq(hepreco_bad_row(chain, NULL), ROW, "%s", hepreco_message(chain));
        *place = before;
    }
    hepreco_chain_destroy(chain);
    hr_dataset_free(&frame);
}

Test(its_input, wrong_units_are_named)
{
    static const struct {
        const char *table, *columns[3];
        float factor;
        int32_t shift;
        const char *cause;
    } cases[] = {{"clusters", {"x", "y", "z"}, 10, 0, "not mm"},
                 {"clusters", {"z"}, 10, 0, "not mm"},
                 {"clusters", {"var_y", "var_z"}, 100, 0, "not mm^2"},
                 {"clusters", {"var_z"}, 1e-4f, 0, "cm^2"},
                 {"clusters", {"alpha"}, 0, 0, "normal"},
                 {"clusters", {"layer"}, 1, 1, "count from 0"},
                 {"vertices", {"x", "y", "z"}, 10, 0, "in mm"},
                 {"vertices", {"x", "y", "z"}, 0.01f, 0, "in m,"},
                 {"vertices", {"rof"}, 1, 1, "one more"}};
    for (int i = 0; i < HR_COUNT(cases); i++) {
        hr_dataset frame = its_frame("", "rofs=8");
        hr_frame *table = hr_dataset_frame(&frame, cases[i].table);
        for (int c = 0; c < 3 && cases[i].columns[c]; c++) {
            void *values = hr_frame_data(table, cases[i].columns[c]);
            for (int64_t row = 0; row < table->table.n_rows; row++)
                if (cases[i].shift)
                    ((int32_t *)values)[row] += cases[i].shift;
                else
                    ((float *)values)[row] *= cases[i].factor;
        }
        hepreco_chain *chain = new_chain("its", "threads=1");
        cr_assert(!hepreco_input(chain, "clusters", table_in(&frame, "clusters")) &&
                  !hepreco_input(chain, "vertices", table_in(&frame, "vertices")));
        cr_expect_eq(hepreco_run(chain, NULL), HEPRECO_ERR_INPUT, "case %d", i);
        cr_expect(strstr(hepreco_message(chain), cases[i].cause), "case %d: %s", i, hepreco_message(chain));
        hepreco_chain_destroy(chain);
        hr_dataset_free(&frame);
    }
}

static bool misses_layer_0(const hepreco_table *table, int64_t row) { return cell(table, "layer", row) != 0; }

Test(its_input, a_dead_first_layer_is_named)
{
    hr_dataset frame = its_frame("", "rofs=4");
    hr_frame clusters = pick_rows(clusters_of(&frame), misses_layer_0, 1);
    hepreco_chain *chain = new_chain("its", "threads=1");
    assert_ok(chain, hepreco_input(chain, "clusters", &clusters.table));
    cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_REFUSED);
    cr_assert(strstr(hepreco_message(chain), "inner layers"), "%s", hepreco_message(chain));
    hepreco_chain_destroy(chain);
    hr_frame_free(&clusters);
    hr_dataset_free(&frame);
}

/* The later half of the ROFs moves far away: once within the span that is kept whole, and once by two billion. */
Test(its_input, a_gap_in_the_rofs_costs_nothing)
{
    hepreco_chain *chains[2];
    for (int far = 0; far < 2; far++) {
        hr_dataset frame = its_frame("", "rofs=6 late=0.2");
        int32_t *rof = hr_frame_data(clusters_of(&frame), "rof");
        for (int64_t row = 0; row < clusters_of(&frame)->table.n_rows; row++)
            rof[row] += rof[row] < 3 ? 0 : far ? 2000000000 : 10;
        chains[far] = run_its("delta_rof=1", table_in(&frame, "clusters"), NULL);
        hr_dataset_free(&frame);
    }
    const hepreco_table *a = hepreco_output(chains[0], "tracks"), *b = hepreco_output(chains[1], "tracks");
    cr_assert(a->n_rows > 100 && a->n_rows == b->n_rows && count_common(a, b) == a->n_rows);
    cr_assert_eq(cell(b, "rof", b->n_rows - 1) - cell(a, "rof", a->n_rows - 1), 2000000000 - 10);
    cr_assert_lt(hepreco_peak_bytes(chains[1]), 2 * hepreco_peak_bytes(chains[0]));
    hepreco_chain_destroy(chains[0]);
    hepreco_chain_destroy(chains[1]);
}
