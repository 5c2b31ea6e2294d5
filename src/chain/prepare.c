/* From options to a chain that can run: its settings, back end, streams and constants. */
#include "chain/chain.h"
#include "chain/detectors.h"
#include "core/job_limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hepreco_status apply_choices(hepreco_chain *chain, const hr_option *options, void *settings)
{
    for (; options->key; options++) {
        const char *text = json_string_value(json_object_get(chain->choices, options->key));
        if (text)
            HR_TRY(hr_parse_option(options, text, settings, &chain->error));
    }
    return HEPRECO_OK;
}

/* A fault in a description is bad input, whichever reader found it. */
static hepreco_status blame_description(hepreco_chain *chain, const char *part)
{
    if (chain->error.status == HEPRECO_ERR_USAGE)
        chain->error.status = HEPRECO_ERR_INPUT;
    return hr_locate(&chain->error, "%s: %s", chain->common.detector, part);
}

static hepreco_status read_settings(hepreco_chain *chain)
{
    const hr_kind *kind = chain->kind;
    hr_common_settings *common = &chain->common;
    HR_TRY(hr_default_options(hr_common_options, common, &chain->error));
    HR_TRY(apply_choices(chain, hr_common_options, common));
    if (!common->detector[0])
        common->detector = kind->default_detector;
    HR_TRY(hr_load_description(kind, common->detector, chain->detector_file, common->preset, &chain->description,
                               &chain->error));

    chain->settings = calloc(1, kind->settings_bytes);
    if (!chain->settings)
        return hr_out_of_memory(&chain->error);
    HR_TRY(hr_default_options(kind->options, chain->settings, &chain->error));
    const json_t *own = json_object_get(chain->description, "settings");
    if (own && hr_update_options(kind->options, own, chain->settings, &chain->error))
        return blame_description(chain, "settings");
    return apply_choices(chain, kind->options, chain->settings);
}

static hepreco_status read_dump(hepreco_chain *chain)
{
    const hr_kind *kind = chain->kind;
    chain->dumped = 0;
    for (const char *rest = chain->common.dump; *(rest += strspn(rest, ", "));) {
        char name[64];
        int length = (int)strcspn(rest, ", ");
        snprintf(name, sizeof name, "%.*s", length, rest);
        rest += length;
        int place = hr_find_schema(kind->tables, kind->n_tables, name);
        if (place < 0 && strcmp(name, "all") != 0)
            return hr_unknown_table(&chain->error, "stage", name, kind->tables, kind->n_tables);
        chain->dumped |= place < 0 ? UINT32_MAX : HR_BIT(place);
    }
    return HEPRECO_OK;
}

/* Reads "", ":all" or ":0,2". */
static bool read_device_numbers(hepreco_chain *chain, const char *text, int n_present)
{
    if (!text[0] || strcmp(text, ":all") == 0) {
        int n = !text[0] || n_present < 1 ? 1 : n_present < HR_MAX_DEVICES ? n_present : HR_MAX_DEVICES;
        for (chain->n_devices = 0; chain->n_devices < n; chain->n_devices++)
            chain->setups[chain->n_devices].device = chain->n_devices;
        return true;
    }
    chain->n_devices = 0;
    for (size_t n_digits; *text == (chain->n_devices ? ',' : ':'); text += n_digits + 1) {
        n_digits = strspn(text + 1, "0123456789");
        if (!n_digits || n_digits > 4 || chain->n_devices == HR_MAX_DEVICES)
            return false;
        chain->setups[chain->n_devices++].device = (int)strtol(text + 1, NULL, 10);
    }
    return !*text;
}

