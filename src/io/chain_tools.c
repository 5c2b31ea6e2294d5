#include "io/chain_tools.h"

#include <string.h>

#define ADDRESS(kind, run, tools) &(tools),
const hr_chain_tools *const hr_all_chain_tools[] = {HR_KINDS(ADDRESS) NULL};

const hr_chain_tools *hr_find_chain_tools(const char *name)
{
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++)
        if (strcmp((*tools)->kind->name, name) == 0)
            return *tools;
    return NULL;
}
