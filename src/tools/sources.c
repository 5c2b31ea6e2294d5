/* The public sources and writers. */
#include "io/output.h"
#include "io/record.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/explainer.h"

#include <stdlib.h>
#include <string.h>

struct hepreco_source {
    hepreco_request request;
    hr_source in;
    hr_schema truth[HR_MAX_TABLES];
    hr_dataset conditions; /* copies of the chain's, made when they are asked for */
    char *context;
    hr_error refusal;
};

static const hr_flag source_flags[] = {{.shown = {"chunk", "N", "", 0, 0}},
                                       {.shown = {"truth", NULL, "", 0, 0}},
                                       {.shown = {"all-tables", NULL, "", 0, 0}},
                                       {.tools = 0}};
static const hr_command source_command = {{.name = "source"}, HR_RECONSTRUCT, source_flags, NULL};

/* The scorer's tables, with all the columns that `explain` reads, and with the chain's input among them. */
static void ask_for_truth(hepreco_source *source)
{
    hr_chain_setup *setup = &source->in.setup;
    const hr_scorer *scorer = setup->tools->scorer;
    const hr_explainer *explainer = setup->tools->explainer;
    int n = 0;
    for (; scorer && n < scorer->n_truth; n++) {
        int wider = explainer ? hr_find_schema(explainer->truth, explainer->n_truth, scorer->truth[n].name) : -1;
        source->truth[n] = wider < 0 ? scorer->truth[n] : explainer->truth[wider];
    }
    if (hr_find_schema(source->truth, n, setup->tools->input) < 0)
        source->truth[n++] =
            setup->kind->tables[hr_find_schema(setup->kind->tables, setup->kind->n_tables, setup->tools->input)];
    setup->truth = source->truth;
    setup->n_truth = n;
    setup->optional_truth = scorer ? scorer->optional_truth : 0;
}

static hepreco_status open_source(hepreco_source *source, const hepreco_request *given, hr_error *error)
{
    hepreco_request *request = &source->request;
    double most = 0;
    hepreco_request named = *given;
    if (!named.tools && named.n_inputs)
        named.tools = hr_recognise_chain(given, given->inputs[0]);
    HR_TRY(hr_read_request(request, &named, &source_command, error));
    HR_TRY(hr_parse_whole_flag(hr_flag_value(request, "chunk"), "chunk", 1, HR_MOST_EVENTS, &most, error));
    HR_TRY(hr_open_setup(&source->in.setup, request, !request->n_inputs, true, error));
    if (hr_flag_value(request, "truth"))
        ask_for_truth(source);
    HR_TRY(hr_open_source_for_caller(&source->in.events, &source->in.setup, error));
    if (most)
        source->in.events.chunk_events = source->in.events.most_chunk_events = (int64_t)most;
    return HEPRECO_OK;
}

hepreco_status hepreco_source_open(hepreco_source **source, hepreco_request *request)
{
    if (!source || !request)
        return HEPRECO_ERR_USAGE;
    if (!(*source = calloc(1, sizeof **source)))
        return hr_out_of_memory(&request->result->error);
    fenv_t callers = hr_set_default_fenv();
    hepreco_status status = open_source(*source, request, &request->result->error);
    fesetenv(&callers);
    if (status) {
        hepreco_source_close(*source);
        *source = NULL;
    }
    return status;
}

void hepreco_source_close(hepreco_source *source)
{
    if (!source)
        return;
    hr_dataset_free(&source->conditions);
    hr_free_source(&source->in);
    hr_forget_record(&source->request);
    free(source->context);
    free(source);
}

hepreco_status hepreco_source_next(hepreco_source *source, int64_t *n_events)
{
    hr_dataset_free(&source->conditions);
    free(source->context);
    source->context = NULL;
    hr_drop_outputs(source->in.setup.chain);
    fenv_t callers = hr_set_default_fenv();
    hepreco_status status = hr_next_chunk(&source->in.events, &source->in.chunk, &source->request.result->error);
    fesetenv(&callers);
    *n_events = source->in.chunk.n_events = status ? 0 : source->in.chunk.n_events;
    return status;
}

const char *hepreco_source_table_name(const hepreco_source *source, int index)
{
    return index >= 0 && index < source->in.chunk.tables.n ? source->in.chunk.tables.names[index] : NULL;
}

