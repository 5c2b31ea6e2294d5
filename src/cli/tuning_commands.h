/* The commands that study a detector's cuts against the truth. */
#ifndef HR_CLI_TUNING_COMMANDS_H
#define HR_CLI_TUNING_COMMANDS_H

int hr_explain_command(int argc, char **argv);
int hr_tune_command(int argc, char **argv);

#endif
