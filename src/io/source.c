#include "io/source.h"

#include "io/fingerprint.h"
#include "io/record.h"
#include "io/table_files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREAD_WEIGHT = 250000,
    THREAD_BATCHES = 12,
    THREAD_EVENTS = 16,
    MOST_THREAD_WEIGHT = 800000,
    BYTES_FOR_ROW = 512,
    MOST_CHUNK_EVENTS = 1 << 16
};

/* All that decides the context of a plain file in a given folder: its record, and the columns that hooks know it by. */
static json_t *describe_file(const hr_chain_setup *setup, const char *path)
{
    json_t *record = NULL;
    bool is_bad = hr_find_record(path, setup->tools, &record, &(hr_error){0});
    hr_reader *reader = hr_try_table(setup->request, path, "");
    json_t *description = json_pack("[bo?]", is_bad, record);
    for (int i = 0; reader && hr_reader_column(reader, i); i++)
        json_array_append_new(description, json_string_nocheck(hr_reader_column(reader, i)));
    hr_reader_close(reader);
    return description;
}

/* Whether the next input is sure to have the present context, so that its conditions need not be read again and its
 * events can share a batch with those before. */
static bool shares_context(const hr_event_source *source)
{
    const hepreco_request *request = source->setup->request;
    int place = source->n_opened;
    const char *last = request->inputs[place - 1], *next = request->inputs[place];
    if (source->setup->stands_alone ||
        hr_context_in(request->record, place - 1) != hr_context_in(request->record, place))
        return false;
    if (!hr_is_plain_file(last) || !hr_is_plain_file(next))
        return hr_is_folder(next) && hr_is_same_file(last, next);
    char folders[2][PATH_MAX];
    hr_folder_of(folders[0], last);
    hr_folder_of(folders[1], next);
    if (!hr_is_same_file(folders[0], folders[1]))
        return false;
    json_t *descriptions[] = {describe_file(source->setup, last), describe_file(source->setup, next)};
    bool is_same = json_equal(descriptions[0], descriptions[1]);
    json_decref(descriptions[0]);
    json_decref(descriptions[1]);
    return is_same;
}

static hepreco_status open_next_input(hr_event_source *source, bool needs_context, hr_error *error)
{
    hr_chain_setup *setup = source->setup;
    const char *path = setup->request->inputs[source->n_opened];
    setup->input_number = source->n_opened++;
    source->is_pipe = !hr_is_plain_file(path) && !hr_is_folder(path);
    source->waits = source->has_read = false;
    hr_dataset_free(&source->event);
    if (!needs_context)
        return hr_open_input(setup, path, &source->input, error);
    HR_TRY(hr_enter_context(setup, path, error));
    HR_TRY(hr_open_input(setup, path, &source->input, error));
    HR_TRY(hr_complete_context(setup, path, error));
    if (source->joins_inputs && json_array_size(setup->contexts) > 1)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s has another detector, other options or other conditions than %s: give "
                       "this command one of them at a time",
                       path, setup->request->inputs[0]);
    return HEPRECO_OK;
}

/* Threads wait for each other at the end of a chunk, so each gets several events, and each stream of a GPU a whole
 * batch. A dump's tables are many times its input, so its chunks are smaller. */
static void size_chunks(hr_event_source *source)
{
    const hepreco_chain *chain = source->setup->chain;
    bool on_gpu = strcmp(hepreco_backend(chain), "gpu") == 0, is_small = chain->dumped || source->setup->simulator;
    int64_t most = (int64_t)(hr_memory_limit(chain) / BYTES_FOR_ROW);
    int64_t weight = on_gpu ? chain->kind->gpu_batch_rows * chain->n_streams : (int64_t)THREAD_WEIGHT * chain->threads;
    bool splits_events = chain->kind->rows_are_independent;
    if (splits_events && !on_gpu)
        weight = THREAD_BATCHES * chain->kind->cpu_batch_rows * chain->threads;
    weight /= is_small ? 4 : 1;
    source->chunk_weight = weight < most ? weight : most;
    source->n_sharers = on_gpu || is_small || splits_events || chain->threads == 1 ? 0 : chain->threads;
    weight = (int64_t)MOST_THREAD_WEIGHT * chain->threads;
    source->most_weight = weight < most ? weight : most;
    source->chunk_events = chain->common.batch ? chain->common.batch : 1;
}

