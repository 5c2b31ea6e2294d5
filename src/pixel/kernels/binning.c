/* Files the hits by layer and azimuth, for the search for doublets. */
#include "pixel/kernels/binning.h"
#include "pixel/stage.h"

HR_INLINE void find_bins(const hr_team *team, hr_hits hits, int32_t *restrict azimuth, int32_t *restrict bin)
{
    HR_FOR (team, i, hits.n) {
        azimuth[i] = hr_integer_azimuth(hits.x[i], hits.y[i]);
        bin[i] = hits.layer[i] * HR_PHI_BINS + (azimuth[i] >> HR_PHI_SHIFT);
    }
}

HR_INLINE void find_radii(const hr_team *team, int32_t n, const float *x, const float *y, float *restrict r)
{
    HR_FOR (team, slot, n)
        r[slot] = hr_sqrt(x[slot] * x[slot] + y[slot] * y[slot]);
}

HR_INLINE void bin_hits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_hits hits = args->events[e].hits;
    if (!hits.layer && hits.n > 0) {
        hr_report_fault(team, HR_NO_LAYER, 0);
        return;
    }
    int32_t n_bins = args->config.geometry.n_layers * HR_PHI_BINS, *bin = HR_SCRATCH(team, int32_t, hits.n);
    hr_lists bins = hr_keep_lists(team, n_bins, hits.n);
    hr_binned_hits binned = {.first_in_bin = bins.first, .hit = bins.values};
    binned.azimuth_of_hit = HR_KEEP(team, int32_t, hits.n);
    binned.layer = HR_KEEP(team, int32_t, hits.n);
    binned.x = HR_KEEP(team, float, hits.n);
    binned.y = HR_KEEP(team, float, hits.n);
    binned.r = HR_KEEP(team, float, hits.n);
    binned.z = HR_KEEP(team, float, hits.n);
    binned.phi = HR_KEEP(team, float, hits.n);
    binned.size = HR_KEEP(team, float, hits.n);

    bool is_irradiated = !args->config.settings.ideal_conditions && hits.module;
    find_bins(team, hits, binned.azimuth_of_hit, bin);
    hr_group(team, bin, hits.n, n_bins, bins);
    HR_FOR (team, slot, hits.n) {
        int32_t hit = binned.hit[slot];
        binned.layer[slot] = hits.layer[hit]; // NOLINT(clang-analyzer-core.NullDereference): null only with no hits
        binned.x[slot] = hits.x[hit];
        binned.y[slot] = hits.y[hit];
        binned.z[slot] = hits.z[hit];
        binned.phi[slot] = (float)binned.azimuth_of_hit[hit];
        binned.size[slot] = hr_reported_size(&hits, hit, is_irradiated);
    }
    find_radii(team, hits.n, binned.x, binned.y, binned.r);
    HR_FOR (team, slot, hits.n) /* a cluster at a module's edge has a negative size, which says nothing */
        binned.size[slot] = binned.size[slot] > 0 ? binned.size[slot] : __builtin_nanf("");
    HR_SINGLE (team)
        args->events[e].binned = binned;
}

HR_PIXEL_STEP(hr_bin_hits, bin_hits, 1024)