const hepreco_table *hepreco_source_table(hepreco_source *source, const char *name)
{
    const hr_kind *kind = source->in.setup.kind;
    const hr_frame *frame = name ? hr_dataset_find(&source->in.chunk.tables, name) : NULL;
    int place = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (frame || place < 0 || !source->in.setup.chain->conditions[place].rows.first_row)
        return frame ? &frame->table : NULL;
    hr_frame *copy = hr_dataset_frame(&source->conditions, kind->conditions[place].name);
    if (!copy->table.n_events &&
        hr_copy_conditions(copy, source->in.setup.chain, place, &source->request.result->error)) {
        hr_frame_free(copy);
        return NULL;
    }
    return &copy->table;
}

hepreco_chain *hepreco_source_chain(const hepreco_source *source) { return source->in.setup.chain; }

const char *hepreco_source_context(hepreco_source *source)
{
    const json_t *contexts = source->in.setup.contexts;
    if (source->context)
        return source->context;
    const hr_chain_setup *setup = &source->in.setup;
    const char *command = setup->simulator ? "simulate" : hr_json_string(setup->input_record, "command");
    json_t *context = json_pack("{ss ss}", "chain", setup->kind->name, "command", command[0] ? command : "reconstruct");
    if (json_object_update(context, json_array_get(contexts, json_array_size(contexts) - 1)) == 0)
        source->context = json_dumps(context, JSON_INDENT(2));
    json_decref(context);
    return source->context;
}

const char *hepreco_source_refusal(hepreco_source *source, int64_t event, bool *is_partial)
{
    const hr_chunk *chunk = &source->in.chunk;
    if (event < 0 || event >= chunk->n_events)
        return NULL;
    hr_event_mark mark = chunk->origins.at[event].mark;
    const char *cause = "it was so in an earlier run";
    for (const hr_frame *frame = chunk->tables.frames; frame < chunk->tables.frames + chunk->tables.n; frame++)
        if (hepreco_table_event_status(&frame->table, event) == HEPRECO_ERR_REFUSED) {
            mark = HR_EVENT_REFUSED;
            cause = frame->table.refusals[event].cause ? frame->table.refusals[event].cause : cause;
        }
    if (source->in.setup.chain->outputs[hr_last_stage(&source->in.setup)]) {
        mark = hr_mark_of(&source->in.events, chunk, event, &source->refusal);
        cause = source->refusal.message;
    }
    *is_partial = mark == HR_EVENT_PARTIAL;
    return mark == HR_EVENT_DONE ? NULL : cause;
}

hepreco_status hepreco_source_run(hepreco_source *source)
{
    hr_error *error = &source->request.result->error;
    if (!source->in.chunk.n_events)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the source has no chunk: call hepreco_source_next first");
    return hr_run_chunk(&source->in.events, &source->in.chunk, error);
}

/* ---- Writers ---- */

struct hepreco_writer {
    hepreco_source own; /* with no events: the context of a writer that is given no source */
    hr_output output;
    hr_error *error;
    int64_t n_events;
    hepreco_status status; /* of the first failure, after which nothing is written */
    bool is_finished, is_given_events;
};

static const hr_flag writer_flags[] = {{.shown = {"record", "FILE", "", 0, 0}}, {.tools = 0}};
static const hr_command writer_command = {{.name = "writer"}, HR_RECONSTRUCT, writer_flags, NULL};

static hepreco_status describe_own_context(hepreco_source *own, const hepreco_request *given, hr_error *error)
{
    HR_TRY(hr_read_request(&own->request, given, &writer_command, error));
    HR_TRY(hr_open_setup(&own->in.setup, &own->request, false, false, error));
    own->in.events.setup = &own->in.setup;
    HR_TRY(hr_enter_context(&own->in.setup, NULL, error));
    HR_TRY(hr_prepare_setup(&own->in.setup, error));
    return hr_record_context(&own->in.setup, NULL, error);
}

