#include "io/foreign_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The digits after "event", or NULL. */
static const char *find_digits(const char *name)
{
    const char *word = strstr(name, "event");
    size_t n_digits = word ? strspn(word + strlen("event"), "0123456789") : 0;
    return n_digits > 0 && n_digits < 19 ? word + strlen("event") : NULL;
}

int64_t hr_trackml_number(const char *path, int64_t otherwise)
{
    const char *digits = find_digits(basename(path));
    return digits ? strtoll(digits, NULL, 10) : otherwise;
}

/* ColliderML has a folder for each kind, with files of the same names: ttbar_tracker_hits/ and ttbar_particles/. */
static bool find_in_sibling_folder(char *sibling, const char *path, const char *kind)
{
    static const char word[] = "tracker_hits";
    char whole[PATH_MAX];
    if (!realpath(path, whole))
        return false;
    /* The word may come more than once. The path as it is given goes first, since a download is often a link. */
    const char *rest = strstr(path, word) ? path : whole;
    int length = 0;
    for (const char *next; (next = strstr(rest, word)) && length < PATH_MAX; rest = next + strlen(word))
        length += snprintf(sibling + length, (size_t)(PATH_MAX - length), "%.*s%s", (int)(next - rest), rest, kind);
    return length > 0 && length < PATH_MAX &&
           snprintf(sibling + length, (size_t)(PATH_MAX - length), "%s", rest) < PATH_MAX - length &&
           access(sibling, F_OK) == 0;
}

bool hr_find_trackml_sibling(char *sibling, const char *path, const char *kind)
{
    /* Each comes before those that it contains. */
    static const char *const kinds[] = {"pixel-truth", "truth", "simhits",      "hits",        "particles_initial",
                                        "particles",   "cells", "measurements", "spacepoints", "spacepoint"};
    char folder[PATH_MAX], name[PATH_MAX];
    const char *own = basename(path), *digits = find_digits(own), *csv = strstr(own, ".csv");
    const char *ending = csv ? csv : strrchr(own, '.');
    if (find_in_sibling_folder(sibling, path, kind))
        return true;
    hr_folder_of(folder, path);
    for (int k = 0; ending && k < HR_COUNT(kinds); k++)
        for (const char *word = own; (word = strstr(word, kinds[k])) && word < ending; word++) {
            const char *rest = word + strlen(kinds[k]);
            snprintf(name, sizeof name, "%.*s%s%.*s%s", (int)(word - own), own, kind, (int)(ending - rest), rest,
                     csv ? ".csv" : ending);
            if (hr_find_file(sibling, folder, name))
                return true;
        }
    if (!digits)
        return false;
    snprintf(name, sizeof name, "%.*s-%s.csv", (int)(digits - own) + (int)strspn(digits, "0123456789"), own, kind);
    return hr_find_file(sibling, folder, name);
}
