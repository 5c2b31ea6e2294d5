/* Files the hits by layer and azimuth, for the search for doublets. */
#include "pixel/kernels/binning.h"
#include "pixel/stage.h"

HR_INLINE void find_bins(const hr_team *team, hr_hits hits, int32_t *restrict azimuth, int32_t *restrict bin)
{
    HR_FOR (team, i, hits.n) {
        azimuth[i] = hits.layer[i] * HR_TURN + hr_integer_azimuth(hits.x[i], hits.y[i]);
        bin[i] = azimuth[i] >> HR_PHI_SHIFT;
    }
}

HR_INLINE void fill_slots(const hr_team *team, hr_hits hits, bool is_irradiated, hr_binned_hits binned)
{
    HR_FOR_SEVERAL (team, slot, hits.n) {
        int32_t azimuth[HR_AT_ONCE];
        float x[HR_AT_ONCE], y[HR_AT_ONCE], z[HR_AT_ONCE], size[HR_AT_ONCE];
        HR_LOAD_EACH (slot, k) {
            int32_t hit = binned.hit[slot];
            azimuth[k] = binned.azimuth_of_hit[hit];
            x[k] = hits.x[hit], y[k] = hits.y[hit], z[k] = hits.z[hit];
        }
        HR_LOAD_EACH (slot, k)
            size[k] = hr_reported_size(&hits, binned.hit[slot], is_irradiated);
        HR_STORE_EACH (slot, k) {
            binned.layer[slot] = (int32_t)((uint32_t)azimuth[k] / HR_TURN);
            binned.phi[slot] = (float)(azimuth[k] & (HR_TURN - 1));
            binned.x[slot] = x[k], binned.y[slot] = y[k], binned.z[slot] = z[k];
            binned.size[slot] = size[k];
        }
    }
}

/* A cluster at a module's edge has a negative size, which says nothing. */
HR_INLINE void finish_slots(const hr_team *team, int32_t n, const float *x, const float *y, float *restrict r,
                            float *restrict size)
{
    HR_FOR (team, slot, n) {
        float reported = size[slot];
        r[slot] = hr_sqrt(x[slot] * x[slot] + y[slot] * y[slot]);
        size[slot] = reported > 0 ? reported : __builtin_nanf("");
    }
}

/* A layer's hits mostly have neighbouring numbers, so a pair needs only the range from its inner layer's first to last.
 */
HR_INLINE int64_t *find_pair_bases(hr_team *team, const hr_geometry *geometry, hr_hits hits)
{
    int64_t *base = HR_KEEP(team, int64_t, geometry->n_pairs + 2);
    int32_t *first = HR_SCRATCH(team, int32_t, 2 * HR_MAX_LAYERS), *minus_end = first + HR_MAX_LAYERS;
    hr_team_fill(team, first, 2 * HR_MAX_LAYERS, INT32_MAX);
    HR_FOR (team, i, hits.n - 1)
        if (hits.layer[i] != hits.layer[i + 1]) {
            hr_shared_min(team, &minus_end[hits.layer[i]], -i - 1);
            hr_shared_min(team, &first[hits.layer[i + 1]], i + 1);
        }
    HR_FOR (team, i, hr_min(hits.n, 1)) {
        hr_shared_min(team, &first[hits.layer[0]], 0);
        hr_shared_min(team, &minus_end[hits.layer[hits.n - 1]], -hits.n);
    }
    hr_barrier(team);
    HR_FOR (team, p, geometry->n_pairs + 1) {
        int64_t end = hits.n; /* of the hits on layers that are no pair */
        for (int32_t before = 0; before < p; before++) {
            int32_t l = geometry->pairs[before].inner;
            end += first[l] < hits.n ? -minus_end[l] - first[l] : 0;
        }
        base[p + 1] = p < geometry->n_pairs ? end - first[geometry->pairs[p].inner] : end;
    }
    HR_SINGLE (team)
        base[0] = 0;
    return base;
}

HR_INLINE void bin_hits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_hits hits = hr_event(args, e)->hits;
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
    binned.pair_base = find_pair_bases(team, &args->config.geometry, hits);
    find_bins(team, hits, binned.azimuth_of_hit, bin);
    hr_group(team, bin, hits.n, n_bins, bins);
    fill_slots(team, hits, is_irradiated, binned);
    finish_slots(team, hits.n, binned.x, binned.y, binned.r, binned.size);
    HR_SINGLE (team)
        hr_event(args, e)->binned = binned;
}

HR_PIXEL_STEP(hr_bin_hits, HR_RUN_WIDE_TEAMS, bin_hits, 1024)
