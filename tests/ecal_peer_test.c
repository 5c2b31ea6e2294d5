/* The ECAL chain against CMSSW's outputs, within the tolerances of the data's README. */
#include "hepreco/ecal_id.h"
#include "io/reader.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

static hr_frame read_whole(const char *name, const char *event_column)
{
    hr_frame frame = {0};
    hr_error error = {0};
    hr_selection request = {.event_column = event_column, .other_columns = true};
    cr_assert_eq(hr_read_table(NULL, shared_data(name), &request, &frame, &error), HEPRECO_OK, "%s", error.message);
    return frame;
}

Test(ecal_peer, crystals)
{
    hr_frame crystals = read_whole("ecal/crystals.csv.gz", "");
    const hepreco_table *table = &crystals.table;
    int64_t n_right = 0;
    for (int64_t row = 0; row < table->n_rows; row++) {
        uint32_t id = (uint32_t)cell(table, "id", row);
        bool in_endcap = cell(table, "subdet", row) == 2;
        n_right += hepreco_ecal_is_endcap(id) == in_endcap && hepreco_ecal_zside(id) == cell(table, "zside", row) &&
                   (in_endcap ? hepreco_ecal_ix(id) : hepreco_ecal_ieta(id)) == cell(table, "ieta_or_ix", row) &&
                   (in_endcap ? hepreco_ecal_iy(id) : hepreco_ecal_iphi(id)) == cell(table, "iphi_or_iy", row) &&
                   hepreco_ecal_hashed_index(id) == cell(table, "hashed_index", row) &&
                   hepreco_ecal_unhash(in_endcap, hepreco_ecal_hashed_index(id)) == id &&
                   hepreco_ecal_laser_region(id) == cell(table, "laser_region", row);
    }
    cr_assert(n_right == HEPRECO_ECAL_CRYSTALS && table->n_rows == n_right, "%ld are right", (long)n_right);
    hr_frame_free(&crystals);
}

typedef struct {
    const char *column; /* "oot" stands for all ten */
    double share, within;
} tolerance;

static double difference(const hepreco_table *ours, const hepreco_table *peer, const char *column, int64_t row)
{
    if (strcmp(column, "oot") != 0) {
        bool is_relative = strcmp(column, "amplitude") == 0 || strcmp(column, "chi2") == 0;
        double theirs = cell(peer, column, row);
        return fabs(cell(ours, column, row) - theirs) / (is_relative ? fmax(1, theirs) : 1);
    }
    double largest = fmax(1, cell(peer, "amplitude", row)), worst = 0;
    for (char name[] = "oot0"; name[3] <= '9'; name[3]++) {
        largest = fmax(largest, cell(peer, name, row));
        worst = fmax(worst, fabs(cell(ours, name, row) - cell(peer, name, row)));
    }
    return worst / largest;
}

static void compare_hits(const char *options, const tolerance *limits)
{
    hr_frame digis = read_whole("ecal/digis.csv.gz", NULL), channels = read_whole("ecal/channels.csv.gz", ""),
             peer = read_whole("ecal/peer_hits.csv.gz", NULL);
    hepreco_chain *chain = new_chain("ecal", options);
    assert_ok(chain, hepreco_set(chain, "parameters", shared_data("ecal/conditions.json")));
    assert_ok(chain, hepreco_conditions(chain, "channels", &channels.table));
    assert_ok(chain, hepreco_input(chain, "digis", &digis.table));
    assert_ok(chain, hepreco_run(chain, NULL));
    const hepreco_table *hits = hepreco_output(chain, "hits"), *amplitudes = hepreco_output(chain, "amplitudes");
    cr_assert(hits->n_rows == 20000 && peer.table.n_rows == 20000);
    for (; limits->column; limits++) {
        const hepreco_table *ours = hepreco_table_column(hits, limits->column) ? hits : amplitudes;
        int64_t n_within = 0;
        for (int64_t row = 0; row < ours->n_rows; row++)
            n_within += difference(ours, &peer.table, limits->column, row) <= limits->within;
        cr_expect_geq((double)n_within, limits->share * 20000 - 1e-6, "%s: %ld within %g", limits->column,
                      (long)n_within, limits->within);
    }
    int64_t n_finite = 0, n_close = 0;
    for (int64_t row = 0; row < hits->n_rows; row++) {
        double error = cell(hits, "amplitude_error", row), theirs = cell(&peer.table, "amplitude_error", row);
        n_finite += isfinite(error) != 0;
        n_close += fabs(error - theirs) <= 0.01 * theirs;
    }
    cr_expect(n_finite == 20000 && n_close > 19800, "errors: %ld finite, %ld close", (long)n_finite, (long)n_close);
    hepreco_chain_destroy(chain);
    hr_frame_free(&digis);
    hr_frame_free(&channels);
    hr_frame_free(&peer);
}

