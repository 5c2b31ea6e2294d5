/* What finding, reading and writing clusters share. */
#ifndef HR_PIXEL_CLUSTERS_H
#define HR_PIXEL_CLUSTERS_H

#include "pixel/calibration.h"

HR_INLINE hr_clusters hr_keep_clusters(hr_team *team, int32_t n)
{
    hr_clusters clusters = {.n = n};
#define HR_KEEP_COLUMN(kind, name, role) clusters.name = HR_KEEP(team, int32_t, n);
    HR_CLUSTER_VALUES(HR_KEEP_COLUMN)
    return clusters;
}

HR_INLINE int32_t hr_digi_number(const hr_digis *digis, int32_t digi)
{
    return digis->number ? digis->number[digi] : digi;
}

/* A key that orders as the number does. */
HR_INLINE uint64_t hr_number_key(int32_t number) { return (uint64_t)((int64_t)number - INT32_MIN); }

#endif
