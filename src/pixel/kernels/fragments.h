/* Checks the FEDs' fragments, and finds their payloads. */
#ifndef HR_PIXEL_FRAGMENTS_H
#define HR_PIXEL_FRAGMENTS_H

#include "offload/runs.h"
#include "pixel/stage.h"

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

#endif
