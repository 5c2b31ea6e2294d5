#include "tools/compare/comparison.h"

#include "core/job_limits.h"
#include "io/record.h"

#include <inttypes.h>

/* Sets the kind, and returns a bit for each of its tables that is compared. */
static uint32_t choose_tables(hr_comparison *run, json_t *result)
{
    const hr_compared_output *outputs = run->outputs;
    int k = 0;
    while (k < HR_N_KINDS && !(outputs[0].tables[k] & outputs[1].tables[k]))
        k++;
    if (k == HR_N_KINDS)
        return 0;
    run->kind = hr_kinds[k];
    json_object_set_new(result, "chain", json_string(run->kind->name));
    uint32_t common = outputs[0].tables[k] & outputs[1].tables[k];
    uint32_t not_compared = 0;
    for (int t = 0; t < run->kind->n_tables; t++)
        not_compared |= run->kind->tables[t].refusal ? HR_BIT(t) : 0;
    common &= ~not_compared;
    if (outputs[0].is_file || outputs[1].is_file) { /* a file that may be several is the last of them */
        while (common & (common - 1))
            common &= common - 1;
        return common;
    }
    for (int side = 0; side < 2; side++)
        for (int t = 0; t < run->kind->n_tables; t++)
            if (outputs[side].tables[k] & ~common & ~not_compared & HR_BIT(t))
                json_array_append_new(json_object_get(result, side ? "only_in_b" : "only_in_a"),
                                      json_string(run->kind->tables[t].name));
    return common;
}

static bool holds(const hr_comparison *run, int side, const char *name)
{
    char path[PATH_MAX];
    return hr_find_table(path, run->outputs[side].path, name);
}

/* Adds to `tables` those that the records of two folders list and their chain lacks, such as a plug-in's. */
static hepreco_status choose_added_tables(hr_comparison *run, uint32_t *tables, json_t *result, hr_error *error)
{
    const char *stage = run->request->stage, *name;
    for (int side = 0; side < 2 && !run->outputs[0].is_file && !run->outputs[1].is_file; side++) {
        hr_find_record(run->outputs[side].path, NULL, &run->records[side], &(hr_error){0});
        const json_t *record = run->records[side], *n_rows;
        const hr_kind *kind = hr_find_kind(hr_json_string(record, "chain"));
        if (!kind || (run->kind && strcmp(run->kind->name, kind->name) != 0) ||
            strcmp(hr_json_string(record, "command"), "simulate") == 0)
            continue;
        json_object_foreach (json_object_get(record, "rows"), name, n_rows) {
            kind = run->kind ? run->kind : kind;
            if (hr_find_schema(kind->tables, kind->n_tables, name) >= 0 || (stage && strcmp(stage, name) != 0) ||
                strchr(name, '/') || !holds(run, side, name))
                continue;
            if (!holds(run, !side, name)) {
                json_array_append_new(json_object_get(result, side ? "only_in_b" : "only_in_a"), json_string(name));
                continue;
            }
            if (kind->n_tables == HR_MAX_TABLES)
                return hr_fail(error, HEPRECO_ERR_INPUT, "%s has too many tables: name one with --stage",
                               run->outputs[side].path);
            run->with_added = *kind;
            run->with_added.tables = memmove(run->tables, kind->tables, sizeof(hr_schema) * (size_t)kind->n_tables);
            *tables |= HR_BIT(run->with_added.n_tables);
            run->tables[run->with_added.n_tables++] = (hr_schema){.name = name};
            run->kind = &run->with_added;
            json_object_set_new(result, "chain", json_string(kind->name));
        }
    }
    return HEPRECO_OK;
}

static hepreco_status nothing_in_common(hr_comparison *run, hr_error *error)
{
    char contents[2][200];
    bool are_files = run->outputs[0].is_file && run->outputs[1].is_file;
    for (int side = 0; side < 2; side++) {
        hr_recognise_compared(&run->outputs[side], NULL, NULL);
        hr_describe_compared(&run->outputs[side], contents[side], sizeof contents[side]);
    }
    const char *chain = run->request->chain, *stage = run->request->stage;
    return hr_fail(
        error, HEPRECO_ERR_INPUT, "they have no %s%s%s in common: %s has %s, and %s has %s%s", chain ? chain : "",
        chain ? " " : "", stage ? stage : "table", run->outputs[0].path, contents[0], run->outputs[1].path, contents[1],
        are_files ? "; tracks need the column 'hits', vertices 'z' and crystals 'id', or name others with --key" : "");
}

