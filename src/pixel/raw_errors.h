/* Lists what is wrong with the raw data. */
#ifndef HR_PIXEL_RAW_ERRORS_H
#define HR_PIXEL_RAW_ERRORS_H

#include "offload/columns.h"
#include "pixel/kernels/fragments.h"

/* The link that a time-out of the Phase-0 FED is about, or 0. */
HR_INLINE int32_t hr_timed_out_link(uint32_t data)
{
    int32_t block = (int32_t)(data >> 8 & 7), link = 9 * (block / 2) + 4 * (block % 2);
    for (int32_t bit = 0; bit < 5; bit++)
        link += (bit + 1) * (int32_t)(data >> bit & 1);
    return link <= 36 ? link : 0;
}

HR_INLINE hr_raw_error hr_describe_error(const hr_pixel_config *config, int32_t fed, int32_t word, uint32_t data,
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
        link = hr_timed_out_link(data);
    bool has_module = link >= 1 && link <= HR_LINKS && (cause < HR_GAP_WORD || cause > HR_FIFO_NEARLY_FULL);
    uint32_t det_id = has_module ? det_ids[hr_cabling_slot(fed, link, cause == HR_BAD_ADDRESS ? roc : 1)] : UINT32_MAX;
    return (hr_raw_error){fed, cause, word, data, det_id};
}

/* Those of whole fragments, then those of words. */
HR_INLINE hr_raw_errors hr_list_errors(hr_team *team, const hr_pixel_args *args, hr_fragments list, hr_digis digis,
                                       int32_t n_words)
{
    int32_t n_whole = list.n_errors, *words = HR_SCRATCH(team, int32_t, n_words);
    hr_raw_errors errors = {n_whole + n_words, HR_KEEP(team, hr_raw_error, n_whole + n_words)};
    if (errors.n == 0)
        return errors;
    HR_FOR (team, f, list.n) {
        hr_raw_error *to = errors.at + list.first_error[f];
        for (uint32_t causes = list.at[f].causes; causes; causes &= causes - 1)
            *to++ = (hr_raw_error){list.at[f].fed, __builtin_ctz(causes), -1, 0, UINT32_MAX};
    }
    HR_PICK(team, words, n_words, i, digis.n, hr_load(digis.module + i) < HR_NO_DIGI);
    HR_FOR (team, k, n_words) {
        int32_t word = words[k], f = hr_owner_of(list.first_word, list.n, word);
        uint32_t data = args->raw.words[list.at[f].begin + word - list.first_word[f]];
        errors.at[n_whole + k] =
            hr_describe_error(&args->config, list.at[f].fed, word, data, HR_FIRST_ERROR - digis.module[word]);
    }
    hr_barrier(team);
    return errors;
}

#endif
