/* Paths, and the system's calls on files. A path that is written needs a buffer of PATH_MAX. */
#ifndef HR_IO_FILES_H
#define HR_IO_FILES_H

#include "core/error.h"

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

bool hr_is_folder(const char *path);

/* Whether it is a regular file, which can be read twice. */
bool hr_is_plain_file(const char *path);

/* Whether both paths lead to one file. Either may be NULL. */
bool hr_is_same_file(const char *a, const char *b);

/* The path itself if it is a folder, else the folder that holds it. */
void hr_folder_of(char *folder, const char *path);

/* "<folder>/<name>" or, failing that, "<folder>/<name>.gz". False if neither is there. */
bool hr_find_file(char *path, const char *folder, const char *name);

/* An array of the names in a folder that match a pattern of the shell, which may have @(a|b), in the order of their
 * numbers. NULL if it cannot be read. */
json_t *hr_list_folder(const char *folder, const char *pattern);

/* The values of --format, and the endings of their files. */
enum { HR_CSV, HR_HDF5, HR_PARQUET, HR_ROOT, HR_N_FORMATS };
extern const char *const hr_format_names[HR_N_FORMATS], *const hr_format_endings[HR_N_FORMATS];

/* A folder's table of that name, in the format that was written last. */
bool hr_find_table(char *path, const char *folder, const char *name);

/* Of two names: tracks, tracks.csv.gz and tracks.h5 are one table. */
bool hr_is_same_table(const char *a, const char *b);

/* All the bytes, or errno's value. */
int hr_write_at(int file, const void *bytes, size_t n, int64_t place);
int hr_read_at(int file, void *bytes, size_t n, int64_t place);

/* The same for n bytes, from byte `first` on, of an array whose chunks lie at these places. */
int hr_read_chunks(int file, const int64_t *places, int64_t chunk_bytes, void *bytes, int64_t n, int64_t first);

/* Waits until a file, if there is one, is on the disk. Returns 0, or errno's value. */
int hr_sync_file(int file);

/* Makes a file so long. ENODATA if it is shorter than `least`. */
int hr_cut_file(int file, int64_t least, int64_t bytes);

#endif
