/* Stages that a user adds to a chain, or puts in place of its own. */
#include "chain/chain.h"
#include "hepreco/stage.h"
#include "samples.h"

#include <string.h>

/* These stages are plain loops on the host. */
static const char *const on_the_cpu[] = {"threads=1", "threads=2 batch=2", "threads=3 batch=1000"};

typedef struct {
    const hr_schema *schema;
    const hepreco_table *table;
} recording;

static hepreco_status count_rows(hepreco_batch *batch, void *table)
{
    int32_t n = hepreco_batch_events(batch), *first_row;
    const int32_t *rows = hepreco_batch_first_row(batch, table);
    hepreco_batch_open(batch, n, 0, &first_row, NULL);
    int32_t *count = hepreco_batch_output(batch, "count", HEPRECO_I32);
    HR_TRY(hepreco_batch_status(batch));
    for (int32_t e = 0; e < n; e++) {
        first_row[e] = e;
        count[e] = rows[e + 1] - rows[e];
    }
    first_row[n] = n;
    return HEPRECO_OK;
}

static const hepreco_stage_column count_column[] = {{"count", HEPRECO_I32, false}, {0}};

Test(own_stage, reads_any_table_and_changes_no_other)
{
    static const struct {
        int sample;
        const char *table;
    } cases[] = {{PIXEL_HITS, "doublets"}, {PIXEL_RAW, "hits"}, {ITS_CLUSTERS, "tracks"}, {ECAL_DIGIS, "amplitudes"}};
    for (int i = 0; i < HR_COUNT(cases); i++) {
        sample made = make_sample(cases[i].sample, 3, NULL);
        hepreco_chain *plain = chain_for(&made, "threads=1");
        assert_ok(plain, run_sample(plain, &made));
        const int64_t *offsets = hepreco_output(plain, cases[i].table)->offsets;
        const char *needs[] = {cases[i].table, NULL}, *last = plain->kind->tables[plain->kind->last_stage].name;
        for (int o = 0; o < HR_COUNT(on_the_cpu); o++) {
            hepreco_chain *chain = chain_for(&made, on_the_cpu[o]);
            assert_ok(chain, hepreco_set(chain, "dump", NULL));
            hepreco_stage stage = {"counts", needs, count_column, count_rows, (void *)cases[i].table};
            assert_ok(chain, hepreco_add_stage(chain, &stage));
            assert_ok(chain, run_sample(chain, &made));
            assert_same_table(hepreco_output(plain, last), hepreco_output(chain, last), last);
            for (int e = 0; e < 3; e++)
                cr_assert_eq(cell(hepreco_output(chain, "counts"), "count", e), offsets[e + 1] - offsets[e]);
            hepreco_chain_destroy(chain);
        }
        hepreco_chain_destroy(plain);
        free_sample(&made);
    }
}

/* Gives the rows that an earlier run of one event has made. */
static hepreco_status replay(hepreco_batch *batch, void *context)
{
    const recording *old = context;
    const hepreco_table *table = old->table;
    int64_t n_rows = table->n_rows, n_values = 0;
    const int64_t *list = NULL;
    for (int c = 0; c < table->n_columns; c++)
        list = table->columns[c].offsets ? table->columns[c].offsets : list;
    int32_t *first_row, *first_value;
    HR_TRY(hepreco_batch_open(batch, n_rows, n_values = list ? list[n_rows] : 0, &first_row, &first_value));
    first_row[0] = 0;
    first_row[1] = (int32_t)n_rows;
    for (int64_t row = 0; list && row <= n_rows; row++)
        first_value[row] = (int32_t)list[row];
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        void *values = hepreco_batch_output(batch, column->name, column->type);
        HR_TRY(hepreco_batch_status(batch));
        memcpy(values, column->data, column->stride * (size_t)(column->offsets ? n_values : n_rows));
    }
    return HEPRECO_OK;
}

Test(own_stage, can_replace_each_stage_of_each_chain)
{
    for (int which = 0; which < N_SAMPLES; which++) {
        sample made = make_sample(which, 1, NULL);
        hepreco_chain *plain = chain_for(&made, "threads=1");
        assert_ok(plain, run_sample(plain, &made));
        const hr_kind *kind = plain->kind;
        for (int t = 0; t <= kind->last_stage; t++) {
            if (!plain->outputs[t] || !kind->tables[t].needs)
                continue;
            const char *needs[HR_MAX_TABLES] = {NULL};
            for (int other = 0, n = 0; other < t; other++)
                if (kind->tables[t].needs & HR_BIT(other))
                    needs[n++] = kind->tables[other].name;
            recording old = {&kind->tables[t], plain->outputs[t]};
            hepreco_chain *chain = chain_for(&made, "threads=1");
            assert_ok(chain, hepreco_add_stage(chain, &(hepreco_stage){old.schema->name, needs, NULL, replay, &old}));
            assert_ok(chain, run_sample(chain, &made));
            assert_same_table(plain->outputs[kind->last_stage], chain->outputs[kind->last_stage], old.schema->name);
            hepreco_chain_destroy(chain);
        }
        hepreco_chain_destroy(plain);
        free_sample(&made);
    }
}

