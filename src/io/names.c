#include "io/names.h"

#include "core/event_column.h"

#include <stdbool.h>
#include <string.h>

static bool is_listed(const char *const *list, const char *word, size_t bytes)
{
    for (; *list; list++)
        if (strlen(*list) == bytes && memcmp(*list, word, bytes) == 0)
            return true;
    return false;
}

static char lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

/* The length without "/F", " [cm]" or " (GeV/c)". */
static size_t without_ending(const char *name)
{
    static const char *const units[] = {"cm",    "cm2", "cm^2", "cm\u00B2", "gev", "gev/c",
                                        "1/gev", "rad", "ns",   "t",        "adc", NULL};
    size_t bytes = strlen(name), stem = strcspn(name, "[(/");
    if (stem == 0 || stem == bytes)
        return bytes;
    bool is_type = name[stem] == '/' && stem + 2 == bytes && strchr("bsilgfdo", name[stem + 1]);
    bool is_closed = name[stem] != '/' && strchr("])", name[bytes - 1]);
    if (!is_type && !is_listed(units, name + stem + 1, bytes - stem - 1 - is_closed))
        return bytes;
    return stem - (name[stem - 1] == '_');
}

void hr_make_plain_name(char *name)
{
    const char *from = name + (strncmp(name, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); /* in files that were joined */
    char *to = name;
    for (bool has_gap = false; *from; from++) {
        if (*from != ' ' && has_gap)
            *to++ = '_';
        has_gap = *from == ' ' && to > name;
        if (*from != ' ')
            *to++ = (char)(*from == '-' || *from == '.' ? '_' : lower(*from));
    }
    *to = '\0';
    name[without_ending(name)] = '\0';
}

/* What follows `name` at the start of `found`, where underscores and brackets count for nothing; or NULL. */
static const char *after_name(const char *found, const char *name)
{
    for (; *name; name++) {
        if (*name == '_')
            continue;
        found += strspn(found, "_[(");
        if (*found++ != lower(*name))
            return NULL;
    }
    return found;
}

static bool is_alike(const char *found, const char *name)
{
    const char *rest = after_name(found, name);
    return rest && !rest[strspn(rest, "_])")];
}

static bool is_same(const char *found, const char *name) { return strcmp(found, name) == 0; }

/* Else all the file's events would be taken for one. */
static bool is_synonym(const char *found, const char *name)
{
    return is_same(name, "event") && hr_rate_event_name(found) >= HR_EVENT_SYNONYM;
}

static int find(hr_names names, const char *name, int first, bool (*matches)(const char *, const char *))
{
    for (int i = first; *name && i < names.n; i++)
        if (matches(names.at[i], name))
            return i;
    return -1;
}

int hr_find_name(hr_names names, const char *name, int *twin)
{
    static bool (*const tests[])(const char *, const char *) = {is_same, is_alike, is_synonym};
    int place = -1, test = 0;
    while (place < 0 && test < HR_COUNT(tests))
        place = find(names, name, 0, tests[test++]);
    if (twin)
        *twin = place < 0 ? -1 : find(names, name, place + 1, tests[test - 1]);
    /* as uproot numbers the events, and the rows of each */
    if (place < 0 && is_same(name, "event") && find(names, "subentry", 0, is_same) >= 0)
        return find(names, "entry", 0, is_same);
    return place;
}

static bool has_foreign_unit(const char *found, const char *name)
{
    static const char *const units[] = {"mm", "mm2", "um", "um2", "m", "m2", "mev", "deg", "mrad", "us", "ps", NULL};
    const char *rest = after_name(found, name);
    if (!rest || !*rest)
        return false;
    const char *unit = rest + (*rest == '_');
    return (*unit && strchr("[(/", *unit) && (unit[1] < '0' || unit[1] > '9')) ||
           (unit > rest && is_listed(units, unit, strlen(unit)));
}

int hr_find_foreign_unit(hr_names names, const char *name) { return find(names, name, 0, has_foreign_unit); }
