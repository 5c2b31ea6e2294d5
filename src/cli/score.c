/* `hepreco score`. */
#include "cli/messages.h"
#include "cli/scores.h"
#include "cli/table_feed.h"

#include <inttypes.h>
#include <limits.h>

typedef struct {
    hr_task *task;
    hr_feed *results, *truth;
    hr_dataset found, true_event;
    int64_t n_events, n_skipped;
} scoring;

const hr_frontend *hr_guess_chain(const char *output)
{
    const hr_frontend *best = hr_frontends[0];
    int most = 0;
    for (const hr_frontend *const *frontend = hr_frontends; *frontend; frontend++) {
        const hr_kind *kind = (*frontend)->kind;
        if (!(*frontend)->scorer)
            continue;
        const hr_schema *schema =
            &kind->tables[hr_find_schema(kind->tables, kind->n_tables, (*frontend)->scorer->results[0].name)];
        char path[PATH_MAX];
        hr_reader *reader = NULL;
        hr_error ignored;
        hr_reader_open(&reader, hr_find_table(path, output, schema->name) ? path : output, &ignored);
        int n = 0;
        for (int c = 0; reader && c < schema->n_columns; c++)
            n += hr_reader_has(reader, schema->columns[c].name);
        hr_reader_close(reader);
        best = n > most ? *frontend : best;
        most = n > most ? n : most;
    }
    return best;
}

/* An output's own record names its detector, which decides what is findable. */
static hepreco_status adopt_detector(hr_task *task, const char *output, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    hr_folder_of(folder, output);
    json_t *record = hr_find_file(path, folder, "run.json") ? json_load_file(path, 0, NULL) : NULL;
    const char *detector = json_string_value(json_object_get(record, "detector"));
    hepreco_status status = detector ? hr_suggest_option(&task->session, "detector", detector, error) : HEPRECO_OK;
    json_decref(record);
    return status;
}

static hepreco_status score_truth(scoring *run, const char *path, hr_error *error)
{
    hr_task *task = run->task;
    const hr_scorer *scorer = task->frontend->scorer;
    if (task->frontend->open_truth)
        HR_TRY(task->frontend->open_truth(&task->session, path, &run->truth, error));
    if (!run->truth)
        HR_TRY(hr_open_tables(path, scorer->truth, scorer->n_truth, scorer->optional_truth, task->session.input_number,
                              &run->truth, error));
    HR_TRY(hr_prepare_task(task, error));
    for (bool ended = false;;) {
        hr_dataset_clear(&run->true_event);
        hr_dataset_clear(&run->found);
        HR_TRY(run->truth->next(run->truth, &run->true_event, &ended, error));
        if (ended)
            break;
        int64_t number = run->true_event.frames[0].table.numbers[0], next;
        if (hr_feed_lists_events(run->results) && (!hr_feed_peek(run->results, &next) || next != number)) {
            run->n_skipped++;
            continue;
        }
        HR_TRY(hr_feed_read_event(run->results, &run->found, number, error));
        if (hr_add_scores(task, &run->true_event, &run->found, error))
            return hr_locate(error, "event %" PRId64, number);
        run->n_events++;
    }
    run->truth->close(run->truth);
    run->truth = NULL;
    hr_dataset_free(&run->true_event);
    return HEPRECO_OK;
}

static hepreco_status score_all(scoring *run, const char *output, char *const *truths, int n_truths, hr_error *error)
{
    const hr_scorer *scorer = run->task->frontend->scorer;
    HR_TRY(
        hr_open_tables(output, scorer->results, scorer->n_results, scorer->optional_results, 0, &run->results, error));
    for (int i = 0; i < n_truths; i++) {
        run->task->session.input_number = i;
        HR_TRY(score_truth(run, truths[i], error));
    }
    HR_TRY(hr_feed_check_end(run->results, "the truth", error));
    if (!run->n_events)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s and the truth have no event in common", output);
    if (run->n_skipped)
        hr_note("%" PRId64 " events of the truth were not part of that run, and are left out", run->n_skipped);
    return HEPRECO_OK;
}

hepreco_status hr_score_output(hr_task *task, const char *output, char *const *truths, int n_truths, int64_t *n_events,
                               hr_error *error)
{
    scoring run = {.task = task};
    hepreco_status status = score_all(&run, output, truths, n_truths, error);
    if (run.results)
        run.results->close(run.results);
    if (run.truth)
        run.truth->close(run.truth);
    hr_dataset_free(&run.found);
    hr_dataset_free(&run.true_event);
    *n_events = run.n_events;
    return status;
}

static hepreco_status score(hr_task *task, hr_arguments *arguments, hr_error *error)
{
    if (arguments->n_inputs < 2)
        return hr_fail(error, HEPRECO_ERR_USAGE, "score needs an output and its truth, as in `hepreco score out sim`");
    const char *output = arguments->inputs[0];
    arguments->frontend = arguments->frontend ? arguments->frontend : hr_guess_chain(output);
    if (!arguments->frontend->scorer)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this chain has no scores");
    HR_TRY(hr_open_task(task, arguments, false, true, error));
    HR_TRY(adopt_detector(task, output, error));
    int64_t n_events;
    HR_TRY(hr_score_output(task, output, arguments->inputs + 1, arguments->n_inputs - 1, &n_events, error));
    if (arguments->json) {
        json_t *scores = hr_scores_as_json(task);
        json_object_set_new(scores, "events", json_integer(n_events));
        return hr_print_json(scores, error);
    }
    printf("%" PRId64 " event%s\n", n_events, n_events == 1 ? "" : "s");
    hr_print_scores(task);
    return HEPRECO_OK;
}

int hr_score_command(int argc, char **argv)
{
    hr_arguments arguments;
    hr_parse_arguments(argc, argv, HR_SCORE, "[CHAIN] OUTPUT TRUTH...",
                       "Compares an output, a folder or its main file, with the truth of its events.\vExamples:\n"
                       "  hepreco score out sim\n"
                       "  hepreco score pixel out/tracks.csv event000021000-truth.csv.gz",
                       &arguments);
    hr_task task = {0};
    hr_error error = {0};
    hepreco_status status = score(&task, &arguments, &error);
    hr_close_task(&task);
    return status ? hr_report(&error) : HR_EXIT_DONE;
}