static hepreco_status check_lists(const hr_comparison *run, hr_error *error)
{
    const hr_compared_output *outputs = run->outputs;
    for (int side = 0; side < 2 && outputs[0].lists_events && outputs[1].lists_events; side++)
        for (int64_t i = 0; i < outputs[side].events.n && run->request->events == HR_SAME_EVENTS; i++)
            if (!hr_has_event(&outputs[!side], outputs[side].events.at[i]))
                return hr_other_events(run, side, outputs[side].events.at[i], error);
    return HEPRECO_OK;
}

/* A misspelt name must not pass for a tolerance. */
static hepreco_status check_names(const hr_comparison *run, hr_error *error)
{
    const hr_comparison_request *request = run->request;
    for (int i = 0; i < HR_MAX_TOLERANCES; i++) {
        const char *names[] = {request->ignored[i], request->tolerances.limits[i].column};
        for (int k = 0; k < HR_COUNT(names); k++)
            if (names[k] && !json_object_get(run->seen_columns, names[k]))
                return hr_fail(error, HEPRECO_ERR_USAGE, "none of these tables has a column '%s'", names[k]);
    }
    return HEPRECO_OK;
}

static hepreco_status list_refusals(hr_comparison *run, json_t *list, hr_error *error)
{
    for (int t = 0; run->kind && t < run->kind->n_tables; t++)
        for (int side = 0; side < 2 && run->kind->tables[t].refusal; side++)
            HR_TRY(hr_read_refused_parts(&run->outputs[side], &run->kind->tables[t], error));
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < run->outputs[side].refusals.n; i++) {
            hr_refusal_mark mark = run->outputs[side].refusals.at[i];
            json_t *entry = json_pack("{ss sI}", "in", side ? "B" : "A", "event", (json_int_t)mark.event);
            if (mark.part != HR_WHOLE_EVENT)
                json_object_set_new(entry, hr_part_column(run->kind), json_integer(mark.part));
            if (json_array_append_new(list, entry) != 0)
                return hr_out_of_memory(error);
        }
    return HEPRECO_OK;
}

typedef struct {
    hr_stage_comparison *at;
    int n;
    hr_event_order order;
    hr_event_numbers scanned;
} stage_list;

static hepreco_status find_order(hr_comparison *run, stage_list *stages, hr_error *error)
{
    for (int side = 0; side < 2; side++)
        if (run->outputs[side].listed.n)
            HR_TRY(hr_merge_order(&stages->order, &run->outputs[side].listed, error));
    for (int i = 0; i < 2 * stages->n && !stages->order.is_lost; i++) {
        char file[PATH_MAX];
        int place = stages->at[i / 2].place;
        hr_file_of_compared(&run->outputs[i % 2], place < 0 ? NULL : &run->kind->tables[place], file);
        stages->order.is_lost = !hr_scan_events(run->request->given, file, &stages->scanned);
        if (stages->order.is_lost || !stages->scanned.n)
            continue;
        HR_TRY(hr_add_events(&run->outputs[i % 2], stages->scanned.at, stages->scanned.n, error));
        HR_TRY(hr_merge_order(&stages->order, &stages->scanned, error));
    }
    return HEPRECO_OK;
}

/* An event at a time if the files allow it, and else a table at a time. */
static hepreco_status compare_stages(hr_comparison *run, stage_list *stages, json_t *results, hr_error *error)
{
    HR_TRY(find_order(run, stages, error));
    int64_t n_events = stages->order.is_lost ? 0 : stages->order.events.n;
    for (int64_t e = 0; e < n_events; e++) {
        HR_TRY(hr_tell_progress(run->request->given, "events", e, n_events, error));
        for (int s = 0; s < stages->n; s++)
            HR_TRY(hr_compare_rows(run, &stages->at[s], &stages->order.events.at[e], error));
    }
    for (int s = 0; s < stages->n; s++) {
        if (!n_events)
            HR_TRY(hr_compare_rows(run, &stages->at[s], NULL, error));
        HR_TRY(hr_finish_stage(run, &stages->at[s], results, error));
        hr_free_stage(&stages->at[s]);
    }
    return HEPRECO_OK;
}

