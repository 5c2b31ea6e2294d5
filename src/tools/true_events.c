#include "tools/true_events.h"

#include "io/context.h"
#include "io/table_feed.h"

static hepreco_status open_next_input(hr_truth_source *source, hr_error *error)
{
    hr_task *task = &source->task;
    task->session.input_number = source->n_opened;
    const char *path = task->arguments->inputs[source->n_opened++];
    HR_TRY(hr_enter_context(task, path, error));
    if (task->frontend->open_truth)
        HR_TRY(task->frontend->open_truth(&task->session, path, &source->feed, error));
    if (!source->feed)
        HR_TRY(hr_open_tables(path, source->tables, source->n_tables, 0, task->session.input_number, &source->feed,
                              error));
    return hr_complete_context(task, path, error);
}

hepreco_status hr_open_truth_source(hr_truth_source *source, const hr_arguments *arguments, const hr_schema *tables,
                                    int n_tables, hr_error *error)
{
    enum { SIMULATED_EVENTS = 4 };
    hr_task *task = &source->task;
    *source = (hr_truth_source){
        .tables = tables, .n_tables = n_tables, .most_events = arguments->n_inputs ? INT64_MAX : SIMULATED_EVENTS};
    if (arguments->events >= 0)
        source->most_events = (int64_t)arguments->events;
    HR_TRY(hr_open_task(task, arguments, !arguments->n_inputs, true, error));
    if (arguments->n_inputs)
        return open_next_input(source, error);
    HR_TRY(hr_enter_context(task, NULL, error));
    return hr_complete_context(task, NULL, error);
}

void hr_close_truth_source(hr_truth_source *source)
{
    if (source->feed)
        source->feed->close(source->feed);
    hr_close_task(&source->task);
}

hepreco_status hr_next_true_event(hr_truth_source *source, hr_dataset *event, bool *ended, hr_error *error)
{
    const hr_task *task = &source->task;
    hr_dataset_free(event);
    *ended = source->n_events >= source->most_events;
    if (*ended)
        return HEPRECO_OK;
    if (task->simulator)
        return task->frontend->simulator->add_event(task->simulator, (uint64_t)task->arguments->seed,
                                                    source->n_events++, event, error);
    for (;;) {
        HR_TRY(source->feed->next(source->feed, event, ended, error));
        source->n_events += !*ended;
        if (!*ended || source->n_opened == task->arguments->n_inputs)
            return HEPRECO_OK;
        source->feed->close(source->feed);
        source->feed = NULL;
        hr_dataset_free(event);
        HR_TRY(open_next_input(source, error));
    }
}

hepreco_status hr_run_true_event(hr_truth_source *source, const hr_dataset *event, const char *stage, hr_error *error)
{
    hepreco_chain *chain = source->task.session.chain;
    const char *name = source->tables[0].name;
    const hr_frame *input = hr_dataset_find(event, name);
    hepreco_status status = hepreco_input(chain, name, &input->table);
    status = hr_chain_status(chain, status ? status : hepreco_run(chain, stage), error);
    if (status == HEPRECO_ERR_INPUT && error->table && source->feed) {
        const char *file = source->feed->file ? source->feed->file(source->feed, name) : NULL;
        return hr_blame_line(error, input, file ? file : source->task.arguments->inputs[source->n_opened - 1]);
    }
    return status == HEPRECO_ERR_REFUSED ? HEPRECO_OK : status;
}
