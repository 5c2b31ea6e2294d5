#include "io/source.h"

#include "cli/messages.h"
#include "io/context.h"
#include "io/fingerprint.h"
#include "io/record.h"
#include "io/save.h"
#include "io/table_feed.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREAD_WEIGHT = 100000, BYTES_FOR_ROW = 512, MOST_CHUNK_EVENTS = 1 << 16 };

static const hr_column_spec origin_columns[] = {{"input", HR_KIND_I32, HR_REQUIRED},
                                                {"mark", HR_KIND_I32, HR_REQUIRED}};

/* All that the frontend's `begin` can tell apart in two files of one folder, once they are open. */
static json_t *describe_opening(const hr_task *task, const hr_feed *feed)
{
    return json_pack("[oO?I]", json_copy(task->session.chain->choices), task->input_record,
                     (json_int_t)(uintptr_t)feed->next);
}

/* Opens a file for a chain of its own, to see what it would ask of one. NULL after any failure. */
static json_t *try_opening(const hr_task *task, const char *path, int place)
{
    hr_arguments request = *task->arguments;
    hr_task trial;
    hr_error ignored;
    hr_feed *feed = NULL;
    json_t *opened = NULL;
    request.listener = NULL;
    if (!hr_open_task(&trial, &request, false, true, &ignored) &&
        json_object_update(trial.session.chain->choices, task->asked) == 0) {
        trial.session.input_number = place;
        trial.session.stop_after = task->session.stop_after;
        if (!hr_enter_context(&trial, path, &ignored) && !hr_open_input(&trial, path, &feed, &ignored))
            opened = describe_opening(&trial, feed);
    }
    if (feed)
        feed->close(feed);
    hr_close_task(&trial);
    return opened;
}

/* Whether the next input is sure to have the present context, so that its conditions need not be read again and its
 * events can share a batch with those before. */
static bool shares_context(const hr_event_source *source)
{
    const hr_arguments *request = source->task->arguments;
    int place = source->n_opened;
    const char *last = request->inputs[place - 1], *next = request->inputs[place];
    if (request->validate || hr_context_in(request->record, place - 1) != hr_context_in(request->record, place))
        return false;
    if (!hr_is_plain_file(last) || !hr_is_plain_file(next))
        return hr_is_folder(next) && hr_is_same_file(last, next);
    char folders[2][PATH_MAX];
    hr_folder_of(folders[0], last);
    hr_folder_of(folders[1], next);
    if (!hr_is_same_file(folders[0], folders[1]))
        return false;
    json_t *opened = try_opening(source->task, next, place);
    bool is_same = json_equal(opened, source->opened);
    json_decref(opened);
    return is_same;
}

static hepreco_status open_next_input(hr_event_source *source, bool needs_context, hr_error *error)
{
    hr_task *task = source->task;
    const char *path = task->arguments->inputs[source->n_opened];
    task->session.input_number = source->n_opened++;
    source->is_pipe = !hr_is_plain_file(path) && !hr_is_folder(path);
    source->waits = false;
    hr_dataset_free(&source->event);
    if (!needs_context)
        return hr_open_input(task, path, &source->feed, error);
    HR_TRY(hr_enter_context(task, path, error));
    HR_TRY(hr_open_input(task, path, &source->feed, error));
    json_decref(source->opened);
    source->opened = describe_opening(task, source->feed);
    HR_TRY(hr_complete_context(task, path, error));
    if (source->joins_inputs && task->is_mixed)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s has another detector, other options or other conditions than %s: give "
                       "this command one of them at a time",
                       path, task->arguments->inputs[0]);
    return HEPRECO_OK;
}

static void size_chunks(hr_event_source *source)
{
    const hepreco_chain *chain = source->task->session.chain;
    bool on_gpu = strcmp(hepreco_backend(chain), "gpu") == 0;
    int64_t most = (int64_t)(hr_memory_limit(chain) / BYTES_FOR_ROW);
    source->chunk_weight =
        on_gpu ? 2 * chain->kind->gpu_batch_rows * chain->n_devices : (int64_t)THREAD_WEIGHT * chain->threads;
    if (source->chunk_weight > most)
        source->chunk_weight = most;
    source->chunk_events = chain->common.batch ? chain->common.batch : 1;
}

