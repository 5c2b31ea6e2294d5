/* Files that are built into the program, by src/tools/embed. */
#ifndef HR_TOOLS_ASSETS_H
#define HR_TOOLS_ASSETS_H

/* The text of the file with this name. NULL if this build lacks it. */
const char *hr_asset(const char *name);

#endif
