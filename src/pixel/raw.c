/* FED fragments to digis and errors. */
#include "offload/runs.h"
#include "pixel/calibration.h"

enum { NO_PLACE = HR_N_FEDS }; /* in the order of unpacking: a pixel FED that is not listed */

typedef struct {
    int32_t fed, begin, length; /* of the payload, in the batch's words */
    uint32_t causes;            /* a bit for each */
} fragment;

typedef struct {
    int32_t n;
    fragment *at;
    int32_t *first_word, *first_error;
} fragments;

/* Headers and trailers have 64 bits: two words, the lower first. */
HR_INLINE fragment open_fragment(const uint32_t *words, int32_t fed, int32_t begin, int32_t end)
{
    enum { HEADER = 0x5, TRAILER = 0xA, CRC_ERROR_BIT = 4, ANOTHER_BIT = 8 };
    int32_t length = end - begin;
    if (length < 4 || length % 2)
        return (fragment){fed, begin, 0, length ? HR_BIT(HR_TRUNCATED) : 0};
    if (words[end - 2] & CRC_ERROR_BIT)
        return (fragment){fed, begin, 0, HR_BIT(HR_CRC_ERROR)};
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
            return (fragment){fed, begin, 0, causes | HR_BIT(HR_TRUNCATED)};
        bool is_marked = words[end - 1] >> 28 == TRAILER;
        causes |= !is_marked                                            ? HR_BIT(HR_NO_TRAILER)
                  : (words[end - 1] & 0xFFFFFF) != (uint32_t)length / 2 ? HR_BIT(HR_WRONG_LENGTH)
                                                                        : 0;
        more = is_marked && words[end - 2] & ANOTHER_BIT;
    }
    return (fragment){fed, begin, end - begin, causes};
}

/* The event's pixel fragments, in the order of unpacking. Ask hr_is_running before using them. */
HR_INLINE fragments list_fragments(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    int32_t first = args->raw.first_row[e], n = args->raw.first_row[e + 1] - first;
    const int32_t *fed = args->raw.fed + first, *first_value = args->raw.first_value + first;
    int32_t *place = HR_SCRATCH(team, int32_t, n);
    uint64_t *key = HR_SCRATCH(team, uint64_t, n);
    hr_lists order = hr_scratch_lists(team, NO_PLACE + 1, n);
    fragments list = {.at = HR_SCRATCH(team, fragment, n)};
    list.first_word = HR_SCRATCH(team, int32_t, n + 1);
    list.first_error = HR_SCRATCH(team, int32_t, n + 1);
    if (!hr_is_running(team))
        return list;
    HR_FOR (team, row, n) {
        int32_t length = first_value[row + 1] - first_value[row];
        place[row] = -1;
        if (fed[row] < HR_FIRST_FED || fed[row] >= HR_FIRST_FED + HR_N_FEDS || length == 0)
            continue;
        int32_t listed = args->config.readout.fed_place[fed[row] - HR_FIRST_FED];
        place[row] = listed < 0 ? NO_PLACE : listed;
        /* The content orders the fragments of a repeated FED, so that the rows' order does not. */
        key[row] = (uint64_t)fed[row] << 53 ^ (uint64_t)(length & 0x1FFFFF) << 32 ^
                   args->raw.words[first_value[row] + length / 2];
    }
    hr_barrier(team);
    if ((hr_sort(team, place, key, n, NO_PLACE + 1, order), !hr_is_running(team)))
        return list;
    list.n = order.first[NO_PLACE + 1];
    HR_FOR (team, f, list.n) {
        int32_t row = order.values[f];
        fragment one = {fed[row], 0, 0, HR_BIT(HR_UNLISTED_FED)};
        if (place[row] != NO_PLACE)
            one = open_fragment(args->raw.words, fed[row], first_value[row], first_value[row + 1]);
        if (place[row] != NO_PLACE && f > order.first[place[row]])
            one.causes |= HR_BIT(HR_REPEATED_FED);
        list.at[f] = one;
        list.first_word[f] = one.length;
        list.first_error[f] = __builtin_popcount(one.causes);
    }
    hr_team_offsets(team, list.first_word, list.n);
    hr_team_offsets(team, list.first_error, list.n);
    return list;
}