static hepreco_status conclude(const hr_comparison *run, json_t *result, hr_error *error)
{
    const hr_compared_output *a = &run->outputs[0], *b = &run->outputs[1];
    int64_t n_common = 0, n_compared = 0, n_objects = 0;
    for (const int64_t *event = a->events.at; event < a->events.at + a->events.n; event++) {
        n_common += hr_has_event(b, *event);
        n_compared += hr_has_event(b, *event) && !hr_is_refused(a, *event, HR_WHOLE_EVENT) &&
                      !hr_is_refused(b, *event, HR_WHOLE_EVENT);
    }
    if (!n_common && run->request->events == HR_COMMON_EVENTS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s and %s have no event in common", a->path, b->path);
    bool is_identical = true, is_complete = true, has_refusals = a->refusals.n || b->refusals.n;
    json_t *stage, *first = json_null();
    size_t i;
    json_array_foreach (json_object_get(result, "stages"), i, stage) {
        is_identical &= json_is_true(json_object_get(stage, "identical"));
        is_complete &= json_is_true(json_object_get(stage, "complete"));
        n_objects += hr_json_count(stage, "matched") + hr_json_count(stage, "missing") + hr_json_count(stage, "extra");
        first = json_is_null(first) ? json_object_get(stage, "first_difference") : first;
    }
    if (has_refusals && !n_objects) {
        const hr_compared_output *refuser = a->refusals.n ? a : b;
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "nothing is left to compare without what was refused, starting with event %" PRId64 " of %s",
                       refuser->refusals.at[0].event, refuser->path);
    }
    json_t *verdict = json_pack("{sI sb sb sb sO}", "events", (json_int_t)n_compared, "passes",
                                json_is_null(first) && is_complete, "complete", is_complete, "identical",
                                is_identical && is_complete && !has_refusals, "first_difference", first);
    return json_object_update_new(result, verdict) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status compare_all(hr_comparison *run, stage_list *stages, json_t *result, hr_error *error)
{
    const hr_comparison_request *request = run->request;
    json_t *start = json_pack("{so so sn s[] s[] s[] sO s[]}", "a", hr_json_text(request->paths[0]), "b",
                              hr_json_text(request->paths[1]), "chain", "only_in_a", "only_in_b", "refused", "notes",
                              run->notes, "stages");
    if (json_object_update_new(result, start) != 0 || !stages->at || !run->seen_columns)
        return hr_out_of_memory(error);
    for (int side = 0; side < 2; side++) {
        HR_TRY(hr_open_compared(&run->outputs[side], request->given, request->paths[side], error));
        hr_recognise_compared(&run->outputs[side], request->chain, request->stage);
    }
    uint32_t tables = choose_tables(run, result);
    HR_TRY(choose_added_tables(run, &tables, result, error));
    if (!tables && !request->stage && run->outputs[0].is_file != run->outputs[1].is_file) {
        hr_widen_compared(&run->outputs[run->outputs[1].is_file]);
        tables = choose_tables(run, result);
    }
    if (!tables && !(request->keys[0] && run->outputs[0].is_file && run->outputs[1].is_file))
        return nothing_in_common(run, error);
    if (request->keys[0] && tables & (tables - 1))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--key is for one table: choose it with --stage");
    HR_TRY(check_lists(run, error));
    HR_TRY(list_refusals(run, json_object_get(result, "refused"), error));
    for (int t = -1; t < HR_MAX_TABLES; t++)
        if (t < 0 ? !tables : tables & HR_BIT(t))
            stages->at[stages->n++].place = t;
    HR_TRY(compare_stages(run, stages, json_object_get(result, "stages"), error));
    HR_TRY(check_names(run, error));
    return conclude(run, result, error);
}

hepreco_status hr_compare(const hr_comparison_request *request, json_t *result, hr_error *error)
{
    hr_comparison run = {request, .seen_columns = json_object(), .notes = json_array(),
                         .workers = hr_workers_create(hr_default_threads())};
    stage_list stages = {.at = calloc(HR_MAX_TABLES, sizeof *stages.at)};
    hepreco_status status = compare_all(&run, &stages, result, error);
    for (int s = 0; s < stages.n; s++)
        hr_free_stage(&stages.at[s]);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        free(run.numbers[t].entries.at);
    free(stages.at);
    free(stages.order.events.at);
    free(stages.scanned.at);
    hr_close_compared(&run.outputs[0]);
    hr_close_compared(&run.outputs[1]);
    hr_workers_destroy(run.workers);
    json_decref(run.seen_columns);
    json_decref(run.notes);
    json_decref(run.records[0]);
    json_decref(run.records[1]);
    return status;
}
