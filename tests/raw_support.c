#include "raw_support.h"

#include "pixel_events.h"

raw_sample *simulate_raw(const char *options, int n_events)
{
    raw_sample *sample = calloc(1, sizeof *sample);
    hepreco_chain *chain = new_chain("pixel", options);
    hr_error error = {0};
    hr_pixel_sim_settings settings = usual_pixel_sim(chain);
    void *state = hr_arena_zeros(&sample->memory, 1, hr_raw_simulator.state_bytes);
    settings.pileup = 3;
    assert_done(error, hr_raw_simulator.create(state, &sample->memory, chain, &settings, &sample->conditions, &error));
    for (int e = 0; e < n_events; e++)
        assert_done(error, hr_raw_simulator.add_event(state, 1, e, &sample->events, &error));
    sample->sim = state;
    hepreco_chain_destroy(chain);
    return sample;
}

raw_sample *read_cms_raw(const char *name)
{
    const char *folder = shared_data("pixel/cms"), *path = shared_data(name);
    raw_sample *sample = calloc(1, sizeof *sample);
    hr_error error = {0};
    hr_raw_file file = {.most_bytes = SIZE_MAX};
    bool ended = false;
    assert_done(error, hr_read_standalone_conditions(folder, true, &sample->conditions, &error));
    assert_done(error, hr_input_open(&file.input, path, &error));
    assert_done(error, hr_read_raw_event(&file, hr_pixel_frame(&sample->events, "raw", &error), &ended, &error));
    hr_input_close(&file.input);
    return sample;
}

void free_raw_sample(raw_sample *sample)
{
    hr_arena_free(&sample->memory);
    hr_dataset_free(&sample->conditions);
    hr_dataset_free(&sample->events);
    free(sample);
}

hepreco_chain *raw_chain(const raw_sample *sample, const char *options)
{
    hepreco_chain *chain = new_chain("pixel", options);
    for (int i = 0; i < sample->conditions.n; i++)
        assert_ok(chain, hepreco_conditions(chain, sample->conditions.names[i], &sample->conditions.frames[i].table));
    return chain;
}

const hepreco_table *run_from(hepreco_chain *chain, const char *input, const hepreco_table *table, const char *stage)
{
    assert_ok(chain, hepreco_input(chain, input, table));
    assert_ok(chain, hepreco_run(chain, stage));
    return hepreco_output(chain, stage);
}

const int32_t *integers(const hepreco_table *table, const char *column)
{
    const hepreco_column *found = hepreco_table_column(table, column);
    cr_assert(found && found->stride == sizeof(int32_t), "no column %s of 32 bits", column);
    return found ? found->data : NULL;
}

static void copy_row(hr_frame *to, const hepreco_table *from, int64_t row)
{
    hr_error error = {0};
    long double values[HR_MAX_COLUMNS] = {0};
    for (int c = 0; c < from->n_columns; c++)
        values[c] = from->columns[c].offsets ? 0 : hr_column_value(&from->columns[c], row);
    hr_frame_add_row(to, values, from->n_columns, &error);
    for (int c = 0; c < from->n_columns; c++) {
        const int64_t *first = from->columns[c].offsets;
        if (first)
            hr_frame_extend_list(to, c, (const int32_t *)from->columns[c].data + first[row],
                                 first[row + 1] - first[row], &error);
    }
    if (error.status)
        cr_assert_fail("%s", error.message);
}

hr_frame shuffled(const hepreco_table *table)
{
    const int64_t prime = 1000003; /* above any number of rows, so its multiples reach them all */
    hr_frame copy = {0};
    hr_error error = {0};
    assert_done(error, hr_frame_append(&copy, table, 0, 0, &error));
    for (int64_t e = 0; e < table->n_events; e++) {
        assert_done(error, hr_frame_begin_event(&copy, hepreco_table_event_number(table, e), &error));
        for (int64_t i = 0, n = table->offsets[e + 1] - table->offsets[e]; i < n; i++)
            copy_row(&copy, table, table->offsets[e] + (i + 1) * prime % n);
    }
    return copy;
}