hepreco_status hr_open_source(hr_event_source *source, hr_task *task, hr_error *error)
{
    const hr_arguments *arguments = task->arguments;
    *source = (hr_event_source){.task = task,
                                .most_events = arguments->events < 0 ? INT64_MAX : (int64_t)arguments->events,
                                .numbering.renumbers = arguments->renumber};
    task->session.chain->keeps_going = arguments->n_inputs > 0;
    for (int i = 1; i < arguments->n_inputs; i++) /* before hours are spent on those before it */
        if (strcmp(arguments->inputs[i], "-") != 0 && access(arguments->inputs[i], R_OK) != 0)
            return hr_file_error(error, "open", arguments->inputs[i]);
    if (arguments->n_inputs) {
        HR_TRY(open_next_input(source, true, error));
    } else {
        HR_TRY(hr_enter_context(task, NULL, error));
        HR_TRY(hr_complete_context(task, NULL, error));
        if (arguments->events < 0)
            source->most_events = task->generator->default_events;
    }
    size_chunks(source);
    return HEPRECO_OK;
}

void hr_close_source(hr_event_source *source)
{
    if (source->feed)
        source->feed->close(source->feed);
    hr_reader_close(source->extra);
    json_decref(source->opened);
    json_decref(source->files);
    hr_dataset_free(&source->event);
    hr_event_set_free(&source->numbering.taken);
}

void hr_free_chunk(hr_chunk *chunk)
{
    hr_dataset_free(&chunk->tables);
    hr_frame_free(&chunk->origins);
    json_decref(chunk->files);
    chunk->files = NULL;
}

static hepreco_status read_extra(hr_event_source *source, int64_t number, hr_error *error)
{
    const hr_session *session = &source->task->session;
    const hr_kind *kind = source->task->kind;
    const hr_schema *schema = &kind->tables[hr_find_schema(kind->tables, kind->n_tables, session->extra_stage)];
    if (!source->extra) {
        HR_TRY(hr_reader_open(&source->extra, session->extra_file, error));
        HR_TRY(hr_reader_select(source->extra,
                                &(hr_request){.schema = schema,
                                              .event_number = number,
                                              .for_chain = true,
                                              .max_memory = hr_memory_limit(session->chain)},
                                error));
    } else if (!hr_reader_has(source->extra, "event")) {
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs a column 'event', since there are several",
                       session->extra_file);
    }
    hr_frame *frame = hr_dataset_frame(&source->event, schema->name);
    hr_frame_free(frame); /* it replaces a folder's own table */
    return hr_reader_read_event(source->extra, frame, number, error);
}

static hepreco_status number_event(hr_event_source *source, int64_t own, hr_error *error)
{
    const hr_arguments *arguments = source->task->arguments;
    int64_t number = own;
    if (arguments->renumber || arguments->n_inputs > 1)
        HR_TRY(hr_number_event(&source->numbering, &number, error));
    source->number_shift = (int64_t)((uint64_t)number - (uint64_t)own);
    for (int i = 0; i < source->event.n; i++)
        if (source->event.frames[i].table.n_events)
            *(int64_t *)source->event.frames[i].table.numbers = number;
    if (number == own || arguments->renumber || source->has_told)
        return HEPRECO_OK;
    source->has_told = true;
    hr_tell(arguments, HR_NOTE,
            "%s has an event %" PRId64 ", as an earlier input has: it becomes event %" PRId64
            ", and so on. --renumber numbers all events from 0",
            arguments->inputs[source->n_opened - 1], own, number);
    return HEPRECO_OK;
}

/* A feed of a folder of events has other files for each. */
static hepreco_status name_files(hr_event_source *source, hr_error *error)
{
    const hr_session *session = &source->task->session;
    const hr_feed *feed = source->feed;
    json_t *files = json_object();
    for (int i = 0; i < source->event.n; i++) {
        const char *stage = source->event.names[i], *file = feed->file ? feed->file(feed, stage) : NULL;
        if (session->extra_file && strcmp(session->extra_stage, stage) == 0)
            file = session->extra_file;
        if (file)
            json_object_set_new(files, stage, json_string_nocheck(file));
    }
    bool is_new = !json_equal(files, source->files);
    json_decref(is_new ? source->files : files);
    source->files = is_new ? files : source->files;
    return source->files ? HEPRECO_OK : hr_out_of_memory(error);
}

