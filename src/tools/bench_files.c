/* The chain of `bench`, which is warm, goes through a scratch input as hepreco_reconstruct would. */

#include "tools/reconstruction.h"

#include <fcntl.h>
#include <ftw.h>
#include <omp.h>
#include <unistd.h>

typedef struct {
    char folder[PATH_MAX], input[PATH_MAX + 10], output[PATH_MAX + 10];
    hepreco_request request;
    hr_reconstruction run;
} timing;

/* Appends the loaded events once more, numbered from `first` and only until `end`. */
static hepreco_status write_events(hr_reconstruction *run, hr_chunk *loaded, int64_t first, int64_t end,
                                   hr_error *error)
{
    const hr_native_format *native = run->setup.tools->native_format;
    run->output.other_files = native && hr_dataset_find(&loaded->tables, native->frame) ? native->files : NULL;
    hr_frame part = {0};
    for (int t = 0; t < run->setup.kind->n_tables; t++) {
        const char *name = run->setup.kind->tables[t].name;
        if (!hr_chunk_input(&run->setup, loaded, t))
            continue;
        part = *hr_dataset_frame(&loaded->tables, name);
        part.table.n_events = end - first < loaded->n_events ? end - first : loaded->n_events;
        part.table.n_rows = part.table.offsets[part.table.n_events];
        for (int64_t event = 0; event < part.table.n_events; event++)
            ((int64_t *)part.table.numbers)[event] = first + event;
        HR_TRY(native && strcmp(native->frame, name) == 0 ? native->append_events(&part, run->output.work, error)
                                                          : hr_write_table(&run->output, name, &part.table, error));
    }
    return hr_write_events(&run->output, &part.table, NULL, error);
}

static hepreco_status write_input(timing *job, hr_chunk *loaded, int64_t n_events, hr_error *error)
{
    hr_reconstruction *run = &job->run;
    job->request.output = job->input;
    run->source.setup = &run->setup;
    hepreco_status status = hr_open_output(&run->output, &run->source, "write", NULL, error);
    for (int64_t first = 0; first < n_events && !status; first += loaded->n_events)
        status = write_events(run, loaded, first, n_events, error);
    status = status ? status : hr_finish_output(&run->output, json_object(), error);
    hr_close_output(&run->output, status);
    run->output = (hr_output){0};
    return status;
}

static hepreco_status reconstruct(timing *job, hr_error *error)
{
    hr_reconstruction *run = &job->run;
    job->request.output = job->output;
    run->setup.simulator = NULL;
    run->setup.leftovers = 0;
    if (!(run->stage_seconds = json_object()))
        return hr_out_of_memory(error);
    HR_TRY(hr_open_source_in_context(&run->source, &run->setup, error));
    HR_TRY(hr_open_output(&run->output, &run->source, "reconstruct", NULL, error));
    HR_TRY(hr_process_events(run, error));
    return hr_finish_output(&run->output, hr_progress_of(run), error);
}

/* The input must not reach the disk while the run is timed. */
static int sync_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    hr_sync_file(file);
    return file < 0 ? 0 : close(file);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static hepreco_status time_files(timing *job, hr_chunk *loaded, int64_t n_events, double *seconds, hr_error *error)
{
    snprintf(job->input, sizeof job->input, "%s/input", job->folder);
    snprintf(job->output, sizeof job->output, "%s/output", job->folder);
    HR_TRY(write_input(job, loaded, n_events, error));
    nftw(job->input, sync_entry, 2, FTW_PHYS);
    job->run.start = omp_get_wtime();
    hepreco_status status = reconstruct(job, error);
    *seconds = omp_get_wtime() - job->run.start;
    return status;
}

hepreco_status hr_time_files(const hr_chain_setup *setup, hr_chunk *loaded, int64_t n_events, double *seconds,
                             hr_error *error)
{
    if (setup->extra_file)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--files times an input alone, without %s", setup->extra_file);
    timing *job = calloc(1, sizeof *job);
    if (!job)
        return hr_out_of_memory(error);
    char *input = job->input;
    job->request = *setup->request;
    job->request.inputs = &input;
    job->request.n_inputs = 1;
    job->request.events = -1;
    job->request.listener = NULL;
    job->run.setup = *setup; /* it borrows all that this holds */
    job->run.setup.request = &job->request;
    const char *scratch = getenv("TMPDIR");
    scratch = scratch && scratch[0] ? scratch : "/tmp";
    snprintf(job->folder, sizeof job->folder, "%s/hepreco-bench-XXXXXX", scratch);
    bool has_folder = mkdtemp(job->folder);
    hepreco_status status = has_folder ? time_files(job, loaded, n_events, seconds, error)
                                       : hr_file_error(error, "make a folder in", scratch);
    hr_end_reconstruction(&job->run, status);
    if (has_folder)
        nftw(job->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(job);
    return status;
}
