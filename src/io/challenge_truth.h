/* What the truth files of the TrackML challenge and of ACTS, which made them, have in common. */
#ifndef HR_IO_CHALLENGE_TRUTH_H
#define HR_IO_CHALLENGE_TRUTH_H

#include "io/table_files.h"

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

enum { HR_UNKNOWN_PARTICLE = -2 };

/* Gives each hit of the last event, which is from `path`, the "particle" of the truth's first row with its number.
 * `hit` and `barcode` are that truth's n rows; `hit` may be NULL for 0, 1, ... If the truth is partial, a hit that it
 * lacks gets HR_UNKNOWN_PARTICLE. */
hepreco_status hr_add_owners(hr_frame *hits, const char *path, const int32_t *hit, const uint64_t *barcode, int64_t n,
                             bool is_partial, hr_error *error);

#endif
