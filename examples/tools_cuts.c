/* Tune a detector's cuts on simulated events, and ask which of them lose particles. It writes cuts.out.json.
 *
 *   cc tools_cuts.c $(pkg-config --cflags --libs hepreco-tools) */
#include "tool_check.h"

#include <string.h>

int main(void)
{
    hepreco_request *request = make_request("pixel", NO_INPUT, LIST("events", "2", "pileup", "5"));
    check(hepreco_request_set(request, "output", "cuts.out.json"), request);
    check(hepreco_tune(request), request);
    fputs(hepreco_result_text(request), stdout);

    /* A request serves again. Another seed gives events that the cuts were not tuned on. */
    check(hepreco_request_set(request, "output", NULL), request);
    check(hepreco_request_set(request, "detector", "cuts.out.json"), request);
    check(hepreco_request_set(request, "seed", "2"), request);
    check(hepreco_explain(request), request);
    fputs(hepreco_result_text(request), stdout);
    bool has_both_events = strstr(hepreco_result_json(request), "\"events\": 2");
    hepreco_request_destroy(request);
    return has_both_events ? EXIT_SUCCESS : EXIT_FAILURE;
}
