/* Digis: each word of the raw data becomes a pixel of a module, with its charge, or an error.
 * kernels/fragments.h takes the words through hr_decode_word and through the calibration. */
#include "pixel/raw_errors.h"

/* The cause of an error is only settled in hr_describe_error. */
HR_INLINE hr_digi_lanes hr_decode_word(const int32_t *slots, int32_t fed, hr_ints word)
{
    hr_ints link = ((word >> 26) - 1) & 63, roc = ((word >> 21) - 1) & 31;
    hr_ints place = hr_cabling_slot(fed, 1, 1) + link * HR_ROCS + roc;
    hr_ints slot = hr_gather(slots, hr_select((link < HR_LINKS) & (roc < HR_ROCS), place, hr_ints_of(HR_N_SLOTS)));

    hr_mask is_plain = (slot & HR_SLOT_ROW_AND_COL) == 0, rows_fall = (slot & HR_SLOT_COLS_FALL) == 0;
    hr_ints row = hr_select(is_plain, (HR_ROC_ROWS - (word >> 9 & 127)) & 127, word >> 8 & 127);
    hr_ints col = hr_select(is_plain, (word >> 15 & 62) | (word >> 8 & 1), word >> 15 & 63);
    hr_ints module = slot >> __builtin_ctz(HR_SLOT_MODULE);
    hr_mask is_outside = (module >= 0) & ((row >= HR_ROC_ROWS) | (col >= HR_ROC_COLS));
    module = hr_select(is_outside, hr_ints_of(HR_FIRST_ERROR - HR_BAD_ADDRESS), module) | (word == 0);

    row = hr_select(rows_fall, HR_MODULE_ROWS - 1 - row, row);
    col = (slot & HR_SLOT_FIRST_COL) + hr_select(rows_fall, col, -col);
    return (hr_digi_lanes){module, (col & UINT16_MAX / 2) << 16 | row,
                           (word & UINT8_MAX) << 16 | (slot >> __builtin_ctz(HR_SLOT_LAYER0) & 1)};
}

HR_INLINE void decode_event(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_fragments list = hr_list_fragments(team, args, e);
    hr_digis digis = hr_keep_digis(team, list.n_words);
    int32_t n_bad_words = (int32_t)hr_team_sum(team, hr_decode_fragments(team, args, list, digis));
    hr_raw_errors errors = hr_list_errors(team, args, list, digis, n_bad_words);
    HR_SINGLE (team) {
        hr_event(args, e)->digis = digis;
        hr_event(args, e)->errors = errors;
        hr_event(args, e)->rows[HR_PIXEL_DIGIS] = digis.n;
        hr_event(args, e)->rows[HR_PIXEL_ERRORS] = errors.n;
    }
}

void HR_NAME(hr_decode_digis)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    hr_need_conditions(stream, args->config.readout.slots, "decoding raw data", "'cabling' (cablingMap.bin)");
    hr_need_gains(stream, &args->config);
    HR_RUN_WIDE_TEAMS(stream, decode_event, args, n_events, 1024);
}
