/* Plans a run and shares its batches among the streams. */
#include "chain/run.h"
#include "core/event_column.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

void *hr_run_take(hr_run *run, size_t bytes)
{
    void *memory = hr_arena_take(&run->chain->results, bytes);
    if (!memory)
        hr_out_of_memory(&run->chain->error);
    return memory ? memset(memory, 0, bytes) : NULL;
}

const char *hr_run_keep(hr_run *run, const char *text)
{
    char *copy = hr_run_take(run, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* Works back from the stage to the inputs. */
bool hr_plan_run(const hepreco_chain *chain, int stage, uint32_t present, hr_plan *plan)
{
    const hr_kind *kind = chain->kind;
    uint32_t needed = HR_BIT(stage) | (chain->own_stages && stage == kind->last_stage ? chain->own_stages->added : 0);
    *plan = (hr_plan){0};
    for (int t = kind->n_tables - 1; t >= 0; t--) {
        if (needed & present & HR_BIT(t)) {
            plan->given |= HR_BIT(t);
        } else if (needed & HR_BIT(t)) {
            plan->computed |= HR_BIT(t);
            needed |= kind->tables[t].needs;
            if (!kind->tables[t].needs)
                return false;
        }
    }
    return true;
}

/* Those of the tables that need no option, or whose option is on. */
static uint32_t switched_on(const hepreco_chain *chain, uint32_t tables)
{
    for (int t = 0; t < chain->kind->n_tables; t++) {
        const char *key = tables & HR_BIT(t) ? chain->kind->tables[t].option : NULL;
        if (key && !*(const bool *)((const char *)chain->settings + hr_find_option(chain->kind->options, key)->offset))
            tables &= ~HR_BIT(t);
    }
    return tables;
}

static hepreco_status choose_stages(hr_run *run, int stage)
{
    hepreco_chain *chain = run->chain;
    const hr_schema *tables = chain->kind->tables;
    if (chain->inputs[stage])
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "there is nothing to do: the %s are the input",
                       tables[stage].name);
    uint32_t present = 0;
    for (int t = 0; t < chain->kind->n_tables; t++)
        present |= chain->inputs[t] ? HR_BIT(t) : 0;
    hr_plan plan;
    bool is_possible = hr_plan_run(chain, stage, present, &plan);
    run->given = plan.given;
    run->computed = plan.computed;
    char missing[200] = "";
    for (int t = chain->kind->n_tables - 1; t >= 0; t--) {
        run->leader = run->given & HR_BIT(t) ? chain->inputs[t] : run->leader;
        if (!(run->computed & HR_BIT(t)))
            continue;
        if (t != stage)
            snprintf(missing + strlen(missing), sizeof missing - strlen(missing), "%s%s", missing[0] ? ", " : "",
                     tables[t].name);
        run->given |= tables[t].uses & present;
        run->wanted |= switched_on(chain, tables[t].brings);
        if (t == stage || tables[t].is_result || chain->dumped & HR_BIT(t))
            run->wanted |= HR_BIT(t);
    }
    if (!is_possible)
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "the %s cannot be made from these inputs%s%s",
                       tables[stage].name, missing[0] ? ", which lack all of: " : "", missing);
    return HEPRECO_OK;
}

static hepreco_status check_same_events(hr_run *run, const char *name, const hepreco_table *table)
{
    hr_error *error = &run->chain->error;
    if (table->n_events != run->n_events)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the %s have %" PRId64 " events, but another input %" PRId64, name,
                       table->n_events, run->n_events);
    const int64_t *numbers = run->leader->numbers;
    for (int64_t event = 0; numbers && table->numbers && event < run->n_events; event++)
        if (table->numbers[event] != numbers[event])
            return hr_fail(error, HEPRECO_ERR_INPUT, "the %s have event %" PRId64 " where another input has %" PRId64,
                           name, table->numbers[event], numbers[event]);
    return HEPRECO_OK;
}

