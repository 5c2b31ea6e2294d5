#include "io/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool hr_is_plain_file(const char *path)
{
    struct stat about;
    return strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool hr_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && (strcmp(a, "-") == 0 ? fstat(STDIN_FILENO, &first) : stat(a, &first)) == 0 &&
           stat(b, &second) == 0 && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool hr_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

void hr_folder_of(char *folder, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (hr_is_folder(path))
        snprintf(folder, PATH_MAX, "%s", path);
    else
        snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - path) + (slash == path) : 1, slash ? path : ".");
}

bool hr_find_file(char *path, const char *folder, const char *name)
{
    for (int packed = 0; packed < 2; packed++)
        if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, packed ? ".gz" : "") < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

json_t *hr_list_folder(const char *folder, const char *pattern)
{
    struct dirent **entries = NULL;
    int n = scandir(folder, &entries, NULL, versionsort);
    json_t *names = n < 0 ? NULL : json_array();
    for (int i = 0; i < n; free(entries[i++]))
        if (fnmatch(pattern, entries[i]->d_name, FNM_EXTMATCH) == 0 &&
            json_array_append_new(names, json_string_nocheck(entries[i]->d_name)) != 0) {
            json_decref(names);
            names = NULL;
        }
    free((void *)entries);
    return names;
}

const char *const hr_format_names[] = {"csv", "hdf5", "parquet", "root"};
const char *const hr_format_endings[] = {".csv", ".h5", ".parquet", ".root"};

bool hr_find_table(char *path, const char *folder, const char *name)
{
    struct timespec newest = {0};
    bool is_found = false;
    for (int format = 0; format < HR_N_FORMATS; format++) {
        char file[100], other[PATH_MAX];
        struct stat about;
        snprintf(file, sizeof file, "%s%s", name, hr_format_endings[format]);
        if (!hr_find_file(other, folder, file) || stat(other, &about) != 0 ||
            (format != HR_CSV && strcmp(basename(other), file) != 0)) /* only CSV may be gzipped */
            continue;
        if (!is_found || newest.tv_sec < about.st_mtim.tv_sec ||
            (newest.tv_sec == about.st_mtim.tv_sec && newest.tv_nsec < about.st_mtim.tv_nsec)) {
            snprintf(path, PATH_MAX, "%s", other);
            newest = about.st_mtim;
        }
        is_found = true;
    }
    return is_found;
}

bool hr_is_same_table(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

int hr_write_at(int file, const void *bytes, size_t n, int64_t place)
{
    for (size_t done = 0; done < n;) {
        ssize_t more = pwrite(file, (const char *)bytes + done, n - done, place + (off_t)done);
        if (more < 0 && errno != EINTR)
            return errno;
        done += more > 0 ? (size_t)more : 0;
    }
    return 0;
}

int hr_read_at(int file, void *bytes, size_t n, int64_t place)
{
    for (size_t done = 0; done < n;) {
        ssize_t more = pread(file, (char *)bytes + done, n - done, place + (off_t)done);
        if (more == 0 || (more < 0 && errno != EINTR))
            return more ? errno : ENODATA;
        done += more > 0 ? (size_t)more : 0;
    }
    return 0;
}

int hr_read_chunks(int file, const int64_t *places, int64_t chunk_bytes, void *bytes, int64_t n, int64_t first)
{
    int failure = 0;
    for (int64_t done = 0, part; done < n && !failure; done += part) {
        int64_t within = (first + done) % chunk_bytes;
        part = chunk_bytes - within < n - done ? chunk_bytes - within : n - done;
        failure = hr_read_at(file, (char *)bytes + done, (size_t)part, places[(first + done) / chunk_bytes] + within);
    }
    return failure;
}

int hr_sync_file(int file) { return file < 0 || fdatasync(file) == 0 || errno == EINVAL ? 0 : errno; }

int hr_cut_file(int file, int64_t least, int64_t bytes)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return errno;
    return about.st_size < least ? ENODATA : ftruncate(file, bytes) == 0 ? 0 : errno;
}
