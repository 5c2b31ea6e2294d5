/* What the truth files of the TrackML challenge and of ACTS, which made them, have in common. */
#ifndef HR_CHALLENGE_TRUTH_H
#define HR_CHALLENGE_TRUTH_H

#include "io/reader.h"

/* A particle's number is in one column or, in later ACTS, in five. */
// clang-format off
#define HR_BARCODE_COLUMNS(X) \
    X(U64, particle_id, HR_OPTIONAL) X(U16, particle_id_pv, HR_OPTIONAL) X(U16, particle_id_sv, HR_OPTIONAL) \
    X(U16, particle_id_part, HR_OPTIONAL) X(U8, particle_id_gen, HR_OPTIONAL) X(U16, particle_id_subpart, HR_OPTIONAL)
// clang-format on

/* Reads a file whose schema has those columns, and leaves each row's number in "particle_id": 0 is no particle. */
hepreco_status hr_read_with_barcodes(const char *path, const hr_schema *schema, hr_frame *frame, hr_error *error);

/* Appends a file of particles, in mm, as one event of our table. */
hepreco_status hr_add_particles_in_mm(const char *path, int64_t event, hr_frame *particles, hr_error *error);

/* Gives each hit of the last event, which is from `path`, the "particle" of the truth's first row with its number.
 * `hit` and `barcode` are that truth's n rows; `hit` may be NULL for 0, 1, ... */
hepreco_status hr_add_owners(hr_frame *hits, const char *path, const int32_t *hit, const uint64_t *barcode, int64_t n,
                             hr_error *error);

#endif