static hepreco_status choose_devices(hepreco_chain *chain, const hr_backend **backend)
{
    const char *choice = chain->common.device, *name = strncmp(choice, "gpu", 3) == 0 ? "gpu" : "host";
    hr_error *error = &chain->error;
    if (strncmp(choice, name, strlen(name)) != 0 || !read_device_numbers(chain, choice + strlen(name), 0))
        return hr_fail(error, HEPRECO_ERR_USAGE, "device must be cpu, host, gpu, gpu:N, gpu:N,M or gpu:all, not '%s'",
                       choice);
    if (chain->common.algebra == HR_ALGEBRA_LAPACK)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "LAPACK cannot be called on a device: use device cpu or algebra inline");
    HR_TRY(hr_load_device_backend(backend, error));
    if (strcmp((*backend)->name, name) != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build's device code is for '%s': configure with --enable-offload=%s", (*backend)->name,
                       strcmp(name, "gpu") == 0 ? "nvptx or amdgcn" : "host");
    const hr_device_calls *calls = (*backend)->calls;
    read_device_numbers(chain, choice + strlen(name), calls->count());
    if (chain->n_devices > 1 && chain->common.outputs_on_device)
        return hr_fail(error, HEPRECO_ERR_USAGE, "outputs_on_device needs a single device");
    for (int i = 0; i < chain->n_devices; i++) {
        if (!calls->works(chain->setups[i].device))
            return hr_fail(error, HEPRECO_ERR_DEVICE, "there is no usable device %s:%d; OpenMP finds %d", name,
                           chain->setups[i].device, calls->count());
        calls->poll_while_waiting(chain->setups[i].device);
    }
    return HEPRECO_OK;
}

static hepreco_status choose_backend(hepreco_chain *chain, const hr_backend **backend)
{
    chain->n_devices = 1;
    chain->setups[0].device = HEPRECO_HOST;
    if (strcmp(chain->common.device, "cpu") != 0)
        return choose_devices(chain, backend);
    return hr_choose_cpu_backend(chain->common.isa, chain->common.algebra == HR_ALGEBRA_LAPACK, backend, &chain->error);
}

/* `served` is the number of the device that pinned memory is for. */
static hr_allocator allocator_on(hepreco_chain *chain, const hr_device_calls *calls, int device, int served)
{
    void *context = (void *)(intptr_t)served; // NOLINT(performance-no-int-to-ptr): it is never dereferenced
    hr_allocator allocator = chain->allocator;
    if (!allocator.allocate && calls && device == HEPRECO_HOST)
        allocator =
            (hr_allocator){.allocate = calls->allocate_pinned, .release = calls->release_pinned, .context = context};
    else if (!allocator.allocate && calls)
        allocator = (hr_allocator){.allocate = calls->allocate, .release = calls->release};
    allocator.device = device;
    allocator.budget = &chain->budget;
    return allocator;
}

static hr_stream new_stream(hepreco_chain *chain, const hr_device_calls *calls, int place)
{
    int device = chain->setups[place].device;
    const hr_common_settings *common = &chain->common;
    return (hr_stream){
        .calls = calls,
        .device = device,
        .threads = 1,
        .teams = common->teams,
        .team_size = common->team_size,
        .work.allocator = allocator_on(chain, calls, device, device),
        .staging.allocator = allocator_on(chain, calls, HEPRECO_HOST, device),
        .notes.allocator = allocator_on(chain, NULL, HEPRECO_HOST, 0),
        .kept.allocator = allocator_on(chain, calls, common->outputs_on_device ? device : HEPRECO_HOST, device),
    };
}

static hepreco_status make_streams(hepreco_chain *chain, const hr_device_calls *calls)
{
    const hr_common_settings *common = &chain->common;
    int offered = common->threads ? common->threads : hr_default_threads();
    chain->threads = common->threads || offered < 1024 ? offered : 1024;
    int most = chain->kind->gpu_streams;
    int for_each = (chain->threads - 1) / chain->n_devices + 1;
    if (calls)
        for_each = common->streams ? common->streams : for_each < most ? for_each : most;
    int n = for_each * chain->n_devices;
    chain->streams = calloc((size_t)n, sizeof(hr_stream));
    if (!chain->streams)
        return hr_out_of_memory(&chain->error);
    for (chain->n_streams = 0; chain->n_streams < n; chain->n_streams++) {
        chain->streams[chain->n_streams] = new_stream(chain, calls, chain->n_streams % chain->n_devices);
        chain->streams[chain->n_streams].work.allocator.is_working = true;
    }
    chain->budget.limit = common->max_memory;
    /* Linux promises more memory than it has, and then kills the process. A GPU's allocator says no. */
    chain->budget.ceiling = strncmp(common->device, "gpu", 3) == 0 ? 0 : hr_usable_memory();
    for (int i = 0; i < chain->n_devices; i++) {
        chain->setups[i] = new_stream(chain, calls, i);
        chain->setups[i].staging.allocator = allocator_on(chain, NULL, HEPRECO_HOST, 0);
    }
    if (!chain->results.first)
        chain->results.allocator = allocator_on(chain, NULL, HEPRECO_HOST, 0);
    return HEPRECO_OK;
}

