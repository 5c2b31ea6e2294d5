/* The ITS tracker's parts of hr_its_tools. */
#ifndef HR_ITS_TOOLS_HOOKS_H
#define HR_ITS_TOOLS_HOOKS_H

#include "tools/compare/identity.h"
#include "tools/explainer.h"

extern const hr_explainer hr_its_explainer;
extern const hr_comparison_rules hr_its_comparison;

#endif