Test(ecal_peer, hits_in_single_precision)
{
    compare_hits("dump=all amplitude_error=true", (const tolerance[]){{"amplitude", 0.99, 2e-5},
                                                                      {"amplitude", 0.999, 1e-3},
                                                                      {"amplitude", 1, 0.05},
                                                                      {"chi2", 0.99, 1e-4},
                                                                      {"chi2", 0.999, 1e-3},
                                                                      {"chi2", 1, 0.01},
                                                                      {"oot", 0.99, 1e-4},
                                                                      {"oot", 0.999, 3e-3},
                                                                      {"time", 0.9995, 0.002},
                                                                      {"flags", 1, 0},
                                                                      {"pedestal", 1, 1e-4},
                                                                      {"passes", 0.99, 0},
                                                                      {0}});
}

Test(ecal_peer, hits_with_lapack)
{
    skip_without_lapack();
    compare_hits("dump=all amplitude_error=true algebra=lapack", (const tolerance[]){{"amplitude", 1, 2e-4},
                                                                                     {"chi2", 1, 2e-4},
                                                                                     {"oot", 1, 2e-3},
                                                                                     {"time", 0.9995, 0.002},
                                                                                     {"flags", 1, 0},
                                                                                     {"pedestal", 1, 1e-4},
                                                                                     {"passes", 0.9995, 0},
                                                                                     {0}});
}

/* A frame of one row: the key, and then the case's values of these columns. */
static void add_case(hr_frame *to, const char *key, uint32_t value, const hepreco_table *cases, int64_t row,
                     const char *const *names)
{
    long double values[20] = {value};
    hr_column_spec specs[20] = {{key, HEPRECO_U32, false, HR_REQUIRED}};
    int n = 1;
    for (; *names; names++, n++) {
        const char *source = strcmp(*names, "flags") == 0  ? "uncalib_flags"
                             : strcmp(*names, "time") == 0 ? "jitter"
                                                           : *names;
        const hepreco_column *column = hepreco_table_column(cases, source);
        specs[n] = (hr_column_spec){*names, column->type, false, HR_REQUIRED};
        values[n] = hr_column_value(column, row) * (strcmp(*names, "time") == 0 ? 25 : 1);
    }
    hr_error error = {0};
    hr_frame_clear(to);
    cr_assert(!hr_frame_add_columns(to, specs, n, &error) && !hr_frame_add_row(to, values, n, &error), "%s",
              error.message);
}

static bool is_close(double ours, double theirs) { return fabs(ours - theirs) <= 2e-6 * fabs(theirs); }

Test(ecal_peer, calibrated_hits)
{
    hr_frame all = read_whole("ecal/rechit_cases.csv.gz", ""), times = {0}, channel = {0}, stamps = {0};
    const hepreco_table *cases = &all.table;
    hepreco_chain *chain = new_chain("ecal", "threads=1 preset=reference");
    cr_assert_eq(cases->n_rows, 1000);
    for (int64_t row = 0; row < cases->n_rows; row++) {
        uint32_t id = hepreco_ecal_unhash(cell(cases, "subdet", row) == 2, (int32_t)row * 14);
        char seconds[20];
        add_case(&times, "id", id, cases, row,
                 (const char *const[]){"amplitude", "amplitude_error", "time", "chi2", "flags", "event_time", NULL});
        add_case(&channel, "id", id, cases, row,
                 (const char *const[]){"status", "intercalib", "time_const", "p1", "p2", "p3", "l1", "l2", "l3", "ref",
                                       "alpha", NULL});
        add_case(&stamps, "region", (uint32_t)hepreco_ecal_laser_region(id), cases, row,
                 (const char *const[]){"t1", "t2", "t3", "lt1", "lt2", "lt3", NULL});
        snprintf(seconds, sizeof seconds, "%.0f", cell(cases, "max_extrapolation", row));
        assert_ok(chain, hepreco_set(chain, "max_extrapolation", seconds));
        assert_ok(chain, hepreco_conditions(chain, "channels", &channel.table));
        assert_ok(chain, hepreco_conditions(chain, "laser_times", &stamps.table));
        assert_ok(chain, hepreco_input(chain, "times", &times.table));
        assert_ok(chain, hepreco_run(chain, NULL));
        const hepreco_table *hit = hepreco_output(chain, "hits");
        cr_expect(cell(hit, "kept", 0) == cell(cases, "kept", row) &&
                      cell(hit, "extra", 0) == cell(cases, "extra", row) &&
                      cell(hit, "hit_flags", 0) == cell(cases, "flags", row) &&
                      is_close(cell(hit, "laser", 0), cell(cases, "laser", row)) &&
                      is_close(cell(hit, "energy", 0), cell(cases, "energy", row)) &&
                      fabs(cell(hit, "hit_time", 0) - cell(cases, "time", row)) <= 1e-5,
                  "case %ld", (long)row);
    }
    hepreco_chain_destroy(chain);
    hr_frame_free(&all);
    hr_frame_free(&times);
    hr_frame_free(&channel);
    hr_frame_free(&stamps);
}
