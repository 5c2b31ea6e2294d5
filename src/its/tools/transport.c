/* Follows the particles from stave to stave, and makes their clusters. */
#include "its/tools/simulation.h"

typedef enum { GOES_ON, ENDS, NO_MEMORY } outcome;

typedef struct {
    int32_t stave;
    double y, z;     /* in the stave's frame */
    double path;     /* transverse, from the particle's place */
    double turn;     /* of the direction, on the way */
    double slanting; /* the path through the stave over its thickness */
} crossing;

static double plane_of(const hr_its_sim_layer *layer, int32_t stave)
{
    return layer->distance + (stave % 2 ? layer->stagger : -layer->stagger);
}

/* The first stave ahead, other than the last one. Its number is -1 if there is none. */
static crossing next_crossing(const hr_its_sim *sim, const hr_its_sim_layer *layer, const hr_its_sim_particle *particle,
                              int32_t last)
{
    double pt = hr_sim_transverse(particle->p), curvature = sim->bend * particle->charge / pt;
    double ux = particle->p[0] / pt, uy = particle->p[1] / pt;
    crossing best = {.stave = -1, .path = INFINITY};
    for (int32_t k = 0; k < layer->staves; k++) {
        double cosine = layer->cosine[k], sine = layer->sine[k];
        double c = ux * cosine + uy * sine, s = uy * cosine - ux * sine;
        double d = plane_of(layer, k) - (particle->at[0] * cosine + particle->at[1] * sine), s2 = s + curvature * d;
        if (k == last || c <= 0 || d <= 0 || fabs(s2) >= 0.999)
            continue;
        double c2 = sqrt(1 - s2 * s2), y = particle->at[1] * cosine - particle->at[0] * sine + d * (s + s2) / (c + c2);
        if (2 * fabs(y - layer->offset) > layer->width)
            continue;
        double turn = hr_sim_atan2(c * s2 - c2 * s, c * c2 + s * s2);
        double path = fabs(turn) > 1e-6 ? turn / curvature : d / c, z = particle->at[2] + path * particle->p[2] / pt;
        if (path < best.path && fabs(z) < layer->half_length)
            best = (crossing){k, y, z, path, turn, hr_sim_length(particle->p) / (pt * c2)};
    }
    return best;
}

static void place_on_stave(const hr_its_sim_layer *layer, int32_t stave, double y, double z, double at[3])
{
    double x = plane_of(layer, stave);
    at[0] = x * layer->cosine[stave] - y * layer->sine[stave];
    at[1] = x * layer->sine[stave] + y * layer->cosine[stave];
    at[2] = z;
}

/* Larger clusters are rarer and less precise. */
static bool add_cluster(const hr_its_sim *sim, hr_its_sim_frame *frame, int32_t l, crossing at, int32_t particle)
{
    static const double blur[] = {0.8, 0.8, 0.8, 0.8, 1, 1, 1, 1.2, 1.2, 1.5};
    const hr_its_sim_layer *layer = &sim->layers[l];
    hr_random *random = &frame->random;
    double sigma_y = layer->resolution * blur[hr_below(random, HR_COUNT(blur))], sigma_z = 1.1 * sigma_y, place[3];
    double y = at.y + sigma_y * hr_normal(random);
    place_on_stave(layer, at.stave, y, at.z + sigma_z * hr_normal(random), place);
    bool is_late = particle >= 0 && frame->time + hr_between(random, 0, 2 * sim->settings.late) > 1;
    return hr_append(&frame->clusters,
                     (hr_its_sim_cluster){frame->rof + is_late, l, particle, (float)place[0], (float)place[1],
                                          (float)place[2], (float)layer->alpha[at.stave], (float)(sigma_y * sigma_y),
                                          (float)(sigma_z * sigma_z)});
}

static outcome convert(hr_its_sim_frame *frame, const hr_its_sim_particle *photon)
{
    double share = hr_between(&frame->random, 0.02, 0.98);
    for (int32_t charge = -1; charge <= 1; charge += 2, share = 1 - share) {
        hr_its_sim_particle electron = *photon;
        electron.mass = HR_ELECTRON_MASS, electron.charge = charge;
        for (int k = 0; k < 3; k++)
            electron.p[k] *= share;
        if (!hr_append(&frame->waiting, electron))
            return NO_MEMORY;
    }
    return ENDS;
}

