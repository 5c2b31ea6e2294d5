/* hepreco: reconstruction for LHC detectors on CPU threads or a GPU. docs/api.md is the guide to this header.
 *
 * The library never prints or exits, and keeps no global state. A handle is used by one thread at a time.
 * Units: cm, GeV, ns, tesla, radians. */
#ifndef HEPRECO_H
#define HEPRECO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEPRECO_API __attribute__((visibility("default")))

typedef enum {
    HEPRECO_OK = 0,
    HEPRECO_ERR_USAGE = 1,   /**< an unknown name, a bad value, or calls in the wrong order */
    HEPRECO_ERR_INPUT = 2,   /**< a bad table or detector description, or data without one good event */
    HEPRECO_ERR_REFUSED = 3, /**< some events are bad or past a limit; the outputs hold all the others */
    HEPRECO_ERR_MEMORY = 4,
    HEPRECO_ERR_DEVICE = 5, /**< the device is missing or has failed */
    HEPRECO_ERR_SYSTEM = 6, /**< the operating system failed to read or write */
    HEPRECO_ERR_STOPPED = 7 /**< a tool's listener has asked it to stop */
} hepreco_status;

/** The library's version, such as "0.1.0". */
HEPRECO_API const char *hepreco_version(void);

/* Tables */

/** Named, typed columns of equal length, with offsets that divide the rows into events. */
typedef struct hepreco_table hepreco_table;

typedef enum {
    HEPRECO_I8 = 0,
    HEPRECO_U8 = 1,
    HEPRECO_I16 = 2,
    HEPRECO_U16 = 3,
    HEPRECO_I32 = 4,
    HEPRECO_U32 = 5,
    HEPRECO_I64 = 6,
    HEPRECO_U64 = 7,
    HEPRECO_F32 = 8,
    HEPRECO_F64 = 9
} hepreco_type;

/** In place of an OpenMP device number: ordinary memory. */
#define HEPRECO_HOST (-1)

/** Only the library makes these, so that later versions can add members. */
typedef struct {
    const char *name;
    hepreco_type type;
    int device; /**< where `data` is: HEPRECO_HOST or a device's number */
    const void *data;
    size_t stride;          /**< bytes from one value to the next */
    const int64_t *offsets; /**< NULL, or row i is the list of values offsets[i] to offsets[i + 1] - 1; on the host */
    const char *const *labels; /**< NULL, or the names of the values 0, 1, ..., ended by NULL */
} hepreco_column;

/** Makes a table of one event and no columns. A table borrows every array that it is given, and copies the names. */
HEPRECO_API hepreco_status hepreco_table_create(hepreco_table **table, int64_t n_rows);
HEPRECO_API void hepreco_table_destroy(hepreco_table *table);

/** Divides the rows into events.
 *  @param[in] offsets  n_events + 1 values on the host, rising from 0 to the number of rows
 *  @param[in] numbers  the events' own numbers, for messages and outputs; NULL for 0, 1, ... */
HEPRECO_API hepreco_status hepreco_table_set_events(hepreco_table *table, int64_t n_events, const int64_t *offsets,
                                                    const int64_t *numbers);

/** Adds a column. Any type that holds the values will do; the one that the stage writes saves a conversion.
 *  @param[in] stride  bytes from one value to the next; 0 if they lie side by side
 *  @param[in] device  HEPRECO_HOST, or the OpenMP number of the device that holds `data` */
HEPRECO_API hepreco_status hepreco_table_add_column(hepreco_table *table, const char *name, hepreco_type type,
                                                    const void *data, size_t stride, int device);

/** Adds a column of lists.
 *  @param[in] offsets  n_rows + 1 rising values on the host: where each row's list starts in `values` */
HEPRECO_API hepreco_status hepreco_table_add_list(hepreco_table *table, const char *name, hepreco_type type,
                                                  const void *values, const int64_t *offsets, int device);

/** Why the last call on this table failed. */
HEPRECO_API const char *hepreco_table_message(const hepreco_table *table);

