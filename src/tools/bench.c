/* `hepreco bench`. A pass is one run of the chain over events in the host's memory, so it includes a GPU's copies. */
#include "io/fingerprint.h"
#include "tools/command.h"
#include "tools/reconstruction.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <time.h>

enum {
    LOADED_WEIGHT = 20000000,
    THREAD_WEIGHT = 250000,
    THREAD_EVENTS = 8,
    MOST_GPU_WEIGHT = 500000000, /* 2 GB */
    MOST_EVENTS = 1 << 20,
    LEAST_PASSES = 3,
    MOST_PASSES = 10000,
    LATENCY_RUNS = 21,
    FILE_WEIGHT = 1000000000 /* some GB */
};

typedef struct {
    hr_source source;
    hr_chunk repeated; /* the source's chunk, as often as a pass needs */
    hr_losses losses;
    int64_t n_distinct, n_events;
    uint32_t checksum;
    int n_passes, threads;
    double seconds[MOST_PASSES];        /* for each event, sorted */
    double limit, cpu_seconds, latency; /* s */
    int64_t n_file_events;
    double file_seconds;
    hr_timer steps;
} benchmark;

static int compare_doubles(const void *a, const void *b) { return HR_ORDER(*(const double *)a, *(const double *)b); }

static double median(double *values, int n)
{
    qsort(values, (size_t)n, sizeof *values, compare_doubles);
    return (values[(n - 1) / 2] + values[n / 2]) / 2;
}

/* Whole copies of the input: two to four batches for each stream of a GPU, or several events for each thread. */
static int64_t events_to_fill(const benchmark *bench)
{
    const hepreco_chain *chain = bench->source.setup.chain;
    double n = (double)bench->source.chunk.n_events, weight = 1;
    for (int t = 0; t < chain->kind->n_tables; t++) {
        const hr_frame *frame = hr_chunk_input(&bench->source.setup, &bench->source.chunk, t);
        weight += frame ? (double)hr_frame_weight(frame) : 0;
    }
    double by_weight = THREAD_WEIGHT * chain->threads / weight;
    double in_streams = (double)chain->n_streams * (double)chain->kind->gpu_batch_rows;
    double each =
        chain->threads > 1 ? 2 * THREAD_EVENTS : THREAD_EVENTS; /* a pass ends with threads idle for half an event */
    double copies = strcmp(hepreco_backend(chain), "gpu") == 0
                        ? fmax(2 * in_streams, fmin(4 * in_streams, MOST_GPU_WEIGHT)) / weight
                        : fmax(by_weight, fmin(each * chain->threads / n, each * by_weight));
    return (int64_t)(n * ceil(fmin(copies, MOST_EVENTS / n)));
}

static hepreco_status repeat(benchmark *bench, int64_t n_events, hr_error *error)
{
    hr_dataset_clear(&bench->repeated.tables);
    for (int t = 0; t < bench->source.setup.kind->n_tables; t++) {
        const hr_frame *from = hr_chunk_input(&bench->source.setup, &bench->source.chunk, t);
        for (int64_t event = 0; from && event < n_events; event++)
            HR_TRY(hr_frame_append(hr_dataset_frame(&bench->repeated.tables, bench->source.setup.kind->tables[t].name),
                                   &from->table, event % bench->source.chunk.n_events, 1, error));
    }
    return HEPRECO_OK;
}

static uint32_t checksum_of_outputs(const benchmark *bench)
{
    uint32_t checksum = 0;
    for (int t = 0; t < HR_MAX_TABLES; t++)
        if (bench->source.setup.chain->outputs[t])
            checksum = hr_checksum(checksum, bench->source.setup.chain->outputs[t], bench->n_distinct);
    return checksum;
}

static hepreco_status time_run(benchmark *bench, double *seconds, hr_error *error)
{
    HR_TRY(hr_tell_progress(bench->source.setup.request, "passes", bench->n_passes, 0, error));
    double start = omp_get_wtime();
    hepreco_status status = hr_run_chunk(&bench->source.events, &bench->repeated, error);
    *seconds = omp_get_wtime() - start;
    return status;
}

