/* What tells whether tables, or a stopped run's inputs, are still the same. */
#ifndef HR_IO_FINGERPRINT_H
#define HR_IO_FINGERPRINT_H

#include "io/request.h"

/* An array with a text for each file that the request names, and for each data file in the folders that it names: its
 * size and checksum, or, once enough has been read, its size and time. NULL if memory has run out. */
json_t *hr_fingerprint_files(const hepreco_request *request);

/* Continues a CRC-32, from 0, over the first n events of a chain's output on the host. */
uint32_t hr_checksum(uint32_t checksum, const hepreco_table *table, int64_t n_events);

/* Continues a checksum over an event, for inputs that cannot be read twice. */
uint32_t hr_fingerprint_event(uint32_t checksum, const hr_dataset *event);

#endif