static void start_source(hr_event_source *source, hr_chain_setup *setup)
{
    const hepreco_request *request = setup->request;
    *source = (hr_event_source){.setup = setup,
                                .most_events = request->events < 0 ? INT64_MAX : (int64_t)request->events,
                                .most_chunk_events = MOST_CHUNK_EVENTS,
                                .numbering.renumbers = request->renumber};
    setup->chain->keeps_going = request->n_inputs > 0;
}

hepreco_status hr_open_source_in_context(hr_event_source *source, hr_chain_setup *setup, hr_error *error)
{
    start_source(source, setup);
    size_chunks(source);
    return open_next_input(source, false, error);
}

hepreco_status hr_open_source_for_caller(hr_event_source *source, hr_chain_setup *setup, hr_error *error)
{
    const hepreco_request *request = setup->request;
    start_source(source, setup);
    for (int i = 1; i < request->n_inputs; i++) /* before hours are spent on those before it */
        if (strcmp(request->inputs[i], "-") != 0 && access(request->inputs[i], R_OK) != 0)
            return hr_file_error(error, "open", request->inputs[i]);
    if (request->n_inputs) {
        HR_TRY(open_next_input(source, true, error));
    } else {
        HR_TRY(hr_enter_context(setup, NULL, error));
        HR_TRY(hr_complete_context(setup, NULL, error));
        if (request->events < 0)
            source->most_events = setup->generator->default_events;
    }
    size_chunks(source);
    return HEPRECO_OK;
}

hepreco_status hr_open_source(hr_event_source *source, hr_chain_setup *setup, hr_error *error)
{
    HR_TRY(hr_open_source_for_caller(source, setup, error));
    if (setup->chain->common.outputs_on_device && setup->chain->backend->calls)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "outputs_on_device is only for the API: a tool reads them on the host");
    return HEPRECO_OK;
}

void hr_close_source(hr_event_source *source)
{
    if (source->input)
        source->input->close(source->input);
    hr_reader_close(source->extra);
    json_decref(source->files);
    hr_dataset_free(&source->event);
    hr_event_set_free(&source->numbering.taken);
}

static void clear_chunk(hr_chunk *chunk)
{
    hr_dataset_clear(&chunk->tables);
    while (chunk->origins.n)
        json_decref(chunk->origins.at[--chunk->origins.n].files);
    chunk->n_events = chunk->weight = 0;
}

void hr_free_chunk(hr_chunk *chunk)
{
    clear_chunk(chunk);
    hr_dataset_free(&chunk->tables);
    free(chunk->origins.at);
    *chunk = (hr_chunk){0};
}

static hepreco_status read_extra(hr_event_source *source, int64_t number, hr_error *error)
{
    const hr_chain_setup *setup = source->setup;
    const hr_kind *kind = source->setup->kind;
    const hr_schema *schema = &kind->tables[hr_find_schema(kind->tables, kind->n_tables, setup->extra_stage)];
    if (!source->extra) {
        HR_TRY(hr_open_table(setup->request, &source->extra, setup->extra_file, error));
        HR_TRY(hr_reader_select(source->extra,
                                &(hr_selection){.schema = schema,
                                                .event_number = number,
                                                .for_chain = true,
                                                .max_memory = hr_memory_limit(setup->chain)},
                                error));
    } else if (!hr_reader_has(source->extra, "event")) {
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s needs a column 'event', since there are several",
                       setup->extra_file);
    }
    hr_frame *frame = hr_dataset_frame(&source->event, schema->name);
    hr_frame_free(frame); /* it replaces a folder's own table */
    return hr_reader_read_event(source->extra, frame, number, error);
}