void *hr_setup_take(hr_setup *setup, size_t bytes)
{
    void *memory = hr_take_from(setup->stream, &setup->stream->staging, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

const void *hr_setup_share(hr_setup *setup, const void *data, size_t bytes)
{
    return hr_share(setup->stream, data, bytes);
}

static hepreco_status make_config(hepreco_chain *chain, hr_stream *holder)
{
    static const char *const generic_keys[] = {"chain", "name", "about", "settings"};
    json_t *own = json_copy(chain->description);
    if (!own || json_object_size(own) != json_object_size(chain->description)) {
        json_decref(own);
        return hr_out_of_memory(&chain->error);
    }
    for (int i = 0; i < HR_COUNT(generic_keys); i++)
        json_object_del(own, generic_keys[i]);
    hr_rows conditions[HR_MAX_TABLES];
    for (int i = 0; i < HR_MAX_TABLES; i++)
        conditions[i] = chain->conditions[i].rows;

    hr_setup setup = {own, chain->common.detector, chain->settings, conditions, holder};
    hepreco_status status = chain->kind->prepare(&setup, &holder->config, &chain->error);
    json_decref(own);
    if (hr_stream_status(holder)) {
        chain->error = holder->error;
        return chain->error.status;
    }
    return status;
}

static hepreco_status prepare(hepreco_chain *chain)
{
    const hr_backend *backend = NULL;
    HR_TRY(read_settings(chain));
    HR_TRY(read_dump(chain));
    HR_TRY(choose_backend(chain, &backend));
    HR_TRY(make_streams(chain, backend->calls));
    for (int i = 0; i < chain->n_devices; i++)
        HR_TRY(make_config(chain, &chain->setups[i]));
    for (int i = 0; i < chain->n_streams; i++)
        chain->streams[i].config = chain->setups[i % chain->n_devices].config;
    chain->config = chain->setups[0].config;
    for (int i = 0; i < HR_N_KINDS; i++)
        if (hr_kinds[i]->name == chain->kind->name)
            chain->run = backend->run[i];
    chain->backend = backend;
    return HEPRECO_OK;
}

hepreco_status hepreco_prepare(hepreco_chain *chain)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    if (chain->backend)
        return HEPRECO_OK;
    fenv_t callers = hr_set_default_fenv();
    hepreco_status status = prepare(chain);
    fesetenv(&callers);
    if (!status)
        return HEPRECO_OK;
    hr_unprepare(chain);
    chain->error.status = status;
    return hr_name_bad_row(&chain->error);
}

static void free_stream(hr_stream *stream)
{
    hr_arena_free(&stream->work);
    hr_arena_free(&stream->staging);
    hr_arena_free(&stream->kept);
    hr_arena_free(&stream->notes);
}

void hr_unprepare(hepreco_chain *chain)
{
    for (int i = 0; i < chain->n_streams; i++)
        free_stream(&chain->streams[i]);
    for (int i = 0; i < chain->n_devices; i++)
        free_stream(&chain->setups[i]);
    free(chain->streams);
    free(chain->settings);
    json_decref(chain->description);
    chain->streams = NULL;
    chain->n_streams = 0;
    chain->settings = NULL;
    chain->description = NULL;
    chain->backend = NULL;
}
