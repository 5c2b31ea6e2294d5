/* Tables, options and arenas. */
#include "chain/backend.h"
#include "core/arena.h"
#include "core/table.h"
#include "support.h"

#include <string.h>

static void assert_refused(hepreco_chain *chain, const char *key, const char *value, const char *words)
{
    cr_assert_eq(hepreco_set(chain, key, value), HEPRECO_ERR_USAGE, "%s=%s", key, value);
    cr_assert(strstr(hepreco_message(chain), words), "%s", hepreco_message(chain));
}

Test(options, bad_ones_get_a_message_that_helps)
{
    hepreco_chain *chain = new_chain("pixel", "max-memory=1.5GiB fit=Riemann z0_cut=off");
    assert_refused(chain, "min_hist", "4", "did you mean 'min_hits'");
    assert_refused(chain, "min_hits", "2", "from 3 to 64");
    assert_refused(chain, "min_hits", "3.5", "whole number");
    assert_refused(chain, "field", "3,8", "must be a number");
    assert_refused(chain, "field", "nan", "from -100 to 100");
    assert_refused(chain, "fit", "kalman", "broken-line|riemann");
    assert_refused(chain, "z0_cut", "maybe", "true or false");
    assert_ok(chain, hepreco_prepare(chain));
    hepreco_chain_destroy(chain);
}

Test(options, those_that_clash_are_refused_together)
{
    static const char *const cases[][2] = {{"device=gpu algebra=lapack", "LAPACK cannot"},
                                           {"device=tpu", "cpu, host, gpu"},
                                           {"preset=best", "no preset 'best'"},
                                           {"dump=triplets", "unknown stage 'triplets'"},
                                           {"detector=phase3", "neither built in"},
                                           {"field=0", "at least 0.001 T"}};
    for (int i = 0; i < HR_COUNT(cases); i++) {
        hepreco_chain *chain = new_chain("pixel", cases[i][0]);
        cr_assert_eq(hepreco_prepare(chain), HEPRECO_ERR_USAGE, "%s", cases[i][0]);
        cr_assert(strstr(hepreco_message(chain), cases[i][1]), "%s", hepreco_message(chain));
        hepreco_chain_destroy(chain);
    }
}

Test(options, a_gpu_that_is_not_there_is_an_error)
{
    const hr_backend *device = NULL;
    hr_load_device_backend(&device, &(hr_error){0});
    bool is_for_gpu = device && strcmp(device->name, "gpu") == 0;
    hepreco_chain *chain = new_chain("pixel", "device=gpu:99");
    cr_assert_eq(hepreco_prepare(chain), is_for_gpu ? HEPRECO_ERR_DEVICE : HEPRECO_ERR_USAGE);
    cr_assert(strstr(hepreco_message(chain), is_for_gpu ? "no usable device gpu:99" : "--enable-offload=nvptx"), "%s",
              hepreco_message(chain));
    cr_assert_null(hepreco_backend(chain));
    assert_ok(chain, hepreco_set(chain, "device", "cpu"));
    assert_ok(chain, hepreco_prepare(chain));
    hepreco_chain_destroy(chain);
}

Test(table, refuses_what_cannot_be_read)
{
    const float x[3] = {0};
    hepreco_table *table;
    cr_assert_eq(hepreco_table_create(&table, -1), HEPRECO_ERR_USAGE);
    cr_assert_eq(hepreco_table_create(&table, 3), HEPRECO_OK);
    cr_assert_eq(hepreco_table_add_column(table, "x", HEPRECO_F32, x, 0, HEPRECO_HOST), HEPRECO_OK);
    cr_assert_eq(hepreco_table_add_column(table, "x", HEPRECO_F32, x, 0, HEPRECO_HOST), HEPRECO_ERR_USAGE);
    cr_assert_eq(hepreco_table_add_column(table, "y", HEPRECO_F32, NULL, 0, HEPRECO_HOST), HEPRECO_ERR_USAGE);
    cr_assert_eq(hepreco_table_add_column(table, "y", HEPRECO_F64, x, 4, HEPRECO_HOST), HEPRECO_ERR_USAGE);
    cr_assert_eq(hepreco_table_set_events(table, 2, (int64_t[]){0, 2, 4}, NULL), HEPRECO_ERR_USAGE);
    cr_assert_eq(hepreco_table_set_events(table, 2, (int64_t[]){0, 4, 3}, NULL), HEPRECO_ERR_USAGE);
    cr_assert(strstr(hepreco_table_message(table), "fall from 4 to 3"));
    cr_assert_eq(hepreco_table_events(table), 1);
    hepreco_table_destroy(table);
}

Test(table, conversion_stops_at_a_value_that_does_not_fit)
{
    const double values[] = {1, -7, 2.5, 3e9};
    hepreco_column column = {"n", HEPRECO_F64, HEPRECO_HOST, values, sizeof(double), NULL, NULL};
    int32_t whole[4];
    cr_assert_eq(hr_convert(whole, HEPRECO_I32, &column, 0, 4), 2);
    cr_assert(whole[0] == 1 && whole[1] == -7);
    cr_assert_eq(hr_convert(whole, HEPRECO_I32, &column, 3, 1), 0);
    cr_assert_eq(hr_convert(whole, HEPRECO_U32, &column, 0, 2), 1);
}

Test(arena, reuses_its_memory_and_keeps_to_its_budget)
{
    hr_budget budget = {.limit = 1 << 20};
    hr_arena arena = {.allocator = {.budget = &budget, .is_working = true}};
    char *first = hr_arena_take(&arena, 100), *second = hr_arena_take(&arena, 600000);
    cr_assert(first && second && (uintptr_t)second % HR_ALIGNMENT == 0);
    cr_assert_null(hr_arena_take(&arena, 600000));
    size_t held = budget.held;
    hr_arena_clear(&arena);
    cr_assert_eq(hr_arena_take(&arena, 100), first);
    cr_assert_eq(hr_arena_take(&arena, 600000), second);
    cr_assert_eq(budget.held, held);
    hr_arena_free(&arena);
    cr_assert(budget.held == 0 && budget.working == 0 && budget.peak == held);
}

Test(arena, that_is_told_what_to_expect_takes_one_block)
{
    enum { PIECES = 20, PIECE = 50000 };
    hr_budget budget = {0};
    hr_arena learning = {0}, told = {.allocator = {.budget = &budget}};
    for (int k = 0; k < PIECES; k++)
        cr_assert_not_null(hr_arena_take(&learning, PIECE));
    told.expected = hr_arena_taken(&learning);
    for (int k = 0; k < PIECES; k++)
        cr_assert_not_null(hr_arena_take(&told, PIECE));
    cr_assert_eq(budget.held, told.expected);
    cr_assert_eq(hr_arena_taken(&told), PIECES * hr_padded(PIECE));
    hr_arena_free(&learning);
    hr_arena_free(&told);
}