static hepreco_status check_inputs(hr_run *run)
{
    hepreco_chain *chain = run->chain;
    run->n_events = run->leader->n_events;
    for (int t = 0; t < chain->kind->n_tables; t++) {
        if (!(run->given & HR_BIT(t)))
            continue;
        int device = chain->n_devices == 1 ? chain->setups[0].device : HEPRECO_HOST;
        HR_TRY(hr_check_columns(&chain->kind->tables[t], chain->inputs[t], device, &chain->error));
        HR_TRY(hr_check_event_columns(chain->kind->tables[t].name, chain->inputs[t], &chain->error));
        HR_TRY(check_same_events(run, chain->kind->tables[t].name, chain->inputs[t]));
    }
    return HEPRECO_OK;
}

static int64_t batch_rows(const hepreco_chain *chain)
{
    return chain->backend->calls ? chain->kind->gpu_batch_rows : chain->kind->cpu_batch_rows;
}

static int64_t count_parts(const hr_run *run, int64_t event)
{
    const hepreco_chain *chain = run->chain;
    int64_t n_rows = run->leader->offsets[event + 1] - run->leader->offsets[event];
    for (int t = 0; t < chain->kind->n_tables; t++)
        if (run->given & HR_BIT(t) && chain->inputs[t]->offsets[event + 1] - chain->inputs[t]->offsets[event] != n_rows)
            return 1;
    return chain->kind->rows_are_independent && n_rows > 0 ? (n_rows - 1) / batch_rows(chain) + 1 : 1;
}

static hepreco_status inherit_refusal(hr_run *run, const hepreco_table *input, hr_part *part)
{
    hr_refusal why = input->refusals ? input->refusals[part->event] : (hr_refusal){0};
    if (part->came_refused && !why.cause)
        return HEPRECO_OK;
    part->came_refused = true;
    part->refusal = hr_run_keep(run, why.cause ? why.cause : "an earlier run refused it");
    part->bad_row = (hr_bad_row){why.is_bad ? part->refusal : NULL, NULL, -1};
    return part->refusal ? HEPRECO_OK : HEPRECO_ERR_MEMORY;
}

static hepreco_status cut_into_parts(hr_run *run)
{
    for (int64_t event = 0; event < run->n_events; event++)
        run->n_parts += count_parts(run, event);
    if (!(run->parts = hr_run_take(run, sizeof(hr_part) * (size_t)run->n_parts)))
        return HEPRECO_ERR_MEMORY;
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        if (!(run->given & HR_BIT(t)))
            continue;
        const hepreco_table *table = run->chain->inputs[t];
        if (!(run->offsets[t] = hr_run_take(run, sizeof(int64_t) * ((size_t)run->n_parts + 1))))
            return HEPRECO_ERR_MEMORY;
        for (int64_t event = 0, part = 0; event < run->n_events; event++)
            for (int64_t i = 0, n = count_parts(run, event); i < n; i++, part++) {
                run->parts[part].event = event;
                if (hepreco_table_event_status(table, event))
                    HR_TRY(inherit_refusal(run, table, &run->parts[part]));
                run->offsets[t][part] = table->offsets[event] + i * batch_rows(run->chain);
            }
        run->offsets[t][run->n_parts] = table->n_rows;
    }
    return HEPRECO_OK;
}

int64_t hr_weight_before(const hr_run *run, int64_t part)
{
    int64_t weight = 0;
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        const hepreco_table *table = run->given & HR_BIT(t) ? run->chain->inputs[t] : NULL;
        weight += table ? run->offsets[t][part] : 0;
        for (int c = 0; table && c < table->n_columns; c++)
            weight += table->columns[c].offsets ? table->columns[c].offsets[run->offsets[t][part]] : 0;
    }
    return weight;
}

/* Fills `starts` with each batch's first part, and one more. Returns the number of batches. */
static int64_t cut_into_batches(const hr_run *run, int64_t *starts)
{
    enum { MOST_PARTS = 1024 }; /* bounds the workspaces of a batch of empty events */
    const hepreco_chain *chain = run->chain;
    int64_t most = chain->common.batch ? chain->common.batch : MOST_PARTS, n = 0;
    if (!chain->common.batch && !chain->backend->calls)
        most = chain->kind->rows_are_independent ? MOST_PARTS : 1;
    /* A GPU waits until the first batch is copied, so a long run starts with small ones. */
    int64_t n_rising = hr_weight_before(run, run->n_parts) > 2 * batch_rows(chain) ? run->most_at_work : 0;
    for (int64_t part = 0; part < run->n_parts;) {
        int64_t start = starts[n++] = part++, before = hr_weight_before(run, start);
        int64_t rows = n < n_rising ? batch_rows(chain) * n / n_rising : batch_rows(chain);
        while (part < run->n_parts && part - start < most &&
               (chain->common.batch || hr_weight_before(run, part + 1) - before <= rows))
            part++;
    }
    starts[n] = run->n_parts;
    return n;
}

