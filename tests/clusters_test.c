/* The clusters against a plain flood fill, and the inputs of digis and clusters. */
#include "raw_support.h"

enum { ROWS = HR_MODULE_ROWS, COLS = HR_MODULE_COLS };

typedef struct {
    int32_t module, charge, min_row, max_row, min_col, max_col, q_min_row, q_max_row, q_min_col, q_max_col, n_digis;
} plain_cluster;

static const char *const cluster_columns[] = {"module",    "charge",    "min_row",   "max_row",   "min_col", "max_col",
                                              "q_min_row", "q_max_row", "q_min_col", "q_max_col", "n_digis"};

typedef HR_LIST(plain_cluster) plain_clusters;

static struct {
    int32_t charge, count;
} grid[COLS][ROWS];

typedef struct {
    int32_t col, row, charge;
} lit;

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }

/* Takes the cluster of that pixel off the grid. */
static plain_cluster flood(int32_t module, int32_t col, int32_t row)
{
    static lit found[COLS * ROWS];
    plain_cluster cluster = {module, 0, row, row, col, col, 0, 0, 0, 0, 0};
    int n = 0;
    for (int next = -1; next < n; next++) {
        lit from = next < 0 ? (lit){col, row, 0} : found[next];
        for (int32_t c = from.col - (from.col > 0); c <= least(from.col + 1, COLS - 1); c++)
            for (int32_t r = from.row - (from.row > 0); r <= least(from.row + 1, ROWS - 1); r++) {
                if (grid[c][r].count)
                    found[n++] = (lit){c, r, grid[c][r].charge};
                cluster.n_digis += grid[c][r].count;
                grid[c][r].count = grid[c][r].charge = 0;
            }
    }
    for (const lit *at = found; at < found + n; at++) {
        cluster.min_row = least(cluster.min_row, at->row);
        cluster.min_col = least(cluster.min_col, at->col);
        cluster.max_row = -least(-cluster.max_row, -at->row);
        cluster.max_col = -least(-cluster.max_col, -at->col);
    }
    for (const lit *at = found; at < found + n; at++) {
        cluster.charge += at->charge;
        cluster.q_min_row += at->row == cluster.min_row ? at->charge : 0;
        cluster.q_max_row += at->row == cluster.max_row ? at->charge : 0;
        cluster.q_min_col += at->col == cluster.min_col ? at->charge : 0;
        cluster.q_max_col += at->col == cluster.max_col ? at->charge : 0;
    }
    return cluster;
}

/* The table has each module's digis together, in rising modules, and is in the order of its words. */
static plain_clusters flood_fill(const hepreco_table *digis, bool keeps_repeats)
{
    const int32_t *module = integers(digis, "module"), *row = integers(digis, "row"), *col = integers(digis, "col");
    const int32_t *charge = integers(digis, "charge");
    plain_clusters clusters = {0};
    for (int64_t begin = 0, end = 0; begin < digis->n_rows; begin = end) {
        for (; end < digis->n_rows && module[end] == module[begin]; end++) {
            grid[col[end]][row[end]].charge += charge[end];
            grid[col[end]][row[end]].count++;
        }
        for (int64_t i = begin; i < end && !keeps_repeats; i++)
            if (grid[col[i]][row[i]].count > 1)
                grid[col[i]][row[i]].count = grid[col[i]][row[i]].charge = 0;
        for (int64_t i = begin; i < end; i++) {
            plain_cluster cluster = grid[col[i]][row[i]].count ? flood(module[i], col[i], row[i]) : (plain_cluster){0};
            if (cluster.charge > (module[i] < 96 ? 2000 : 4000) && !hr_append(&clusters, cluster))
                cr_assert_fail("out of memory");
        }
    }
    return clusters;
}

static void add_digi(hr_frame *digis, int32_t module, int32_t row, int32_t col, int32_t charge)
{
    static const hr_column_spec columns[] = {{"word", HR_KIND_I32, HR_REQUIRED},
                                             {"module", HR_KIND_I32, HR_REQUIRED},
                                             {"row", HR_KIND_I32, HR_REQUIRED},
                                             {"col", HR_KIND_I32, HR_REQUIRED},
                                             {"charge", HR_KIND_I32, HR_REQUIRED}};
    hr_error error = {0};
    if ((!digis->table.n_columns && hr_frame_add_columns(digis, columns, HR_COUNT(columns), &error)) ||
        HR_FRAME_ROW(digis, &error, digis->table.n_rows, module, row, col, charge))
        cr_assert_fail("%s", error.message);
}