static hepreco_status time_passes(benchmark *bench, hr_error *error)
{
    double limit = bench->limit, seconds, total = 0;
    HR_TRY(repeat(bench, bench->n_events, error));
    for (int i = 0; i < 2 && total <= limit / 2; i++, total += seconds) /* until the arenas have their sizes */
        HR_TRY(time_run(bench, &seconds, error));
    clock_t start = clock();
    for (total = 0; bench->n_passes < LEAST_PASSES || (total < limit && bench->n_passes < MOST_PASSES);
         total += seconds) {
        HR_TRY(time_run(bench, &seconds, error));
        bench->seconds[bench->n_passes++] = seconds / (double)bench->n_events;
        const hr_timer *timer = &bench->source.setup.chain->timer;
        for (int step = 0; step < timer->n_steps; step++)
            hr_add_time(&bench->steps, timer->name[step], timer->seconds[step]);
    }
    bench->cpu_seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (checksum_of_outputs(bench) != bench->checksum)
        return hr_fail(error, HEPRECO_ERR_DEVICE, "two runs on the same events gave different outputs");
    return HEPRECO_OK;
}

/* Only the last runs count, since threads that have just started may share cores. */
static hepreco_status time_one_event(benchmark *bench, hr_error *error)
{
    double seconds[LATENCY_RUNS], total = 0;
    int n = 0;
    HR_TRY(repeat(bench, 1, error));
    for (; n < LEAST_PASSES || total < bench->limit / 10; total += seconds[n++ % LATENCY_RUNS])
        HR_TRY(time_run(bench, &seconds[n % LATENCY_RUNS], error));
    bench->latency = median(seconds, n < LATENCY_RUNS ? n : LATENCY_RUNS);
    return HEPRECO_OK;
}

/* Enough events for the time that is asked for, at the rate in memory. */
static hepreco_status time_files(benchmark *bench, hr_error *error)
{
    double n = bench->limit / median(bench->seconds, bench->n_passes);
    double most = FILE_WEIGHT * (double)bench->n_distinct / (double)(bench->source.chunk.weight + 1);
    bench->n_file_events = (int64_t)fmax(fmin(n, fmin(most, MOST_EVENTS)), (double)bench->n_events);
    return hr_time_files(&bench->source.setup, &bench->source.chunk, bench->n_file_events, &bench->file_seconds, error);
}

/* The host's threads in the last run: fewer than were asked for if events were few or OpenMP limits them. */
static int working_threads(const hepreco_chain *chain)
{
    int granted = 1;
#pragma omp parallel num_threads(chain->threads_asked ? chain->threads_asked : 1)
#pragma omp single
    granted = omp_get_num_threads();
    return granted;
}

/* The summary of a HEPScore workload, with one score, in events a second. */
static json_t *hepscore_summary(benchmark *bench, const char *checksum)
{
    const hepreco_chain *chain = bench->source.setup.chain;
    const char *name = chain->kind->name;
    int n_passes = bench->n_passes, threads = bench->threads;
    double *seconds = bench->seconds, typical = 1 / median(seconds, n_passes), mean = 0;
    for (int pass = 0; pass < n_passes; pass++)
        mean += 1 / seconds[pass] / n_passes;
    json_t *app = json_pack("{ss ss+ ss ss}", "version", hepreco_version(), "description", "hepreco bench ", name,
                            "build", chain->backend->build, "output_checksum", checksum);
    json_t *run_info = json_pack("{si si sI ss ss}", "copies", 1, "threads_per_copy", threads, "events_per_thread",
                                 (json_int_t)((bench->n_events * n_passes + threads - 1) / threads), "device",
                                 chain->common.device, "backend", hepreco_backend(chain));
    json_t *statistics = json_pack("{si sf sf sf sf}", "count", n_passes, "max", 1 / seconds[0], "avg", mean, "median",
                                   typical, "min", 1 / seconds[n_passes - 1]);
    return json_pack("{so so s{s{sf} s{so} ss}}", "app", app, "run_info", run_info, "report", "wl-scores", name,
                     typical, "wl-stats", name, statistics, "log", "ok");
}

