#ifndef HR_TOOLS_CHECKSUM_H
#define HR_TOOLS_CHECKSUM_H

#include "core/table.h"

/* Continues a CRC-32, from 0, over the first n events of a chain's output on the host. */
uint32_t hr_checksum(uint32_t checksum, const hepreco_table *table, int64_t n_events);

#endif
