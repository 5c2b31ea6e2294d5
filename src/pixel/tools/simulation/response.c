/* From crossings to hits, without single pixels: a cluster is a rectangle, and rectangles that touch merge. */
#include "pixel/tools/simulation/sensors.h"

#include <math.h>

/* Along u or v, in pixels from the module's centre. */
typedef struct {
    double low, high; /* of the charge */
    double position;
} span;

typedef struct {
    const hr_crossing *strongest;
    span spans[2];
    double electrons;
} cluster;

static cluster cluster_of(const hr_pixel_sim *sim, hr_random *random, const hr_crossing *crossing)
{
    const double diffusion = 0.0001; /* cm: its widening, less what the threshold hides */
    const hr_pixel_sim_settings *settings = &sim->settings;
    double drift = sim->geometry.layers[crossing->layer].is_barrel ? settings->lorentz : 0;
    const double position[2] = {crossing->u / settings->pitch_u, crossing->v / settings->pitch_v};
    const double width[2] = {(settings->thickness * fabs(crossing->slope_u + drift) + diffusion) / settings->pitch_u,
                             (settings->thickness * fabsf(crossing->slope_v) + diffusion) / settings->pitch_v};
    cluster made = {.strongest = crossing, .electrons = crossing->electrons};
    for (int axis = 0; axis < 2; axis++) {
        double middle = crossing->module < 0 ? hr_uniform(random) : position[axis];
        made.spans[axis] = (span){middle - width[axis] / 2, middle + width[axis] / 2, position[axis]};
    }
    return made;
}

static bool touch(const cluster *a, const cluster *b)
{
    for (int axis = 0; axis < 2; axis++)
        if (floor(a->spans[axis].low) > floor(b->spans[axis].high) + 1 ||
            floor(b->spans[axis].low) > floor(a->spans[axis].high) + 1)
            return false;
    return true;
}

static void absorb(cluster *into, const cluster *other)
{
    double share = other->electrons / (into->electrons + other->electrons);
    for (int axis = 0; axis < 2; axis++) {
        span *a = &into->spans[axis];
        const span *b = &other->spans[axis];
        *a = (span){fmin(a->low, b->low), fmax(a->high, b->high), a->position + share * (b->position - a->position)};
    }
    into->electrons += other->electrons;
    if (other->strongest->electrons > into->strongest->electrons)
        into->strongest = other->strongest;
}

typedef struct {
    double position, sigma;
    int32_t size;
} reading;

/* The size is in eighths of a pixel, less for unevenly filled ends, and negative at the edge: as CMS gives it. */
static reading read_axis(hr_random *random, span along, double pitch, double half, double sigma)
{
    double edge = half / pitch, low = fmax(along.low, -edge), high = fmax(fmin(along.high, edge), low);
    bool at_edge = low < 1 - edge || high > edge - 1;
    double n = floor(high) - floor(low) + 1, first = floor(low) + 1 - low, last = high - floor(high);
    double size = fmin(8 * n - (n > 1 ? floor(8 * fabs(last - first) / (last + first)) : 0), 1023);
    sigma = at_edge ? fmax(sigma, pitch / 2) : n > 1 ? 0.8 * sigma : 1.5 * sigma;
    return (reading){along.position * pitch + sigma * hr_normal(random), sigma, (int32_t)(at_edge ? -size : size)};
}

static hr_sim_hit read_cluster(const hr_pixel_sim *sim, hr_random *random, const cluster *from, int32_t number)
{
    const hr_crossing *crossing = from->strongest;
    const hr_layer *layer = &sim->geometry.layers[crossing->layer];
    const hr_module *module = crossing->module < 0 ? NULL : &sim->geometry.modules[crossing->module];
    const hr_pixel_sim_settings *settings = &sim->settings;
    reading u = read_axis(random, from->spans[0], settings->pitch_u, module ? hr_half_u(module) : 1e4, layer->sigma_u);
    reading v = read_axis(random, from->spans[1], settings->pitch_v, module ? hr_half_v(module) : 1e4, layer->sigma_v);
    float at[3];
    for (int i = 0; i < 3; i++)
        at[i] = (float)(crossing->centre[i] + u.position * crossing->u_axis[i] + v.position * crossing->v_axis[i]);
    return (hr_sim_hit){.hit = number,
                        .module = crossing->module,
                        .layer = crossing->layer,
                        .x = at[0],
                        .y = at[1],
                        .z = at[2],
                        .var_x = (float)(u.sigma * u.sigma),
                        .var_y = (float)(v.sigma * v.sigma),
                        .size_x = u.size,
                        .size_y = v.size,
                        .charge = (int32_t)fmin(from->electrons, 1e9),
                        .particle = crossing->particle};
}

bool hr_respond(const hr_pixel_sim *sim, hr_sim_event *event)
{
    hr_random random = hr_pixel_random(event, HR_RESPONSE_STREAM);
    HR_LIST(cluster) clusters = {0};
    bool has_room = hr_reserve(&clusters, event->crossings.n) && hr_reserve(&event->hits, event->crossings.n);
    for (int64_t i = 0, first_of_module = 0; has_room && i < event->crossings.n; i++) {
        const hr_crossing *crossing = &event->crossings.at[i];
        if (crossing->module < 0 || (i > 0 && crossing->module != crossing[-1].module))
            first_of_module = clusters.n;
        cluster made = cluster_of(sim, &random, crossing);
        int64_t other = first_of_module;
        while (other < clusters.n && !touch(&clusters.at[other], &made))
            other++;
        if (other < clusters.n)
            absorb(&clusters.at[other], &made);
        else
            clusters.at[clusters.n++] = made;
    }
    for (event->hits.n = 0; event->hits.n < clusters.n; event->hits.n++)
        event->hits.at[event->hits.n] = read_cluster(sim, &random, &clusters.at[event->hits.n], (int32_t)event->hits.n);
    free(clusters.at);
    return has_room;
}
