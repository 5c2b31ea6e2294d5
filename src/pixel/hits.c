/* Hits that are an input: checked, and put in the order of their numbers. */
#include "pixel/stage.h"

enum { NO_FAULT = -1 };

HR_INLINE bool is_position(float x) { return hr_abs(x) < 1e4F; }
HR_INLINE bool is_variance(float x) { return (x >= 0) & (x < 1e8F); }

HR_INLINE bool is_covariance(const hr_hits *hits, int32_t i)
{
    bool fine = true;
    HR_UNROLL
    for (int k = 0; k < 6; k++) /* 0, 2 and 5 are on the diagonal */
        fine &= hits->covariance[k] &&
                is_variance(k == 0 || k == 2 || k == 5 ? hits->covariance[k][i] : hr_abs(hits->covariance[k][i]));
    return fine;
}

HR_INLINE int32_t fault_of(const hr_geometry *geometry, const hr_hits *hits, int32_t i)
{
    if (!(is_position(hits->x[i]) && is_position(hits->y[i]) && is_position(hits->z[i])))
        return !is_position(hits->x[i]) ? HR_BAD_X : !is_position(hits->y[i]) ? HR_BAD_Y : HR_BAD_Z;
    if (hits->layer && (uint32_t)hits->layer[i] >= (uint32_t)geometry->n_layers)
        return HR_BAD_LAYER;
    if (hits->module && geometry->n_modules) {
        if ((uint32_t)hits->module[i] >= (uint32_t)geometry->n_modules)
            return HR_BAD_MODULE;
        if (hits->layer && geometry->modules[hits->module[i]].layer != hits->layer[i])
            return HR_WRONG_LAYER;
    }
    if (hits->var_x && !is_variance(hits->var_x[i]))
        return HR_BAD_VAR_X;
    if (hits->var_y && !is_variance(hits->var_y[i]))
        return HR_BAD_VAR_Y;
    return hits->covariance[0] && !is_covariance(hits, i) ? HR_BAD_COVARIANCE : NO_FAULT;
}

HR_INLINE bool is_far_from_layer(const hr_geometry *geometry, const hr_hits *hits, int32_t i)
{
    const hr_layer *layer = &geometry->layers[hits->layer[i]];
    float place = layer->is_barrel ? hr_sqrt(hits->x[i] * hits->x[i] + hits->y[i] * hits->y[i]) : hits->z[i];
    return !(place / layer->position > 1 / 3.0F && place / layer->position < 3);
}

/* Wrong units, or the wrong detector, put nearly all hits far from their layers: a sample shows it. */
HR_INLINE void check_scale(const hr_team *team, const hr_pixel_args *args, int32_t e, const hr_hits *hits)
{
    int32_t step = hits->n / 32 + 1, n_sampled = (hits->n + step - 1) / step, n_far = 0, far = 0;
    HR_FOR (team, k, n_sampled)
        if (is_far_from_layer(&args->config.geometry, hits, k * step) && n_far++ == 0)
            far = k * step;
    if (10 * hr_team_sum(team, n_far) > 9 * (int64_t)n_sampled && n_far)
        hr_report(args, e, HR_FAR_FROM_LAYER, far);
}

HR_INLINE const void *reordered(hr_team *team, const void *column, const int32_t *order, int32_t n)
{
    char *copy = column ? hr_keep(team, 4 * (size_t)n) : NULL;
    if (copy && hr_fits(team))
        HR_FOR (team, i, n)
            __builtin_memcpy(copy + 4 * (size_t)i, (const char *)column + 4 * (size_t)order[i], 4);
    return copy;
}

HR_INLINE void sort_by_number(hr_team *team, const hr_pixel_args *args, int32_t e, hr_hits *hits)
{
    const int32_t *order = hr_order_by_number(team, hits->number, hits->n);
    if (!order)
        return;
    HR_FOR (team, i, hits->n - 1)
        if (hits->number[order[i]] == hits->number[order[i + 1]])
            hr_report(args, e, HR_REPEATED_HIT, order[i + 1]);
    hits->number = reordered(team, hits->number, order, hits->n);
    hits->module = reordered(team, hits->module, order, hits->n);
    hits->layer = reordered(team, hits->layer, order, hits->n);
    hits->size_y = reordered(team, hits->size_y, order, hits->n);
    hits->x = reordered(team, hits->x, order, hits->n);
    hits->y = reordered(team, hits->y, order, hits->n);
    hits->z = reordered(team, hits->z, order, hits->n);
    hits->var_x = reordered(team, hits->var_x, order, hits->n);
    hits->var_y = reordered(team, hits->var_y, order, hits->n);
    HR_UNROLL
    for (int k = 0; k < 6; k++)
        hits->covariance[k] = reordered(team, hits->covariance[k], order, hits->n);
}

HR_INLINE hr_hits borrow_hits(const hr_hit_rows *rows, int32_t e)
{
    int32_t first = rows->first_row[e];
#define FROM(column) (rows->column ? rows->column + first : NULL)
    return (hr_hits){.n = rows->first_row[e + 1] - first,
                     .number = FROM(hit),
                     .module = FROM(module),
                     .layer = FROM(layer),
                     .size_y = FROM(size_y),
                     .x = rows->x + first,
                     .y = rows->y + first,
                     .z = rows->z + first,
                     .var_x = FROM(var_x),
                     .var_y = FROM(var_y),
                     .covariance = {FROM(v_xx), FROM(v_xy), FROM(v_yy), FROM(v_xz), FROM(v_yz), FROM(v_zz)}};
}

HR_INLINE void read_hits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_geometry geometry = args->config.geometry;
    hr_hits hits = borrow_hits(&args->hits, e);
    bool renumbered = false, unsorted = false;
    HR_FOR (team, i, hits.n) {
        int32_t fault = fault_of(&geometry, &hits, i);
        if (fault != NO_FAULT)
            hr_report(args, e, (hr_pixel_fault)fault, i);
    }
    if (hits.number)
        HR_FOR (team, i, hits.n)
            renumbered |= hits.number[i] != i;
    if (hr_is_stopped(team, args, e))
        return;

    if (!hits.layer && hits.module && geometry.n_modules) {
        int32_t *layer = HR_KEEP(team, int32_t, hits.n);
        if (!hr_fits(team))
            return;
        HR_FOR (team, i, hits.n)
            layer[i] = geometry.modules[hits.module[i]].layer;
        hr_sync(team);
        hits.layer = layer;
    }
    if (hits.layer)
        check_scale(team, args, e, &hits);
    else if (hits.n > 0 && !hits.covariance[0])
        hr_report(args, e, HR_NO_LAYER, 0);

    if (!hr_team_any(team, renumbered))
        hits.number = NULL;
    if (hits.number) {
        HR_FOR (team, i, hits.n - 1)
            unsorted |= hits.number[i] >= hits.number[i + 1];
        if (hr_team_any(team, unsorted))
            sort_by_number(team, args, e, &hits);
    }
    if (team->rank == 0)
        args->events[e].hits = hits;
}

HR_PIXEL_STEP(hr_read_hits, read_hits, 1024)
