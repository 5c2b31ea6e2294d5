/* The tracker's parts of hr_tracker_tools. */
#ifndef HR_TRACKER_TOOLS_HOOKS_H
#define HR_TRACKER_TOOLS_HOOKS_H

#include "tools/explainer.h"
#include "tools/tuner.h"

extern const hr_simulator hr_tracker_simulator;
extern const hr_scorer hr_tracker_scorer;
extern const hr_explainer hr_tracker_explainer;
extern const hr_tuner hr_tracker_tuner;

/* Gives the chain the map in that file: a table, or ACTS's text. */
hepreco_status hr_load_field_map(hr_chain_setup *setup, const char *path, hr_error *error);

#endif