static hepreco_status no_rows(hepreco_batch *batch, void *context)
{
    (void)context;
    int32_t *first_row;
    HR_TRY(hepreco_batch_open(batch, 0, 0, &first_row, NULL));
    memset(first_row, 0, sizeof *first_row * ((size_t)hepreco_batch_events(batch) + 1));
    hepreco_batch_output(batch, "inner", HEPRECO_I32);
    hepreco_batch_output(batch, "outer", HEPRECO_I32);
    return hepreco_batch_status(batch);
}

Test(own_stage, feeds_the_later_stages)
{
    sample made = make_sample(PIXEL_HITS, 2, NULL);
    hepreco_chain *chain = chain_for(&made, "");
    const char *needs[] = {"hits", NULL};
    assert_ok(chain, hepreco_add_stage(chain, &(hepreco_stage){"doublets", needs, NULL, no_rows, NULL}));
    assert_ok(chain, run_sample(chain, &made));
    cr_assert_eq(hepreco_output(chain, "tracks")->n_rows, 0);
    cr_assert_null(hepreco_table_column(hepreco_output(chain, "doublets"), "pair"));
    hepreco_chain_destroy(chain);
    free_sample(&made);
}

typedef enum { WRONG_TABLE, WRONG_TYPE, NOT_OPENED, NOT_FILLED, WRONG_OFFSETS, BAD_DATA } slip;

static hepreco_status make_slip(hepreco_batch *batch, void *context)
{
    slip which = *(const slip *)context;
    int32_t *first_row;
    if (which == WRONG_TABLE || which == WRONG_TYPE)
        hepreco_batch_column(batch, which == WRONG_TABLE ? "tracks" : "hits", "x", HEPRECO_F64);
    if (which == BAD_DATA)
        return hepreco_batch_fail(batch, "too few hits");
    if (which == NOT_OPENED || hepreco_batch_open(batch, 5, 0, &first_row, NULL))
        return HEPRECO_OK;
    memset(first_row, 0, sizeof *first_row * ((size_t)hepreco_batch_events(batch) + 1));
    if (which == WRONG_OFFSETS)
        hepreco_batch_output(batch, "count", HEPRECO_I32);
    return HEPRECO_OK;
}

Test(own_stage, has_its_slips_named)
{
    static const char *const words[] = {"'tracks' is not among",   "has the hepreco_type 8", "hepreco_batch_open",
                                        "fill the column 'count'", "must rise from 0 to 5",  "too few hits"};
    sample made = make_sample(PIXEL_HITS, 2, NULL);
    const char *needs[] = {"hits", NULL};
    for (slip which = WRONG_TABLE; which <= BAD_DATA; which++) {
        hepreco_chain *chain = chain_for(&made, "");
        assert_ok(chain, hepreco_add_stage(chain, &(hepreco_stage){"mine", needs, count_column, make_slip, &which}));
        cr_assert_eq(run_sample(chain, &made), which == BAD_DATA ? HEPRECO_ERR_INPUT : HEPRECO_ERR_USAGE);
        cr_assert(strstr(hepreco_message(chain), "the stage 'mine'") && strstr(hepreco_message(chain), words[which]),
                  "%s", hepreco_message(chain));
        hepreco_chain_destroy(chain);
    }
    free_sample(&made);
}

Test(own_stage, is_refused_if_its_record_is_wrong)
{
    const char *hits[] = {"hits", NULL}, *tracks[] = {"tracks", NULL};
    const struct {
        hepreco_stage stage;
        const char *words;
    } cases[] = {{{"../x", hits, count_column, no_rows, NULL}, "is not a name"},
                 {{"mine", NULL, count_column, no_rows, NULL}, "at least one table"},
                 {{"mine", hits, NULL, no_rows, NULL}, "must have columns"},
                 {{"mine", hits, count_column, NULL, NULL}, "no function"},
                 {{"modules", hits, count_column, no_rows, NULL}, "no stage makes"},
                 {{"doublets", tracks, NULL, no_rows, NULL}, "unknown earlier table 'tracks'"},
                 {{"doublets", hits, count_column, no_rows, NULL}, "keeps its columns"}};
    hepreco_chain *chain = new_chain("pixel", "");
    for (int i = 0; i < HR_COUNT(cases); i++) {
        cr_assert_eq(hepreco_add_stage(chain, &cases[i].stage), HEPRECO_ERR_USAGE);
        cr_assert(strstr(hepreco_message(chain), cases[i].words), "%s", hepreco_message(chain));
    }
    cr_assert_eq(hepreco_load_plugin(chain, "missing.so"), HEPRECO_ERR_USAGE);
    cr_assert(strstr(hepreco_message(chain), "missing.so"));
    hepreco_chain_destroy(chain);
}
