/* The ECAL's parts of hr_ecal_tools. */
#ifndef HR_ECAL_TOOLS_HOOKS_H
#define HR_ECAL_TOOLS_HOOKS_H

#include "tools/command.h"
#include "tools/report/display.h"

#define HR_ECAL_TRUTH_COLUMNS(X) X(U32, id, HR_REQUIRED) X(F32, amplitude, HR_REQUIRED) X(F32, time, HR_REQUIRED)

extern const hr_command hr_ecal_id_command;
extern const hr_simulator hr_ecal_simulator;
extern const hr_scorer hr_ecal_scorer;
extern const hr_drawing hr_ecal_drawing;

#endif
