/* Checks the FEDs' fragments, and decodes their payloads. */
#ifndef HR_PIXEL_FRAGMENTS_H
#define HR_PIXEL_FRAGMENTS_H

#include "pixel/calibration.h"

enum { HR_UNLISTED = HR_N_FEDS }; /* in the order of unpacking: a pixel FED that is not listed */

typedef struct {
    int32_t fed, begin, length; /* of the payload, in the batch's words */
    uint32_t causes;            /* a bit for each */
} hr_fragment;

typedef struct {
    int32_t n, n_words, n_errors;
    hr_fragment *at;
    int32_t *first_word, *first_error;
} hr_fragments;

/* Headers and trailers have 64 bits: two words, the lower first. */
HR_INLINE hr_fragment hr_open_fragment(const uint32_t *words, int32_t fed, int32_t begin, int32_t end)
{
    enum { HEADER = 0x5, TRAILER = 0xA, CRC_ERROR_BIT = 4, ANOTHER_BIT = 8 };
    int32_t length = end - begin;
    if (length < 4 || length % 2)
        return (hr_fragment){fed, begin, 0, length ? HR_BIT(HR_TRUNCATED) : 0};
    if (words[end - 2] & CRC_ERROR_BIT)
        return (hr_fragment){fed, begin, 0, HR_BIT(HR_CRC_ERROR)};
    uint32_t causes = 0;
    for (bool more = true; more && begin < end; begin += 2) {
        bool is_marked = words[begin + 1] >> 28 == HEADER;
        causes |= !is_marked                                     ? HR_BIT(HR_NO_HEADER)
                  : (words[begin] >> 8 & 0xFFF) != (uint32_t)fed ? HR_BIT(HR_WRONG_FED)
                                                                 : 0;
        more = is_marked && words[begin] & ANOTHER_BIT;
    }
    for (bool more = true; more; end -= 2) {
        if (end == begin)
            return (hr_fragment){fed, begin, 0, causes | HR_BIT(HR_TRUNCATED)};
        bool is_marked = words[end - 1] >> 28 == TRAILER;
        causes |= !is_marked                                            ? HR_BIT(HR_NO_TRAILER)
                  : (words[end - 1] & 0xFFFFFF) != (uint32_t)length / 2 ? HR_BIT(HR_WRONG_LENGTH)
                                                                        : 0;
        more = is_marked && words[end - 2] & ANOTHER_BIT;
    }
    return (hr_fragment){fed, begin, end - begin, causes};
}

/* The event's pixel fragments, in the order of unpacking. */
HR_INLINE hr_fragments hr_list_fragments(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    int32_t first = args->raw.first_row[e], n = args->raw.first_row[e + 1] - first;
    const int32_t *fed = args->raw.fed + first, *first_value = args->raw.first_value + first;
    int32_t *place = HR_SCRATCH(team, int32_t, n);
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    hr_lists order = hr_scratch_lists(team, HR_UNLISTED + 1, n);
    hr_fragments list = {.at = HR_SCRATCH(team, hr_fragment, n)};
    list.first_word = HR_SCRATCH(team, int32_t, n + 1);
    list.first_error = HR_SCRATCH(team, int32_t, n + 1);
    HR_FOR (team, row, n) {
        int32_t length = first_value[row + 1] - first_value[row];
        place[row] = -1;
        if (fed[row] < HR_FIRST_FED || fed[row] >= HR_FIRST_FED + HR_N_FEDS || length == 0)
            continue;
        int32_t listed = args->config.readout.fed_place[fed[row] - HR_FIRST_FED];
        place[row] = listed < 0 ? HR_UNLISTED : listed;
        /* The content orders the fragments of a repeated FED, so that the rows' order does not. */
        key[row] = (uint64_t)fed[row] << 53 ^ (uint64_t)(length & 0x1FFFFF) << 32 ^
                   args->raw.words[first_value[row] + length / 2];
    }
    hr_barrier(team);
    list.n = hr_sort(team, place, key, n, HR_UNLISTED + 1, order);
    HR_FOR (team, f, list.n) {
        int32_t row = order.values[f];
        hr_fragment one = {fed[row], 0, 0, HR_BIT(HR_UNLISTED_FED)};
        if (place[row] != HR_UNLISTED)
            one = hr_open_fragment(args->raw.words, fed[row], first_value[row], first_value[row + 1]);
        if (place[row] != HR_UNLISTED && f > order.first[place[row]])
            one.causes |= HR_BIT(HR_REPEATED_FED);
        list.at[f] = one;
        list.first_word[f] = one.length;
        list.first_error[f] = __builtin_popcount(one.causes);
    }
    list.n_words = hr_team_offsets(team, list.first_word, list.n);
    list.n_errors = hr_team_offsets(team, list.first_error, list.n);
    return list;
}

/* It is on the stage's page. */
HR_INLINE hr_digi_lanes hr_decode_word(const int32_t *slots, int32_t fed, hr_ints word);

/* Lays the fragments' digis end to end. Returns this thread's count of errors. */
HR_INLINE int32_t hr_decode_fragments(const hr_team *team, const hr_pixel_args *args, hr_fragments list, hr_digis digis)
{
    enum { WORDS_AHEAD = 256 };
    const hr_readout_settings settings = args->config.settings.readout;
    const hr_readout readout = args->config.readout;
    int32_t n_errors = 0;
    HR_FOR_RUNS (team, f, part, list.n, 64) {
        const hr_fragment fragment = list.at[f];
        const int32_t *words = (const int32_t *)args->raw.words + fragment.begin, first = list.first_word[f];
        for (int32_t i = 0; i < HR_LINKS * HR_ROCS; i += HR_ALIGNMENT / 4)
            hr_prefetch(readout.slots + hr_cabling_slot(fragment.fed, 1, 1) + i);
        HR_SEVERAL_OF_PART (i, part, fragment.length) {
            hr_digi_lanes digi[HR_AT_ONCE];
            HR_LOAD_EACH (i, k) {
                hr_prefetch(words + hr_min(i + WORDS_AHEAD, args->raw.n_values - fragment.begin));
                digi[k] = hr_decode_word(readout.slots, fragment.fed, hr_load_column(words, i, fragment.length));
                hr_prefetch_gains(&readout, digi[k]);
            }
            HR_STORE_EACH (i, k)
                n_errors += hr_count_lanes(digi[k].module < HR_NO_DIGI);
            HR_EACH (k, HR_DEVICE * HR_AT_ONCE)
                digi[k] = hr_with_charge(&settings, &readout, digi[k]);
            HR_STORE_EACH (i, k) {
                int32_t count = hr_lanes_to_store(team, i, fragment.length);
                hr_store_some(digis.module + first + i, digi[k].module, count);
                hr_store_some(digis.pixel + first + i, digi[k].pixel, count);
                hr_store_some(digis.signal + first + i, digi[k].signal, count);
            }
        }
        for (int32_t i = 0; !HR_DEVICE && i < fragment.length; i += HR_LANES) /* a CPU's gains have arrived by now */
            hr_calibrate(&settings, &readout, digis, first + i, first + fragment.length,
                         hr_lanes_to_store(team, i, fragment.length));
    }
    return n_errors;
}

#endif
