/* What a binding for another language needs beyond hepreco.h: the chains' names for things, and outputs that last. */
#ifndef HEPRECO_BINDINGS_H
#define HEPRECO_BINDINGS_H

#include <hepreco.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The chain's tables, each after those that its stage reads. NULL past the last. */
HEPRECO_API const char *hepreco_stage_name(const hepreco_chain *chain, int index);

/** The tables that hepreco_conditions takes. NULL past the last. */
HEPRECO_API const char *hepreco_conditions_name(const hepreco_chain *chain, int index);

/** Makes a table of no rows with the columns that are read from an input, in the types that need no conversion.
 *  @param[in]  name   a stage or conditions
 *  @param[out] table  for hepreco_table_destroy; NULL on failure */
HEPRECO_API hepreco_status hepreco_input_columns(hepreco_chain *chain, const char *name, hepreco_table **table);

/** How surely a column of this name numbers the events: 4 for "event", 3 for a synonym such as "event_id", 2 for a
 *  hint such as "mc_event", 1 if it numbers runs, and 0 for any other. */
HEPRECO_API int hepreco_rate_event_name(const char *name);

/** The outputs of one run. */
typedef struct hepreco_results hepreco_results;

/** Takes the last run's outputs from the chain, without copying them. Tables and texts that hepreco_output and
 *  hepreco_refusal have returned stay valid until hepreco_results_destroy, even if the chain runs again or is
 * destroyed. The chain no longer has them. A caller's allocator must outlive them.
 *  @param[out] results  NULL on failure */
HEPRECO_API hepreco_status hepreco_take_results(hepreco_chain *chain, hepreco_results **results);
HEPRECO_API void hepreco_results_destroy(hepreco_results *results);

#ifdef __cplusplus
}
#endif

#endif
