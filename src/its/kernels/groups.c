/* Groups a ROF's lines where they meet. O2's rule is greedy and serial, so a team shares only the searches. */
#include "its/vertexer.h"

/* The team's searches take three places of its shared memory in turn, so that each needs only one hr_barrier. */
HR_INLINE int32_t least_find(const hr_team *team, int32_t *turn, int32_t own)
{
    if (hr_is_alone(team))
        return own;
    int32_t *places = team->shared_memory->slot, *least = &places[*turn];
    *turn = (*turn + 1) % 3;
    if (team->rank == 0)
        hr_atomic_write(&places[*turn], INT32_MAX);
    hr_barrier(team);
    return hr_min(hr_atomic_read(least), own);
}

/* Sets `found` to the first i from `begin` on that passes, or to `end`. `test` is a mask for the lanes i, i + 1, ... */
#define FIND_FIRST(team, turn, found, i, begin, end, test)                                                             \
    do {                                                                                                               \
        int32_t own_ = (end), *least_ = &(team)->shared_memory->slot[*(turn)];                                         \
        for (int32_t i = (begin) + (team)->rank * HR_LANES;                                                            \
             (i) < own_ && (hr_is_alone(team) || (i) < hr_atomic_read(least_)); (i) += (team)->size * HR_LANES) {      \
            uint32_t bits_ = hr_bits(test);                                                                            \
            if (bits_)                                                                                                 \
                own_ = hr_min((i) + __builtin_ctz(bits_), own_);                                                       \
            if (bits_ && !hr_is_alone(team))                                                                           \
                hr_atomic_min(least_, own_);                                                                           \
        }                                                                                                              \
        (found) = least_find(team, turn, own_);                                                                        \
    } while (0)

/* The normal equations of the point nearest to some lines. */
typedef struct {
    double xx, xy, xz, yy, yz, zz, x, y, z;
} line_sums;

typedef struct {
    hr_its_lines lines;
    float cut2;
    bool retries;
    int32_t n_rofs;
    line_sums *sums; /* by group as found, like `size` and `found` */
    int32_t *size;
    hr_its_group *found;
    int32_t *order; /* by group in the order of size, like `position` and `is_left` */
    float *position[3];
    int32_t *is_left;
    hr_its_group *groups; /* half as many as lines; the unused ones have no lines */
} group_args;

typedef struct {
    hr_floats x, y, z;
} vectors;

HR_INLINE vectors load(float *const from[3], int32_t i)
{
    return (vectors){hr_load(from[0] + i), hr_load(from[1] + i), hr_load(from[2] + i)};
}

HR_INLINE vectors spread(float x, float y, float z)
{
    return (vectors){hr_floats_of(x), hr_floats_of(y), hr_floats_of(z)};
}

HR_INLINE vectors minus(vectors a, vectors b) { return (vectors){a.x - b.x, a.y - b.y, a.z - b.z}; }
HR_INLINE hr_floats dot(vectors a, vectors b) { return hr_fma(a.x, b.x, hr_fma(a.y, b.y, a.z * b.z)); }

HR_INLINE vectors cross(vectors a, vectors b)
{
    return (vectors){hr_fma(a.y, b.z, -a.z * b.y), hr_fma(a.z, b.x, -a.x * b.z), hr_fma(a.x, b.y, -a.y * b.x)};
}

HR_INLINE void add_line(line_sums *sums, const hr_its_lines *lines, int32_t i)
{
    double x = lines->point[0][i], y = lines->point[1][i], z = lines->point[2][i];
    double u = lines->direction[0][i], v = lines->direction[1][i], w = lines->direction[2][i];
    double xx = v * v + w * w, yy = u * u + w * w, zz = u * u + v * v, xy = -u * v, xz = -u * w, yz = -v * w;
    sums->xx += xx, sums->xy += xy, sums->xz += xz, sums->yy += yy, sums->yz += yz, sums->zz += zz;
    sums->x += xx * x + xy * y + xz * z, sums->y += xy * x + yy * y + yz * z, sums->z += xz * x + yz * y + zz * z;
}

HR_INLINE void add_sums(line_sums *sums, const line_sums *more)
{
    sums->xx += more->xx, sums->xy += more->xy, sums->xz += more->xz, sums->yy += more->yy, sums->yz += more->yz;
    sums->zz += more->zz, sums->x += more->x, sums->y += more->y, sums->z += more->z;
}

