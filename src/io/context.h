/* An input's context: its detector, preset, options and conditions. They come from the request, then from the record
 * of the run that wrote the input, then from the files beside it. A setup's chain has one context at a time. */
#ifndef HR_IO_CONTEXT_H
#define HR_IO_CONTEXT_H

#include "io/chain_setup.h"

/* Takes the last input's context off the chain, and gives it the detector, preset and options of this one, which is
 * NULL for simulated events. `setup.input_number` is its place. Open the input next: that may suggest more. */
hepreco_status hr_enter_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* Gives the chain the input's conditions, or starts the simulator; prepares it; and adds to `setup->contexts`. */
hepreco_status hr_complete_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* The last of those steps alone, for a chain that is prepared. */
hepreco_status hr_record_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* Whether a word is among those of a list that spaces separate, which may be NULL. */
bool hr_lists_word(const char *list, const char *word);

#endif
