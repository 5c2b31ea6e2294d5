#include "tools/bench_summary.h"

#include <omp.h>

int hr_working_threads(const hepreco_chain *chain)
{
    int granted = 1;
#pragma omp parallel num_threads(chain->threads_asked ? chain->threads_asked : 1)
#pragma omp master
    granted = omp_get_num_threads();
    return granted;
}

json_t *hr_hepscore_summary(const hepreco_chain *chain, const double *seconds, int n_passes, int64_t n_events,
                            const char *checksum)
{
    const char *name = chain->kind->name;
    int threads = hr_working_threads(chain);
    double median = 2 / (seconds[(n_passes - 1) / 2] + seconds[n_passes / 2]), mean = 0;
    for (int pass = 0; pass < n_passes; pass++)
        mean += 1 / seconds[pass] / n_passes;
    json_t *app = json_pack("{ss ss+ ss ss}", "version", hepreco_version(), "description", "hepreco bench ", name,
                            "build", chain->backend->build, "output_checksum", checksum);
    json_t *run_info = json_pack("{si si sI ss ss}", "copies", 1, "threads_per_copy", threads, "events_per_thread",
                                 (json_int_t)((n_events * n_passes + threads - 1) / threads), "device",
                                 chain->common.device, "backend", hepreco_backend(chain));
    json_t *statistics = json_pack("{si sf sf sf sf}", "count", n_passes, "max", 1 / seconds[0], "avg", mean, "median",
                                   median, "min", 1 / seconds[n_passes - 1]);
    return json_pack("{so so s{s{sf} s{so} ss}}", "app", app, "run_info", run_info, "report", "wl-scores", name, median,
                     "wl-stats", name, statistics, "log", "ok");
}
