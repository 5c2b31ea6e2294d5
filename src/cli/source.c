#include "cli/source.h"

#include "cli/messages.h"
#include "cli/record.h"
#include "cli/table_feed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_WEIGHT = 100000, BYTES_FOR_ROW = 512, MOST_CHUNK_EVENTS = 1 << 16 };

static hepreco_status open_next_input(hr_event_source *source, hr_error *error)
{
    hr_task *task = source->task;
    task->session.input_number = source->n_opened;
    HR_TRY(hr_open_input(task, task->arguments->inputs[source->n_opened++], &source->feed, error));
    for (int t = 0; source->feed->file && t < task->kind->n_tables; t++) {
        const char *file = source->feed->file(source->feed, task->kind->tables[t].name);
        if (file && !(source->files[source->n_opened - 1][t] = strdup(file)))
            return hr_out_of_memory(error);
    }
    return HEPRECO_OK;
}

static void size_chunks(hr_event_source *source)
{
    const hepreco_chain *chain = source->task->session.chain;
    bool on_gpu = strcmp(hepreco_backend(chain), "gpu") == 0;
    int64_t most = (int64_t)(chain->common.max_memory / BYTES_FOR_ROW);
    source->chunk_weight =
        on_gpu ? 2 * chain->kind->gpu_batch_rows * chain->n_devices : (int64_t)THREAD_WEIGHT * chain->threads;
    if (chain->common.max_memory && source->chunk_weight > most)
        source->chunk_weight = most;
    source->chunk_events = chain->common.batch ? chain->common.batch : 1;
}

hepreco_status hr_open_source(hr_event_source *source, hr_task *task, hr_error *error)
{
    const hr_arguments *arguments = task->arguments;
    const hr_frontend *frontend = task->frontend;
    *source =
        (hr_event_source){.task = task, .most_events = arguments->events < 0 ? INT64_MAX : (int64_t)arguments->events};
    if (arguments->n_inputs) {
        if (!(source->files = (char *(*)[HR_MAX_TABLES])calloc((size_t)arguments->n_inputs, sizeof *source->files)))
            return hr_out_of_memory(error);
        HR_TRY(open_next_input(source, error));
    }
    if (frontend->begin)
        HR_TRY(frontend->begin(&task->session, arguments->n_inputs ? arguments->inputs[0] : NULL, error));
    if (!arguments->n_inputs && task->session.extra_file)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s does not go with simulated events: name an input",
                       task->session.extra_file);
    HR_TRY(arguments->n_inputs ? hr_prepare_task(task, error) : hr_start_simulator(task, error));
    if (!arguments->n_inputs && arguments->events < 0)
        source->most_events = task->generator->default_events;
    hr_check_repeated_detector(task);
    size_chunks(source);
    return HEPRECO_OK;
}

void hr_close_source(hr_event_source *source)
{
    if (source->feed)
        source->feed->close(source->feed);
    hr_reader_close(source->extra);
    for (int i = 0; i < source->n_opened; i++)
        for (int t = 0; t < HR_MAX_TABLES; t++)
            free(source->files[i][t]);
    free((void *)source->files);
    hr_dataset_free(&source->event);
    hr_event_set_free(&source->numbers);
}

void hr_free_chunk(hr_chunk *chunk)
{
    hr_dataset_free(&chunk->tables);
    hr_frame_free(&chunk->inputs);
}

static hepreco_status read_extra(hr_event_source *source, int64_t number, hr_error *error)
{
    const hr_session *session = &source->task->session;
    const hr_kind *kind = source->task->kind;
    const hr_schema *schema = &kind->tables[hr_find_schema(kind->tables, kind->n_tables, session->extra_stage)];
    if (!source->extra) {
        HR_TRY(hr_reader_open(&source->extra, session->extra_file, error));
        HR_TRY(hr_reader_select(source->extra,
                                &(hr_request){.schema = schema, .event_number = number, .for_chain = true}, error));
    } else if (!hr_reader_has(source->extra, "event")) {
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs a column 'event', since there are several",
                       session->extra_file);
    }
    hr_frame *frame = hr_dataset_frame(&source->event, schema->name);
    hr_frame_free(frame); /* it replaces a folder's own table */
    return hr_reader_read_event(source->extra, frame, number, error);
}

