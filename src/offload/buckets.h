/* hr_sort over a whole device. */
#ifndef HR_BUCKETS_H
#define HR_BUCKETS_H

#include "offload/sort.h"

/* Lists, for each bucket, its items from 0 to n - 1, by key and then by item. A negative bucket leaves an item out.
 * `lists.first` has room for n_buckets + 1 numbers, and `lists.values` for n. Returns the number of items listed.
 * Quickest with short lists. */
int32_t HR_NAME(hr_sort_into_buckets)(hr_stream *stream, const int32_t *bucket, const uint64_t *key, int32_t n,
                                      int32_t n_buckets, hr_lists lists);

#endif
