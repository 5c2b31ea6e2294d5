/* Tables to and from Apache Arrow's C data interface, with no Arrow library and no copy of a column. */
#ifndef HEPRECO_ARROW_H
#define HEPRECO_ARROW_H

#include <hepreco.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these structs and their guards, so that every project's header can have them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/** Gives a table to Arrow as a stream of one record batch over the table's own arrays. Lists become large lists, and
 *  labels an ordered dictionary. A column "event" comes first, unless the table has one or is one event with no number.
 *  @param[in] table    on the host and without strides, or else the status is HEPRECO_ERR_USAGE
 *  @param[in] release  NULL, or what is called with `owner`, on any thread, once Arrow is done with the table and its
 *                      arrays. It is not called after a failure */
HEPRECO_API hepreco_status hepreco_table_to_arrow(const hepreco_table *table, struct ArrowArrayStream *stream,
                                                  void (*release)(void *owner), void *owner);

/** Makes a table over a record batch's own arrays. It takes numbers, lists of numbers, and dictionaries of strings,
 *  which become labels. A column "event" divides the rows into events. Any other type, or a null, is
 *  HEPRECO_ERR_INPUT.
 *  @param[out]    table  for hepreco_table_destroy, even after a failure, whose cause hepreco_table_message then has
 *  @param[in,out] batch  is taken over, and released with the table */
HEPRECO_API hepreco_status hepreco_table_from_arrow(hepreco_table **table, const struct ArrowSchema *schema,
                                                    struct ArrowArray *batch);

/** Names the values 0, 1, ... of a column of whole numbers.
 *  @param[in] labels  ended by NULL; borrowed, as the arrays are */
HEPRECO_API hepreco_status hepreco_table_set_labels(hepreco_table *table, const char *name, const char *const *labels);

#ifdef __cplusplus
}
#endif

#endif
