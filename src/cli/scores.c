#include "cli/scores.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A copy of the table's columns in the schema's types. */
static hepreco_status conform(const hepreco_table *table, const hr_schema *schema, hr_frame *copy, hr_error *error)
{
    for (const hr_column_spec *spec = schema->columns; spec < schema->columns + schema->n_columns; spec++)
        if (spec->role == HR_REQUIRED || hepreco_table_column(table, spec->name))
            HR_TRY(hr_frame_add_columns(copy, spec, 1, error));
    return hr_frame_append(copy, table, 0, table->n_events, error);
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
        HR_TRY(conform(table, &schemas[t], copy, error));
        tables[t] = &copy->table;
    }
    return HEPRECO_OK;
}

hepreco_status hr_add_scores(hr_task *task, const hr_dataset *truth, const hr_dataset *results, hr_error *error)
{
    const hr_scorer *scorer = task->frontend->scorer;
    const hepreco_chain *chain = task->session.chain;
    if (!task->scorer)
        HR_TRY(scorer->create(&task->scorer, chain, task->scorer_settings, error));
    if (task->samples && scorer->keep_samples) {
        scorer->keep_samples(task->scorer, task->samples);
        HR_TRY(task->samples->begin(task->samples, truth, error));
    }
    hr_dataset true_copies = {0}, found_copies = {0};
    const hepreco_table *true_tables[HR_MAX_TABLES] = {0}, *found_tables[HR_MAX_TABLES] = {0};
    bool failed = gather(chain, truth, scorer->truth, scorer->n_truth, scorer->optional_truth, &true_copies,
                         true_tables, error) ||
                  gather(chain, results, scorer->results, scorer->n_results, scorer->optional_results, &found_copies,
                         found_tables, error) ||
                  scorer->add(task->scorer, true_tables, found_tables, error);
    hr_dataset_free(&true_copies);
    hr_dataset_free(&found_copies);
    return failed ? error->status : HEPRECO_OK;
}

void hr_print_scores(const hr_task *task)
{
    hr_score scores[HR_MAX_SCORES];
    int n = task->scorer ? task->frontend->scorer->summarise(task->scorer, scores) : 0, width = 0;
    for (int i = 0; i < n; i++)
        width = (int)strlen(scores[i].key) > width ? (int)strlen(scores[i].key) : width;
    for (const hr_score *score = scores; score < scores + n; score++) {
        bool is_percentage = strcmp(score->unit, "%") == 0;
        printf("%-*s ", width, score->key);
        if (isnan(score->value))
            printf("%9s", "-");
        else
            printf(is_percentage ? "%9.2f" : "%9.4g", score->value * (is_percentage ? 100 : 1));
        printf(" %-6s %s", score->unit, score->meaning);
        if (score->of)
            printf(" (%" PRId64 " of %" PRId64 ")", score->count, score->of);
        putchar('\n');
    }
}

json_t *hr_scores_as_json(const hr_task *task)
{
    hr_score scores[HR_MAX_SCORES];
    json_t *object = json_object();
    for (int i = 0, n = task->scorer ? task->frontend->scorer->summarise(task->scorer, scores) : 0; i < n; i++)
        json_object_set_new(object, scores[i].key,
                            isfinite(scores[i].value) ? json_real(scores[i].value) : json_null());
    return object;
}