static hepreco_status number_event(hr_event_source *source, int64_t number, hr_error *error)
{
    const hr_arguments *arguments = source->task->arguments;
    bool is_new = true;
    if (source->task->session.extra_file)
        HR_TRY(read_extra(source, number, error));
    for (int i = 0; arguments->renumber && i < source->event.n; i++)
        if (source->event.frames[i].table.n_events)
            *(int64_t *)source->event.frames[i].table.numbers = source->n_events;
    if (!arguments->renumber && arguments->output && arguments->n_inputs > 1)
        HR_TRY(hr_event_set_add(&source->numbers, number, &is_new, error));
    if (!is_new && !source->has_warned)
        hr_warn("%s has an event %" PRId64 ", as an earlier input has: --renumber tells them apart in the output",
                arguments->inputs[source->n_opened - 1], number);
    source->has_warned |= !is_new;
    return HEPRECO_OK;
}

/* Leaves `is_held` false after the last input. An event that is to be dropped need not be read. */
static hepreco_status hold_next_event(hr_event_source *source, bool drops, hr_error *error)
{
    while (source->feed || source->n_opened < source->task->arguments->n_inputs) {
        bool ended = false;
        if (!source->feed) {
            hr_dataset_free(&source->event);
            HR_TRY(open_next_input(source, error));
        }
        hr_dataset_clear(&source->event);
        hr_feed *feed = source->feed;
        int64_t number = 0;
        bool skips = drops && feed->skip;
        HR_TRY(skips ? feed->skip(feed, &number, &ended, error) : feed->next(feed, &source->event, &ended, error));
        if (!ended) {
            source->is_held = true;
            return number_event(source, skips ? number : source->event.frames[0].table.numbers[0], error);
        }
        source->feed->close(source->feed);
        source->feed = NULL;
    }
    int64_t number;
    if (source->extra && hr_reader_peek(source->extra, &number))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s has event %" PRId64 ", which the input lacks or has in another order",
                       source->task->session.extra_file, number);
    return HEPRECO_OK;
}

static bool have_same_columns(const hr_dataset *a, const hr_dataset *b)
{
    bool same = a->n == b->n;
    for (int i = 0; same && i < a->n; i++) {
        const hepreco_table *left = &a->frames[i].table, *right = &b->frames[i].table;
        same = strcmp(a->names[i], b->names[i]) == 0 && left->n_columns == right->n_columns;
        for (int c = 0; same && c < left->n_columns; c++)
            same = strcmp(left->columns[c].name, right->columns[c].name) == 0;
    }
    return same;
}

static hepreco_status append_event(hr_event_source *source, hr_chunk *chunk, const hr_dataset *event, hr_error *error)
{
    if (!chunk->n_events && !have_same_columns(&chunk->tables, event))
        hr_dataset_free(&chunk->tables);
    for (int i = 0; i < event->n; i++) {
        const hr_frame *from = &event->frames[i];
        hr_frame *to = hr_dataset_frame(&chunk->tables, event->names[i]);
        int64_t n_rows = from->table.n_rows;
        HR_TRY(hr_frame_append(to, &from->table, 0, 1, error));
        if (from->lines && n_rows) {
            HR_TRY(hr_frame_set_line(to, 0, error));
            memcpy(to->lines + to->table.n_rows - n_rows, from->lines, sizeof *to->lines * (size_t)n_rows);
        }
        chunk->weight += n_rows;
        for (int c = 0; c < from->table.n_columns; c++)
            chunk->weight += from->table.columns[c].offsets ? from->table.columns[c].offsets[n_rows] : 0;
    }
    chunk->n_events++;
    source->n_events++;
    HR_TRY(hr_frame_add_columns(&chunk->inputs, &(hr_column_spec){"input", HEPRECO_I32, false, HR_REQUIRED}, 1, error));
    return HR_FRAME_ROW(&chunk->inputs, error, source->n_opened - 1);
}