static hepreco_status number_event(hr_event_source *source, hr_dataset *events, int64_t own, hr_error *error)
{
    const hepreco_request *request = source->setup->request;
    int64_t number = own;
    if (source->numbering.renumbers || request->n_inputs > 1)
        HR_TRY(hr_number_event(&source->numbering, &number, error));
    source->number_shift = (int64_t)((uint64_t)number - (uint64_t)own);
    for (const hr_frame *frame = events->frames; frame < events->frames + events->n; frame++)
        if (frame->table.n_events)
            ((int64_t *)frame->table.numbers)[frame->table.n_events - 1] = number;
    if (number == own || source->numbering.renumbers || source->has_told || source->setup->only_scores)
        return HEPRECO_OK;
    source->has_told = true;
    hr_tell(request, HEPRECO_NOTE,
            "%s has an event %" PRId64 ", as an earlier input has: it becomes event %" PRId64
            ", and so on. --renumber numbers all events from 0",
            request->inputs[source->n_opened - 1], own, number);
    return HEPRECO_OK;
}

/* A folder of events has other files for each. */
static hepreco_status name_files(hr_event_source *source, hr_error *error)
{
    const hr_chain_setup *setup = source->setup;
    const hr_event_reader *input = source->input;
    json_t *files = json_object();
    for (int i = 0; i < source->event.n; i++) {
        const char *stage = source->event.names[i], *file = input->file ? input->file(input, stage) : NULL;
        if (setup->extra_file && strcmp(setup->extra_stage, stage) == 0)
            file = setup->extra_file;
        if (file)
            json_object_set_new(files, stage, json_string_nocheck(file));
    }
    bool is_new = !json_equal(files, source->files);
    json_decref(is_new ? source->files : files);
    source->files = is_new ? files : source->files;
    return source->files ? HEPRECO_OK : hr_out_of_memory(error);
}

/* What an earlier run has refused stays so, since its tables are empty. */
static hepreco_status take_event(hr_event_source *source, hr_dataset *events, int64_t number, hr_error *error)
{
    source->mark = source->input->mark;
    if (source->is_pipe)
        source->checksum = hr_fingerprint_event(source->checksum, &source->event);
    if (source->setup->extra_file)
        HR_TRY(read_extra(source, number, error));
    for (int i = 0; source->mark == HR_EVENT_REFUSED && i < events->n; i++)
        if (events->frames[i].table.n_events)
            hr_frame_refuse_event(&events->frames[i], NULL);
    HR_TRY(name_files(source, error));
    return number_event(source, events, number, error);
}

/* Leaves `is_held` false after the last input, and before one that must wait for its context. An event that is to be
 * dropped need not be read. */
static hepreco_status hold_next_event(hr_event_source *source, bool drops, bool may_switch, hr_error *error)
{
    while (source->input || source->n_opened < source->setup->request->n_inputs) {
        bool ended = false;
        if (!source->input) {
            source->waits = source->waits || !shares_context(source);
            if (source->waits && !may_switch)
                return HEPRECO_OK;
            HR_TRY(open_next_input(source, source->waits, error));
        }
        hr_dataset_clear(&source->event);
        hr_event_reader *input = source->input;
        int64_t number = 0;
        bool skips = drops && !source->is_pipe;
        HR_TRY(input->next(input, skips ? NULL : &source->event, &number, &ended, error));
        source->is_held = !ended;
        source->has_read |= !skips;
        if (!ended)
            return take_event(source, &source->event, number, error);
        source->input->close(source->input);
        source->input = NULL;
    }
    int64_t number;
    if (source->extra && hr_reader_peek(source->extra, &number))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s has event %" PRId64 ", which the input lacks or has in another order",
                       source->setup->extra_file, number);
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

