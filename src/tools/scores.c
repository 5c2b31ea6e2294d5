#include "tools/scores.h"

#include <inttypes.h>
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
    failed = failed || hr_tally_events(scorer, setup->scorer, true_tables, found_tables, error);
    hr_dataset_free(&true_copies);
    hr_dataset_free(&found_copies);
    return failed ? error->status : HEPRECO_OK;
}

int hr_summarise(const hr_chain_setup *setup, hr_score scores[HR_MAX_SCORES])
{
    return setup->scorer ? setup->tools->scorer->summarise(setup->scorer, scores) : 0;
}

json_t *hr_list_scores(const hr_chain_setup *setup)
{
    hr_score scores[HR_MAX_SCORES];
    json_t *list = json_array();
    for (const hr_score *score = scores, *end = scores + hr_summarise(setup, scores); score < end; score++)
        json_array_append_new(list, json_pack("{ss ss ss so sI sI sI ss}", "key", score->key, "meaning", score->meaning,
                                              "unit", score->unit, "value", hr_json_number(score->value), "count",
                                              (json_int_t)score->count, "of", (json_int_t)score->of, "entries",
                                              (json_int_t)score->entries, "cuts", score->cuts));
    return list;
}

json_t *hr_scores_as_json(const hr_chain_setup *setup)
{
    hr_score scores[HR_MAX_SCORES];
    json_t *values = json_object(), *cuts = json_object();
    for (const hr_score *score = scores, *end = scores + hr_summarise(setup, scores); score < end; score++) {
        json_object_set_new(values, score->key, hr_json_number(score->value));
        json_object_set_new(cuts, score->key, json_string(score->cuts));
    }
    json_object_set_new(values, "cuts", cuts);
    return values;
}

static void print_score(FILE *text, const hr_score *score, int width)
{
    bool is_percentage = strcmp(score->unit, "%") == 0;
    fprintf(text, "%-*s ", width, score->key);
    if (!isfinite(score->value))
        fprintf(text, "%10s", "-");
    else
        fprintf(text, is_percentage ? "%10.2f" : "%10.4g", score->value * (is_percentage ? 100 : 1));
    fprintf(text, " %-6s %s", score->unit, score->meaning);
    if (score->of)
        fprintf(text, " (%" PRId64 " of %" PRId64 ")", score->count, score->of);
    else if (score->entries)
        fprintf(text, " (from %" PRId64 ")", score->entries);
    fputc('\n', text);
}

void hr_print_scores(FILE *text, const hr_chain_setup *setup)
{
    hr_score scores[HR_MAX_SCORES];
    bool is_printed[HR_MAX_SCORES] = {false};
    int n = hr_summarise(setup, scores), width = 0;
    for (int i = 0; i < n; i++)
        width = (int)fmax(width, (double)strlen(scores[i].key));
    for (int first = 0; first < n; first++) {
        if (is_printed[first])
            continue;
        fprintf(text, "\n%s:\n", scores[first].cuts);
        for (int i = first; i < n; i++)
            if (strcmp(scores[i].cuts, scores[first].cuts) == 0) {
                print_score(text, &scores[i], width);
                is_printed[i] = true;
            }
    }
}
