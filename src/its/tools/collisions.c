/* The particles of a collision: charged hadrons, photons, and the daughters of neutral kaons and lambdas. */
#include "its/tools/simulation.h"

typedef struct {
    double yield;    /* for each charged primary; of a decaying one, only the charged decays */
    double hardness; /* its mean pT over that of all charged primaries */
    double mass;
    bool is_charged;
    double decay_length, heavy_daughter; /* c tau in cm, or 0; the other daughter is a pion */
} species;

static const species all_species[] = {{0.83, 0.9, HR_PION_MASS, true, 0, 0},
                                      {0.12, 1.4, HR_KAON_MASS, true, 0, 0},
                                      {0.05, 1.8, HR_PROTON_MASS, true, 0, 0},
                                      {1.0, 0.5, 0, false, 0, 0},
                                      {0.045, 1.4, HR_NEUTRAL_KAON_MASS, false, 2.68, HR_PION_MASS},
                                      {0.02, 1.9, HR_LAMBDA_MASS, false, 7.85, HR_PROTON_MASS}};

/* pT (1 + pT / a)^-12, Hagedorn's form, is a ratio of two gamma variables. */
static double draw_pt(hr_random *random, double mean)
{
    double above = hr_gamma_variate(random, 2);
    return mean * 4.5 * above / hr_gamma_variate(random, 10);
}

static double draw_density(const hr_its_sim_settings *settings, hr_random *random)
{
    double usual = settings->collision == HR_ITS_SIM_PP ? 7 : 1900;
    double density = settings->density > 0 ? settings->density : usual, u = hr_uniform(random);
    if (settings->collision == HR_ITS_SIM_PP) /* so the multiplicity is negative binomial */
        return density * hr_gamma_variate(random, 2) / 2;
    return settings->collision == HR_ITS_SIM_LEAD ? density * u * u * u : density;
}

static bool decay(hr_its_sim_frame *frame, const species *kind, hr_its_sim_particle parent)
{
    hr_random *random = &frame->random;
    double mass = kind->mass, heavy = kind->heavy_daughter, life = kind->decay_length * hr_exponential(random);
    hr_its_sim_particle first = {.mass = heavy};
    hr_sim_decay(random, parent.p, mass, heavy, HR_PION_MASS, first.p);
    first.charge = hr_random_sign(random);
    hr_its_sim_particle second = {.mass = HR_PION_MASS, .charge = -first.charge};
    for (int k = 0; k < 3; k++) {
        first.at[k] = second.at[k] = parent.at[k] + life * parent.p[k] / mass;
        second.p[k] = parent.p[k] - first.p[k];
    }
    return hr_append(&frame->waiting, first) && hr_append(&frame->waiting, second);
}

static bool emit(const hr_its_sim *sim, hr_its_sim_frame *frame, const species *kind, const double vertex[3])
{
    hr_random *random = &frame->random;
    double pt = draw_pt(random, kind->hardness * sim->settings.mean_pt), sine, cosine;
    double eta = hr_between(random, -sim->settings.max_eta, sim->settings.max_eta);
    hr_sim_sincos(hr_between(random, 0, 2 * HR_PI), &sine, &cosine);
    int32_t sign = hr_random_sign(random);
    hr_its_sim_particle particle = {{vertex[0], vertex[1], vertex[2]},
                                    {pt * cosine, pt * sine, pt * hr_sim_sinh(eta)},
                                    kind->mass,
                                    sign * kind->is_charged,
                                    kind->is_charged};
    return kind->decay_length > 0 ? decay(frame, kind, particle) : hr_append(&frame->waiting, particle);
}

bool hr_its_collide(const hr_its_sim *sim, hr_its_sim_frame *frame, const double vertex[3])
{
    double charged = 2 * sim->settings.max_eta * draw_density(&sim->settings, &frame->random);
    for (const species *kind = all_species; kind < all_species + HR_COUNT(all_species); kind++) {
        if (!kind->is_charged && !sim->settings.secondaries)
            continue;
        for (int32_t n = hr_poisson(&frame->random, charged * kind->yield); n > 0; n--)
            if (!emit(sim, frame, kind, vertex))
                return false;
    }
    return true;
}