/* The chunk's frames have one event more. */
static hepreco_status count_event(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    chunk->weight = 0;
    for (int i = 0; i < chunk->tables.n; i++)
        chunk->weight += hr_frame_weight(&chunk->tables.frames[i]);
    if (!chunk->n_events++)
        chunk->number_shift = source->number_shift;
    source->n_events++;
    chunk->checksum = source->checksum;
    return hr_append(&chunk->origins, (hr_origin){source->n_opened - 1, source->mark, json_incref(source->files)})
               ? HEPRECO_OK
               : hr_out_of_memory(error);
}

static hepreco_status complete(hr_chunk *chunk, hepreco_status status, hr_error *error)
{
    for (hr_frame *frame = chunk->tables.frames; frame < chunk->tables.frames + chunk->tables.n; frame++) {
        status = status ? status : hr_frame_complete(frame, error);
        frame->workers = NULL;
    }
    return status;
}

/* With one event more than a multiple of the threads, all but one of them would wait for it. */
static bool is_full(const hr_event_source *source, int64_t n_events, int64_t weight)
{
    if (n_events >= source->most_chunk_events)
        return true;
    if (weight < source->chunk_weight || n_events < source->chunk_events)
        return false;
    if (!source->n_sharers || weight >= source->most_weight)
        return true;
    int64_t each = n_events / source->n_sharers;
    return n_events % source->n_sharers == 0 && (each >= THREAD_EVENTS || weight + weight / each > source->most_weight);
}

static bool has_room(const hr_event_source *source, const hr_chunk *chunk)
{
    return source->n_events < source->most_events && !is_full(source, chunk->n_events, chunk->weight);
}

/* The chunk has one event, and the others may be like it. */
static void expect_events(const hr_event_source *source, hr_chunk *chunk)
{
    int64_t n = 1;
    while (n * chunk->weight < source->most_weight + source->chunk_weight && !is_full(source, n, n * chunk->weight))
        n++;
    for (int i = 0; i < chunk->tables.n; i++)
        hr_frame_expect(&chunk->tables.frames[i], n);
}

static hepreco_status append_event(hr_event_source *source, hr_chunk *chunk, const hr_dataset *event, hr_error *error)
{
    if (!chunk->n_events && !have_same_columns(&chunk->tables, event))
        hr_dataset_free(&chunk->tables);
    for (int i = 0; i < event->n; i++) {
        const hr_frame *from = &event->frames[i];
        hr_frame *to = hr_dataset_frame(&chunk->tables, event->names[i]);
        int64_t n_rows = from->table.n_rows;
        to->workers = source->setup->simulator ? NULL : source->setup->readers;
        HR_TRY(hr_frame_append(to, &from->table, 0, 1, error));
        if (from->lines && n_rows) {
            HR_TRY(hr_frame_set_line(to, 0, error));
            memcpy(to->lines + to->table.n_rows - n_rows, from->lines, sizeof *to->lines * (size_t)n_rows);
        }
    }
    return complete(chunk, count_event(source, chunk, error), error);
}

/* Once an input's columns are known, its events need not be held and copied. One thread then finds where each lies, and
 * leaves their values to the workers. */
static bool can_read_straight(const hr_event_source *source, const hr_chunk *chunk)
{
    return source->input && source->input->fills_chunks && source->has_read && !source->is_held && !source->is_pipe &&
           !source->setup->extra_file && have_same_columns(&chunk->tables, &source->event);
}

static hepreco_status read_straight(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    for (int i = 0; i < chunk->tables.n; i++)
        chunk->tables.frames[i].workers = source->setup->readers;
    bool ended = false;
    int64_t number;
    hepreco_status status = HEPRECO_OK;
    while (has_room(source, chunk) && !status &&
           !(status = source->input->next(source->input, &chunk->tables, &number, &ended, error)) && !ended) {
        status = take_event(source, &chunk->tables, number, error);
        status = status ? status : count_event(source, chunk, error);
    }
    HR_TRY(complete(chunk, status, error));
    if (ended) {
        source->input->close(source->input);
        source->input = NULL;
    }
    return HEPRECO_OK;
}