static void assert_like_flood_fill(const hepreco_table *input, const plain_clusters *expected, const char *options,
                                   bool keeps_repeats)
{
    hepreco_chain *chain = new_chain("pixel", options);
    if (keeps_repeats)
        assert_ok(chain, hepreco_set(chain, "preset", "reference"));
    const hepreco_table *found = run_from(chain, "digis", input, "clusters");
    cr_assert_eq(found->n_rows, expected->n, "%s: %ld clusters, not %ld", options, (long)found->n_rows,
                 (long)expected->n);
    for (int c = 0; c < HR_COUNT(cluster_columns); c++) {
        const int32_t *values = integers(found, cluster_columns[c]);
        for (int64_t k = 0; k < expected->n; k++) {
            int32_t members[HR_COUNT(cluster_columns)];
            memcpy(members, &expected->at[k], sizeof members);
            if (values[k] != members[c])
                cr_assert_fail("%s: cluster %ld has %s %d, not %d", options, (long)k, cluster_columns[c], values[k],
                               members[c]);
        }
    }
    hepreco_chain_destroy(chain);
}

/* In the given order and in another, on every back end. Returns the number of clusters. */
static int64_t check_with(const hr_frame *digis, bool keeps_repeats)
{
    plain_clusters expected = flood_fill(&digis->table, keeps_repeats);
    hr_frame mixed = shuffled(&digis->table);
    for (const char *const *options = equivalent_options(); *options; options++) {
        assert_like_flood_fill(&digis->table, &expected, *options, keeps_repeats);
        assert_like_flood_fill(&mixed.table, &expected, *options, keeps_repeats);
    }
    hr_frame_free(&mixed);
    free(expected.at);
    return expected.n;
}

/* With the default options. Frees the digis. */
static int64_t check_pattern(hr_frame *digis)
{
    int64_t n = check_with(digis, false);
    hr_frame_free(digis);
    return n;
}

Test(clusters, a_lit_module_a_checkerboard_and_a_grid_have_no_limit)
{
    hr_frame digis = {0};
    for (int32_t module = 0; module < 3; module++)
        for (int32_t col = 0; col < COLS; col++)
            for (int32_t row = 0; row < ROWS; row++)
                if (module == 0 || (module == 1 ? (row + col) % 2 : row % 2 && col % 2))
                    add_digi(&digis, module, row, col, 3000 + row);
    cr_assert_eq(check_pattern(&digis), 2 + ROWS * COLS / 4);
}

Test(clusters, random_pixels_of_any_density_cluster_as_a_flood_fill_does)
{
    hr_random random = hr_random_for(1, 0, 0);
    hr_frame digis = {0};
    for (int32_t step = 0; step < 40; step++)
        for (int32_t col = 0; col < 30; col++)
            for (int32_t row = 0; row < (step % 2 ? ROWS : 6); row++)
                for (double chance = 0.015 * (step + 1); hr_chance(&random, chance); chance = 0.1) /* some repeat */
                    add_digi(&digis, 45 * step, row, col, 100 + hr_below(&random, 4000));
    cr_assert_gt(check_with(&digis, true), 1000);
    cr_assert_gt(check_pattern(&digis), 1000);
}

Test(clusters, are_numbered_by_their_first_word)
{
    hr_random random = hr_random_for(2, 0, 0);
    hr_frame digis = {0};
    for (int32_t i = 0; i < 6000; i++) {
        int32_t row = hr_below(&random, 40), col = COLS - 1 - hr_below(&random, 40);
        add_digi(&digis, 90 + i / 500, row, col, 2500);
    }
    cr_assert_gt(check_pattern(&digis), 500);
}

Test(clusters, a_repeated_pixel_is_dropped_but_counts_each_time_in_the_reference)
{
    hr_frame digis = {0};
    for (int i = 0; i < 5000; i++)
        add_digi(&digis, 7, 20 + i % 2, 30 + i % 2, 2000);
    cr_assert_eq(check_with(&digis, true), 1);
    cr_assert_eq(check_pattern(&digis), 0);
}

Test(clusters, the_charge_must_exceed_the_cut_of_the_layer)
{
    hr_frame digis = {0};
    for (int i = 0; i < 4; i++)
        add_digi(&digis, 94 + i, 0, 0, (i < 2 ? 2000 : 4000) + i % 2);
    cr_assert_eq(check_pattern(&digis), 2);
}