/* The part's data is bad, or it is past the budget, or it has more of something than a stage can count. */
static hepreco_status refuse(hr_run *run, hr_part *part, hr_error *cause)
{
    const hr_budget *budget = &run->chain->budget;
    if (part->came_refused)
        return HEPRECO_OK;
    if (cause->status == HEPRECO_ERR_INPUT) {
        part->bad_row = (hr_bad_row){hr_run_keep(run, cause->message), cause->table, cause->row};
        if (!part->bad_row.cause)
            return HEPRECO_ERR_MEMORY;
        hr_name_bad_row(cause);
    } else if (budget->shortage == HR_PAST_LIMIT) {
        hr_fail(cause, HEPRECO_ERR_REFUSED, "it does not fit in max_memory, %zu bytes",
                budget->limit ? budget->limit : budget->ceiling);
    }
    part->refusal = hr_run_keep(run, cause->message);
    return part->refusal ? HEPRECO_OK : HEPRECO_ERR_MEMORY;
}

/* A batch that failed runs again with all the memory to itself, and is halved until the part at fault is alone. */
static hepreco_status run_alone(hr_run *run, int64_t first, int64_t end)
{
    hepreco_chain *chain = run->chain;
    hr_stream *stream = &chain->streams[0];
    stream->threads = stream->calls ? 1 : chain->threads;
    for (int64_t n = end - first; first < end;) {
        for (int i = 0; i < chain->n_streams; i++)
            hr_arena_free(&chain->streams[i].work);
        stream->workspace_bytes = 0;
        stream->is_alone = true;
        chain->budget.shortage = HR_NO_SHORTAGE;
        n = n < end - first ? n : end - first;
        hepreco_status status = hr_run_batch(run, stream, 0, first, (int32_t)n);
        bool may_be_one_part = status == HEPRECO_ERR_MEMORY || status == HEPRECO_ERR_INPUT;
        if (may_be_one_part && n > 1) {
            n /= 2;
            continue;
        }
        if (may_be_one_part && chain->budget.shortage != HR_ALLOCATOR_FAILED) {
            HR_TRY(refuse(run, &run->parts[first], &stream->error));
        } else if (status) {
            chain->error = stream->error;
            return status;
        }
        first += n;
        n = status == HEPRECO_ERR_INPUT ? end - first : n;
    }
    return HEPRECO_OK;
}

static void start_streams(const hr_run *run, int n_streams, int threads_in_each)
{
    hepreco_chain *chain = run->chain;
    int n_at_work = run->most_at_work && run->most_at_work < n_streams ? run->most_at_work : n_streams;
    for (int i = 0; i < chain->n_streams; i++) {
        hr_stream *stream = &chain->streams[i];
        stream->threads = threads_in_each;
        stream->copiers = n_streams <= 1 ? chain->threads : 1;
        stream->n_at_work = (n_at_work - 1) / chain->n_devices + 1;
        stream->is_alone = false;
        stream->timer.n_steps = 0;
        hr_arena_clear(&stream->kept);
        hr_arena_clear(&stream->notes);
    }
}

/* All stop after a failure of the machine. A stream that keeps running out of memory leaves it to the others. */
static void take_batches(hr_run *run, hr_stream *stream, const int64_t *starts, int64_t n_batches, int64_t *next)
{
    stream->timer.last = omp_get_wtime();
    for (int64_t batch, n_shortages = 0;
         n_shortages < 2 && (batch = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED)) < n_batches;) {
        hepreco_status status =
            hr_run_batch(run, stream, batch, starts[batch], (int32_t)(starts[batch + 1] - starts[batch]));
        n_shortages = status == HEPRECO_ERR_MEMORY ? n_shortages + 1 : 0;
        if (n_shortages) {
            stream->workspace_bytes = 0;
            hr_arena_free(&stream->work);
        } else if (status && status != HEPRECO_ERR_INPUT) {
            __atomic_store_n(next, n_batches, __ATOMIC_RELAXED);
        }
    }
}

