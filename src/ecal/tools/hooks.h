/* The ECAL's parts of hr_ecal_tools. */
#ifndef HR_ECAL_TOOLS_HOOKS_H
#define HR_ECAL_TOOLS_HOOKS_H

#include "tools/command.h"
#include "tools/compare/identity.h"
#include "tools/report/display.h"

extern const hr_command hr_ecal_id_command;
extern const hr_comparison_rules hr_ecal_comparison;
extern const hr_drawing hr_ecal_drawing;

#endif
