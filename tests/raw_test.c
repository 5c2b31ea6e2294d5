/* Raw data to hits: against the peer, against the simulation's truth, and with damaged fragments. */
#include "raw_support.h"

#include "io/reader.h"

#include <math.h>

static const hepreco_table *raw_of(const raw_sample *sample) { return &hr_dataset_find(&sample->events, "raw")->table; }

static hr_frame read_shared(const char *name)
{
    hr_frame frame = {0};
    hr_error error = {0};
    assert_done(error, hr_read_table(NULL, shared_data(name), &(hr_selection){.other_columns = true}, &frame, &error));
    return frame;
}

static void assert_same_values(const hepreco_table *ours, const hepreco_table *peers, const char *column)
{
    for (int64_t row = 0; row < ours->n_rows; row++)
        if ((float)cell(ours, column, row) != (float)cell(peers, column, row))
            cr_assert_fail("row %ld: %s is %.9g, not %.9g", (long)row, column, cell(ours, column, row),
                           cell(peers, column, row));
}

Test(raw, the_cms_event_has_the_digis_clusters_and_hits_of_the_peer)
{
    raw_sample *sample = read_cms_raw("pixel/cms/raw.bin.gz");
    hr_frame peer_digis = read_shared("pixel/cms/peer_digis.csv.gz"), peer_hits = read_shared("pixel/cms/hits.csv.gz");
    hepreco_chain *chain = raw_chain(sample, "preset=reference dump=all");
    const hepreco_table *hits = run_from(chain, "raw", raw_of(sample), "hits");
    const hepreco_table *digis = hepreco_output(chain, "digis"), *clusters = hepreco_output(chain, "clusters");
    cr_assert(digis->n_rows == peer_digis.table.n_rows && hits->n_rows == peer_hits.table.offsets[1]);
    cr_assert_eq(hepreco_output(chain, "errors")->n_rows, 0);
    for (const char *const *column = (const char *const[]){"row", "col", "adc", "charge", NULL}; *column; column++)
        assert_same_values(digis, &peer_digis.table, *column);
    for (int c = 0; c < hits->n_columns; c++)
        if (strncmp(hits->columns[c].name, "beam_", strlen("beam_")) != 0)
            assert_same_values(hits, &peer_hits.table, hits->columns[c].name);

    const int64_t *first = hepreco_table_column(clusters, "digis")->offsets;
    const int32_t *words = integers(clusters, "digis"), *module = integers(clusters, "module");
    int64_t n_clustered = 0, n_same = 0;
    for (int64_t word = 0; word < digis->n_rows; word++)
        n_clustered += cell(&peer_digis.table, "cluster", word) >= 0;
    for (int64_t k = 0, in_module = 0; k < clusters->n_rows; k++) {
        in_module = k > 0 && module[k] == module[k - 1] ? in_module + 1 : 0;
        for (int64_t i = first[k]; i < first[k + 1]; i++)
            n_same += cell(&peer_digis.table, "module", words[i]) == module[k] &&
                      cell(&peer_digis.table, "cluster", words[i]) == (double)in_module;
    }
    cr_assert(n_same == n_clustered && n_same == first[clusters->n_rows]);
    hepreco_chain_destroy(chain);
    hr_frame_free(&peer_digis);
    hr_frame_free(&peer_hits);
    free_raw_sample(sample);
}

Test(raw, the_words_of_2019_decode_as_in_the_peer)
{
    raw_sample *sample = read_cms_raw("pixel/cms/raw_2019.bin.gz");
    hr_frame peer = read_shared("pixel/cms/peer_digis_2019.csv.gz");
    hepreco_chain *chain = raw_chain(sample, "preset=reference");
    const hepreco_table *digis = run_from(chain, "raw", raw_of(sample), "digis");
    cr_assert_eq(digis->n_rows, peer.table.n_rows);
    int64_t *module = hr_frame_data(&peer, "module");
    for (int64_t row = 0; row < peer.table.n_rows; row++) /* the peer also erases it at the charge cut */
        if (module[row] == HR_CMS_NO_MODULE)
            module[row] = cell(&peer.table, "adc", row) > 0 ? integers(digis, "module")[row] : HR_NO_DIGI;
    for (int c = 0; c < peer.table.n_columns; c++)
        assert_same_values(digis, &peer.table, peer.table.columns[c].name);
    hepreco_chain_destroy(chain);
    hr_frame_free(&peer);
    free_raw_sample(sample);
}

