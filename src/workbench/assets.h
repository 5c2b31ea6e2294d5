/* Files that are built into the program, by src/workbench/embed. */
#ifndef HR_ASSETS_H
#define HR_ASSETS_H

/* The text of the file with this name. NULL if this build lacks it. */
const char *hr_asset(const char *name);

#endif
