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
    hr_selection request = {.event_column = "case", .other_columns = true};
    cr_assert_eq(hr_read_table(NULL, shared_data(name), &request, &frame, &error), HEPRECO_OK, "%s", name);
    return frame;
}

/* Differences: of parameters in their errors, and relative ones of the rest. */
enum { CIRCLE, CIRCLE_CHI2, LINE, LINE_VARIANCE, LINE_CHI2, CIRCLE_VARIANCE, CORRELATION, N_QUANTITIES };

/* The cases that are off by more than 0.01. */
typedef struct {
    int of[N_QUANTITIES];
} misses;

static double peers_covariance(const hepreco_table *peer, int64_t row, int a, int b)
{
    char name[32];
    snprintf(name, sizeof name, "c_%s_%s", short_names[a], short_names[b]);
    return cell(peer, name, row);
}

static void compare_case(const hepreco_table *fits, int64_t i, const hepreco_table *peer, int64_t row,
                         double worst[N_QUANTITIES])
{
    static const struct {
        const char *name;
        int a, b;
    } covariances[] = {{"cov_phi_tip", 0, 1}, {"cov_phi_q", 0, 2}, {"cov_tip_q", 1, 2}, {"cov_cot_zip", 3, 4}};
    cr_assert_eq(cell(fits, "charge", i), cell(peer, "charge", row), "case %ld", (long)i);
    for (int p = 0; p < N_PARAMETERS; p++) {
        char name[32];
        snprintf(name, sizeof name, "var_%s", parameters[p]);
        double variance = peers_covariance(peer, row, p, p);
        double shift = cell(fits, parameters[p], i) - cell(peer, parameters[p], row);
        double *parameter = &worst[p < 3 ? CIRCLE : LINE], *spread = &worst[p < 3 ? CIRCLE_VARIANCE : LINE_VARIANCE];
        *parameter = fmax(*parameter, fabs(shift) / sqrt(variance));
        *spread = fmax(*spread, fabs(cell(fits, name, i) / variance - 1));
    }
    for (int k = 0; k < HR_COUNT(covariances); k++) {
        int a = covariances[k].a, b = covariances[k].b;
        double shift = cell(fits, covariances[k].name, i) - peers_covariance(peer, row, a, b);
        double scale = sqrt(peers_covariance(peer, row, a, a) * peers_covariance(peer, row, b, b));
        worst[CORRELATION] = fmax(worst[CORRELATION], fabs(shift) / scale);
    }
    for (int k = 0; k < 2; k++) {
        const char *name = k ? "chi2_line" : "chi2_circle";
        double expected = cell(peer, name, row);
        worst[k ? LINE_CHI2 : CIRCLE_CHI2] = fabs(cell(fits, name, i) - expected) / fmax(1, expected);
    }
}

/* The cases on which the peer's Riemann errors are furthest off, as the peer gives them once its numerical derivative
 * of the eigenvector is taken in double precision. */
static void check_noisy_cases(const hepreco_table *fits)
{
    static const char *const names[] = {"var_phi", "var_tip", "var_q_over_pt", "var_cot_theta", "var_zip", "chi2_line"};
    static const struct {
        int number;
        double values[6];
    } cases[] = {
        {55, {0.000407073, 0.0435302, 0.485946, 0.00173224, 0.132255, 0.0780024}},
        {107, {1.88263e-05, 0.00204212, 0.0118977, 7.88235e-06, 0.000395066, 0.996683}},
        {192, {1.8512e-07, 2.18283e-06, 1.6834e-05, 1.54813e-07, 7.99848e-06, 7.42059}},
        {208, {2.66287e-05, 0.00020317, 0.00333919, 8.07132e-05, 0.000621384, 3.75053}},
        {257, {4.34616e-06, 3.56149e-05, 0.00212117, 1.93912e-05, 0.00025298, 6.05893}},
    };
    for (int i = 0; i < HR_COUNT(cases); i++)
        for (int k = 0; k < HR_COUNT(names); k++)
            cr_expect_float_eq(cell(fits, names[k], cases[i].number) / cases[i].values[k], 1, 0.01, "%s of case %d",
                               names[k], cases[i].number);
}

static misses compare_with_peer(const char *options, const char *method)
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
    assert_ok(chain, hepreco_set(chain, "preset", "reference"));
    assert_ok(chain, hepreco_set(chain, "fit_as_4", "false"));
    assert_ok(chain, hepreco_input(chain, "hits", &hits.table));
    assert_ok(chain, hepreco_input(chain, "tuples", tuples));
    assert_ok(chain, hepreco_run(chain, "fits"));
    const hepreco_table *fits = hepreco_output(chain, "fits");
    cr_assert_eq(hepreco_table_rows(fits), N_CASES);

    if (strcmp(method, "riemann") == 0)
        check_noisy_cases(fits);
    misses missed = {0};
    const char *const *methods = hepreco_table_column(&peer.table, "fit")->labels;
    int n_compared = 0;
    for (int64_t row = 0; row < hepreco_table_rows(&peer.table); row++)
        if (strcmp(methods[(int)cell(&peer.table, "fit", row)], method) == 0) {
            double worst[N_QUANTITIES] = {0};
            compare_case(fits, n_compared++, &peer.table, row, worst);
            for (int q = 0; q < N_QUANTITIES; q++)
                missed.of[q] += !(worst[q] <= 0.01);
        }
    cr_assert_eq(n_compared, N_CASES);
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(tuples);
    hr_frame_free(&hits);
    hr_frame_free(&peer);
    return missed;
}

static void expect_at_most(misses found, misses allowed)
{
    for (int q = 0; q < N_QUANTITIES; q++)
        cr_expect_leq(found.of[q], allowed.of[q], "%d cases miss in quantity %d", found.of[q], q);
}

Test(pixel_fit_peer, broken_line)
{
    expect_at_most(compare_with_peer("algebra=inline", "broken_line"), (misses){0});
    skip_without_lapack();
    expect_at_most(compare_with_peer("algebra=lapack", "broken_line"), (misses){0});
}

/* The peer's circle errors are noisy, and enter its line: the allowance is how often its file misses its own result in
 * double precision (which has one chi2 fewer beyond the edge). */
Test(pixel_fit_peer, riemann)
{
    const misses noise = {
        {[LINE] = 1, [LINE_VARIANCE] = 4, [LINE_CHI2] = 47, [CIRCLE_VARIANCE] = 190, [CORRELATION] = 175}};
    expect_at_most(compare_with_peer("algebra=inline fit=riemann", "riemann"), noise);
    skip_without_lapack();
    expect_at_most(compare_with_peer("algebra=lapack fit=riemann", "riemann"), noise);
}