/* One event for each thread. */
static hepreco_status simulate_events(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    const hr_task *task = source->task;
    int threads = task->session.chain->threads;
    int64_t first = source->n_events,
            end = source->most_events - first < threads ? source->most_events : first + threads;
    hepreco_status status = HEPRECO_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
    for (int64_t number = first; number < end; number++) {
        hr_dataset event = {0};
        hr_error own = {0};
        hepreco_status made =
            task->generator->add_event(task->simulator, (uint64_t)task->arguments->seed, number, &event, &own);
#pragma omp ordered
        if (!status) {
            status = made ? made : append_event(source, chunk, &event, &own);
            *error = own;
        }
        hr_dataset_free(&event);
    }
    return status;
}

hepreco_status hr_next_chunk(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    hr_dataset_clear(&chunk->tables);
    hr_frame_clear(&chunk->inputs);
    chunk->n_events = chunk->weight = 0;
    while (source->n_events < source->most_events && chunk->n_events < MOST_CHUNK_EVENTS &&
           (chunk->weight < source->chunk_weight || chunk->n_events < source->chunk_events)) {
        if (source->task->simulator) {
            HR_TRY(simulate_events(source, chunk, error));
            continue;
        }
        if (!source->is_held)
            HR_TRY(hold_next_event(source, false, error));
        if (!source->is_held || (chunk->n_events && !have_same_columns(&chunk->tables, &source->event)))
            break;
        source->is_held = false;
        HR_TRY(append_event(source, chunk, &source->event, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_skip_events(hr_event_source *source, int64_t end, hr_error *error)
{
    for (; source->n_events < end && source->n_events < source->most_events; source->n_events++) {
        if (source->task->simulator)
            continue;
        if (!source->is_held)
            HR_TRY(hold_next_event(source, true, error));
        if (!source->is_held)
            break;
        source->is_held = false;
    }
    return HEPRECO_OK;
}

const hr_frame *hr_chunk_input(const hr_task *task, const hr_chunk *chunk, int table)
{
    const char *name = task->kind->tables[table].name;
    bool is_input = !task->simulator;
    for (int i = 0; !is_input && task->generator->inputs[i]; i++)
        is_input = strcmp(task->generator->inputs[i], name) == 0;
    return is_input ? hr_dataset_find(&chunk->tables, name) : NULL;
}

static hepreco_status blame_input(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    const hr_task *task = source->task;
    int table = error->table ? hr_find_schema(task->kind->tables, task->kind->n_tables, error->table) : -1;
    const hr_frame *frame = table < 0 ? NULL : hr_chunk_input(task, chunk, table);
    const int32_t *inputs = hr_frame_data(&chunk->inputs, "input");
    if (task->simulator || !inputs || error->status != HEPRECO_ERR_INPUT)
        return error->status;
    if (!frame)
        return inputs[0] == inputs[chunk->inputs.table.n_rows - 1]
                   ? hr_locate(error, "%s", task->arguments->inputs[inputs[0]])
                   : error->status;
    int32_t input =
        inputs[hr_find_range(frame->table.offsets, frame->table.n_events, error->row) % chunk->inputs.table.n_rows];
    const char *file = source->files[input][table] ? source->files[input][table] : task->arguments->inputs[input];
    bool is_extra = task->session.extra_file && strcmp(task->session.extra_stage, error->table) == 0;
    return hr_blame_line(error, frame, is_extra ? task->session.extra_file : file);
}

hepreco_status hr_run_chunk(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    const hr_task *task = source->task;
    hepreco_chain *chain = task->session.chain;
    for (int t = 0; t < task->kind->n_tables; t++) {
        const hr_frame *frame = hr_chunk_input(task, chunk, t);
        if (frame)
            HR_TRY(hr_chain_status(chain, hepreco_input(chain, task->kind->tables[t].name, &frame->table), error));
    }
    hepreco_status status = hr_chain_status(chain, hepreco_run(chain, task->session.stop_after), error);
    return !status || status == HEPRECO_ERR_REFUSED ? HEPRECO_OK : blame_input(source, chunk, error);
}

int64_t hr_report_refusals(const hr_task *task)
{
    const hepreco_chain *chain = task->session.chain;
    const hepreco_table *last = chain->outputs[hr_last_stage(task)];
    int64_t n = 0;
    for (int64_t event = 0; event < hepreco_table_events(last); event++)
        if (hepreco_refusal(chain, event)) {
            hr_warn("event %" PRId64 " was refused: %s", hepreco_table_event_number(last, event),
                    hepreco_refusal(chain, event));
            n++;
        }
    return n;
}