static hepreco_status report(benchmark *bench, hr_error *error)
{
    const hepreco_chain *chain = bench->source.setup.chain;
    double typical = median(bench->seconds, bench->n_passes), least = bench->seconds[0],
           most = bench->seconds[bench->n_passes - 1], n_timed = (double)bench->n_events * bench->n_passes;
    double spread = (bench->seconds[3 * bench->n_passes / 4] - bench->seconds[bench->n_passes / 4]) / 2 / typical;
    const char *build = chain->backend->build, *flags = strstr(build, " -");
    char checksum[16];
    snprintf(checksum, sizeof checksum, "%08" PRIx32, bench->checksum);
    const hepreco_request *request = bench->source.setup.request;
    FILE *text = request->result->text;
    hepreco_outcome outcome = bench->losses.n_refused ? HEPRECO_SOME_REFUSED : HEPRECO_DONE;
    if (hr_flag_value(request, "hepscore"))
        return hr_give_result(request, hepscore_summary(bench, checksum), outcome, error);
    int threads = bench->threads;

    json_t *stages = json_object();
    for (int step = 0; step < bench->steps.n_steps; step++)
        json_object_set_new(stages, bench->steps.name[step], json_real(bench->steps.seconds[step] / n_timed));
    json_t *figures = json_pack(
        "{ss ss so* sf sf sf sf sf sf sf sf sf sI so ss sI sI si sI ss ss si si ss# ss}", "hepreco", hepreco_version(),
        "chain", chain->kind->name, "detector", json_string(chain->common.detector), "events_per_second", 1 / typical,
        "events_per_second_spread", spread / typical, "seconds_per_event", typical, "seconds_per_event_spread",
        spread * typical, "seconds_per_event_min", least, "seconds_per_event_max", most, "spread", spread,
        "cpu_seconds_per_event", bench->cpu_seconds / n_timed, "latency_seconds", bench->latency, "peak_bytes",
        (json_int_t)hepreco_peak_bytes(chain), "stages", stages, "checksum", checksum, "events",
        (json_int_t)bench->n_events, "distinct_events", (json_int_t)bench->n_distinct, "passes", bench->n_passes,
        "refused", (json_int_t)bench->losses.n_refused, "device", chain->common.device, "backend",
        hepreco_backend(chain), "threads", threads, "streams", chain->n_streams, "compiler", build,
        (int)(flags ? flags - build : (long)strlen(build)), "flags", flags ? flags + 1 : "");
    fprintf(text, "%.1f events/s +- %.1f %%, %.4g ms an event (%s, %s, %d thread%s)\n", 1 / typical, 100 * spread,
            1e3 * typical, chain->common.device, hepreco_backend(chain), threads, threads == 1 ? "" : "s");
    if (bench->n_file_events) {
        double rate = (double)bench->n_file_events / bench->file_seconds;
        json_object_set_new(figures, "files",
                            json_pack("{sf sI ss}", "events_per_second", rate, "events",
                                      (json_int_t)bench->n_file_events, "format", hr_format_names[request->format]));
        fprintf(text, "%.1f events/s from file to file (%s, %" PRId64 " events), %.0f %% of that\n", rate,
                hr_format_names[request->format], bench->n_file_events, 100 * rate * typical);
    }
    fprintf(text, "median of %d passes over %" PRId64 " events, %" PRId64 " of them distinct; checksum %s\n",
            bench->n_passes, bench->n_events, bench->n_distinct, checksum);
    fprintf(text, "CPU time %.4g ms an event; one event alone %.4g ms; peak memory %.1f MB\n",
            1e3 * bench->cpu_seconds / n_timed, 1e3 * bench->latency, 1e-6 * (double)hepreco_peak_bytes(chain));
    fputs("ms an event, summed over threads or streams:\n", text);
    for (int step = 0; step < bench->steps.n_steps; step++)
        fprintf(text, "  %-16s %10.4f\n", bench->steps.name[step], 1e3 * bench->steps.seconds[step] / n_timed);
    fprintf(text, "built with %s\n", build);
    return hr_give_result(request, figures, outcome, error);
}