/* By Cramer's rule. Parallel lines give a point that is not finite. */
HR_INLINE hr_its_group locate(const line_sums *s)
{
    double xx = s->yy * s->zz - s->yz * s->yz, xy = s->xz * s->yz - s->xy * s->zz, xz = s->xy * s->yz - s->xz * s->yy;
    double yy = s->xx * s->zz - s->xz * s->xz, yz = s->xy * s->xz - s->xx * s->yz, zz = s->xx * s->yy - s->xy * s->xy;
    double scale = 1 / (s->xx * xx + s->xy * xy + s->xz * xz);
    return (hr_its_group){.x = (float)((xx * s->x + xy * s->y + xz * s->z) * scale),
                          .y = (float)((xy * s->x + yy * s->y + yz * s->z) * scale),
                          .z = (float)((xz * s->x + yz * s->y + zz * s->z) * scale)};
}

/* What changes is read only up to `end`: beyond it is the next ROF, which another team writes. */
HR_INLINE hr_mask passes_line(const group_args *args, int32_t i, int32_t end, vectors point, vectors direction)
{
    vectors normal = cross(load(args->lines.direction, i), direction);
    hr_floats gap = dot(minus(load(args->lines.point, i), point), normal);
    return hr_load_column(args->lines.is_free, i, end) & (gap * gap < args->cut2 * dot(normal, normal));
}

HR_INLINE hr_mask passes_point(const group_args *args, int32_t i, int32_t end, vectors point)
{
    vectors gap = cross(minus(load(args->lines.point, i), point), load(args->lines.direction, i));
    return hr_load_column(args->lines.is_free, i, end) & (dot(gap, gap) < args->cut2);
}

HR_INLINE hr_mask is_near(const group_args *args, int32_t i, int32_t end, vectors point)
{
    vectors position = {hr_load_column(args->position[0], i, end), hr_load_column(args->position[1], i, end),
                        hr_load_column(args->position[2], i, end)};
    vectors gap = minus(position, point);
    return hr_load_column(args->is_left, i, end) & (dot(gap, gap) < args->cut2);
}

/* Returns whether the line started a group, which is then number `group`. */
HR_INLINE bool start_group(const hr_team *team, int32_t *turn, const group_args *args, hr_its_range range, int32_t line,
                           int32_t group)
{
    const hr_its_lines *lines = &args->lines;
    vectors point = spread(lines->point[0][line], lines->point[1][line], lines->point[2][line]);
    vectors direction = spread(lines->direction[0][line], lines->direction[1][line], lines->direction[2][line]);
    int32_t other = line, size = 2;
    line_sums sums;
    hr_its_group at;
    for (;;) {
        FIND_FIRST(team, turn, other, i, other + 1, range.end, passes_line(args, i, range.end, point, direction));
        if (other == range.end)
            return false;
        sums = (line_sums){0};
        add_line(&sums, lines, line);
        add_line(&sums, lines, other);
        at = locate(&sums);
        if (at.x * at.x + at.y * at.y <= 4 && hr_is_finite(at.z))
            break;
        if (!args->retries)
            return false;
    }
    if (team->rank == 0)
        lines->is_free[line] = lines->is_free[other] = 0;
    hr_barrier(team);
    for (int32_t next = range.begin;; next = other + 1, size++) {
        FIND_FIRST(team, turn, other, i, next, range.end, passes_point(args, i, range.end, spread(at.x, at.y, at.z)));
        if (other == range.end)
            break;
        add_line(&sums, lines, other);
        at = locate(&sums);
        if (team->rank == 0)
            lines->is_free[other] = 0;
    }
    if (team->rank == 0)
        args->sums[group] = sums, args->size[group] = size, args->found[group] = at;
    return true;
}

HR_INLINE int32_t place_by_size(const int32_t *size, hr_its_range groups, int32_t group)
{
    int32_t place = groups.begin;
    for (int32_t other = groups.begin; other < groups.end; other++)
        place += size[other] + (other < group) > size[group];
    return place;
}

