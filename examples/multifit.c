/* The ECAL multifit alone, on the caller's own array of digis. */
#include <hepreco.h>
#include <hepreco/ecal_id.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_DIGIS = 4, N_SAMPLES = 10, PEDESTAL = 200, GAIN_12 = 1 << 12 };

typedef struct {
    uint32_t id;
    uint16_t samples[N_SAMPLES];
} digi;

static float true_amplitude(int i) { return 500.0F * (float)(i + 1); }

/* The barrel's usual pulse, on the tail of one of 100 counts from the crossing before. */
static void make_digis(digi *digis)
{
    static const float shape[N_SAMPLES + 1] = {0,       0,       0,       0.0114F, 0.7582F, 1,
                                               0.8877F, 0.6735F, 0.4743F, 0.3196F, 0.2151F};
    for (int i = 0; i < N_DIGIS; i++) {
        digis[i].id = hepreco_ecal_barrel_id(10, i + 1);
        for (int s = 0; s < N_SAMPLES; s++)
            digis[i].samples[s] =
                (uint16_t)(GAIN_12 + PEDESTAL + lroundf(true_amplitude(i) * shape[s] + 100 * shape[s + 1]));
    }
}

int main(void)
{
    digi digis[N_DIGIS];
    make_digis(digis);
    hepreco_table *table;
    hepreco_chain *chain;
    if (hepreco_table_create(&table, N_DIGIS) || hepreco_chain_create(&chain, "ecal") ||
        hepreco_table_add_column(table, "id", HEPRECO_U32, &digis[0].id, sizeof(digi), HEPRECO_HOST))
        return EXIT_FAILURE;
    for (int s = 0; s < N_SAMPLES; s++)
        if (hepreco_table_add_column(table, (char[]){'s', (char)('0' + s), 0}, HEPRECO_U16, &digis[0].samples[s],
                                     sizeof(digi), HEPRECO_HOST))
            return EXIT_FAILURE;
    if (hepreco_input(chain, "digis", table) || hepreco_run(chain, "amplitudes")) {
        fprintf(stderr, "%s\n", hepreco_message(chain));
        return EXIT_FAILURE;
    }

    const hepreco_table *fits = hepreco_output(chain, "amplitudes");
    const float *in_time = hepreco_table_column(fits, "amplitude")->data,
                *before = hepreco_table_column(fits, "oot4")->data;
    int n_right = 0;
    for (int i = 0; i < N_DIGIS; i++) {
        printf("%.1f counts in time, %.1f in the crossing before\n", in_time[i], before[i]);
        n_right += fabsf(in_time[i] - true_amplitude(i)) < 3 && fabsf(before[i] - 100) < 3;
    }
    hepreco_chain_destroy(chain);
    hepreco_table_destroy(table);
    return n_right == N_DIGIS ? EXIT_SUCCESS : EXIT_FAILURE;
}