Test(clusters, more_than_65535_hits_and_a_charge_beyond_31_bits)
{
    hr_frame digis = {0};
    for (int32_t module = 0; module < 5; module++)
        for (int32_t col = 0; col < COLS; col += module ? 2 : 1)
            for (int32_t row = 0; row < ROWS; row += module ? 2 : 1)
                add_digi(&digis, module, row, col, UINT16_MAX);
    hepreco_chain *chain = new_chain("pixel", "estimator=nominal");
    const hepreco_table *hits = run_from(chain, "digis", &digis.table, "hits");
    cr_assert_eq(hits->n_rows, 1 + ROWS * COLS);
    cr_assert(cell(hits, "charge", 0) == INT32_MAX && cell(hits, "size_y", 0) == -1023);
    hepreco_chain_destroy(chain);
    hr_frame_free(&digis);
}

Test(clusters, the_curve_of_phase2_has_its_kink_and_its_cap)
{
    const int32_t module[] = {0, 1, 2, 3, 4}, place[] = {5, 5, 5, 5, 5}, adc[] = {0, 7, 8, 15, 1023};
    const int32_t charge[] = {1750, 12250, 16000, 58000, 65535};
    hepreco_table *digis = NULL;
    hepreco_table_create(&digis, 5);
    hepreco_table_add_column(digis, "module", HEPRECO_I32, module, 0, HEPRECO_HOST);
    hepreco_table_add_column(digis, "row", HEPRECO_I32, place, 0, HEPRECO_HOST);
    hepreco_table_add_column(digis, "col", HEPRECO_I32, place, 0, HEPRECO_HOST);
    hepreco_table_add_column(digis, "adc", HEPRECO_I32, adc, 0, HEPRECO_HOST);
    hepreco_chain *chain = new_chain("pixel", "calibration=kinked cluster_charge_layer0=0");
    const hepreco_table *clusters = run_from(chain, "digis", digis, "clusters");
    cr_assert_eq(clusters->n_rows, 5);
    cr_assert_arr_eq(integers(clusters, "charge"), charge, sizeof charge);
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(digis);
}

Test(clusters, a_bad_digi_is_named_and_an_empty_one_is_not)
{
    const struct {
        int32_t module, row, col, charge;
        const char *message;
    } cases[] = {{1856, 0, 0, 1, "row 2: module 1856 is not"},
                 {-2, 0, 0, 1, "module -2 is not"},
                 {0, 160, 0, 1, "row 2: row 160 is not"},
                 {0, 0, -1, 1, "col -1 is not"},
                 {0, 0, 416, 1, "col 416 is not"},
                 {0, 0, 0, 65536, "charge 65536 is not"}};
    hepreco_chain *chain = new_chain("pixel", "estimator=nominal");
    for (int i = 0; i < HR_COUNT(cases); i++) {
        hr_frame digis = {0};
        add_digi(&digis, -1, 0, 0, 0);
        add_digi(&digis, 9999, 0, 0, 0);
        cr_assert_eq(run_from(chain, "digis", &digis.table, "hits")->n_rows, 0);
        add_digi(&digis, cases[i].module, cases[i].row, cases[i].col, cases[i].charge);
        hepreco_input(chain, "digis", &digis.table);
        cr_assert_eq(hepreco_run(chain, "tuples"), HEPRECO_ERR_INPUT);
        cr_assert(strstr(hepreco_message(chain), cases[i].message), "%s", hepreco_message(chain));
        hr_frame_free(&digis);
    }
    hepreco_chain_destroy(chain);
}

Test(clusters, a_cluster_off_its_module_is_named)
{
    hr_dataset set = {0};
    hr_error error = {0};
    hr_frame *clusters = hr_pixel_frame(&set, "clusters", &error);
    assert_done(error, HR_FRAME_ROW(clusters, &error, 0, 3, 9000, 159, 160, 5, 5, 4000, 5000, 9000, 9000));
    hepreco_chain *chain = new_chain("pixel", "estimator=nominal");
    hepreco_input(chain, "clusters", &clusters->table);
    cr_assert_eq(hepreco_run(chain, "hits"), HEPRECO_ERR_INPUT);
    cr_assert(strstr(hepreco_message(chain), "clusters, row 0: min_row to max_row"), "%s", hepreco_message(chain));
    hepreco_chain_destroy(chain);
    hr_dataset_free(&set);
}
