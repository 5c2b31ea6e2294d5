#include "io/save.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MARKED_BYTES = 1 << 16 }; /* a mark is this near to the start */

bool hr_is_input(const hepreco_request *request, const char *path)
{
    bool reads = hr_is_same_file(request->repeat, path);
    for (int i = 0; i < request->flags.n; i++)
        reads |= request->flags.at[i].is_input && hr_is_same_file(request->flags.at[i].value, path);
    for (int i = 0; i < request->n_inputs; i++)
        reads |= hr_is_same_file(request->inputs[i], path);
    return reads;
}

bool hr_reads_file(const hepreco_request *request, const char *path)
{
    bool reads = hr_is_input(request, path);
    for (int i = 0; i < request->settings.n; i++)
        reads |= hr_is_same_file(request->settings.at[i].value, path);
    return reads;
}

static bool has_mark(const char *path, const char *mark)
{
    char start[MARKED_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t n = fread(start, 1, sizeof start, file);
    fclose(file);
    return memmem(start, n, mark, strlen(mark));
}

hepreco_status hr_check_replaceable(const char *path, const char *mark, const hepreco_request *request, hr_error *error)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return HEPRECO_OK;
    if (S_ISDIR(about.st_mode))
        return hr_fail(error, HEPRECO_ERR_USAGE, "cannot write %s: it is a folder", path);
    if (!S_ISREG(about.st_mode) || !about.st_size)
        return HEPRECO_OK;
    if (request && hr_reads_file(request, path))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is part of the input: choose another name for the output", path);
    if (!has_mark(path, mark))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s was not written by this command, and is not replaced: choose another name, or remove it",
                       path);
    return HEPRECO_OK;
}

hepreco_status hr_save_file(const char *path, const char *mark, const hepreco_request *request,
                            bool (*write)(FILE *file, const void *content), const void *content, hr_error *error)
{
    HR_TRY(hr_check_replaceable(path, mark, request, error));
    struct stat about;
    char linked[PATH_MAX], part[PATH_MAX + 32];
    bool is_direct = stat(path, &about) == 0 && !S_ISREG(about.st_mode);
    const char *target = realpath(path, linked) ? linked : path;
    snprintf(part, sizeof part, "%s.%d.part", target, (int)getpid());
    FILE *file = is_direct ? fopen(path, "we") : fopen(part, "wxe");
    if (!file)
        return hr_file_error(error, "write", path);
    bool is_whole =
        write(file, content) && fflush(file) == 0 && !ferror(file) && (is_direct || !hr_sync_file(fileno(file)));
    if (fclose(file) == 0 && is_whole && (is_direct || rename(part, target) == 0))
        return HEPRECO_OK;
    hr_file_error(error, "write", path);
    if (!is_direct)
        unlink(part);
    return error->status;
}
