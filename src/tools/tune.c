/* `hepreco tune`. The search is each chain's own. */
#include "io/save.h"
#include "io/table_files.h"
#include "tools/command.h"
#include "tools/tuner.h"

#include <inttypes.h>

/* The row with no title has the figures' names. */
static void print_row(FILE *text, const char *title, json_t *figures)
{
    const char *key;
    json_t *value;
    fprintf(text, "%-7s", title);
    json_object_foreach (figures, key, value) {
        bool is_score = strcmp(key, "score") == 0;
        int width = (int)strlen(key) + 1 + is_score;
        if (!title[0])
            fprintf(text, " %*s", width, key);
        else if (is_score)
            fprintf(text, " %*.4f", width, json_real_value(value));
        else
            fprintf(text, " %*.2f %%", width - 2, 100 * json_real_value(value));
    }
    fputc('\n', text);
}

static hepreco_status report(const hepreco_request *request, const hr_tuning *found, double efficiency, hr_error *error)
{
    FILE *text = request->result->text;
    if (found->n_refused)
        hr_tell(request, HEPRECO_WARNING,
                "the chain refused %" PRId64 " events, which are left out; `hepreco explain` names them and the cause",
                found->n_refused);
    if (json_real_value(json_object_get(found->after, "efficiency")) < efficiency)
        hr_tell(request, HEPRECO_WARNING,
                "the wanted efficiency of %g %% was not reached; `hepreco explain --detector %s` says why",
                100 * efficiency, request->output);
    fprintf(text, "%" PRId64 " event%s with %" PRId64 " findable particles, %" PRId64 " trials\n", found->n_events,
            found->n_events == 1 ? "" : "s", found->n_findable, found->n_trials);
    print_row(text, "", found->before);
    print_row(text, "before", found->before);
    print_row(text, "after", found->after);
    fprintf(text, "The detector is in %s. These scores flatter it: score it on other events.\n", request->output);
    json_t *result =
        json_pack("{sI sI sI sO sO}", "events", (json_int_t)found->n_events, "findable", (json_int_t)found->n_findable,
                  "trials", (json_int_t)found->n_trials, "before", found->before, "after", found->after);
    return hr_give_result(request, result, found->n_refused ? HEPRECO_SOME_REFUSED : HEPRECO_DONE, error);
}

static hepreco_status tune(hepreco_request *request, hr_error *error)
{
    const char *share = hr_flag_value(request, "efficiency");
    char *end = "";
    double efficiency = share ? strtod(share, &end) : 0.97;
    efficiency /= *end == '%' ? 100 : 1;
    if (end[*end == '%'] || !(efficiency > 0 && efficiency <= 1))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--efficiency needs a share, such as 0.97 or 97%%, not '%s'", share);
    hr_choose_chain(request);
    const hr_tuner *tuner = request->tools->tuner;
    if (!tuner)
        return hr_fail(error, HEPRECO_ERR_USAGE, "tune chooses layer pairs and their cuts, and cannot do so for %s",
                       request->tools->kind->name);
    if (!request->output)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "name the detector file to write, as in `hepreco tune sim -o my.json`");
    HR_TRY(hr_check_replaceable(request->output, HR_TUNED_MARK, request, error));
    hr_source source;
    hr_tuning found = {0};
    bool failed = hr_open_truth_source(&source, request, tuner->truth, tuner->n_truth, error) ||
                  tuner->search(&source, efficiency, &found, error) ||
                  hr_save_file(request->output, HR_TUNED_MARK, request, tuner->write, found.description, error) ||
                  report(request, &found, efficiency, error);
    hr_free_source(&source);
    json_decref(found.description);
    json_decref(found.before);
    json_decref(found.after);
    return failed ? error->status : HEPRECO_OK;
}

static const hr_flag flags[] = {
    {.shown = {"output", "FILE", "the detector file to write", 1, 'o'}},
    {.shown = {"efficiency", "SHARE", "the efficiency that is wanted (default: 0.97)", 1, 0}},
    {.tools = 0}};

const hr_command hr_tune_command = {
    {"tune", "choose a pixel detector's pairs and cuts from hits with truth", "[CHAIN] [TRUTH...] -o FILE",
     "Chooses a pixel detector's layer pairs, windows and cuts for a wanted efficiency, from hits with their truth. "
     "With no input it simulates the events. Options that are set stay as they are.\vExamples:\n"
     "  hepreco tune event000021000-hits.csv.gz -o tuned.json\n"
     "  hepreco tune sim --detector layers.json --efficiency 0.95 -o tuned.json\n"
     "  hepreco tune --detector phase2 --set score_pt=2 -o hard.json"},
    HR_STUDY,
    flags,
    tune};