HEPRECO_API int64_t hepreco_table_rows(const hepreco_table *table);
HEPRECO_API int64_t hepreco_table_events(const hepreco_table *table);
/** Event e has the rows offsets[e] to offsets[e + 1] - 1. */
HEPRECO_API const int64_t *hepreco_table_offsets(const hepreco_table *table);
HEPRECO_API int64_t hepreco_table_event_number(const hepreco_table *table, int64_t event);
/** HEPRECO_OK, or HEPRECO_ERR_REFUSED for an event of an output that has no rows because it was refused. */
HEPRECO_API hepreco_status hepreco_table_event_status(const hepreco_table *table, int64_t event);
/** NULL if there is no such column. Valid until a column is added. */
HEPRECO_API const hepreco_column *hepreco_table_column(const hepreco_table *table, const char *name);
/** NULL past the last column. */
HEPRECO_API const hepreco_column *hepreco_table_column_at(const hepreco_table *table, int index);

/* Chains */

/** A detector's stages, with their options, memory and outputs. */
typedef struct hepreco_chain hepreco_chain;

/** @param[out] chain  NULL on failure
 *  @param[in]  name   "pixel", "its" or "ecal" */
HEPRECO_API hepreco_status hepreco_chain_create(hepreco_chain **chain, const char *name);
HEPRECO_API void hepreco_chain_destroy(hepreco_chain *chain);

/** Why the last call on this chain failed. */
HEPRECO_API const char *hepreco_message(const hepreco_chain *chain);

/** The row that the last HEPRECO_ERR_INPUT or HEPRECO_ERR_REFUSED is about, or -1.
 *  @param[out] table  its table's name; may be NULL */
HEPRECO_API int64_t hepreco_bad_row(const hepreco_chain *chain, const char **table);

/** Sets an option; `hepreco options` lists them. A NULL value brings back the default. */
HEPRECO_API hepreco_status hepreco_set(hepreco_chain *chain, const char *key, const char *value);

/** Gives data that holds for all events, such as "modules". It is copied at once. NULL removes it. */
HEPRECO_API hepreco_status hepreco_conditions(hepreco_chain *chain, const char *name, const hepreco_table *table);

/** Gives a stage's table as an input of the next run, which forgets it. NULL withdraws it.
 *  All inputs of a run have the same events. They are never written. A refused event stays refused. */
HEPRECO_API hepreco_status hepreco_input(hepreco_chain *chain, const char *stage, const hepreco_table *table);

/** Checks the options together, reads the detector and starts the device. hepreco_run does so itself if need be. */
HEPRECO_API hepreco_status hepreco_prepare(hepreco_chain *chain);

/** Runs the stages between the inputs and `stage`. Earlier outputs become invalid, so they cannot be its inputs.
 *  @param[in] stage  such as "fits"; NULL for the chain's last */
HEPRECO_API hepreco_status hepreco_run(hepreco_chain *chain, const char *stage);

/** A table of the last run, or NULL. A run keeps its last stage, the chain's final results, and what the option
 *  "dump" names. The table belongs to the chain. */
HEPRECO_API const hepreco_table *hepreco_output(const hepreco_chain *chain, const char *stage);

/** Why an event of the last run was refused, or NULL if nothing of it was. If only some of its read-out frames were,
 *  it keeps its other rows and the status HEPRECO_OK, and the output "refused" lists those frames. */
HEPRECO_API const char *hepreco_refusal(const hepreco_chain *chain, int64_t event);

/** The time of the last run, step by step, summed over its threads or streams.
 *  @return the step's name, or NULL past the last */
HEPRECO_API const char *hepreco_step_time(const hepreco_chain *chain, int index, double *seconds);

/** The most memory that the chain has held at one time, on host and device together. */
HEPRECO_API size_t hepreco_peak_bytes(const hepreco_chain *chain);

/** The code path: "base", "v3", "v4", "neon", "lapack", "host" or "gpu". NULL if the chain is not prepared. */
HEPRECO_API const char *hepreco_backend(const hepreco_chain *chain);

/** Returns `bytes` aligned to 64 on `device` (or HEPRECO_HOST), or NULL. May be called from several threads at once. */
typedef void *hepreco_allocate_fn(void *context, size_t bytes, int device);
typedef void hepreco_release_fn(void *context, void *memory, int device);

/** Takes the memory for events and outputs from the caller. Frees what the chain holds, outputs included. */
HEPRECO_API hepreco_status hepreco_set_allocator(hepreco_chain *chain, hepreco_allocate_fn *allocate,
                                                 hepreco_release_fn *release, void *context);

#ifdef __cplusplus
}
#endif

#endif
