#include "chain/kinds.h"

#include <string.h>

#define ADDRESS(kind, run, tools) &(kind),
const hr_kind *const hr_kinds[HR_N_KINDS] = {HR_KINDS(ADDRESS)};

const hr_kind *hr_find_kind(const char *name)
{
    for (int i = 0; name && i < HR_N_KINDS; i++)
        if (strcmp(hr_kinds[i]->name, name) == 0)
            return hr_kinds[i];
    return NULL;
}

int hr_find_schema(const hr_schema *schemas, int n, const char *name)
{
    for (int i = 0; name && i < n; i++)
        if (strcmp(schemas[i].name, name) == 0)
            return i;
    return -1;
}
