/* The quick way through a CSV file gives what the ordinary way gives, and what libc makes of each number. */
#include "io/number.h"
#include "io/reader.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { N_ROWS = 60000, EVENT_ROWS = 777, BAD_ROW = 40000 };

#define COLUMNS(X) X(F32, x, HR_REQUIRED) X(F64, y, HR_REQUIRED) X(I64, id, HR_REQUIRED)
static const hr_schema schema = {"rows", HR_COLUMNS(COLUMNS)};

typedef struct {
    float x;
    double y;
    int64_t id, line;
} row;

/* Numbers of any size with up to 19 digits, which are rounded exactly, even halfway between two floats; and now and
 * then a line of another kind. */
static void write_file(FILE *file, row *rows)
{
    unsigned short seed[3] = {1, 2, 3};
    int64_t line = 1;
    fputs("x,event,note,y,id\n", file);
    for (int i = 0; i < N_ROWS; i++) {
        double value = (erand48(seed) - 0.5) * pow(10, (double)(nrand48(seed) % 50 - 25));
        value = i % 5 ? value : ((double)(float)value + nextafterf((float)value, 0)) / 2;
        char text[80];
        snprintf(text, sizeof text, i % 2 || fabs(value) >= 1 ? "%.*g" : "%.*f", 1 + (int)(nrand48(seed) % 19), value);
        if (i % 1000 == 999)
            line += fputs("# 1,2,3,4\n\n", file) >= 0 ? 2 : 0;
        rows[i] = (row){strtof(text, NULL), strtod(text, NULL), jrand48(seed) * (nrand48(seed) >> i % 31), ++line};
        bool has_breaks = i % 1500 == 7;
        fprintf(file, "%s,%d,%*s,%s,%" PRId64 "%s", i == BAD_ROW ? "nan" : text, i / EVENT_ROWS,
                i % 100 == 50 ? i % 7000 : 0, /* some lines are longer than the threads' pieces overlap */
                has_breaks ? "\"a\n1,0,b,2,3\n1,0,b,2,3\n\"" : "some words", text, rows[i].id, i % 3 ? "\n" : "\r\n");
        line += has_breaks ? 3 : 0;
    }
}

static void check_rows(const hr_frame *frame, const row *rows)
{
    const float *x = hr_frame_data(frame, "x");
    const double *y = hr_frame_data(frame, "y");
    const int64_t *id = hr_frame_data(frame, "id");
    cr_assert_eq(frame->table.n_rows, N_ROWS - EVENT_ROWS);
    for (int64_t event = 0; event < frame->table.n_events; event++) {
        cr_assert_eq(hepreco_table_event_status(&frame->table, event) != HEPRECO_OK, event == BAD_ROW / EVENT_ROWS);
        const row *due = rows + event * EVENT_ROWS;
        for (int64_t i = frame->table.offsets[event]; i < frame->table.offsets[event + 1]; i++, due++)
            if (x[i] != due->x || !signbit(x[i]) != !signbit(due->x) || y[i] != due->y || id[i] != due->id ||
                frame->lines[i] != due->line)
                cr_assert_fail("line %" PRId64 " is misread", due->line);
    }
}

Test(reader, plain_rows_are_exact_on_any_number_of_threads)
{
    char path[] = "/tmp/hepreco-rows-XXXXXX";
    int descriptor = mkstemp(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    row *rows = calloc(N_ROWS, sizeof *rows);
    cr_assert(file && rows);
    write_file(file, rows);
    fclose(file);
    for (int threads = 1; threads <= 3; threads++) {
        hr_frame frame = {0};
        hr_error error = {0};
        hr_selection request = {
            .schema = &schema, .for_chain = true, .max_memory = 1 << 30, .workers = hr_workers_create(threads)};
        cr_assert_eq(hr_read_table(NULL, path, &request, &frame, &error), HEPRECO_OK, "%s", error.message);
        check_rows(&frame, rows);
        hr_frame_free(&frame);
        hr_workers_destroy(request.workers);
    }
    unlink(path);
    free(rows);
}

Test(reader, a_callers_table_of_two_events_is_not_taken_for_one)
{
    const float position[] = {3, 3}, zero[] = {0, 0};
    const int32_t layer[] = {0, 0}, event[] = {7, 8};
    hepreco_chain *chain;
    hepreco_table *hits;
    cr_assert(!hepreco_chain_create(&chain, "pixel") && !hepreco_table_create(&hits, 2));
    hepreco_table_add_column(hits, "x", HEPRECO_F32, position, 0, HEPRECO_HOST);
    hepreco_table_add_column(hits, "y", HEPRECO_F32, zero, 0, HEPRECO_HOST);
    hepreco_table_add_column(hits, "z", HEPRECO_F32, zero, 0, HEPRECO_HOST);
    hepreco_table_add_column(hits, "layer", HEPRECO_I32, layer, 0, HEPRECO_HOST);
    hepreco_table_add_column(hits, "eventID", HEPRECO_I32, event, 0, HEPRECO_HOST);
    cr_assert(!hepreco_input(chain, "hits", hits));
    cr_assert_eq(hepreco_run(chain, NULL), HEPRECO_ERR_INPUT);
    cr_assert(strstr(hepreco_message(chain), "'eventID' changes in row 1"), "%s", hepreco_message(chain));
    const int64_t offsets[] = {0, 1, 2};
    cr_assert(!hepreco_table_set_events(hits, 2, offsets, NULL));
    cr_assert(!hepreco_input(chain, "hits", hits) && !hepreco_run(chain, NULL), "%s", hepreco_message(chain));
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(hits);
}

Test(writer, floats_are_short_and_read_back_exactly)
{
    static const char *const known[] = {"0.1",   "-1.5",   "100",     "16777216",
                                        "1e+09", "0.0001", "9.9e-05", "4.0959998e-07"};
    char text[HR_NUMBER_BYTES + 1], nine[HR_NUMBER_BYTES];
    for (int i = 0; i < HR_COUNT(known); i++) {
        *hr_print_float(text, strtof(known[i], NULL)) = '\0';
        cr_assert_str_eq(text, known[i]);
    }
    for (uint32_t bits = 1; bits < 0x7F800000; bits += 9973) {
        float value;
        memcpy(&value, &bits, sizeof value);
        *hr_print_float(text, value) = '\0';
        if (strtof(text, NULL) != value || (int)strlen(text) > snprintf(nine, sizeof nine, "%.9g", (double)value))
            cr_assert_fail("%.9g is written as %s", (double)value, text);
    }
}

typedef struct {
    hr_workers *workers;
    int calls[1000];
} counted_loop;

static void count_call(void *context, int64_t index)
{
    counted_loop *loop = context;
    __atomic_add_fetch(&loop->calls[index], 1, __ATOMIC_RELAXED);
    if (index % 50 == 0)
        hr_rest_workers(loop->workers, index % 100 == 0);
}

Test(workers, each_index_is_taken_once_however_they_rest)
{
    enum { LOOPS = 200 };
    counted_loop loop = {.workers = hr_workers_create(4)};
    for (int i = 0; i < LOOPS; i++)
        hr_share_work(loop.workers, HR_COUNT(loop.calls), count_call, &loop);
    for (int index = 0; index < HR_COUNT(loop.calls); index++)
        cr_assert_eq(loop.calls[index], LOOPS, "index %d", index);
    hr_rest_workers(loop.workers, true);
    cr_assert_eq(hr_ready_workers(loop.workers), 1);
    hr_workers_destroy(loop.workers);
}