static hepreco_status measure(benchmark *bench, const hepreco_request *request, hr_error *error)
{
    hr_event_source *source = &bench->source.events;
    bench->limit = 2;
    HR_TRY(hr_parse_flag(hr_flag_value(request, "seconds"), (hr_option){"--seconds", HR_DOUBLE, .greatest = 1e6},
                         &bench->limit, error));
    HR_TRY(hr_open_setup(&bench->source.setup, request, !request->n_inputs, false, error));
    HR_TRY(hr_open_source(source, &bench->source.setup, error));
    if (bench->source.setup.simulator && source->most_events > bench->source.setup.tools->simulator->default_events)
        source->most_events = bench->source.setup.tools->simulator->default_events;
    source->chunk_weight = LOADED_WEIGHT;
    source->joins_inputs = true;
    HR_TRY(hr_next_chunk(source, &bench->source.chunk, error));
    if (!(bench->n_distinct = bench->source.chunk.n_events))
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are no events to time");
    if (source->input && source->n_events < source->most_events)
        hr_tell(request, HEPRECO_NOTE, "only the first %" PRId64 " events are timed", bench->n_distinct);
    bench->n_events = request->events < 0 ? events_to_fill(bench) : (int64_t)request->events;

    HR_TRY(hr_run_chunk(source, &bench->source.chunk, error));
    if (!bench->source.setup.chain->outputs[hr_last_stage(&bench->source.setup)])
        return hr_fail(error, HEPRECO_ERR_USAGE, "the %s are the input, so there is no stage to time",
                       request->stop_after);
    HR_TRY(hr_count_refusals(&bench->losses, source, &bench->source.chunk, error));
    HR_TRY(hr_check_inputs_had_events(&bench->losses, error));
    hr_tell_refusals(&bench->losses, request, true);
    if (bench->losses.n_refused - bench->losses.n_partial == bench->n_distinct)
        return hr_fail(error, HEPRECO_ERR_REFUSED, "there is no event left to time");
    bench->checksum = checksum_of_outputs(bench);
    HR_TRY(time_one_event(bench, error));
    HR_TRY(time_passes(bench, error));
    bench->threads = working_threads(bench->source.setup.chain);
    if (hr_flag_value(request, "files"))
        HR_TRY(time_files(bench, error));
    return report(bench, error);
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    benchmark *bench = calloc(1, sizeof *bench);
    if (!bench)
        return hr_out_of_memory(error);
    request->json |= hr_flag_value(request, "hepscore") != NULL;
    hepreco_status status = measure(bench, request, error);
    hr_free_chunk(&bench->repeated);
    hr_free_source(&bench->source);
    hr_free_losses(&bench->losses);
    free(bench);
    return status;
}

static const hr_flag flags[] = {
    {.shown = {"seconds", "S", "repeat the pass for this long (default: 2)", 4, 0}},
    {.shown = {"files", NULL, "time a run from file to file too, in TMPDIR", 4, 0}},
    {.shown = {"format", "csv|hdf5", "the format of those files", 4, 0}},
    {.shown = {"hepscore", NULL, "print the summary of a HEPScore workload, as JSON", 5, 0}},
    {.tools = 0}};

const hr_command hr_bench_command = {
    {"bench", "measure a chain's speed on events in memory", "CHAIN [INPUT...]",
     "Times a chain on the input's events, or on simulated ones, repeated in memory. Copies to and from "
     "a GPU count; reading and writing files count only with --files.\vExamples:\n"
     "  hepreco bench pixel --threads 1\n"
     "  hepreco bench pixel --raw --files --format hdf5\n"
     "  hepreco bench pixel hits.csv.gz --device gpu --json"},
    HR_BENCH,
    flags,
    run_tool};
