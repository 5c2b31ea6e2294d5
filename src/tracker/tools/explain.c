/* Why the tracker lost a particle: the last stage that still had it. For one that never had a seed, the chain runs
 * again on its hits alone, which tells the cuts from the competition of other hits. */
#include "tracker/tools/hooks.h"

#include "physics/constants.h"
#include "physics/helix.h"
#include "tracker/config.h"
#include "tracker/tools/matching.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    bool has_seed, has_candidate;
    int32_t most_in_track, n_taken; /* its hits in one track that is mostly its own, and in other tracks */
    bool needs_second_run;
} progress;

typedef struct {
    hepreco_chain *chain;
    hr_tracker_matching matching;
    progress *of_particle;
    hr_frame alone; /* an event for each particle that had no seed */
} study;

static hepreco_status trace_stages(study *all, hr_error *error)
{
    const hr_tracker_matching *matching = &all->matching;
    const hepreco_table *seeds = hepreco_output(all->chain, "seeds"),
                        *candidates = hepreco_output(all->chain, "candidates");
    const hepreco_column *lists = hepreco_table_column(hepreco_output(all->chain, "tuples"), "hits");
    hr_match match;
    for (int64_t row = 0; row < seeds->n_rows; row++) {
        HR_TRY(hr_match_track(&matching->truth, seeds, row, &match, error));
        if (match.is_pure)
            all->of_particle[match.particle].has_seed = true;
    }
    for (int64_t row = 0; row < candidates->n_rows; row++) {
        HR_TRY(hr_match_track(&matching->truth, candidates, row, &match, error));
        if (hr_is_good_match(matching, match))
            all->of_particle[match.particle].has_candidate = true;
    }
    for (int32_t track = 0; track < matching->n_tracks; track++) {
        match = matching->of_track[track];
        if (match.particle >= 0 && match.n_own > all->of_particle[match.particle].most_in_track)
            all->of_particle[match.particle].most_in_track = match.n_own;
        for (int64_t i = lists->offsets[track]; i < lists->offsets[track + 1]; i++) {
            int32_t owner =
                matching->truth.owner[hr_find_true_hit(&matching->truth, ((const int32_t *)lists->data)[i])];
            if (owner >= 0 && owner != match.particle)
                all->of_particle[owner].n_taken++;
        }
    }
    return HEPRECO_OK;
}

/* Names the particle's layers, and returns their number. */
static int describe_layers(const study *all, const hr_matched_particle *particle, hr_explanation *made)
{
    const hr_tracker_config *config = all->chain->config;
    const hr_tracker_detector *detector = &config->host_detector;
    const hr_tracker_true_hits *hits = &all->matching.hits;
    int n_layers = 0, length = snprintf(made->place, sizeof made->place, "%d hits on", particle->n_hits);
    for (int32_t i = 0, last = -1; i < particle->n_hits; i++) {
        int32_t hit = all->matching.own_hits[particle->first + i];
        int32_t layer = hr_tracker_layer_of(config, hypotf(hits->x[hit], hits->y[hit]), hits->z[hit]);
        if (layer == last || layer < 0)
            continue;
        last = layer;
        n_layers++;
        if (length < (int)sizeof made->place)
            length += snprintf(made->place + length, sizeof made->place - (size_t)length, " %s=%.3g",
                               layer < detector->first_disc ? "r" : "z", detector->layers[layer].position);
    }
    return n_layers;
}

/* True if no round allows the particle's helix. */
static bool blame_rounds(const study *all, int32_t i, hr_explanation *made)
{
    const hr_tracker_config *config = all->chain->config;
    const hr_tracker_particles *truth = &all->matching.particles;
    const hr_tracker_beam *beam = &config->host_detector.beam;
    float b = hr_field_at(&config->host_detector.field, (hr_vector){0}).z[0];
    hr_helix_state helix = {{hr_floats_of(truth->vx[i]), hr_floats_of(truth->vy[i]), hr_floats_of(truth->vz[i])},
                            hr_floats_of(cosf(truth->phi[i])),
                            hr_floats_of(sinf(truth->phi[i])),
                            hr_floats_of(sinhf(truth->eta[i])),
                            hr_floats_of(-(float)HR_GEV_PER_TESLA_CM * b * (float)truth->charge[i] / truth->pt[i])};
    hr_approach approach = hr_closest_approach(&helix, beam->x, beam->y);
    double tip = fabsf(approach.offset[0]), z = fabsf(truth->vz[i] + helix.slope[0] * approach.path[0] - beam->z);
    double min_pt = INFINITY, max_tip = 0, max_z = 0;
    for (const hr_tracker_round *round = config->rounds; round < config->rounds + config->n_rounds; round++) {
        double own_tip = round->max_tip + 3 * beam->sigma_xy;
        min_pt = fmin(min_pt, round->min_pt);
        max_tip = round->min_pt <= truth->pt[i] ? fmax(max_tip, own_tip) : max_tip;
        if (round->min_pt <= truth->pt[i] && own_tip >= tip)
            max_z =
                fmax(max_z, round->z_sigmas * beam->sigma_z + round->extra_z + own_tip * (1 + fabsf(helix.slope[0])));
    }
    return (truth->pt[i] < min_pt && hr_blame(made, "seeds", "min_pt", truth->pt[i], min_pt)) ||
           (tip > max_tip && hr_blame(made, "seeds", "max_tip", tip, max_tip)) ||
           (z > max_z && hr_blame(made, "seeds", "z_sigmas", z, max_z));
}

