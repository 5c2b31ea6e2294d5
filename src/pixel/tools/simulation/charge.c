/* From crossings to pixels: the charge is set free in steps along the path, drifts, diffuses and is collected. */
#include "pixel/tools/simulation/raw.h"

#include <math.h>

/* The pixel at `x` pitches from the module's centre, or -1. With big pixels, a chip has one at each of its ends. */
static int32_t pixel_at(double x, int32_t n_pixels, int32_t chip_pixels, bool big_at_border)
{
    int32_t n_chips = chip_pixels ? n_pixels / chip_pixels : 0;
    double width = n_pixels + 2 * n_chips - (n_chips && !big_at_border ? 2 : 0), from_edge = x + width / 2;
    if (!(from_edge >= 0 && from_edge < width))
        return -1;
    if (!n_chips)
        return (int32_t)from_edge;
    int32_t place = (int32_t)from_edge + !big_at_border, chip = place / (chip_pixels + 2);
    int32_t within = place % (chip_pixels + 2) - 1;
    return chip * chip_pixels + (within < 0 ? 0 : within < chip_pixels ? within : chip_pixels - 1);
}

static bool deposit(const hr_raw_sim *sim, hr_random *random, const hr_crossing *crossing, hr_lit_pixels *pixels)
{
    const double step = 0.002, diffusion = 0.0006; /* cm; the most that a step's charge strays */
    const hr_readout_settings *sensor = &sim->readout;
    double thickness = sensor->sensor_thickness, drift = hr_sim_drift(sim, crossing->layer);
    double path = thickness * sqrt(1.0 + crossing->slope_u * crossing->slope_u + crossing->slope_v * crossing->slope_v);
    int32_t n_rows = 0, n_cols = 0;
    hr_count_pixels(sensor, &sim->particles.geometry.modules[crossing->module], &n_rows, &n_cols);
    int n_steps = (int)fmin(path / step + 1, 1000);
    for (int i = 0; i < n_steps; i++) {
        double depth = thickness * ((i + 0.5) / n_steps - 0.5);
        double u = crossing->u + crossing->slope_u * depth + drift * (depth + thickness / 2) +
                   hr_between(random, -diffusion, diffusion);
        double v = crossing->v + crossing->slope_v * depth + hr_between(random, -diffusion, diffusion);
        hr_lit_pixel lit = {crossing->module,
                            pixel_at(v / sensor->pitch_y, n_cols, sensor->big_pixels ? HR_ROC_COLS : 0, true),
                            pixel_at(u / sensor->pitch_x, n_rows, sensor->big_pixels ? HR_ROC_ROWS : 0, false),
                            (float)(crossing->electrons * hr_between(random, 0.5, 1.5) / n_steps)};
        hr_lit_pixel *last = pixels->n ? &pixels->at[pixels->n - 1] : NULL;
        if (last && last->module == lit.module && last->col == lit.col && last->row == lit.row)
            last->electrons += lit.electrons;
        else if (lit.col >= 0 && lit.row >= 0 && !hr_append(pixels, lit))
            return false;
    }
    return true;
}

static int compare_places(const hr_lit_pixel *a, const hr_lit_pixel *b)
{
    return a->module != b->module ? a->module - b->module : a->col != b->col ? a->col - b->col : a->row - b->row;
}

/* The charge too, so that the sums do not depend on the sort. */
static int compare_pixels(const void *left, const void *right)
{
    const hr_lit_pixel *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : (a->electrons > b->electrons) - (a->electrons < b->electrons);
}

bool hr_share_charge(const hr_raw_sim *sim, const hr_sim_event *event, hr_lit_pixels *pixels)
{
    const double noise = 250, threshold = sim->plugs ? 1800 : sim->readout.adc_threshold; /* electrons */
    hr_random random = hr_pixel_random(event, HR_FIRST_FREE_STREAM);
    pixels->n = 0;
    if (!hr_reserve(pixels, 8 * event->crossings.n))
        return false;
    for (int64_t i = 0; i < event->crossings.n; i++)
        if (!deposit(sim, &random, &event->crossings.at[i], pixels))
            return false;
    qsort(pixels->at, (size_t)pixels->n, sizeof *pixels->at, compare_pixels);
    int64_t n_kept = 0;
    for (int64_t i = 0; i < pixels->n;) {
        hr_lit_pixel sum = pixels->at[i++];
        for (; i < pixels->n && compare_places(&sum, &pixels->at[i]) == 0; i++)
            sum.electrons += pixels->at[i].electrons;
        sum.electrons += (float)(noise * hr_normal(&random));
        if (sum.electrons > threshold)
            pixels->at[n_kept++] = sum;
    }
    pixels->n = n_kept;
    return true;
}