/* Lays the payloads end to end: each word in its digi's signal, and its FED's first slot in the module. */
HR_INLINE void join_payloads(const hr_team *team, const uint32_t *words, fragments list, hr_digis digis)
{
    HR_FOR_RUNS (team, f, part, list.n, 32) {
        const uint32_t *restrict from = words + list.at[f].begin;
        int32_t *restrict word = digis.signal + list.first_word[f], *restrict slot = digis.module + list.first_word[f];
        int32_t first_slot = hr_cabling_slot(list.at[f].fed, 1, 1), length = list.at[f].length;
        HR_FOR_PART (i, part, length) {
            word[i] = (int32_t)from[i];
            slot[i] = first_slot;
        }
    }
    hr_fill_padding(team, digis.signal, digis.n, 0);
    hr_fill_padding(team, digis.module, digis.n, 0);
    hr_barrier(team);
}

/* Returns this thread's count of errors. Their causes are only settled in describe_error. */
HR_INLINE int32_t decode_words(const hr_team *team, const int32_t *slots, hr_digis digis)
{
    hr_ints n_errors = {0};
    HR_FOR_LANES (team, i, digis.n, HR_LANES) {
        hr_ints word = hr_load(digis.signal + i);
        hr_ints link = ((word >> 26) - 1) & 63, roc = ((word >> 21) - 1) & 31;
        hr_ints place = hr_load(digis.module + i) + link * HR_ROCS + roc;
        hr_ints slot = hr_gather(slots, hr_select((link < HR_LINKS) & (roc < HR_ROCS), place, hr_ints_of(HR_N_SLOTS)));

        hr_mask is_plain = (slot & HR_SLOT_ROW_AND_COL) == 0, rows_fall = (slot & HR_SLOT_COLS_FALL) == 0;
        hr_ints row = hr_select(is_plain, (HR_ROC_ROWS - (word >> 9 & 127)) & 127, word >> 8 & 127);
        hr_ints col = hr_select(is_plain, (word >> 15 & 62) | (word >> 8 & 1), word >> 15 & 63);
        hr_ints module = slot >> __builtin_ctz(HR_SLOT_MODULE);
        hr_mask is_outside = (module >= 0) & ((row >= HR_ROC_ROWS) | (col >= HR_ROC_COLS));
        module = hr_select(is_outside, hr_ints_of(HR_FIRST_ERROR - HR_BAD_ADDRESS), module) | (word == 0);
        n_errors -= module < HR_NO_DIGI;

        row = hr_select(rows_fall, HR_MODULE_ROWS - 1 - row, row);
        col = (slot & HR_SLOT_FIRST_COL) + hr_select(rows_fall, col, -col);
        hr_store(digis.module + i, module);
        hr_store(digis.pixel + i, (col & UINT16_MAX / 2) << 16 | row);
        hr_store(digis.signal + i, (word & UINT8_MAX) << 16 | (slot >> __builtin_ctz(HR_SLOT_LAYER0) & 1));
    }
    int32_t sum = 0;
    for (int lane = 0; lane < HR_LANES; lane++)
        sum += n_errors[lane];
    return sum;
}

/* The link that a time-out of the Phase-0 FED is about, or 0. */
HR_INLINE int32_t timed_out_link(uint32_t data)
{
    int32_t block = (int32_t)(data >> 8 & 7), link = 9 * (block / 2) + 4 * (block % 2);
    for (int32_t bit = 0; bit < 5; bit++)
        link += (bit + 1) * (int32_t)(data >> bit & 1);
    return link <= 36 ? link : 0;
}

HR_INLINE hr_raw_error describe_error(const hr_pixel_config *config, int32_t fed, int32_t word, uint32_t data,
                                      int32_t cause)
{
    enum { FIRST_ERROR_ROC = 25 };
    const uint32_t *det_ids = config->readout.det_ids;
    int32_t link = (int32_t)(data >> 26), roc = (int32_t)(data >> 21 & 31);
    if (roc >= FIRST_ERROR_ROC)
        cause = HR_INVALID_ROC + roc - FIRST_ERROR_ROC;
    else if (link < 1 || link > HR_LINKS)
        cause = HR_UNKNOWN_LINK;
    if (cause == HR_TBM_TRAILER && (data >> 8 & 15) == 1)
        cause = HR_TBM_OVERFLOW;
    if (cause == HR_TIME_OUT && config->settings.readout.time_out_link == HR_LINK_BY_BLOCKS)
        link = timed_out_link(data);
    bool has_module = link >= 1 && link <= HR_LINKS && (cause < HR_GAP_WORD || cause > HR_FIFO_NEARLY_FULL);
    uint32_t det_id = has_module ? det_ids[hr_cabling_slot(fed, link, cause == HR_BAD_ADDRESS ? roc : 1)] : UINT32_MAX;
    return (hr_raw_error){fed, cause, word, data, det_id};
}

