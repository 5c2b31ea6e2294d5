/* The tools around the chains: files, simulation, scores, comparisons and reports. They are in libhepreco-tools, and
 * docs/api.md is the guide. The program `hepreco` is a client of this header: a tool is one of its commands, and a
 * request is that command's words.
 *
 * Nothing here prints, exits or keeps global state. A request, with its sources and writers, is used by one thread at a
 * time. Where the build has HDF5, one thread at a time may use HDF5 files. */
#ifndef HEPRECO_TOOLS_H
#define HEPRECO_TOOLS_H

#include <hepreco.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Requests */

/** What a tool is asked to do, and the result of the last tool that ran. It copies every text that it is given. */
typedef struct hepreco_request hepreco_request;

/** @param[out] request  NULL on failure
 *  @param[in]  chain    such as "pixel"; NULL where a tool needs none or recognises it */
HEPRECO_API hepreco_status hepreco_request_create(hepreco_request **request, const char *chain);
HEPRECO_API void hepreco_request_destroy(hepreco_request *request);

/** Why the last call on this request, or on one of its sources or writers, failed. */
HEPRECO_API const char *hepreco_request_message(const hepreco_request *request);

/** Gives a flag of the program, such as "output" or "stop_after", or any option that `hepreco options` lists. A flag
 *  with no value takes "true" or "false". A later value overrides an earlier one, unless the program's flag may be
 *  repeated, and NULL withdraws them all. The tool that runs checks the keys and the values. */
HEPRECO_API hepreco_status hepreco_request_set(hepreco_request *request, const char *key, const char *value);

/** Adds a file or a folder, in the order of the command's words. NULL withdraws them all. */
HEPRECO_API hepreco_status hepreco_request_add_input(hepreco_request *request, const char *path);

typedef enum { HEPRECO_NOTE = 0, HEPRECO_WARNING = 1, HEPRECO_PROGRESS = 2 } hepreco_notice_kind;

/** Only the library makes these, so that later versions can add members. */
typedef struct {
    hepreco_notice_kind kind;
    const char *text;    /**< a sentence; for progress, what is counted, such as "events" */
    int64_t done, total; /**< of progress; `total` is 0 if it is not known */
    double seconds;      /**< since the tool started */
} hepreco_notice;

/** Notes and warnings may come from a thread that reads ahead. Progress comes from the caller's own.
 *  @return for progress, whether to go on: if not, the tool fails with HEPRECO_ERR_STOPPED */
typedef bool hepreco_listener_fn(void *context, const hepreco_notice *notice);

/** Without a listener, notices are dropped. The flag "quiet" leaves only the warnings and the progress. */
HEPRECO_API void hepreco_request_listen(hepreco_request *request, hepreco_listener_fn *listener, void *context);

/* Tools. Each returns HEPRECO_OK if it has a result, even one with differences or refused events. */

HEPRECO_API hepreco_status hepreco_reconstruct(hepreco_request *request);
HEPRECO_API hepreco_status hepreco_simulate(hepreco_request *request);
/** The inputs are an output and its truth. */
HEPRECO_API hepreco_status hepreco_score(hepreco_request *request);
/** The inputs are two outputs. */
HEPRECO_API hepreco_status hepreco_compare(hepreco_request *request);
HEPRECO_API hepreco_status hepreco_explain(hepreco_request *request);
HEPRECO_API hepreco_status hepreco_tune(hepreco_request *request);
/** The inputs are one output or two, and then their truth. With "output" set to "-", the text is the page. */
HEPRECO_API hepreco_status hepreco_report(hepreco_request *request);
HEPRECO_API hepreco_status hepreco_bench(hepreco_request *request);
HEPRECO_API hepreco_status hepreco_selftest(hepreco_request *request);

/** Runs any tool by its name: those above, the lists "detector", "options" and "devices", and a detector's own. */
HEPRECO_API hepreco_status hepreco_run_tool(hepreco_request *request, const char *tool);

/* The result, which lasts until the next tool runs on the request. The texts are NULL after a failure. */

/** The values are the program's exit statuses. */
typedef enum { HEPRECO_DONE = 0, HEPRECO_DIFFERS = 1, HEPRECO_SOME_REFUSED = 3 } hepreco_outcome;

HEPRECO_API hepreco_outcome hepreco_result_outcome(const hepreco_request *request);
HEPRECO_API const char *hepreco_result_json(const hepreco_request *request);

/** What the program prints: text for people or, with the flag "json", the JSON. */
HEPRECO_API const char *hepreco_result_text(const hepreco_request *request);

/** NULL if the result has no such table. With the flag "samples", hepreco_score keeps the table "samples", which has a
 *  row for each object behind each score, and "matches": each matched track's `row` in its event, and its `particle`.
 */
HEPRECO_API const hepreco_table *hepreco_result_table(const hepreco_request *request, const char *name);

/* Sources */

/** The events of a request's inputs, or simulated ones if it has none, a bounded chunk at a time. */
typedef struct hepreco_source hepreco_source;

/** Takes the flags of hepreco_reconstruct, and two more: "chunk" is the most events in a chunk, and "truth" reads
 *  the inputs as hepreco_explain does, with their truth. The request must outlive the source, and stay as it is.
 *  With the flag "all_tables" the chunks have every table and column of the input, results and truth too. A request
 *  that names no chain gets that of its first input.
 *  @param[out] source  NULL on failure */