HR_INLINE void absorb_neighbours(const hr_team *team, int32_t *turn, const group_args *args, int32_t place, int32_t end)
{
    int32_t group = args->order[place], size = args->size[group], other = place;
    line_sums sums = args->sums[group];
    hr_its_group at = args->found[group];
    for (;;) {
        FIND_FIRST(team, turn, other, i, other + 1, end, is_near(args, i, end, spread(at.x, at.y, at.z)));
        if (other == end)
            break;
        add_sums(&sums, &args->sums[args->order[other]]);
        size += args->size[args->order[other]];
        at = locate(&sums);
        if (team->rank == 0)
            args->is_left[other] = 0;
    }
    if (team->rank == 0)
        args->size[group] = size, args->found[group] = at;
}

HR_INLINE void group_rof(const hr_team *team, const group_args *args, int32_t rof)
{
    const hr_its_lines *lines = &args->lines;
    if (rof >= args->n_rofs)
        return;
    const hr_its_table *table = &lines->index.tables[rof * lines->n_layers + 1];
    if (!table->n_z)
        return;
    const int32_t *first_slot = lines->index.first_slot + table->first_bin;
    hr_its_range range = {lines->first[first_slot[0]], lines->first[first_slot[table->n_phi]]};
    hr_its_range groups = {range.begin / 2, range.begin / 2};
    int32_t turn = 0;
    if (team->rank == 0 && !hr_is_alone(team))
        team->shared_memory->slot[turn] = INT32_MAX;
    hr_barrier(team);
    for (int32_t line = range.begin; line < range.end; line++)
        if (lines->is_free[line])
            groups.end += start_group(team, &turn, args, range, line, groups.end);
    hr_barrier(team);

    HR_FOR_RANGE (team, group, groups.begin, groups.end) {
        int32_t place = place_by_size(args->size, groups, group);
        args->order[place] = group, args->is_left[place] = -1;
        args->position[0][place] = args->found[group].x, args->position[1][place] = args->found[group].y;
        args->position[2][place] = args->found[group].z;
    }
    hr_barrier(team);
    for (int32_t place = groups.begin; place < groups.end; place++)
        if (args->is_left[place])
            absorb_neighbours(team, &turn, args, place, groups.end);
    hr_barrier(team);
    HR_FOR_RANGE (team, place, groups.begin, groups.end) /* from here on is_left holds the sizes */
        args->is_left[place] &= args->size[args->order[place]];
    hr_barrier(team);
    HR_FOR_RANGE (team, place, groups.begin, range.end / 2) {
        hr_its_group group = {0};
        if (place < groups.end)
            group = args->found[args->order[place]], group.rof = rof, group.n_lines = args->is_left[place];
        args->groups[place < groups.end ? place_by_size(args->is_left, groups, place) : place] = group;
    }
}

hr_its_groups HR_NAME(hr_its_group_lines)(hr_its_frame *frame, const hr_its_lines *lines)
{
    hr_stream *stream = frame->stream;
    int32_t n = lines->n / 2;
    float cut = frame->args.constants.settings.pair_cut;
    group_args args = {
        .lines = *lines, .cut2 = cut * cut, .n_rofs = frame->args.n_rofs, .sums = HR_TAKE(stream, line_sums, n)};
    args.retries = frame->args.constants.settings.retry_partners;
    args.size = HR_TAKE(stream, int32_t, n);
    args.found = HR_TAKE(stream, hr_its_group, n);
    args.order = HR_TAKE(stream, int32_t, n);
    for (int k = 0; k < 3; k++)
        args.position[k] = HR_TAKE(stream, float, n);
    args.is_left = HR_TAKE(stream, int32_t, n);
    args.groups = HR_TAKE(stream, hr_its_group, n);
    /* With an item for each of them, no CPU threads share a ROF: their barriers would cost more than a search. */
    stream->busy_threads = n / hr_max(args.n_rofs, 1) + 1;
    HR_RUN_TEAMS(stream, group_rof, &args, hr_max(args.n_rofs, stream->threads), 256);
    stream->busy_threads = 0;
    hr_its_group *groups = HR_TAKE_ON_HOST(frame->stream, hr_its_group, n);
    hr_download(stream, groups, args.groups, sizeof *groups * (size_t)n);
    int32_t n_used = 0;
    for (int32_t i = 0; groups && i < n; i++)
        if (groups[i].n_lines)
            groups[n_used++] = groups[i];
    return (hr_its_groups){groups, n_used, 0};
}
