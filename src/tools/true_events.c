#include "tools/true_events.h"

#include "io/record.h"

void hr_choose_chain(hepreco_request *request)
{
    json_t *record = NULL;
    if (!request->tools && request->n_inputs)
        hr_find_record(request->inputs[0], NULL, &record, &(hr_error){0});
    const hr_chain_tools *recorded = hr_find_chain_tools(hr_text_in(record, "chain"));
    request->tools = request->tools ? request->tools : recorded ? recorded : hr_all_chain_tools[0];
    json_decref(record);
}

hepreco_status hr_open_truth_source(hr_truth_source *source, const hepreco_request *request, const hr_schema *tables,
                                    int n_tables, hr_error *error)
{
    enum { SIMULATED_EVENTS = 4 };
    *source = (hr_truth_source){0};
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

void hr_close_truth_source(hr_truth_source *source)
{
    hr_close_source(&source->events);
    hr_close_setup(&source->setup);
}

hepreco_status hr_next_true_event(hr_truth_source *source, hr_chunk *event, hr_error *error)
{
    HR_TRY(hr_tell_progress(source->setup.request, "events", source->events.n_events, 0, error));
    return hr_next_chunk(&source->events, event, error);
}
