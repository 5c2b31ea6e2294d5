/* Simulate, reconstruct, score, compare and report, as a validation would. It writes into the folder workbench.out.
 *
 *   cc tools_workbench.c $(pkg-config --cflags --libs hepreco-tools) */
#include "tool_check.h"

#include <string.h>

static void simulate(const char *folder)
{
    hepreco_request *request = make_request("pixel", NO_INPUT, LIST("events", "3", "pileup", "10", "output", folder));
    check(hepreco_simulate(request), request);
    hepreco_request_destroy(request);
}

static void reconstruct(const char *input, const char *fit, const char *folder)
{
    hepreco_request *request = make_request("pixel", LIST(input), LIST("fit", fit, "output", folder));
    check(hepreco_reconstruct(request), request);
    puts(hepreco_result_json(request));
    hepreco_request_destroy(request);
}

/* From the samples, which are what plots are made of. The folders' records say which chain it is. */
static double efficiency(const char *output, const char *truth)
{
    hepreco_request *request = make_request(NULL, LIST(output, truth), LIST("samples", "true"));
    check(hepreco_score(request), request);
    fputs(hepreco_result_text(request), stdout);

    const hepreco_table *samples = hepreco_result_table(request, "samples");
    const hepreco_column *key = hepreco_table_column(samples, "key");
    const double *value = hepreco_table_column(samples, "value")->data;
    const uint8_t *is_below_cut = hepreco_table_column(samples, "is_below_cut")->data;
    double n_findable = 0, n_found = 0;
    for (int64_t i = 0; i < hepreco_table_rows(samples); i++)
        if (strcmp(key->labels[((const int32_t *)key->data)[i]], "efficiency") == 0 && !is_below_cut[i]) {
            n_findable++;
            n_found += value[i];
        }
    hepreco_request_destroy(request);
    return n_found / n_findable;
}

static hepreco_outcome compare(const char *a, const char *b)
{
    hepreco_request *request = make_request(NULL, LIST(a, b), LIST("sigmas", "0.01", "show", "1"));
    check(hepreco_compare(request), request);
    fputs(hepreco_result_text(request), stdout);
    hepreco_outcome outcome = hepreco_result_outcome(request);
    hepreco_request_destroy(request);
    return outcome;
}

/* With "output" in place of "json", it writes the HTML page. */
static bool report_has(const char *a, const char *b, const char *plot)
{
    hepreco_request *request = make_request(NULL, LIST(a, b), LIST("json", "true"));
    check(hepreco_report(request), request);
    bool has_plot = strstr(hepreco_result_json(request), plot);
    hepreco_request_destroy(request);
    return has_plot;
}

int main(void)
{
    const char *events = "workbench.out/events", *a = "workbench.out/broken-line", *b = "workbench.out/riemann";
    simulate(events);
    reconstruct(events, "broken-line", a);
    reconstruct(events, "riemann", b);
    double found = efficiency(a, events);
    printf("the samples give an efficiency of %.2f %%\n", 100 * found);
    bool is_right = found > 0.8 && found <= 1 && compare(a, a) == HEPRECO_DONE && compare(a, b) == HEPRECO_DIFFERS &&
                    report_has(a, b, "rate/efficiency/pt");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
