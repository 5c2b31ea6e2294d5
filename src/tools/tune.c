/* `hepreco tune`. The search is each chain's own. */
#include "tools/command.h"
#include "tools/true_events.h"

#include <stdlib.h>

static hepreco_status tune(hepreco_request *request, hr_error *error)
{
    const char *share = hr_flag_value(request, "efficiency");
    char *end = "";
    double efficiency = share ? strtod(share, &end) : 0.97;
    efficiency /= *end == '%' ? 100 : 1;
    if (end[*end == '%'] || !(efficiency > 0 && efficiency <= 1))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--efficiency needs a share, such as 0.97 or 97%%, not '%s'", share);
    hr_choose_chain(request);
    if (!request->tools->tune)
        return hr_fail(error, HEPRECO_ERR_USAGE, "tune chooses layer pairs and their cuts, and cannot do so for %s",
                       request->tools->kind->name);
    if (!request->output)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "name the detector file to write, as in `hepreco tune sim -o my.json`");
    return request->tools->tune(request, efficiency, error);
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