/* Those of whole fragments, then those of words. Ask hr_is_running before using them. */
HR_INLINE hr_raw_errors list_errors(hr_team *team, const hr_pixel_args *args, fragments list, hr_digis digis,
                                    int32_t n_words)
{
    int32_t n_whole = list.first_error[list.n], *words = HR_SCRATCH(team, int32_t, n_words);
    hr_raw_errors errors = {n_whole + n_words, HR_KEEP(team, hr_raw_error, n_whole + n_words)};
    if (!hr_is_running(team) || errors.n == 0)
        return errors;
    HR_FOR (team, f, list.n) {
        hr_raw_error *to = errors.at + list.first_error[f];
        for (uint32_t causes = list.at[f].causes; causes; causes &= causes - 1)
            *to++ = (hr_raw_error){list.at[f].fed, __builtin_ctz(causes), -1, 0, UINT32_MAX};
    }
    HR_PICK(team, words, n_words, i, digis.n, hr_load(digis.module + i) < HR_NO_DIGI);
    HR_FOR (team, k, n_words) {
        int32_t word = words[k], f = 0;
        for (int32_t end = list.n; end - f > 1;) {
            int32_t middle = (f + end) / 2;
            f = list.first_word[middle] <= word ? middle : f;
            end = f == middle ? end : middle;
        }
        uint32_t data = args->raw.words[list.at[f].begin + word - list.first_word[f]];
        errors.at[n_whole + k] =
            describe_error(&args->config, list.at[f].fed, word, data, HR_FIRST_ERROR - digis.module[word]);
    }
    hr_barrier(team);
    return errors;
}

HR_INLINE void decode_event(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    fragments list = list_fragments(team, args, e);
    if (!hr_is_running(team))
        return;
    hr_digis digis = hr_keep_digis(team, list.first_word[list.n]);
    if (!hr_is_running(team))
        return;
    join_payloads(team, args->raw.words, list, digis);
    int32_t n_bad_words = (int32_t)hr_team_sum(team, decode_words(team, args->config.readout.slots, digis));
    hr_raw_errors errors = list_errors(team, args, list, digis, n_bad_words);
    hr_calibrate(team, &args->config, digis);
    if (team->rank == 0) {
        args->events[e].digis = digis;
        args->events[e].errors = errors;
        args->sizes[e].rows[HR_PIXEL_DIGIS] = digis.n;
        args->sizes[e].rows[HR_PIXEL_ERRORS] = errors.n;
    }
}

void HR_NAME(hr_decode_digis)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    hr_need_conditions(stream, args->config.readout.slots, "decoding raw data", "'cabling' (cablingMap.bin)");
    hr_need_gains(stream, &args->config);
    HR_RUN_TEAMS(stream, decode_event, args, n_events, 1024);
}

HR_INLINE int32_t code_of(int32_t cause)
{
    int32_t found = 0;
#define MATCH(name, label, code) found = cause == (name) ? (code) : found;
    HR_RAW_CAUSES(MATCH)
    return found;
}

HR_INLINE void write_errors(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_error_rows *to = &args->errors;
    HR_FOR_RANGE (team, row, to->first_row[e], to->first_row[e + 1]) {
        hr_raw_error error = args->events[e].errors.at[row - to->first_row[e]];
        to->fed[row] = error.fed;
        to->cause[row] = error.cause;
        to->code[row] = code_of(error.cause);
        to->word[row] = error.word;
        to->data[row] = error.data;
        to->det_id[row] = error.det_id;
    }
}

void HR_NAME(hr_write_errors)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    HR_RUN_TEAMS(stream, write_errors, args, args->errors.n_rows ? n_events : 0, 128);
}
