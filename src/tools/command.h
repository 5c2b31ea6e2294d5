/* A tool as a command: its flags, its help and its function. */
#ifndef HR_TOOLS_COMMAND_H
#define HR_TOOLS_COMMAND_H

#include "io/chain_tools.h"

typedef struct hr_command {
    hepreco_tool shown;
    unsigned kind;        /* a bit such as HR_BENCH, which chooses the common flags and the chain's; or 0 */
    const hr_flag *flags; /* its own; may be NULL */
    /* Gets the tool's copy of the request. Unless it fails, it calls hr_give_result and writes the result's text. */
    hepreco_status (*run)(hepreco_request *request, hr_error *error);
} hr_command;

extern const hr_command hr_reconstruct_command, hr_bench_command, hr_simulate_command, hr_score_command,
    hr_compare_command, hr_report_command, hr_selftest_command, hr_detector_command, hr_options_command,
    hr_devices_command, hr_explain_command, hr_tune_command;

/* The text of a file that src/tools/embed has built into the library. NULL if this build lacks it. */
const char *hr_asset(const char *name);

/* NULL if there is none. */
const hr_command *hr_find_command(const char *name);

/* Makes the tool's copy of a request, for hr_forget_record in any case. */
hepreco_status hr_read_request(hepreco_request *copy, const hepreco_request *given, const hr_command *command,
                               hr_error *error);

#endif
