#include "cli/tuning_commands.h"

#include "cli/commands.h"

const hr_command hr_tuning_commands[] = {
    {"explain", "say which stage and which cut lost each true particle", hr_explain_command},
    {"tune", "choose a pixel detector's pairs and cuts from hits with truth", hr_tune_command},
    {0}};