static hepreco_status open_writer(hepreco_writer *writer, const hepreco_request *given, hepreco_source *source)
{
    hr_error *error = writer->error;
    if (!source)
        HR_TRY(describe_own_context(source = &writer->own, given, error));
    if (!source->request.output)
        return hr_fail(error, HEPRECO_ERR_USAGE, "a writer needs the flag \"output\", which names its folder");
    if (source->request.resume)
        return hr_fail(error, HEPRECO_ERR_USAGE, "a writer cannot resume");
    const char *model = hr_flag_value(&source->request, "record");
    json_t *record = NULL;
    if (model)
        HR_TRY(hr_read_record(model, &record, error));
    hepreco_status status = hr_open_output(&writer->output, &source->in.events,
                                           model ? hr_json_string(record, "command") : "write", NULL, error);
    if (!status && record && json_object_update(writer->output.run, record))
        status = hr_out_of_memory(error);
    json_decref(record);
    return status ? status : hr_write_conditions(&writer->output, error);
}

hepreco_status hepreco_writer_open(hepreco_writer **writer, hepreco_request *request, hepreco_source *source)
{
    if (!writer || !request)
        return HEPRECO_ERR_USAGE;
    if (!(*writer = calloc(1, sizeof **writer)))
        return hr_out_of_memory(&request->result->error);
    (*writer)->error = &request->result->error;
    hepreco_status status = (*writer)->status = open_writer(*writer, request, source);
    if (status) {
        hepreco_writer_close(*writer);
        *writer = NULL;
    }
    return status;
}

static hepreco_status check_table(const hepreco_writer *writer, const char *name, const hepreco_table *table)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    hr_error *error = writer->error;
    if (!table || !name || !name[0] || name[strspn(name, letters)] ||
        strlen(name) >= sizeof writer->output.files.at->name)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "a writer needs a table, and a short name of letters, digits, _ and -");
    if (strcmp(name, hr_event_list.name) == 0 && !writer->is_given_events && json_object_size(writer->output.rows))
        return hr_fail(error, HEPRECO_ERR_USAGE, "the list of events must come before the other tables");
    if (!json_object_get(writer->output.rows, name) && writer->output.files.n >= HR_MAX_OUTPUTS - 1)
        return hr_fail(error, HEPRECO_ERR_USAGE, "a folder has room for %d tables", HR_MAX_OUTPUTS - 1);
    for (int c = 0; c < table->n_columns; c++)
        if (table->columns[c].device != HEPRECO_HOST)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s: the column '%s' is not on the host", name,
                           table->columns[c].name);
    return HEPRECO_OK;
}

static hepreco_status add_table(hepreco_writer *writer, const char *name, const hepreco_table *table)
{
    HR_TRY(hr_write_table(&writer->output, name, table, writer->error));
    const char *first = json_object_iter_key(json_object_iter(writer->output.rows));
    bool is_list = strcmp(name, hr_event_list.name) == 0;
    writer->is_given_events |= is_list;
    bool gives_list = !writer->is_given_events && first && strcmp(name, first) == 0;
    writer->n_events += is_list || gives_list ? table->n_events : 0;
    return gives_list ? hr_write_events(&writer->output, table, NULL, writer->error) : HEPRECO_OK;
}

static hepreco_status check_open(const hepreco_writer *writer)
{
    if (writer->status || writer->is_finished)
        return hr_fail(writer->error, HEPRECO_ERR_USAGE, "the writer has %s", writer->status ? "failed" : "finished");
    return HEPRECO_OK;
}

hepreco_status hepreco_writer_add(hepreco_writer *writer, const char *name, const hepreco_table *table)
{
    HR_TRY(check_open(writer));
    HR_TRY(check_table(writer, name, table));
    return writer->status = add_table(writer, name, table);
}

hepreco_status hepreco_writer_finish(hepreco_writer *writer)
{
    HR_TRY(check_open(writer));
    writer->is_finished = true;
    json_t *summary = json_pack("{sI sO}", "events", (json_int_t)writer->n_events, "rows", writer->output.rows);
    return writer->status = hr_finish_output(&writer->output, summary, writer->error);
}

void hepreco_writer_close(hepreco_writer *writer)
{
    if (!writer)
        return;
    hr_close_output(&writer->output, writer->is_finished || writer->status ? writer->status : HEPRECO_ERR_STOPPED);
    hr_close_setup(&writer->own.in.setup);
    hr_forget_record(&writer->own.request);
    free(writer);
}