/* The fragment's words, to be damaged. */
static uint32_t *fragment(const raw_sample *sample, int64_t row, int64_t *n)
{
    const hr_frame *raw = hr_dataset_find(&sample->events, "raw");
    const int64_t *first = hepreco_table_column(&raw->table, "words")->offsets;
    *n = first[row + 1] - first[row];
    return (uint32_t *)hr_frame_data(raw, "words") + first[row];
}

Test(raw, every_back_end_and_every_order_of_the_rows_gives_the_same_bits)
{
    static const char *const stages[] = {"errors", "digis", "clusters", "hits"};
    raw_sample *sample = simulate_raw("", 3);
    hr_random random = hr_random_for(3, 0, 0);
    for (int64_t row = 2, n = 0; row < raw_of(sample)->n_rows; row += 9) {
        uint32_t *words = fragment(sample, row, &n);
        for (int64_t i = row % 2 ? 2 : 0; i < (row % 2 ? n - 2 : n); i++)
            words[i] = hr_random_word(&random);
    }
    hepreco_chain *reference = raw_chain(sample, "threads=1 dump=all");
    const hepreco_table *hits = run_from(reference, "raw", raw_of(sample), "hits");
    cr_assert(hits->n_rows > 1000 && hepreco_output(reference, "errors")->n_rows > 100);
    const char *const inputs[] = {"raw", "digis", "clusters"};
    hr_frame mixed[] = {shuffled(raw_of(sample)), shuffled(hepreco_output(reference, "digis")),
                        shuffled(hepreco_output(reference, "clusters"))};
    for (const char *const *options = equivalent_options(); *options; options++) {
        hepreco_chain *chain = raw_chain(sample, *options);
        assert_ok(chain, hepreco_set(chain, "dump", "all"));
        for (int start = 0; start < 3; start++) {
            run_from(chain, inputs[start], &mixed[start].table, "hits");
            for (int s = start ? start + 1 : 0; s < HR_COUNT(stages); s++)
                assert_same_table(hepreco_output(reference, stages[s]), hepreco_output(chain, stages[s]), *options);
        }
        hepreco_chain_destroy(chain);
    }
    for (int i = 0; i < 3; i++)
        hr_frame_free(&mixed[i]);
    hepreco_chain_destroy(reference);
    free_raw_sample(sample);
}

/* The share of the crossings that have a hit within 100 micrometres, and the mean of those distances along u. */
static double share_with_a_hit(const hr_sim_event *event, const hepreco_table *hits, double *mean_u)
{
    const int32_t *module = integers(hits, "module");
    int64_t n_found = 0;
    *mean_u = 0;
    for (const hr_crossing *crossing = event->crossings.at; crossing < event->crossings.at + event->crossings.n;
         crossing++)
        for (int64_t hit = 0; hit < hits->n_rows; hit++) {
            double u = -crossing->u, v = -crossing->v;
            for (int i = 0; i < 3 && module[hit] == crossing->module; i++) {
                double from_centre = cell(hits, (const char *const[]){"x", "y", "z"}[i], hit) - crossing->centre[i];
                u += from_centre * crossing->u_axis[i];
                v += from_centre * crossing->v_axis[i];
            }
            if (module[hit] == crossing->module && hypot(u, v) < 0.01) {
                n_found++;
                *mean_u += u;
                break;
            }
        }
    *mean_u /= (double)n_found;
    return (double)n_found / (double)event->crossings.n;
}

