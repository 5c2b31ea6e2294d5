/* The commands that study a detector's cuts against the truth. */
#include "cli/commands.h"

const hr_command hr_tuning_commands[] = {{0}};
