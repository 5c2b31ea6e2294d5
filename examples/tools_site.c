/* What a site asks of a new machine: its processors, whether it gives the reference bits, and its speed.
 *
 *   cc tools_site.c $(pkg-config --cflags --libs hepreco-tools) */
#include "tool_check.h"

int main(void)
{
    hepreco_request *request;
    if (hepreco_request_create(&request, "ecal"))
        return EXIT_FAILURE;
    check(hepreco_run_tool(request, "devices"), request);
    fputs(hepreco_result_text(request), stdout);

    check(hepreco_selftest(request), request);
    fputs(hepreco_result_text(request), stdout);
    bool has_same_bits = hepreco_result_outcome(request) == HEPRECO_DONE;

    check(hepreco_request_set(request, "events", "1"), request);
    check(hepreco_request_set(request, "occupancy", "0.01"), request);
    check(hepreco_request_set(request, "seconds", "0.1"), request);
    check(hepreco_bench(request), request);
    puts(hepreco_result_json(request));
    hepreco_request_destroy(request);
    return has_same_bits ? EXIT_SUCCESS : EXIT_FAILURE;
}