/* False if it takes the second run to tell. */
static bool find_cause(const study *all, int32_t i, hr_explanation *made)
{
    const hr_matched_particle *particle = &all->matching.of_particle[i];
    const progress *own = &all->of_particle[i];
    int n_layers = describe_layers(all, particle, made), half = particle->n_hits / 2;
    return particle->track >= 0 || (n_layers < 3 && hr_blame(made, "hits", "layers", n_layers, 3)) ||
           (own->most_in_track > 0 && hr_blame(made, "tuples", "majority", own->most_in_track, half + 1)) ||
           (own->has_candidate && hr_blame(made, "tuples", "shared_hits", own->n_taken, NAN)) ||
           (own->has_seed && hr_blame(made, "candidates", "min_likelihood", NAN, NAN)) || blame_rounds(all, i, made);
}

static hepreco_status set_aside(study *all, const hr_matched_particle *particle, hr_error *error)
{
    const hr_tracker_true_hits *hits = &all->matching.hits;
    HR_TRY(hr_frame_add_columns(&all->alone, hr_tracker_truth[0].columns + 1, 3, error));
    HR_TRY(hr_frame_begin_event(&all->alone, all->alone.table.n_rows, error));
    for (const int32_t *hit = all->matching.own_hits + particle->first;
         hit < all->matching.own_hits + particle->first + particle->n_hits; hit++)
        HR_TRY(HR_FRAME_ROW(&all->alone, error, hits->x[*hit], hits->y[*hit], hits->z[*hit]));
    return HEPRECO_OK;
}

static hepreco_status try_alone(study *all, hr_explanation *explanations, hr_error *error)
{
    HR_TRY(hr_chain_status(all->chain, hepreco_input(all->chain, "hits", &all->alone.table), error));
    HR_TRY(hr_chain_status(all->chain, hepreco_run(all->chain, "seeds"), error));
    const int64_t *first_seed = hepreco_output(all->chain, "seeds")->offsets;
    for (int32_t i = 0; i < all->matching.truth.n_particles; i++) {
        const progress *own = &all->of_particle[i];
        if (!own->needs_second_run)
            continue;
        bool has_seed = first_seed[1] > first_seed[0];
        first_seed++;
        const char *cut = !has_seed ? "seed_layers/chi2" : own->n_taken ? "hits_taken" : "seed_likelihood";
        hr_blame(&explanations[i], "seeds", cut, has_seed && own->n_taken ? (double)own->n_taken : NAN, NAN);
    }
    return HEPRECO_OK;
}

static hepreco_status inquire(study *all, hr_inquiry *inquiry, hr_error *error)
{
    HR_TRY(hr_match_tracker_event(&all->matching, inquiry->hits, inquiry->particles,
                                  hepreco_output(all->chain, "tuples"), 0, &inquiry->memory, error));
    if (!(all->of_particle = hr_arena_zeros(&inquiry->memory, inquiry->particles->n_rows, sizeof(progress))))
        return hr_out_of_memory(error);
    HR_TRY(trace_stages(all, error));
    for (int32_t i = 0; i < all->matching.truth.n_particles; i++) {
        hr_explanation *made = &inquiry->explanations[i];
        made->is_findable = hr_is_findable_particle(&all->matching.of_particle[i]);
        all->of_particle[i].needs_second_run = hr_is_asked(inquiry, made) && !find_cause(all, i, made);
        if (all->of_particle[i].needs_second_run)
            HR_TRY(set_aside(all, &all->matching.of_particle[i], error));
    }
    return all->alone.table.n_rows ? try_alone(all, inquiry->explanations, error) : HEPRECO_OK;
}

static hepreco_status explain(hr_inquiry *inquiry, hr_error *error)
{
    study all = {.chain = inquiry->chain};
    hepreco_status status = inquire(&all, inquiry, error);
    hr_frame_free(&all.alone);
    return status;
}

const hr_explainer hr_tracker_explainer = {.truth = hr_tracker_truth,
                                           .n_truth = 2,
                                           .last_stage = "tuples",
                                           .options = {{"dump", "seeds,candidates"}},
                                           .explain = explain};
