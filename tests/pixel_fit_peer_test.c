/* The fits against those of Patatrack, on the 300 cases of the shared data. */
#include "io/reader.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N_CASES = 300, N_PARAMETERS = 5 };

static const char *const parameters[] = {"phi", "tip", "q_over_pt", "cot_theta", "zip"};
static const char *const short_names[] = {"phi", "tip", "q", "cot", "zip"};

static hr_frame read_cases(const char *name)
{
    hr_frame frame = {0};
    hr_error error;
    hr_request request = {.event_column = "case", .other_columns = true};
    cr_assert_eq(hr_read_table(shared_data(name), &request, &frame, &error), HEPRECO_OK, "%s", name);
    return frame;
}

/* The worst differences: of parameters in their errors, and relative ones of the rest. */
typedef struct {
    double parameter, circle_variance, line_variance, correlation, chi2;
    int n_circle_misses;
} differences;

static double peers_covariance(const hepreco_table *peer, int64_t row, int a, int b)
{
    char name[32];
    snprintf(name, sizeof name, "c_%s_%s", short_names[a], short_names[b]);
    return cell(peer, name, row);
}

static void compare_case(const hepreco_table *fits, int64_t i, const hepreco_table *peer, int64_t row,
                         differences *worst)
{
    static const struct {
        const char *name;
        int a, b;
    } covariances[] = {{"cov_phi_tip", 0, 1}, {"cov_phi_q", 0, 2}, {"cov_tip_q", 1, 2}, {"cov_cot_zip", 3, 4}};
    cr_assert_eq(cell(fits, "charge", i), cell(peer, "charge", row), "case %ld", (long)i);
    double of_circle = 0;
    for (int p = 0; p < N_PARAMETERS; p++) {
        char name[32];
        snprintf(name, sizeof name, "var_%s", parameters[p]);
        double variance = peers_covariance(peer, row, p, p), *kept = p < 3 ? &of_circle : &worst->line_variance;
        double shift = cell(fits, parameters[p], i) - cell(peer, parameters[p], row);
        worst->parameter = fmax(worst->parameter, fabs(shift) / sqrt(variance));
        *kept = fmax(*kept, fabs(cell(fits, name, i) / variance - 1));
    }
    worst->circle_variance = fmax(worst->circle_variance, of_circle);
    worst->n_circle_misses += of_circle > 0.01;
    for (int k = 0; k < HR_COUNT(covariances); k++) {
        int a = covariances[k].a, b = covariances[k].b;
        double shift = cell(fits, covariances[k].name, i) - peers_covariance(peer, row, a, b);
        double scale = sqrt(peers_covariance(peer, row, a, a) * peers_covariance(peer, row, b, b));
        worst->correlation = fmax(worst->correlation, fabs(shift) / scale);
    }
    for (int k = 0; k < 2; k++) {
        const char *name = k ? "chi2_line" : "chi2_circle";
        double expected = cell(peer, name, row);
        worst->chi2 = fmax(worst->chi2, fabs(cell(fits, name, i) - expected) / fmax(1, expected));
    }
}

static differences compare_with_peer(const char *options, const char *method)
{
    hr_frame hits = read_cases("pixel/fit_hits.csv.gz"), peer = read_cases("pixel/peer_fits.csv.gz");
    int64_t one_each[N_CASES + 1];
    for (int i = 0; i <= N_CASES; i++)
        one_each[i] = i;
    hepreco_table *tuples;
    const hepreco_column *numbers = hepreco_table_column(&hits.table, "hit");
    hepreco_table_create(&tuples, N_CASES);
    hepreco_table_set_events(tuples, N_CASES, one_each, NULL);
    hepreco_table_add_list(tuples, "hits", numbers->type, numbers->data, hepreco_table_offsets(&hits.table),
                           HEPRECO_HOST);
    hepreco_chain *chain = new_chain("pixel", options);
    assert_ok(chain, hepreco_set(chain, "fit_as_4", "false"));
    assert_ok(chain, hepreco_input(chain, "hits", &hits.table));
    assert_ok(chain, hepreco_input(chain, "tuples", tuples));
    assert_ok(chain, hepreco_run(chain, "fits"));
    const hepreco_table *fits = hepreco_output(chain, "fits");
    cr_assert_eq(hepreco_table_rows(fits), N_CASES);

    differences worst = {0};
    const char *const *methods = hepreco_table_column(&peer.table, "fit")->labels;
    int n_compared = 0;
    for (int64_t row = 0; row < hepreco_table_rows(&peer.table); row++)
        if (strcmp(methods[(int)cell(&peer.table, "fit", row)], method) == 0)
            compare_case(fits, n_compared++, &peer.table, row, &worst);
    cr_assert_eq(n_compared, N_CASES);
    cr_log_info("%s %s: parameters %.2g, variances %.2g (%d miss) and %.2g, correlations %.2g, chi2 %.2g", method,
                options, worst.parameter, worst.circle_variance, worst.n_circle_misses, worst.line_variance,
                worst.correlation, worst.chi2);
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(tuples);
    hr_frame_free(&hits);
    hr_frame_free(&peer);
    return worst;
}

static void assert_within_tolerances(differences worst)
{
    cr_expect_lt(worst.parameter, 0.01);
    cr_expect_lt(worst.circle_variance, 0.01);
    cr_expect_lt(worst.line_variance, 0.01);
    cr_expect_lt(worst.correlation, 0.01);
    cr_expect_lt(worst.chi2, 0.01);
}

Test(pixel_fit_peer, broken_line)
{
    assert_within_tolerances(compare_with_peer("algebra=inline", "broken_line"));
    assert_within_tolerances(compare_with_peer("algebra=lapack", "broken_line"));
}

Test(pixel_fit_peer, riemann)
{
    assert_within_tolerances(compare_with_peer("algebra=inline fit=riemann", "riemann"));
    assert_within_tolerances(compare_with_peer("algebra=lapack fit=riemann", "riemann"));
}
