#include "io/losses.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LISTED = 1000, MOST_TOLD = 100, MOST_LAYERS = 64 };

void hr_free_losses(hr_losses *losses)
{
    json_decref(losses->listed);
    json_decref(losses->inputs);
    *losses = (hr_losses){0};
}

static bool make_room(hr_losses *losses)
{
    losses->listed = losses->listed ? losses->listed : json_array();
    losses->inputs = losses->inputs ? losses->inputs : json_object();
    return losses->listed && losses->inputs;
}

static void judge_input(hr_losses *losses, const char *place, json_t *verdict)
{
    if (json_is_true(verdict) || !json_object_get(losses->inputs, place))
        json_object_set(losses->inputs, place, verdict);
}

hepreco_status hr_count_refusals(hr_losses *losses, const hr_event_source *source, const hr_chunk *chunk,
                                 hr_error *error)
{
    if (!make_room(losses))
        return hr_out_of_memory(error);
    const hepreco_table *last = hr_last_table(source->setup, chunk);
    for (int64_t event = 0, judged = -1; event < chunk->n_events; event++) {
        hr_error why;
        hr_event_mark mark = hr_mark_of(source, chunk, event, &why);
        int32_t input = chunk->origins.at[event].input;
        if (mark == HR_EVENT_DONE && input == judged)
            continue;
        bool is_bad = mark != HR_EVENT_DONE && why.status == HEPRECO_ERR_INPUT;
        json_t *reason = mark == HR_EVENT_DONE ? NULL : hr_json_text(why.message);
        char place[16];
        snprintf(place, sizeof place, "%" PRId32, input);
        judge_input(losses, place, is_bad ? reason : json_true());
        judged = is_bad ? judged : input;
        losses->n_refused += mark != HR_EVENT_DONE;
        losses->n_partial += mark == HR_EVENT_PARTIAL;
        if (reason && json_array_size(losses->listed) < MOST_LISTED)
            json_array_append_new(losses->listed,
                                  json_pack("{sI ss sO}", "event", (json_int_t)hepreco_table_event_number(last, event),
                                            "status", mark == HR_EVENT_PARTIAL ? "partial" : "refused", "reason",
                                            reason));
        json_decref(reason);
    }
    return HEPRECO_OK;
}

json_t *hr_losses_as_json(const hr_losses *losses)
{
    return json_pack("{sI sI so sO* ss*}", "refused", (json_int_t)losses->n_refused, "partly_refused",
                     (json_int_t)losses->n_partial, "refusals",
                     losses->listed ? json_incref(losses->listed) : json_array(), "good_inputs", losses->inputs,
                     "emptiness", losses->emptiness.status ? losses->emptiness.message : NULL);
}

void hr_add_losses(hr_losses *losses, const json_t *others)
{
    const char *place;
    json_t *value;
    size_t i;
    make_room(losses);
    losses->n_refused += hr_json_count(others, "refused");
    losses->n_partial += hr_json_count(others, "partly_refused");
    json_array_foreach (json_object_get(others, "refusals"), i, value)
        if (json_array_size(losses->listed) < MOST_LISTED)
            json_array_append(losses->listed, value);
    json_object_foreach (json_object_get(others, "good_inputs"), place, value)
        judge_input(losses, place, value);
    if (!losses->emptiness.status && json_object_get(others, "emptiness"))
        hr_fail(&losses->emptiness, HEPRECO_ERR_INPUT, "%s", hr_json_string(others, "emptiness"));
}

void hr_tell_refusals(hr_losses *losses, const hepreco_request *request, bool is_last)
{
    for (; losses->n_told < json_array_size(losses->listed) && losses->n_told < MOST_TOLD; losses->n_told++) {
        const json_t *refusal = json_array_get(losses->listed, losses->n_told);
        hr_tell(request, HEPRECO_WARNING, "event %lld was %srefused: %s", hr_json_count(refusal, "event"),
                strcmp(hr_json_string(refusal, "status"), "partial") == 0 ? "partly " : "",
                hr_json_string(refusal, "reason"));
    }
    if (is_last && losses->n_refused > (int64_t)losses->n_told)
        hr_tell(request, HEPRECO_WARNING, "%" PRId64 " more events were refused: the list of events marks them all",
                losses->n_refused - (int64_t)losses->n_told);
}

hepreco_status hr_check_inputs_had_events(const hr_losses *losses, hr_error *error)
{
    const char *place;
    json_t *verdict;
    json_object_foreach (losses->inputs, place, verdict)
        if (json_is_string(verdict))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s", json_string_value(verdict));
    return HEPRECO_OK;
}

/* Appends to the text those of the description's layers that have no row. */
static void name_empty_layers(char *text, size_t bytes, const hepreco_chain *chain, const char *name,
                              const hepreco_table *table)
{
    const hepreco_column *layer = table ? hepreco_table_column(table, "layer") : NULL;
    if (!layer || !table->n_rows)
        return;
    bool has_rows[MOST_LAYERS] = {false};
    for (int64_t row = 0; row < table->n_rows; row++) {
        long double value = hr_column_value(layer, row);
        if (value >= 0 && value < MOST_LAYERS)
            has_rows[(int)value] = true;
    }
    char list[4 * MOST_LAYERS + 1] = "";
    int n = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(chain->description, "layers")) && i < MOST_LAYERS; i++)
        if (!has_rows[i])
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%zu", n++ ? ", " : "", i);
    if (n)
        snprintf(text, bytes, "; layer%s %s %s no %s", n == 1 ? "" : "s", list, n == 1 ? "has" : "have", name);
}

void hr_explain_emptiness(hr_losses *losses, const hr_event_source *source, const hr_chunk *chunk)
{
    const hr_chain_setup *setup = source->setup;
    const hr_kind *kind = setup->kind;
    hepreco_chain *chain = setup->chain;
    char layers[HR_MESSAGE_BYTES / 2] = "";
    const char *before = NULL;
    int64_t n_before = 0;
    for (int t = 0; t <= hr_last_stage(setup); t++) {
        const hr_frame *input = hr_chunk_input(setup, chunk, t);
        const char *name = kind->tables[t].name;
        if (!input && (!before || !kind->tables[t].needs))
            continue;
        hepreco_status status = input ? HEPRECO_OK : hr_run_stage(source, chunk, name, &(hr_error){0});
        const hepreco_table *table = input ? &input->table : status ? NULL : chain->outputs[t];
        if (!table)
            continue;
        if (strcmp(name, setup->tools->input) == 0)
            name_empty_layers(layers, sizeof layers, chain, name, table);
        if (!table->n_rows && !before)
            return; /* events with no rows say nothing of the others */
        if (!table->n_rows) {
            hr_fail(&losses->emptiness, HEPRECO_ERR_INPUT,
                    "in the first %" PRId64 " event%s, %" PRId64 " %s gave no %s (detector %s, preset %s)%s",
                    chunk->n_events, chunk->n_events == 1 ? "" : "s", n_before, before, name,
                    hr_json_string(chain->description, "name"), chain->common.preset, layers);
            return;
        }
        before = name, n_before = table->n_rows;
    }
}