HEPRECO_API hepreco_status hepreco_source_open(hepreco_source **source, hepreco_request *request);
HEPRECO_API void hepreco_source_close(hepreco_source *source);

/** Goes to the next chunk, whose events all have one detector, one set of options and the same conditions.
 *  @param[out] n_events  0 at the end */
HEPRECO_API hepreco_status hepreco_source_next(hepreco_source *source, int64_t *n_events);

/** The chunk's tables: the chain's inputs and, if they are simulated, their truth. NULL past the last. */
HEPRECO_API const char *hepreco_source_table_name(const hepreco_source *source, int index);

/** A table of the chunk, or its conditions of that name, or NULL. Valid until the next chunk. */
HEPRECO_API const hepreco_table *hepreco_source_table(hepreco_source *source, const char *name);

/** The source's own chain, which has the chunk's detector, options and conditions. */
HEPRECO_API hepreco_chain *hepreco_source_chain(const hepreco_source *source);

/** That detector, preset, options and description as JSON, with the keys of a run.json. Valid until the next chunk. */
HEPRECO_API const char *hepreco_source_context(hepreco_source *source);

/** Why an event of the chunk was refused, by the reader, by an earlier run or by hepreco_source_run; or NULL. The text
 *  lasts until the next call.
 *  @param[out] is_partial  whether it has only lost some read-out frames */
HEPRECO_API const char *hepreco_source_refusal(hepreco_source *source, int64_t event, bool *is_partial);

/** Runs the chain on the chunk; hepreco_output then gives its tables. A bad row is named by its file and line.
 *  Refused events are no failure: hepreco_refusal tells of them. */
HEPRECO_API hepreco_status hepreco_source_run(hepreco_source *source);

/** Reads a whole file, CSV or HDF5, as the table of a stage or as conditions. hepreco_message has the cause of a
 * failure.
 *  @param[in]  name   such as "hits" or "modules"; columns that it does not need are left out
 *  @param[in]  path   "-" for standard input
 *  @param[out] table  owns its arrays, and is freed by hepreco_table_destroy; NULL on failure */
HEPRECO_API hepreco_status hepreco_read_table(hepreco_chain *chain, const char *name, const char *path,
                                              hepreco_table **table);

/* Writers */

/** An output folder with its list of events and its record. It replaces only what an earlier writer left there. */
typedef struct hepreco_writer hepreco_writer;

/** Opens the folder of the request's "output", for tables in its "format". The request must outlive the writer.
 *  @param[in]  source  NULL, or a source of this request, whose context the record then has. It outlives the writer
 *  @param[out] writer  NULL on failure */
HEPRECO_API hepreco_status hepreco_writer_open(hepreco_writer **writer, hepreco_request *request,
                                               hepreco_source *source);

/** Appends a table on the host to the file of that name. The tables of the first name give the list of events;
 *  if that name is "events", they are that list. */
HEPRECO_API hepreco_status hepreco_writer_add(hepreco_writer *writer, const char *name, const hepreco_table *table);

/** Moves the files into place. Until then the folder is as it was. */
HEPRECO_API hepreco_status hepreco_writer_finish(hepreco_writer *writer);
HEPRECO_API void hepreco_writer_close(hepreco_writer *writer);

/* Ranks */

/** Processes that share the events of hepreco_reconstruct, such as those of MPI. Each writes its own rows, so all must
 *  see the output folder; rank 0 has the result. The calls come from the caller's thread, and end the job if they fail.
 */
typedef struct {
    int rank, n_ranks;
    /** A rank receives from each other one in the order sent, and with the same sizes, which are small. */
    void (*send)(void *context, int rank, const void *bytes, size_t n);
    void (*receive)(void *context, int rank, void *bytes, size_t n);
    /** From rank 0 to all. */
    void (*broadcast)(void *context, void *bytes, size_t n);
    /** Ends all ranks, and does not return: one has no memory for a message. */
    void (*abort)(void *context);
    /** May be NULL. Called before any GPU is started if the device is "gpu", to make this rank's own the first. */
    void (*keep_own_gpu)(void *context);
    void *context;
} hepreco_ranks;

/** Every rank makes the same request. */
HEPRECO_API void hepreco_request_set_ranks(hepreco_request *request, const hepreco_ranks *ranks);

/* What a command line needs to know of the tools. Only the library makes these structs. */

typedef struct {
    const char *name;
    const char *about; /**< one line */
    const char *words; /**< what follows the flags, such as "[CHAIN] A B" */
    const char *help;  /**< what it does, a vertical tab, and examples */
} hepreco_tool;

typedef struct {
    const char *name;  /**< NULL for the title of a group */
    const char *value; /**< such as "FILE"; NULL if it takes none */
    const char *help;
    int group;
    char letter; /**< of its short form, or 0 */
} hepreco_flag;

/** Each chain as the command that reconstructs with it. NULL past the last. */
HEPRECO_API const hepreco_tool *hepreco_chain_at(int index);

/** The other commands. NULL past the last. */
HEPRECO_API const hepreco_tool *hepreco_tool_at(int index);

/** A tool's flags with that chain or, if it is NULL, with any. NULL past the last. */
HEPRECO_API const hepreco_flag *hepreco_flag_at(const char *tool, const char *chain, int index);

#ifdef __cplusplus
}
#endif

#endif
