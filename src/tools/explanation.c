#include "tools/explanation.h"

#include "tools/json.h"

#include <inttypes.h>

typedef struct {
    const char *stage, *cut;
    int order; /* of the stage in the chain */
    int64_t count;
} cause;

typedef struct {
    const hr_explainer *explainer;
    hr_truth_source *source;
    const hr_explanation_request *request;
    hr_chunk event;
    hr_explanations explanations; /* of that event */
    HR_LIST(cause) causes;
    json_t *listed, *refused;
    int64_t n_particles, n_found;
} inquiry;

static json_t *explanation_as_json(const hr_explanation *explanation)
{
    json_t *object = json_pack("{sI sI so so sb sb ss}", "event", (json_int_t)explanation->event, "particle",
                               (json_int_t)explanation->particle, "pt", hr_json_number(explanation->pt), "eta",
                               hr_json_number(explanation->eta), "findable", explanation->is_findable, "found",
                               !explanation->stage, "place", explanation->place);
    if (explanation->stage)
        json_object_update_new(object, json_pack("{ss ss so so}", "stage", explanation->stage, "cut", explanation->cut,
                                                 "value", hr_json_number(explanation->value), "limit",
                                                 hr_json_number(explanation->limit)));
    return object;
}

static bool count_cause(inquiry *run, const hr_explanation *explanation)
{
    for (cause *known = run->causes.at; known && known < run->causes.at + run->causes.n; known++)
        if (strcmp(known->stage, explanation->stage) == 0 && strcmp(known->cut, explanation->cut) == 0) {
            known->count++;
            return true;
        }
    const hr_kind *kind = run->source->setup.kind;
    return hr_append(&run->causes, (cause){explanation->stage, explanation->cut,
                                           hr_find_schema(kind->tables, kind->n_tables, explanation->stage), 1});
}

static hepreco_status take_explanation(inquiry *run, const hr_explanation *explanation, hr_error *error)
{
    run->n_particles++;
    run->n_found += !explanation->stage;
    if (explanation->stage && !count_cause(run, explanation))
        return hr_out_of_memory(error);
    if (run->request->is_summary || !(explanation->stage || run->request->has_particle))
        return HEPRECO_OK;
    if (json_array_append_new(run->listed, explanation_as_json(explanation)))
        return hr_out_of_memory(error);
    return HEPRECO_OK;
}

static hepreco_status explain_event(inquiry *run, hr_error *error)
{
    const hr_chain_setup *setup = &run->source->setup;
    hepreco_chain *chain = setup->chain;
    HR_TRY(hr_run_stage(&run->source->events, &run->event, run->explainer->last_stage, error));
    if (hepreco_refusal(chain, 0)) {
        json_t *refusal =
            json_pack("{sI so}", "event", (json_int_t)hepreco_table_event_number(&run->event.tables.frames[0].table, 0),
                      "reason", hr_json_text(hepreco_refusal(chain, 0)));
        return json_array_append_new(run->refused, refusal) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
    }
    run->explanations.n = 0;
    HR_TRY(run->explainer->add_explanations(chain, &run->event.tables, setup->scorer_settings,
                                            run->request->has_particle ? &run->request->particle : NULL,
                                            &run->explanations, error));
    for (int64_t i = 0; i < run->explanations.n; i++)
        HR_TRY(take_explanation(run, &run->explanations.at[i], error));
    return HEPRECO_OK;
}

static int by_stage_and_count(const void *first, const void *second)
{
    const cause *a = first, *b = second;
    if (a->order != b->order)
        return a->order - b->order;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->cut, b->cut);
}

static hepreco_status sum_up(inquiry *run, json_t *result, hr_error *error)
{
    int64_t n_refused = (int64_t)json_array_size(run->refused);
    if (run->request->has_particle && !run->n_particles && !n_refused)
        return hr_fail(error, HEPRECO_ERR_USAGE, "no event has a particle %" PRId64, run->request->particle);
    if (run->causes.n)
        qsort(run->causes.at, (size_t)run->causes.n, sizeof *run->causes.at, by_stage_and_count);
    json_t *causes = json_array();
    for (int64_t i = 0; i < run->causes.n; i++) {
        const cause *one = &run->causes.at[i];
        json_array_append_new(
            causes, json_pack("{ss ss sI}", "stage", one->stage, "cut", one->cut, "lost", (json_int_t)one->count));
    }
    json_t *sums = json_pack("{sI sI sI so sO sO}", "events", (json_int_t)(run->source->events.n_events - n_refused),
                             "studied", (json_int_t)run->n_particles, "found", (json_int_t)run->n_found, "causes",
                             causes, "particles", run->listed, "refused", run->refused);
    return json_object_update_new(result, sums) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status explain_all(inquiry *run, json_t *result, hr_error *error)
{
    hepreco_chain *chain = run->source->setup.chain;
    for (;;) {
        HR_TRY(hr_next_true_event(run->source, &run->event, error));
        if (!run->event.n_events)
            return sum_up(run, result, error);
        for (const char *const(*option)[2] = run->explainer->options; (*option)[0]; option++)
            if (strcmp(hr_json_string(chain->choices, (*option)[0]), (*option)[1]) != 0)
                HR_TRY(hr_chain_status(chain, hepreco_set(chain, (*option)[0], (*option)[1]), error));
        HR_TRY(explain_event(run, error));
    }
}

hepreco_status hr_explain(const hr_explainer *explainer, hr_truth_source *source, const hr_explanation_request *request,
                          json_t *result, hr_error *error)
{
    inquiry run = {explainer, source, request, .listed = json_array(), .refused = json_array()};
    hepreco_status status = explain_all(&run, result, error);
    hr_free_chunk(&run.event);
    free(run.explanations.at);
    free(run.causes.at);
    json_decref(run.listed);
    json_decref(run.refused);
    return status;
}
