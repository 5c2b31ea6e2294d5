/* Multiple scattering, by Highland's formula. A variance here is that of the angle in one plane through the track. */
#ifndef HR_PIXEL_SCATTERING_H
#define HR_PIXEL_SCATTERING_H

#include "physics/material.h"
#include "pixel/fit/fast_fit.h"

HR_INLINE hr_doubles hr_uniform_material(const hr_pixel_config *config, hr_doubles path)
{
    return hr_effective_material(hr_abs(path) * config->settings.material_per_cm);
}

/* 1 / pT^2. The limit keeps a tuple that is straight by chance from claiming that it cannot scatter. */
HR_INLINE hr_doubles hr_over_pt2(const hr_pixel_config *config, const hr_helix *helix)
{
    hr_doubles over_pt = hr_max(helix->curvature * config->over_gev_per_cm, hr_doubles_of(config->least_over_pt));
    return over_pt * over_pt;
}

/* The variance for each effective radiation length, of a pion. */
HR_INLINE hr_doubles hr_scattering_power(const hr_pixel_config *config, const hr_helix *helix)
{
    hr_doubles over_p2 = hr_over_pt2(config, helix) * helix->over_gamma * helix->over_gamma;
    return HR_SCATTERING_VARIANCE(double, 1, over_p2,
                                  hr_fma(hr_doubles_of(HR_PION_MASS * HR_PION_MASS), over_p2, hr_doubles_of(1)));
}

/* The effective radiation lengths of a hit's layer, at the angle at which the helix crosses its sensor. */
HR_INLINE hr_doubles hr_crossed_material(const hr_fit_hit *hit, int half, const hr_helix *helix)
{
    const double least_cosine = 0.05; /* a grazing track leaves the layer through its edge */
    hr_planar normal = {hr_to_doubles(&hit->normal[0], half), hr_to_doubles(&hit->normal[1], half)};
    hr_doubles in_xy = helix->q * helix->curvature * hr_cross(normal, hr_minus(hr_position(hit, half), helix->centre));
    hr_doubles cosine = helix->over_gamma * hr_abs(hr_fma(helix->slope, hr_to_doubles(&hit->normal[2], half), in_xy));
    return hr_effective_material(hr_to_doubles(&hit->material, half) / hr_max(cosine, hr_doubles_of(least_cosine)));
}

/* Widens the errors at the beam line for a scatterer at the path s, which lies before all that was measured. */
HR_INLINE void hr_scatter_at(const hr_helix *helix, hr_doubles s, hr_doubles variance, hr_fit *fit)
{
    hr_doubles of_phi = helix->gamma2 * variance, of_cot = helix->gamma2 * of_phi;
    fit->circle.covariance[HR_PHI_PHI] += of_phi;
    fit->circle.covariance[HR_PHI_TIP] += s * of_phi;
    fit->circle.covariance[HR_TIP_TIP] += s * s * of_phi;
    fit->line.covariance[HR_COT_COT] += of_cot;
    fit->line.covariance[HR_COT_ZIP] -= s * of_cot;
    fit->line.covariance[HR_ZIP_ZIP] += s * s * of_cot;
}

/* The same for the beam pipe and for the barrel layers that the track crossed before its first hit. */
HR_INLINE void hr_scatter_inside(const hr_pixel_config *config, const hr_helix *helix, hr_fit *fit)
{
    const double least_ratio = 1.3; /* of the first hit's path to the radius of a layer that is not its own */
    hr_doubles power = hr_scattering_power(config, helix), gamma = helix->gamma2 * helix->over_gamma;
    hr_scatter_at(helix, hr_doubles_of(config->settings.beam_pipe_radius),
                  power * hr_effective_material(gamma * config->settings.beam_pipe_material), fit);
    for (int32_t l = 0; l < config->geometry.n_layers; l++) {
        const hr_layer *layer = &config->geometry.layers[l];
        hr_doubles s = hr_doubles_of(layer->position), z = hr_fma(s, fit->line.cot_theta, fit->line.zip);
        hr_double_mask crossed =
            (least_ratio * s < helix->s[0]) & (z > (double)layer->min_reach) & (z < (double)layer->max_reach);
        if (!layer->is_barrel || !hr_any(crossed))
            continue;
        hr_doubles variance = power * hr_effective_material(gamma * (double)layer->material);
        hr_scatter_at(helix, s, hr_select(crossed, variance, hr_doubles_of(0)), fit);
    }
}

#endif