static void assert_hits_at_crossings(const char *options, const char *input)
{
    raw_sample *sample = simulate_raw(options, 1);
    hr_sim_event event = {0};
    cr_assert(hr_collide(&sample->sim->particles, 1, 0, &event) && hr_transport(&sample->sim->particles, &event));
    hepreco_chain *chain = raw_chain(sample, options);
    const hepreco_table *hits = run_from(chain, input, &hr_dataset_find(&sample->events, input)->table, "hits");
    double mean_u = 0, share = share_with_a_hit(&event, hits, &mean_u);
    cr_assert(share > 0.85 && fabs(mean_u) < 3e-4, "%s: %.3f of the crossings, shifted by %g cm", options, share,
              mean_u);
    hepreco_chain_destroy(chain);
    hr_free_sim_event(&event);
    free_raw_sample(sample);
}

Test(raw, simulated_hits_are_where_the_particles_crossed)
{
    assert_hits_at_crossings("", "raw");
    assert_hits_at_crossings("detector=phase2", "digis");
}

static int64_t count_hits(const hepreco_table *hits, const raw_sample *sample, int32_t fed)
{
    int64_t n = 0;
    for (int64_t hit = 0; hit < hits->n_rows; hit++)
        n += sample->sim->plugs[(int)cell(hits, "module", hit)].fed == fed;
    return n;
}

Test(raw, a_damaged_fragment_is_reported_and_costs_no_other)
{
    enum { ROW = 3, FED = HR_FIRST_FED + ROW };
    const struct {
        int64_t word; /* from the end if negative */
        uint32_t flipped;
        int32_t code;
        bool is_lost;
    } cases[] = {{-2, 4, 39, true},
                 {0, 256, 32, false},
                 {-1, 1U << 28, 33, false},
                 {-1, 1, 34, false},
                 {1, 1U << 28, 100, false}};
    raw_sample *sample = simulate_raw("", 1);
    hepreco_chain *chain = raw_chain(sample, "");
    const hepreco_table *hits = run_from(chain, "raw", raw_of(sample), "hits");
    int64_t n_hits = hits->n_rows, n_own = count_hits(hits, sample, FED), n = 0;
    cr_assert(n_own > 0 && hepreco_output(chain, "errors")->n_rows == 0);
    uint32_t *words = fragment(sample, ROW, &n);
    for (int i = 0; i < HR_COUNT(cases); i++) {
        words[(cases[i].word + n) % n] ^= cases[i].flipped;
        hits = run_from(chain, "raw", raw_of(sample), "hits");
        const hepreco_table *errors = hepreco_output(chain, "errors");
        cr_assert(errors->n_rows == 1 && cell(errors, "fed", 0) == FED && cell(errors, "code", 0) == cases[i].code,
                  "case %d", i);
        cr_assert_eq(hits->n_rows, n_hits - (cases[i].is_lost ? n_own : 0));
        words[(cases[i].word + n) % n] ^= cases[i].flipped;
    }
    hr_random random = hr_random_for(4, 0, 0);
    for (int round = 0; round < 20; round++) {
        for (int64_t i = 0; i < n; i++)
            words[i] =
                round == 0 ? (i % 2 ? 0x50000000 : FED << 8 | 8) : hr_random_word(&random); /* first, only headers */
        hits = run_from(chain, "raw", raw_of(sample), "hits");
        cr_assert_eq(hits->n_rows - count_hits(hits, sample, FED), n_hits - n_own);
        const hepreco_table *errors = hepreco_output(chain, "errors");
        cr_assert(errors->n_rows > 0 && cell(errors, "fed", 0) == FED &&
                  cell(errors, "fed", errors->n_rows - 1) == FED);
    }
    hepreco_chain_destroy(chain);
    free_raw_sample(sample);
}

static void add_fragment(hr_frame *raw, int32_t fed, const uint32_t *words, int n)
{
    hr_error error = {0};
    assert_done(error, HR_FRAME_ROW(raw, &error, fed));
    assert_done(error, hr_frame_extend_list(raw, 1, words, n, &error));
}

#define WORD(link, roc, rest) ((uint32_t)(link) << 26 | (roc) << 21 | (rest))

