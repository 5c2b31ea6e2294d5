/* The table of hits. As an input they are checked, measured from the beam spot, and put in the order of their numbers.
 */
#include "pixel/tables/hit_units.h"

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

/* Of the columns that the other stages never see. */
HR_INLINE int32_t fault_of_extras(const hr_hit_rows *rows, int32_t at)
{
    if (rows->var_r && !is_variance(rows->var_r[at]))
        return HR_BAD_VAR_R;
    if (rows->var_z && !is_variance(rows->var_z[at]))
        return HR_BAD_VAR_Z;
    bool is_wild = (rows->beam_x && !is_position(rows->beam_x[at])) ||
                   (rows->beam_y && !is_position(rows->beam_y[at])) || (rows->beam_z && !is_position(rows->beam_z[at]));
    return is_wild ? HR_BAD_BEAM : NO_FAULT;
}

/* A space point of ACTS has variances in r and z. The one that lies in the sensor is its variance along v. */
HR_INLINE const float *variances_along_v(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_hits *hits)
{
    const float least = 1e-12F; /* cm^2; less is rounding, and no measurement */
    float *variance = HR_KEEP(team, float, hits->n);
    HR_FOR (team, i, hits->n) {
        const hr_layer *layer = &args->config.geometry.layers[hits->layer[i]];
        const float *column = layer->is_barrel ? args->hits.var_z : args->hits.var_r;
        float given = column ? column[args->hits.first_row[e] + i] : 0;
        variance[i] = given > least ? given : layer->sigma_v * layer->sigma_v;
    }
    hr_barrier(team);
    return variance;
}

/* One coordinate, measured from the beam spot. `origin` is the column that says from where it was measured, if any. */
HR_INLINE const float *from_beam(hr_team *team, const hr_pixel_args *args, int32_t e, int axis, const float *column,
                                 const float *origin)
{
    int32_t first = args->hits.first_row[e], n = args->hits.first_row[e + 1] - first;
    float beam = args->config.readout.beam_spot[axis];
    if (!origin && (beam == 0 || args->config.settings.readout.hit_origin == HR_FROM_BEAM))
        return column;
    float *moved = HR_KEEP(team, float, n);
    HR_FOR (team, i, n)
        moved[i] = column[i] - (beam - (origin ? origin[first + i] : 0));
    hr_barrier(team);
    return moved;
}

HR_INLINE const void *reordered(hr_team *team, const void *column, const int32_t *order, int32_t n)
{
    char *copy = column ? (char *)HR_KEEP(team, int32_t, n) : NULL;
    if (copy)
        HR_FOR (team, i, n)
            __builtin_memcpy(copy + 4 * (size_t)i, (const char *)column + 4 * (size_t)order[i], 4);
    return copy;
}

HR_INLINE void sort_by_number(hr_team *team, hr_hits *hits)
{
    const int32_t *order = hr_order_by_number(team, hits->number, hits->n);
    HR_FOR (team, i, hits->n - 1)
        if (hits->number[order[i]] == hits->number[order[i + 1]])
            hr_report_fault(team, HR_REPEATED_HIT, order[i + 1]);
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
        if (fault == NO_FAULT)
            fault = fault_of_extras(&args->hits, args->hits.first_row[e] + i);
        if (fault != NO_FAULT)
            hr_report_fault(team, (hr_pixel_fault)fault, i);
    }
    if (hits.number)
        HR_FOR (team, i, hits.n)
            renumbered |= hits.number[i] != i;
    hr_stop_at_fault(team);

    if (!hits.layer && hits.module && geometry.n_modules) {
        int32_t *layer = HR_KEEP(team, int32_t, hits.n);
        HR_FOR (team, i, hits.n)
            layer[i] = geometry.modules[hits.module[i]].layer;
        hr_barrier(team);
        hits.layer = layer;
    }
    if (hits.layer && !hits.var_y && (args->hits.var_r || args->hits.var_z))
        hits.var_y = variances_along_v(team, args, e, &hits);
    if (hits.layer)
        hr_check_hit_units(team, args, &hits);
    else if (hits.n > 0 && !hits.covariance[0])
        hr_report_fault(team, HR_NO_LAYER, 0);

    if (args->config.readout.has_beam_spot) {
        hits.x = from_beam(team, args, e, 0, hits.x, args->hits.beam_x);
        hits.y = from_beam(team, args, e, 1, hits.y, args->hits.beam_y);
        hits.z = from_beam(team, args, e, 2, hits.z, args->hits.beam_z);
    }

    if (!hr_team_any(team, renumbered))
        hits.number = NULL;
    if (hits.number) {
        HR_FOR (team, i, hits.n - 1)
            unsorted |= hits.number[i] >= hits.number[i + 1];
        if (hr_team_any(team, unsorted))
            sort_by_number(team, &hits);
    }
    HR_SINGLE (team)
        hr_event(args, e)->hits = hits;
}

HR_PIXEL_STEP(hr_read_hits, HR_RUN_TEAMS, read_hits, 1024)

HR_INLINE void write_hits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_hit_rows *to = &args->hits;
    const hr_pixel_event *event = hr_event(args, e);
    int32_t first = to->first_row[e];
    int32_t n = to->first_row[e + 1] - first;
    HR_FOR (team, i, n)
        to->hit[first + i] = i;
    HR_COPY(team, to->module + first, event->hits.module, n);
    HR_COPY(team, to->layer + first, event->hits.layer, n);
    HR_COPY(team, to->x + first, event->hits.x, n);
    HR_COPY(team, to->y + first, event->hits.y, n);
    HR_COPY(team, to->z + first, event->hits.z, n);
    HR_COPY(team, to->var_x + first, event->hits.var_x, n);
    HR_COPY(team, to->var_y + first, event->hits.var_y, n);
    HR_COPY(team, to->size_x + first, event->clusters.size_x, n);
    HR_COPY(team, to->size_y + first, event->hits.size_y, n);
    HR_COPY(team, to->charge + first, event->clusters.charge, n);
    HR_FOR (team, i, to->beam_x ? n : 0) {
        to->beam_x[first + i] = args->config.readout.beam_spot[0];
        to->beam_y[first + i] = args->config.readout.beam_spot[1];
        to->beam_z[first + i] = args->config.readout.beam_spot[2];
    }
}

HR_PIXEL_STEP(hr_write_hits, HR_RUN_TEAMS, write_hits, 1024)
