/* File formats that a caller supplies to the tools, beside CSV and HDF5. Python supplies Parquet and ROOT this way. */
#ifndef HEPRECO_FORMATS_H
#define HEPRECO_FORMATS_H

#include <hepreco/tools.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Gives the next batch of a table that is being written, or NULL after the last. It lasts until the next call. */
typedef hepreco_status hepreco_batches_fn(void *batches, const hepreco_table **batch);

/** The functions may be called from a thread that reads ahead, but by one thread at a time for each file. One that
 *  fails sets `*message`, which lasts until that thread's next call, to a cause that does not name the file. */
typedef struct {
    void *context;

    /** Leaves `*file` NULL if the file is of none of these formats.
     *  @param[out] columns  has the file's columns and no rows, and lasts until the file is closed */
    hepreco_status (*open)(void *context, const char *path, void **file, const hepreco_table **columns,
                           const char **message);

    /** Gives the next rows, on the host, or NULL after the last. They last until the next call. If their events have
     *  numbers, those are whole events. If not, the columns tell the events apart, and one may go on in the next batch.
     *  @param[in] wanted  for each of the file's columns, whether the batch must have it; the same in every call */
    hepreco_status (*read)(void *file, const bool *wanted, const hepreco_table **batch, const char **message);
    void (*close)(void *file);

    /** Writes a whole table. There is one batch at least, and their events have numbers unless it holds conditions.
     *  @param[in] format  "parquet" or "root"
     *  @param[in] name    the table's, such as "tracks"
     *  @param[in] record  the run's, as JSON */
    hepreco_status (*write)(void *context, const char *path, const char *format, const char *name, const char *record,
                            hepreco_batches_fn *next, void *batches, const char **message);
} hepreco_formats;

/** Whether the table's events have numbers of their own. */
HEPRECO_API bool hepreco_table_has_numbers(const hepreco_table *table);

/** Lets the request's tools, sources and writers read those formats, and write them if "format" names one.
 *  @param[in] formats  outlives the request; NULL for none */
HEPRECO_API void hepreco_request_set_formats(hepreco_request *request, const hepreco_formats *formats);

#ifdef __cplusplus
}
#endif

#endif
