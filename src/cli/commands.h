/* The program's commands. Each gets the words from its name on, and returns the exit status. */
#ifndef HR_COMMANDS_H
#define HR_COMMANDS_H

#include "io/frontend.h"

enum { HR_EXIT_DONE, HR_EXIT_DIFFERS, HR_EXIT_USAGE, HR_EXIT_REFUSED, HR_EXIT_MACHINE };

/* Ends with NULL. */
extern const hr_frontend *const hr_frontends[];

extern const hr_command hr_tuning_commands[];

/* NULL if there is none. */
const hr_frontend *hr_find_frontend(const char *name);

int hr_reconstruct_command(int argc, char **argv);
int hr_bench_command(int argc, char **argv);
int hr_simulate_command(int argc, char **argv);
int hr_score_command(int argc, char **argv);
int hr_compare_command(int argc, char **argv);
int hr_report_command(int argc, char **argv);
int hr_selftest_command(int argc, char **argv);
int hr_detector_command(int argc, char **argv);
int hr_options_command(int argc, char **argv);
int hr_devices_command(int argc, char **argv);

#endif