static hepreco_status run_batches(hr_run *run)
{
    hepreco_chain *chain = run->chain;
    int64_t *starts = hr_run_take(run, sizeof(int64_t) * ((size_t)run->n_parts + 1)), next = 0;
    if (!starts)
        return HEPRECO_ERR_MEMORY;
    run->most_at_work =
        chain->backend->calls && !chain->common.batch ? chain->kind->gpu_batches_at_work * chain->n_devices : 0;
    int64_t n_batches = cut_into_batches(run, starts);
    hr_pacing *pacing = &chain->streams[0].pacing;
    bool is_paused = hr_begin_region(pacing, chain->threads).threads == 1;
    int few = chain->kind->threads_share_events || is_paused ? 4 * chain->threads - 1 : chain->threads / 4;
    bool shared = !chain->backend->calls && n_batches <= few;
    int n_streams = shared ? 1 : n_batches < chain->n_streams ? (int)n_batches : chain->n_streams;
    start_streams(run, n_streams, shared ? chain->threads : 1);
    chain->threads_asked = n_streams > 1 ? n_streams : chain->streams[0].threads;
    /* A CPU thread should not wait for its turn, so there only rows whose place is known from the start are placed. */
    run->places_rows = !chain->own_stages && !shared && n_batches > 1 &&
                       (chain->backend->calls ? !chain->common.outputs_on_device : chain->kind->rows_are_independent);

    if (n_streams <= 1) {
        take_batches(run, &chain->streams[0], starts, n_batches, &next);
    } else {
        hr_region region = {n_streams, omp_get_wtime()};
        double busy = 0;
#pragma omp parallel num_threads(n_streams) reduction(+ : busy)
        {
            busy -= omp_get_wtime();
            fenv_t callers = hr_set_default_fenv();
            take_batches(run, &chain->streams[omp_get_thread_num()], starts, n_batches, &next);
            fesetenv(&callers);
            busy += omp_get_wtime();
        }
        hr_end_region(pacing, region, busy);
    }
    for (int64_t batch = 0; batch < n_batches; batch++)
        if (!run->parts[starts[batch]].piece) {
            run->places_rows = false;
            HR_TRY(run_alone(run, starts[batch], starts[batch + 1]));
        }
    return HEPRECO_OK;
}

static hepreco_status run_stages(hr_run *run, const char *name)
{
    hepreco_chain *chain = run->chain;
    const hr_kind *kind = chain->kind;
    int stage = name ? hr_find_schema(kind->tables, kind->n_tables, name) : kind->last_stage;
    if (stage < 0)
        return hr_unknown_table(&chain->error, "stage", name, kind->tables, kind->n_tables);
    HR_TRY(hepreco_prepare(chain));
    HR_TRY(choose_stages(run, stage));
    HR_TRY(check_inputs(run));
    HR_TRY(cut_into_parts(run));
    HR_TRY(run_batches(run));
    for (int i = 0; i < chain->n_streams; i++)
        for (int step = 0; step < chain->streams[i].timer.n_steps; step++)
            hr_add_time(&chain->timer, chain->streams[i].timer.name[step], chain->streams[i].timer.seconds[step]);
    double start = omp_get_wtime();
    hepreco_status status = hr_assemble_outputs(run);
    hr_add_time(&chain->timer, "output", omp_get_wtime() - start);
    return status;
}

hepreco_status hepreco_run(hepreco_chain *chain, const char *stage)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    hr_drop_outputs(chain);
    chain->timer.n_steps = 0;
    fenv_t callers = hr_set_default_fenv();
    hepreco_status status = run_stages(&(hr_run){.chain = chain}, stage);
    fesetenv(&callers);
    memset((void *)chain->inputs, 0, sizeof chain->inputs);
    if (status != HEPRECO_OK && status != HEPRECO_ERR_REFUSED)
        hr_drop_outputs(chain);
    return status;
}