typedef struct {
    const hr_chain_setup *setup;
    int64_t number;
    hr_dataset tables;
    hr_error error;
} simulated_event;

static void simulate_event(void *events, int64_t index)
{
    simulated_event *event = (simulated_event *)events + index;
    const hr_chain_setup *setup = event->setup;
    event->error.status = setup->generator->add_event(setup->simulator, (uint64_t)setup->request->seed, event->number,
                                                      &event->tables, &event->error);
}

/* One event for each thread. */
static hepreco_status simulate_events(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    int64_t n = hr_ready_workers(source->setup->readers);
    n = n < source->most_chunk_events - chunk->n_events ? n : source->most_chunk_events - chunk->n_events;
    n = n < source->most_events - source->n_events ? n : source->most_events - source->n_events;
    simulated_event *events = calloc((size_t)n, sizeof *events);
    if (!events)
        return hr_out_of_memory(error);
    for (int64_t i = 0; i < n; i++)
        events[i] = (simulated_event){source->setup, .number = source->n_events + i};
    hr_share_work(source->setup->readers, n, simulate_event, events);
    hepreco_status status = HEPRECO_OK;
    for (simulated_event *event = events; event < events + n; event++) {
        if (!status)
            status = event->error.status ? (*error = event->error).status
                                         : append_event(source, chunk, &event->tables, error);
        hr_dataset_free(&event->tables);
    }
    free(events);
    return status;
}

