/* Files of other projects as inputs: those of ACTS, and of the TrackML challenge, which it made. */
#ifndef HR_IO_FOREIGN_FILES_H
#define HR_IO_FOREIGN_FILES_H

#include "io/table_files.h"

/* ---- Their names: trackml_names.c ---- */

enum { HR_MM_PER_CM = 10 };

/* The number in a name such as "event000021000-hits.csv", or else `otherwise`. */
int64_t hr_trackml_number(const char *path, int64_t otherwise);

/* Finds the file of another kind, such as "truth", that has the same events as `path`, in a buffer of PATH_MAX. Its
 * name has that word in place of the one for the kind of `path`. */
bool hr_find_trackml_sibling(char *sibling, const char *path, const char *kind);

/* ---- Folders with a file for each event: event_files.c ---- */

typedef hepreco_status hr_open_fn(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* Takes the folder's files of one kind, measured hits before simulated ones, in the order of their names, and opens
 * each in turn. Leaves `*input` NULL if there are none. */
hepreco_status hr_open_event_files(hr_chain_setup *setup, const char *folder, hr_open_fn *open, hr_event_reader **input,
                                   hr_error *error);

/* A file or such a folder as truth, if the chain's hook `open_truth` knows it. Else it leaves `*input` NULL. */
hepreco_status hr_open_foreign_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* ---- Their truth: challenge_truth.c ---- */

/* A particle's number is in one column or, in later ACTS, in five of 32 bits. */
// clang-format off
#define HR_BARCODE_COLUMNS(X) \
    X(U64, particle_id, HR_OPTIONAL) X(U32, particle_id_pv, HR_OPTIONAL) X(U32, particle_id_sv, HR_OPTIONAL) \
    X(U32, particle_id_part, HR_OPTIONAL) X(U32, particle_id_gen, HR_OPTIONAL) X(U32, particle_id_subpart, HR_OPTIONAL)
// clang-format on

/* A file that is read event by event, beside the hits. */
typedef struct {
    hr_reader *reader; /* NULL if there is no such file */
    hr_frame rows;     /* of the current event */
} hr_truth_file;

/* Empty when it is all zeros. */
typedef struct {
    hr_truth_file particles, owners, links; /* the particle of each true hit, and the true hit of each measurement */
    void *wide_barcodes;                    /* a tree of those whose five parts do not fit in one number */
    uint64_t n_wide_barcodes;
} hr_challenge_truth;

/* Opens the particles that belong to the hits in `path`, and `owners`, whose schema has the barcode's columns. */
hepreco_status hr_open_challenge_truth(const hepreco_request *request, hr_challenge_truth *truth, const char *path,
                                       const char *owners, const hr_schema *schema, hr_error *error);
hepreco_status hr_open_truth_file(const hepreco_request *request, hr_truth_file *file, const char *path,
                                  const hr_schema *schema, hr_error *error);
void hr_close_challenge_truth(hr_challenge_truth *truth);

/* Goes to that event in each file, and appends its particles as an event of our table. The owners' rows then have
 * their particle's number in "particle_id", where 0 is no particle. */
hepreco_status hr_read_challenge_truth(hr_challenge_truth *truth, int64_t event, hr_frame *particles, hr_error *error);

typedef struct {
    int64_t key, row;
} hr_keyed_row;

/* Among rows that are sorted by both numbers. NULL if there is none. */
const hr_keyed_row *hr_first_with_key(const hr_keyed_row *sorted, int64_t n, int64_t key);

enum { HR_UNKNOWN_PARTICLE = -2 };

/* Gives each hit of the last event, which is from `path`, the "particle" of the truth's first row with its number.
 * `hit` and `barcode` are that truth's n rows; `hit` may be NULL for 0, 1, ... If the truth is partial, a hit that it
 * lacks gets HR_UNKNOWN_PARTICLE. */
hepreco_status hr_add_owners(hr_frame *hits, const char *path, const int32_t *hit, const uint64_t *barcode, int64_t n,
                             bool is_partial, hr_error *error);

/* ---- A table whose events are converted to ours: converter.c ---- */

typedef struct hr_converter hr_converter;

/* Makes the event that the file's `rows` hold the only one of `events`. */
typedef hepreco_status hr_convert_fn(hr_converter *file, hr_dataset *events, int64_t number, hr_error *error);

struct hr_converter {
    hr_event_reader input;
    hr_chain_setup *setup;
    hr_reader *reader;
    hr_convert_fn *convert;
    hr_frame rows;            /* of the present event, as in the file */
    hr_challenge_truth truth; /* empty unless it is wanted */
    void *state;              /* NULL, or what `convert` needs; it is freed */
    int64_t n_rows, n_left_out;
    char why_left_out[HR_MESSAGE_BYTES]; /* follows "3 of 10 hits" in a note at the end */
};

/* If it sets `*input`, that is an hr_converter, and owns the reader. */
hepreco_status hr_open_converter(hr_chain_setup *setup, hr_reader *reader, hr_convert_fn *convert,
                                 hr_event_reader **input, hr_error *error);

/* Chooses the file's columns. If none numbers the events, its name may. */
hepreco_status hr_start_converter(hr_event_reader *input, const hr_schema *schema, hr_error *error);

/* ---- ACTS's hits, as hooks of io/chain_tools.h: acts_hits.c ---- */

typedef struct {
    int32_t (*at)(const hepreco_chain *chain, double r, double z); /* the layer at that place in cm, or -1 */
    bool is_a_column; /* the hits get the column "layer", and those on none are left out */
} hr_layer_finder;

hepreco_status hr_open_acts_hits(hr_chain_setup *setup, hr_reader *reader, const hr_layer_finder *layers,
                                 hr_event_reader **input, hr_error *error);
hepreco_status hr_open_acts_truth(hr_chain_setup *setup, const char *path, const hr_layer_finder *layers,
                                  hr_event_reader **input, hr_error *error);

#endif
