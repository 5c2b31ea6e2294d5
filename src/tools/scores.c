#include "tools/scores.h"

#include <string.h>

/* A copy of the table's columns in the schema's types. Refused events are no inefficiency, so it leaves out those that
 * `judged` has refused. */
static hepreco_status conform(const hepreco_table *table, const hr_schema *schema, const hepreco_table *judged,
                              hr_frame *copy, hr_error *error)
{
    for (const hr_column_spec *spec = schema->columns; spec < schema->columns + schema->n_columns; spec++)
        if (spec->role == HR_REQUIRED || hepreco_table_column(table, spec->name))
            HR_TRY(hr_frame_add_columns(copy, spec, 1, error));
    for (int64_t event = 0; event < table->n_events; event++)
        if (hepreco_table_event_status(judged, event) != HEPRECO_ERR_REFUSED)
            HR_TRY(hr_frame_append(copy, table, event, 1, error));
    return HEPRECO_OK;
}

static hepreco_status gather(const hepreco_chain *chain, const hr_dataset *set, const hr_schema *schemas, int n,
                             uint32_t optional, hr_dataset *copies, const hepreco_table **tables, hr_error *error)
{
    for (int t = 0; t < n; t++) {
        const hr_frame *frame = set ? hr_dataset_find(set, schemas[t].name) : NULL;
        const hepreco_table *table = frame ? &frame->table : set ? NULL : hepreco_output(chain, schemas[t].name);
        if (!table && !(optional & HR_BIT(t)))
            return hr_fail(error, HEPRECO_ERR_INPUT, "the scores need the %s", schemas[t].name);
        if (!table)
            continue;
        hr_frame *copy = hr_dataset_frame(copies, schemas[t].name);
        HR_TRY(conform(table, &schemas[t], chain->outputs[chain->kind->last_stage], copy, error));
        tables[t] = &copy->table;
    }
    return HEPRECO_OK;
}

hepreco_status hr_add_scores(hr_chain_setup *setup, const hr_dataset *truth, const hr_dataset *results, hr_error *error)
{
    const hr_scorer *scorer = setup->tools->scorer;
    const hepreco_chain *chain = setup->chain;
    if (!setup->scorer && !(setup->scorer = hr_create_tally(scorer, setup->scorer_settings)))
        return hr_out_of_memory(error);
    if (scorer->use_chain)
        scorer->use_chain(setup->scorer, chain);
    if ((setup->scorer->samples = setup->samples))
        HR_TRY(setup->samples->begin(setup->samples, truth, error));
    hr_dataset true_copies = {0}, found_copies = {0};
    const hepreco_table *true_tables[HR_MAX_TABLES] = {0}, *found_tables[HR_MAX_TABLES] = {0};
    bool failed = gather(chain, truth, scorer->truth, scorer->n_truth, scorer->optional_truth, &true_copies,
                         true_tables, error) ||
                  gather(chain, results, scorer->results, scorer->n_results, scorer->optional_results, &found_copies,
                         found_tables, error);
    for (int t = 0; t < scorer->n_results && !failed; t++)
        if (scorer->results[t].refusal)
            setup->scorer->refused = found_tables[t];
    failed = failed || scorer->add(setup->scorer, true_tables, found_tables, error);
    hr_dataset_free(&true_copies);
    hr_dataset_free(&found_copies);
    return failed ? error->status : HEPRECO_OK;
}

json_t *hr_list_scores(const hr_chain_setup *setup)
{
    hr_score scores[HR_MAX_SCORES];
    json_t *list = json_array();
    int n = setup->scorer ? setup->tools->scorer->summarise(setup->scorer, scores) : 0;
    for (const hr_score *score = scores; score < scores + n; score++)
        json_array_append_new(list, json_pack("{ss ss ss so sI sI sI ss}", "key", score->key, "meaning", score->meaning,
                                              "unit", score->unit, "value", hr_json_number(score->value), "count",
                                              (json_int_t)score->count, "of", (json_int_t)score->of, "entries",
                                              (json_int_t)score->entries, "cuts", score->cuts));
    return list;
}

json_t *hr_scores_as_json(const hr_chain_setup *setup)
{
    json_t *list = hr_list_scores(setup), *values = json_object(), *cuts = json_object(), *score;
    size_t i;
    json_array_foreach (list, i, score) {
        json_object_set(values, hr_json_string(score, "key"), json_object_get(score, "value"));
        json_object_set(cuts, hr_json_string(score, "key"), json_object_get(score, "cuts"));
    }
    json_object_set_new(values, "cuts", cuts);
    json_decref(list);
    return values;
}

static void print_score(FILE *text, const json_t *score, int width)
{
    const json_t *value = json_object_get(score, "value");
    bool is_percentage = strcmp(hr_json_string(score, "unit"), "%") == 0;
    fprintf(text, "%-*s ", width, hr_json_string(score, "key"));
    if (json_is_null(value))
        fprintf(text, "%10s", "-");
    else
        fprintf(text, is_percentage ? "%10.2f" : "%10.4g", json_real_value(value) * (is_percentage ? 100 : 1));
    fprintf(text, " %-6s %s", hr_json_string(score, "unit"), hr_json_string(score, "meaning"));
    if (hr_json_count(score, "of"))
        fprintf(text, " (%lld of %lld)", hr_json_count(score, "count"), hr_json_count(score, "of"));
    else if (hr_json_count(score, "entries"))
        fprintf(text, " (from %lld)", hr_json_count(score, "entries"));
    fputc('\n', text);
}

void hr_print_scores(FILE *text, const hr_chain_setup *setup)
{
    json_t *list = hr_list_scores(setup), *groups = json_object(), *score, *group;
    const char *cuts;
    size_t i, width = 0;
    json_array_foreach (list, i, score) {
        size_t length = strlen(hr_json_string(score, "key"));
        width = length > width ? length : width;
        cuts = hr_json_string(score, "cuts");
        if (!json_object_get(groups, cuts))
            json_object_set_new(groups, cuts, json_array());
        json_array_append(json_object_get(groups, cuts), score);
    }
    json_object_foreach (groups, cuts, group) {
        fprintf(text, "\n%s:\n", cuts);
        json_array_foreach (group, i, score)
            print_score(text, score, (int)width);
    }
    json_decref(groups);
    json_decref(list);
}