hepreco_status hr_next_chunk(hr_event_source *source, hr_chunk *chunk, hr_error *error)
{
    clear_chunk(chunk);
    while (has_room(source, chunk)) {
        if (can_read_straight(source, chunk)) {
            HR_TRY(read_straight(source, chunk, error));
            continue;
        }
        if (source->setup->simulator) {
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
        if (chunk->n_events == 1)
            expect_events(source, chunk);
    }
    return HEPRECO_OK;
}

hepreco_status hr_skip_events(hr_event_source *source, int64_t end, hr_error *error)
{
    for (; source->n_events < end && source->n_events < source->most_events; source->n_events++) {
        if (source->setup->simulator)
            continue;
        if (!source->is_held)
            HR_TRY(hold_next_event(source, true, true, error));
        if (!source->is_held)
            break;
        source->is_held = false;
    }
    return HEPRECO_OK;
}

const hr_frame *hr_chunk_input(const hr_chain_setup *setup, const hr_chunk *chunk, int table)
{
    const char *name = setup->kind->tables[table].name;
    bool is_input = !setup->simulator && (!setup->truth || strcmp(setup->tools->input, name) == 0);
    for (int i = 0; !is_input && setup->simulator && setup->generator->inputs[i]; i++)
        is_input = strcmp(setup->generator->inputs[i], name) == 0;
    return is_input ? hr_dataset_find(&chunk->tables, name) : NULL;
}

/* Puts the file and the line before a message about the chunk's data. */
static hepreco_status blame_input(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    const hr_chain_setup *setup = source->setup;
    int table = error->table ? hr_find_schema(setup->kind->tables, setup->kind->n_tables, error->table) : -1;
    const hr_frame *frame = table < 0 ? NULL : hr_chunk_input(setup, chunk, table);
    if (setup->simulator || !chunk->n_events || error->status != HEPRECO_ERR_INPUT)
        return error->status;
    if (!frame)
        return chunk->origins.at[0].input == chunk->origins.at[chunk->n_events - 1].input
                   ? hr_locate(error, "%s", setup->request->inputs[chunk->origins.at[0].input])
                   : error->status;
    int64_t event = hr_find_range(frame->table.offsets, frame->table.n_events, error->row) % chunk->n_events;
    const char *file = hr_json_string(chunk->origins.at[event].files, error->table);
    return hr_blame_line(error, frame, file[0] ? file : setup->request->inputs[chunk->origins.at[event].input]);
}

hepreco_status hr_run_stage(const hr_event_source *source, const hr_chunk *chunk, const char *stage, hr_error *error)
{
    const hr_chain_setup *setup = source->setup;
    hepreco_chain *chain = setup->chain;
    for (int t = 0; t < setup->kind->n_tables; t++) {
        const hr_frame *frame = hr_chunk_input(setup, chunk, t);
        if (frame)
            HR_TRY(hr_chain_status(chain, hepreco_input(chain, setup->kind->tables[t].name, &frame->table), error));
    }
    hepreco_status status = hr_chain_status(chain, hepreco_run(chain, stage), error);
    return !status || status == HEPRECO_ERR_REFUSED ? HEPRECO_OK : blame_input(source, chunk, error);
}

hepreco_status hr_run_chunk(const hr_event_source *source, const hr_chunk *chunk, hr_error *error)
{
    hr_chain_setup *setup = source->setup;
    setup->number_shift = chunk->number_shift;
    if (!setup->stop_after || !hr_chunk_input(setup, chunk, hr_last_stage(setup)))
        return hr_run_stage(source, chunk, setup->stop_after, error);
    hr_drop_outputs(setup->chain); /* the run ends with its input, which is only written */
    return HEPRECO_OK;
}

const hepreco_table *hr_last_table(const hr_chain_setup *setup, const hr_chunk *chunk)
{
    const hepreco_table *output = setup->chain->outputs[hr_last_stage(setup)];
    return output ? output : &hr_chunk_input(setup, chunk, hr_last_stage(setup))->table;
}

hr_event_mark hr_mark_of(const hr_event_source *source, const hr_chunk *chunk, int64_t event, hr_error *why)
{
    const hr_chain_setup *setup = source->setup;
    const hepreco_chain *chain = setup->chain;
    const hepreco_table *last = hr_last_table(setup, chunk);
    const char *refusal = hepreco_refusal(chain, event);
    hr_event_mark before = chunk->origins.at[event].mark;
    hr_event_mark mark = hepreco_table_event_status(last, event) ? HR_EVENT_REFUSED
                         : refusal                               ? HR_EVENT_PARTIAL
                                                                 : before;
    if (mark == HR_EVENT_DONE)
        return mark;
    const hr_refusal *read = last->refusals ? &last->refusals[event] : &(hr_refusal){0};
    const hr_bad_row *bad = refusal ? &chain->bad_rows[event] : &(hr_bad_row){0};
    if (before == HR_EVENT_REFUSED || (before && !refusal)) {
        hr_fail(why, HEPRECO_ERR_REFUSED, "it was so in the run that wrote %s",
                setup->request->inputs[chunk->origins.at[event].input]);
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

void hr_free_source(hr_source *source)
{
    hr_free_chunk(&source->chunk);
    hr_close_source(&source->events);
    hr_close_setup(&source->setup);
}

hepreco_status hr_open_truth_source(hr_source *source, const hepreco_request *request, const hr_schema *tables,
                                    int n_tables, hr_error *error)
{
    enum { SIMULATED_EVENTS = 4 };
    *source = (hr_source){0};
    HR_TRY(hr_open_setup(&source->setup, request, !request->n_inputs, true, error));
    source->setup.truth = tables;
    source->setup.n_truth = n_tables;
    HR_TRY(hr_open_source(&source->events, &source->setup, error));
    source->setup.chain->keeps_going = false; /* a bad row is a failure */
    source->events.most_chunk_events = 1;
    if (!request->n_inputs && request->events < 0)
        source->events.most_events = SIMULATED_EVENTS;
    return HEPRECO_OK;
}

hepreco_status hr_next_true_event(hr_source *source, hr_chunk *event, hr_error *error)
{
    HR_TRY(hr_tell_progress(source->setup.request, "events", source->events.n_events, 0, error));
    return hr_next_chunk(&source->events, event, error);
}
