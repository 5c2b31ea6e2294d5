/* Random numbers for the simulations (Philox). They depend on the seed, the event and the stream alone.
 * Draw once in a statement: compilers evaluate operands, arguments and initialisers in different orders. */
#ifndef HR_MATH_RANDOM_H
#define HR_MATH_RANDOM_H

#include "math/scalar.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t key[2], counter[4], words[4];
    int n_words; /* not yet used */
    bool has_spare;
    double spare; /* the second of a pair of normal values */
} hr_random;

/* Streams are independent: give each part of a simulation its own, so that changing one leaves the others alone. */
hr_random hr_random_for(uint64_t seed, uint64_t event, uint32_t stream);

uint32_t hr_random_word(hr_random *random);

/* Between 0 and 1, both excluded. */
static inline double hr_uniform(hr_random *random) { return (hr_random_word(random) + 0.5) * 0x1p-32; }

static inline double hr_between(hr_random *random, double least, double greatest)
{
    return least + (greatest - least) * hr_uniform(random);
}

/* From 0 to n - 1. */
static inline int32_t hr_below(hr_random *random, int32_t n)
{
    return (int32_t)((uint64_t)hr_random_word(random) * (uint32_t)n >> 32);
}

static inline bool hr_chance(hr_random *random, double probability) { return hr_uniform(random) < probability; }

static inline int32_t hr_random_sign(hr_random *random) { return hr_chance(random, 0.5) ? 1 : -1; }

/* Of mean 1. */
static inline double hr_exponential(hr_random *random) { return -hr_sim_log(hr_uniform(random)); }

/* The sum of `order` exponential values. */
double hr_gamma_variate(hr_random *random, int order);

/* Of mean 0 and width 1. */
double hr_normal(hr_random *random);

/* Its time grows with the mean. */
int32_t hr_poisson(hr_random *random, double mean);

/* Moyal's approximation to the Landau distribution: its peak is at 0, and its width at half height is 3.6. */
double hr_landau(hr_random *random);

#endif