static outcome cross_material(const hr_its_sim *sim, hr_its_sim_frame *frame, hr_its_sim_particle *particle,
                              double thickness, double grams)
{
    if (!particle->charge)
        return thickness > 0 && hr_chance(&frame->random, 7. / 9 * thickness) ? convert(frame, particle) : GOES_ON;
    hr_material_model model = {.scatters = sim->settings.scattering,
                               .loses_energy = sim->settings.energy_loss,
                               .interactions = sim->settings.secondaries ? 0.3 : 0,
                               .tails = 0.02,
                               .deflection = HR_ANY_ANGLES,
                               .loss = HR_BETHE_LOSS};
    double before = hr_sim_length(particle->p), p = before;
    if (hr_sim_cross_material(&model, &frame->random, thickness, grams, particle->mass, particle->p, &p) != HR_GOES_ON)
        return ENDS;
    for (int k = 0; k < 3; k++)
        particle->p[k] *= p / before;
    return GOES_ON;
}

/* The pipe is so near that a straight line gives the path to it. */
static outcome cross_pipe(const hr_its_sim *sim, hr_its_sim_frame *frame, hr_its_sim_particle *particle)
{
    const double grams_per_length = 65; /* beryllium's X0, in g/cm^2 */
    double pt = hr_sim_transverse(particle->p), r = hr_sim_transverse(particle->at), radius = sim->pipe.radius, sine,
           cosine;
    if (r >= radius)
        return GOES_ON;
    double ahead = (particle->at[0] * particle->p[0] + particle->at[1] * particle->p[1]) / pt;
    double path = sqrt(ahead * ahead + radius * radius - r * r) - ahead;
    double half_turn = sim->bend * particle->charge / pt * path / 2;
    hr_sim_sincos(half_turn, &sine, &cosine);
    hr_sim_turn(particle->p, half_turn);
    for (int k = 0; k < 3; k++)
        particle->at[k] += path * particle->p[k] / pt * (k < 2 && half_turn != 0 ? sine / half_turn : 1);
    hr_sim_turn(particle->p, half_turn);
    double thickness = sim->pipe.thickness * hr_sim_length(particle->p) / pt;
    return cross_material(sim, frame, particle, thickness, thickness * grams_per_length);
}

bool hr_its_transport(const hr_its_sim *sim, hr_its_sim_frame *frame, hr_its_sim_particle particle, int32_t number)
{
    enum { MOST_IN_A_LAYER = 3 };
    outcome fate = cross_pipe(sim, frame, &particle);
    for (int32_t l = 0; l < sim->n_layers; l++) {
        const hr_its_sim_layer *layer = &sim->layers[l];
        crossing at = {.stave = -1};
        for (int n = 0; n < MOST_IN_A_LAYER && fate == GOES_ON; n++) {
            at = next_crossing(sim, layer, &particle, at.stave);
            if (at.stave < 0)
                break;
            place_on_stave(layer, at.stave, at.y, at.z, particle.at);
            hr_sim_turn(particle.p, at.turn);
            if (particle.charge && !hr_chance(&frame->random, sim->settings.inefficiency) &&
                !add_cluster(sim, frame, l, at, number))
                return false;
            fate = cross_material(sim, frame, &particle, layer->thickness * at.slanting, layer->grams * at.slanting);
        }
    }
    return fate != NO_MEMORY;
}

bool hr_its_add_noise(const hr_its_sim *sim, hr_its_sim_frame *frame)
{
    const double pixel_area = 29.24e-4 * 26.88e-4; /* ALPIDE's, in cm^2 */
    hr_random *random = &frame->random;
    for (int32_t l = 0; l < sim->n_layers; l++) {
        const hr_its_sim_layer *layer = &sim->layers[l];
        double pixels = layer->staves * layer->width * 2 * layer->half_length / pixel_area;
        for (int32_t n = hr_poisson(random, sim->settings.noise * pixels); n > 0; n--) {
            crossing at = {.stave = hr_below(random, layer->staves)};
            at.y = layer->offset + layer->width * hr_between(random, -0.5, 0.5);
            at.z = layer->half_length * hr_between(random, -1, 1);
            if (!add_cluster(sim, frame, l, at, -1))
                return false;
        }
    }
    return true;
}