Test(raw, error_words_have_their_code_and_module)
{
    /* FED 1200 has the modules 0 to 5, on 8 links each, with 2 chips on a link. */
    const struct {
        uint32_t word;
        int32_t code, module;
    } cases[] = {{WORD(9, 25, 0), 25, 1},      {WORD(9, 26, 0), 26, -1},     {WORD(9, 27, 0), 27, -1},
                 {WORD(9, 28, 0), 28, -1},     {WORD(1, 29, 0x503), 29, 0},  {WORD(41, 29, 0), 29, 5},
                 {WORD(17, 30, 0x800), 30, 2}, {WORD(17, 30, 0x100), 40, 2}, {WORD(48, 31, 0), 31, 5},
                 {WORD(0, 1, 5), 35, -1},      {WORD(49, 1, 5), 35, -1},     {WORD(1, 0, 5), 36, 0},
                 {WORD(1, 3, 5), 36, 0},       {WORD(1, 9, 5), 36, 0},       {WORD(9, 1, 80 << 8), 37, 1},
                 {WORD(9, 1, 52 << 15), 37, 1}};
    enum { N = HR_COUNT(cases) };
    uint32_t words[N + 4] = {1200 << 8, 0x50000000, [N + 3] = 0xA0000000 | (N / 2 + 2)};
    for (int i = 0; i < N; i++)
        words[2 + i] = cases[i].word;
    raw_sample *sample = simulate_raw("", 0);
    hr_frame *raw = hr_pixel_frame(&sample->events, "raw", &(hr_error){0});
    add_fragment(raw, 1200, words, N + 4);
    add_fragment(raw, 1024, words, N + 4); /* of another detector */
    add_fragment(raw, 1201, words, 5);
    add_fragment(raw, 1202, words, 0);
    add_fragment(raw, 1349, words, N + 4);
    for (int i = 0; i < 2; i++)
        add_fragment(raw, 1203, (const uint32_t[]){1203 << 8, 0x50000000, 0, 0xA0000002}, 4);
    hepreco_chain *chain = raw_chain(sample, "");
    cr_assert_eq(run_from(chain, "raw", &raw->table, "hits")->n_rows, 0);
    const hepreco_table *errors = hepreco_output(chain, "errors");
    cr_assert_eq(errors->n_rows, 3 + N);
    cr_assert_arr_eq(integers(errors, "code"), ((int32_t[]){101, 103, 102}), 12);
    cr_assert_arr_eq(integers(errors, "fed"), ((int32_t[]){1201, 1203, 1349}), 12);
    for (int i = 0; i < N; i++) {
        uint32_t det_id = cases[i].module < 0 ? UINT32_MAX : sample->sim->plugs[cases[i].module].det_id;
        cr_assert(cell(errors, "code", 3 + i) == cases[i].code && cell(errors, "det_id", 3 + i) == det_id &&
                      cell(errors, "word", 3 + i) == i && cell(errors, "data", 3 + i) == cases[i].word,
                  "case %d", i);
    }
    assert_ok(chain,
              hepreco_set(chain, "preset", "reference")); /* the standalone decodes the two time-outs by blocks */
    run_from(chain, "raw", &raw->table, "hits");
    errors = hepreco_output(chain, "errors");
    cr_assert(cell(errors, "det_id", 3 + 4) == sample->sim->plugs[3].det_id &&
              cell(errors, "det_id", 3 + 5) == UINT32_MAX);
    hepreco_chain_destroy(chain);
    free_raw_sample(sample);
}

Test(raw, missing_conditions_are_named)
{
    raw_sample *sample = simulate_raw("", 1);
    for (const char *const *name =
             (const char *const[]){"cabling", "gains", "gain_scale", "estimator", "beam_spot", NULL};
         *name; name++) {
        hepreco_chain *chain = raw_chain(sample, "");
        assert_ok(chain, hepreco_conditions(chain, *name, NULL));
        hepreco_input(chain, "raw", raw_of(sample));
        cr_assert_eq(hepreco_run(chain, "hits"), HEPRECO_ERR_USAGE);
        cr_assert(strstr(hepreco_message(chain), *name), "%s", hepreco_message(chain));
        hepreco_chain_destroy(chain);
    }
    free_raw_sample(sample);
}