/* What an earlier run has refused stays so, since its tables are empty. */
static hepreco_status take_event(hr_event_source *source, int64_t number, hr_error *error)
{
    source->is_held = true;
    source->mark = source->feed->mark;
    if (source->is_pipe)
        source->checksum = hr_fingerprint_event(source->checksum, &source->event);
    if (source->task->session.extra_file)
        HR_TRY(read_extra(source, number, error));
    for (int i = 0; source->mark == HR_EVENT_REFUSED && i < source->event.n; i++)
        if (source->event.frames[i].table.n_events)
            hr_frame_refuse_event(&source->event.frames[i], NULL);
    HR_TRY(name_files(source, error));
    return number_event(source, number, error);
}

/* Leaves `is_held` false after the last input, and before one that must wait for its context. An event that is to be
 * dropped need not be read. */
static hepreco_status hold_next_event(hr_event_source *source, bool drops, bool may_switch, hr_error *error)
{
    while (source->feed || source->n_opened < source->task->arguments->n_inputs) {
        bool ended = false;
        if (!source->feed) {
            source->waits = source->waits || !shares_context(source);
            if (source->waits && !may_switch)
                return HEPRECO_OK;
            HR_TRY(open_next_input(source, source->waits, error));
        }
        hr_dataset_clear(&source->event);
        hr_feed *feed = source->feed;
        int64_t number = 0;
        bool skips = drops && feed->skip && !source->is_pipe;
        HR_TRY(skips ? feed->skip(feed, &number, &ended, error) : feed->next(feed, &source->event, &ended, error));
        if (!ended)
            return take_event(source, skips ? number : source->event.frames[0].table.numbers[0], error);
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
    if (!chunk->n_events++)
        chunk->number_shift = source->number_shift;
    source->n_events++;
    chunk->checksum = source->checksum;
    if (source->files && json_array_append(chunk->files, source->files) != 0)
        return hr_out_of_memory(error);
    HR_TRY(hr_frame_add_columns(&chunk->origins, origin_columns, HR_COUNT(origin_columns), error));
    return HR_FRAME_ROW(&chunk->origins, error, source->n_opened - 1, source->mark);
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
    hr_frame_clear(&chunk->origins);
    json_array_clear(chunk->files);
    if (!chunk->files && !(chunk->files = json_array()))
        return hr_out_of_memory(error);
    chunk->n_events = chunk->weight = 0;
    while (source->n_events < source->most_events && chunk->n_events < MOST_CHUNK_EVENTS &&
           (chunk->weight < source->chunk_weight || chunk->n_events < source->chunk_events)) {
        if (source->task->simulator) {
            HR_TRY(simulate_events(source, chunk, error));
            continue;
        }
        if (!source->is_held)
            HR_TRY(hold_next_event(source, false, !source->keeps_context && (!chunk->n_events || source->joins_inputs),
                                   error));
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
            HR_TRY(hold_next_event(source, true, true, error));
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

int32_t hr_input_of(const hr_chunk *chunk, int64_t event)
{
    return ((const int32_t *)hr_frame_data(&chunk->origins, "input"))[event];
}

/* Puts the file and the line before a message about the chunk's data. */
static hepreco_status blame_input(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    const hr_task *task = source->task;
    int table = error->table ? hr_find_schema(task->kind->tables, task->kind->n_tables, error->table) : -1;
    const hr_frame *frame = table < 0 ? NULL : hr_chunk_input(task, chunk, table);
    if (task->simulator || !chunk->n_events || error->status != HEPRECO_ERR_INPUT)
        return error->status;
    if (!frame)
        return hr_input_of(chunk, 0) == hr_input_of(chunk, chunk->n_events - 1)
                   ? hr_locate(error, "%s", task->arguments->inputs[hr_input_of(chunk, 0)])
                   : error->status;
    int64_t event = hr_find_range(frame->table.offsets, frame->table.n_events, error->row) % chunk->n_events;
    const char *file = hr_text_in(json_array_get(chunk->files, (size_t)event), error->table);
    return hr_blame_line(error, frame, file[0] ? file : task->arguments->inputs[hr_input_of(chunk, event)]);
}

hepreco_status hr_run_stage(const hr_event_source *source, const hr_chunk *chunk, const char *stage, hr_error *error)
{
    const hr_task *task = source->task;
    hepreco_chain *chain = task->session.chain;
    for (int t = 0; t < task->kind->n_tables; t++) {
        const hr_frame *frame = hr_chunk_input(task, chunk, t);
        if (frame)
            HR_TRY(hr_chain_status(chain, hepreco_input(chain, task->kind->tables[t].name, &frame->table), error));
    }
    hepreco_status status = hr_chain_status(chain, hepreco_run(chain, stage), error);
    return !status || status == HEPRECO_ERR_REFUSED ? HEPRECO_OK : blame_input(source, chunk, error);
}

hepreco_status hr_run_chunk(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    hr_task *task = source->task;
    task->session.number_shift = chunk->number_shift;
    if (!task->session.stop_after || !hr_chunk_input(task, chunk, hr_last_stage(task)))
        return hr_run_stage(source, chunk, task->session.stop_after, error);
    hr_drop_outputs(task->session.chain); /* the run ends with its input, which is only written */
    return HEPRECO_OK;
}

const hepreco_table *hr_last_table(const hr_task *task, const hr_chunk *chunk)
{
    const hepreco_table *output = task->session.chain->outputs[hr_last_stage(task)];
    return output ? output : &hr_chunk_input(task, chunk, hr_last_stage(task))->table;
}

hr_event_mark hr_mark_of(const hr_event_source *source, const hr_chunk *chunk, int64_t event, hr_error *why)
{
    const hr_task *task = source->task;
    const hepreco_chain *chain = task->session.chain;
    const hepreco_table *last = hr_last_table(task, chunk);
    const char *refusal = hepreco_refusal(chain, event);
    hr_event_mark before = (hr_event_mark)((const int32_t *)hr_frame_data(&chunk->origins, "mark"))[event];
    hr_event_mark mark = hepreco_table_event_status(last, event) ? HR_EVENT_REFUSED
                         : refusal                               ? HR_EVENT_PARTIAL
                                                                 : before;
    if (mark == HR_EVENT_DONE)
        return mark;
    const hr_refusal *read = last->refusals ? &last->refusals[event] : &(hr_refusal){0};
    const hr_bad_row *bad = refusal ? &chain->bad_rows[event] : &(hr_bad_row){0};
    if (before == HR_EVENT_REFUSED || (before && !refusal)) {
        hr_fail(why, HEPRECO_ERR_REFUSED, "it was so in the run that wrote %s",
                task->arguments->inputs[hr_input_of(chunk, event)]);
    } else if (bad->cause) {
        hr_fail(why, HEPRECO_ERR_INPUT, "%s", bad->cause);
        why->table = bad->table;
        why->row = bad->row;
        if (bad->table)
            blame_input(source, chunk, why);
    } else {
        hr_fail(why, !refusal && read->is_bad ? HEPRECO_ERR_INPUT : HEPRECO_ERR_REFUSED, "%s",
                refusal       ? refusal
                : read->cause ? read->cause
                              : "its input marks it so");
    }
    return mark;
}

int64_t hr_report_refusals(const hr_task *task)
{
    const hepreco_chain *chain = task->session.chain;
    const hepreco_table *last = chain->outputs[hr_last_stage(task)];
    int64_t n = 0;
    for (int64_t event = 0; last && event < hepreco_table_events(last); event++)
        if (hepreco_refusal(chain, event)) {
            hr_tell(task->arguments, HR_WARNING, "event %" PRId64 " was refused: %s",
                    hepreco_table_event_number(last, event), hepreco_refusal(chain, event));
            n++;
        }
    return n;
}
