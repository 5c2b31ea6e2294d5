#include "math/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

hr_random hr_random_for(uint64_t seed, uint64_t event, uint32_t stream)
{
    return (hr_random){.key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
                       .counter = {0, stream, (uint32_t)event, (uint32_t)(event >> 32)}};
}

uint32_t hr_random_word(hr_random *random)
{
    if (random->n_words == 0) {
        philox4x32_ctr_t counter;
        philox4x32_key_t key;
        memcpy(counter.v, random->counter, sizeof counter.v);
        memcpy(key.v, random->key, sizeof key.v);
        counter = philox4x32(counter, key);
        memcpy(random->words, counter.v, sizeof random->words);
        random->counter[0]++;
        random->n_words = 4;
    }
    return random->words[--random->n_words];
}

double hr_gamma_variate(hr_random *random, int order)
{
    double product = 1;
    for (int i = 0; i < order; i++)
        product *= hr_uniform(random);
    return -hr_sim_log(product);
}

/* Marsaglia's polar method. */
double hr_normal(hr_random *random)
{
    random->has_spare = !random->has_spare;
    if (!random->has_spare)
        return random->spare;
    double x, y, r2;
    do {
        x = hr_between(random, -1, 1);
        y = hr_between(random, -1, 1);
        r2 = x * x + y * y;
    } while (r2 >= 1);
    double scale = sqrt(-2 * hr_sim_log(r2) / r2);
    random->spare = y * scale;
    return x * scale;
}

/* Knuth's product, in parts so that it cannot underflow. */
int32_t hr_poisson(hr_random *random, double mean)
{
    int32_t n = 0;
    while (mean > 0) {
        double part = fmin(mean, 256), least = hr_sim_exp(-part), product = hr_uniform(random);
        for (; product > least; n++)
            product *= hr_uniform(random);
        mean -= part;
    }
    return n;
}

double hr_landau(hr_random *random)
{
    double normal = hr_normal(random);
    return -hr_sim_log(normal * normal);
}
