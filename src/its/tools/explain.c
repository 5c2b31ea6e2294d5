/* Why the ITS chain lost a particle. A second chain runs on the particle's clusters alone, with one cut after another
 * loosened; the setting at which a track first appears is the particle's value. So no cut is written twice. */
#include "chain/chain.h"
#include "its/config.h"
#include "its/tables.h"
#include "its/tools/hooks.h"

#include <math.h>
#include <stdio.h>

// clang-format off
#define CLUSTERS(X) HR_ITS_CLUSTER_COLUMNS(X) X(I64, particle, HR_REQUIRED)
#define PARTICLES(X) \
    X(I64, particle, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) X(I32, primary, HR_REQUIRED)
// clang-format on

static const hr_schema truth_schemas[] = {{"clusters", HR_COLUMNS(CLUSTERS)}, {"particles", HR_COLUMNS(PARTICLES)}};

enum { BISECTIONS = 10 };

typedef struct {
    const hepreco_chain *chain;
    const hepreco_table *clusters;
    hr_truth truth;
    bool *is_taken;   /* by cluster: it is on a track */
    bool *is_matched; /* by particle */
    hepreco_chain *probe;
    hr_frame own; /* one particle's clusters */
} study;

static hepreco_status mark_tracks(const study *all, hr_error *error)
{
    const hepreco_table *tracks = hepreco_output(all->chain, "tracks");
    const hepreco_column *hits = hepreco_table_column(tracks, "hits");
    for (int64_t track = 0; track < tracks->n_rows; track++) {
        hr_match match = {0};
        HR_TRY(hr_match_track(&all->truth, tracks, track, &match, error));
        for (int64_t i = hits->offsets[track]; i < hits->offsets[track + 1]; i++)
            all->is_taken[hr_find_true_hit(&all->truth, ((const int32_t *)hits->data)[i])] = true;
        if (match.particle >= 0)
            all->is_matched[match.particle] = true;
    }
    return HEPRECO_OK;
}

static hepreco_status open_probe(study *all, hr_error *error)
{
    const char *key;
    json_t *value;
    if (hepreco_chain_create(&all->probe, "its"))
        return hr_out_of_memory(error);
    all->probe->detector_file = json_deep_copy(all->chain->detector_file);
    json_object_foreach (all->chain->choices, key, value)
        hepreco_set(all->probe, key, json_string_value(value));
    bool has_failed = hepreco_set(all->probe, "threads", "1") || hepreco_set(all->probe, "dump", "all") ||
                      hepreco_set(all->probe, "min_multiplicity", "0");
    return has_failed ? hr_out_of_memory(error) : HEPRECO_OK;
}

typedef struct {
    int64_t rows[HR_ITS_N_TABLES];
} outcome;

/* With no key, the settings are the run's. */
static hepreco_status try_alone(const study *all, const char *key, double value, outcome *found, hr_error *error)
{
    hepreco_chain *probe = all->probe;
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    if ((key && hepreco_set(probe, key, text)) || hepreco_input(probe, "clusters", &all->own.table) ||
        hepreco_input(probe, "vertices", hepreco_output(all->chain, "vertices")) || hepreco_run(probe, NULL))
        return (*error = probe->error).status;
    for (int t = HR_ITS_TRACKLETS; t <= HR_ITS_TRACKS; t++)
        found->rows[t] = probe->outputs[t]->n_rows;
    return key && hepreco_set(probe, key, json_string_value(json_object_get(all->chain->choices, key)))
               ? hr_out_of_memory(error)
               : HEPRECO_OK;
}

/* Narrows the setting down between the limit, where the particle is lost, and `loose`, where it is not. */
static hepreco_status measure(const study *all, double loose, outcome lost, outcome found, hr_explanation *explanation,
                              hr_error *error)
{
    double tight = explanation->limit;
    for (int i = 0; i < BISECTIONS; i++) {
        outcome between = {0};
        double middle = sqrt(tight * loose);
        HR_TRY(try_alone(all, explanation->cut, middle, &between, error));
        *(between.rows[HR_ITS_TRACKS] ? &loose : &tight) = middle;
        *(between.rows[HR_ITS_TRACKS] ? &found : &lost) = between;
    }
    int stage = HR_ITS_TRACKLETS;
    while (lost.rows[stage] == found.rows[stage])
        stage++;
    explanation->stage = all->chain->kind->tables[stage].name;
    explanation->value = loose;
    return HEPRECO_OK;
}

static hepreco_status find_cut(const study *all, outcome usual, hr_explanation *explanation, hr_error *error)
{
    const hr_its_config *config = all->chain->config;
    double min_pt = INFINITY, max_chi2_ndf = 0;
    for (const hr_its_iteration *one = config->iterations; one < config->iterations + config->n_iterations; one++)
        if (!one->upc)
            min_pt = fmin(min_pt, one->tracklet_min_pt), max_chi2_ndf = fmax(max_chi2_ndf, one->max_chi2_ndf);
    const struct {
        const char *key;
        double limit, loose;
    } cuts[] = {{"tracklet_min_pt", min_pt, 0.02},
                {"n_sigma", config->constants.settings.n_sigma, 1e3},
                {"max_chi2", config->constants.settings.max_chi2, 1e6},
                {"max_chi2_ndf", max_chi2_ndf, 1e6}};
    for (int i = 0; i < HR_COUNT(cuts); i++) {
        outcome loosened = {0};
        HR_TRY(try_alone(all, cuts[i].key, cuts[i].loose, &loosened, error));
        if (!loosened.rows[HR_ITS_TRACKS])
            continue;
        explanation->cut = cuts[i].key, explanation->limit = cuts[i].limit;
        return measure(all, cuts[i].loose, usual, loosened, explanation, error);
    }
    int stage = HR_ITS_TRACKLETS;
    while (usual.rows[stage])
        stage++;
    explanation->stage = all->chain->kind->tables[stage].name, explanation->cut = "several";
    return HEPRECO_OK;
}

static bool has_vertex(const study *all, int32_t rof)
{
    const hepreco_table *vertices = hepreco_output(all->chain, "vertices");
    for (int64_t v = 0; v < vertices->n_rows; v++)
        if (hr_cell_or(vertices, "rof", v, 0) == rof)
            return true;
    return false;
}

static hepreco_status follow(study *all, int32_t particle, hr_explanation *explanation, hr_error *error)
{
    const hr_its_settings *settings = &((const hr_its_config *)all->chain->config)->constants.settings;
    int32_t n = 0, n_taken = 0, first_rof = INT32_MAX, last_rof = 0;
    hr_frame_clear(&all->own);
    HR_TRY(hr_frame_begin_event(&all->own, explanation->event, error));
    for (int c = 0; c < all->chain->kind->tables[HR_ITS_CLUSTERS].n_columns; c++)
        if (hepreco_table_column(all->clusters, truth_schemas->columns[c].name))
            HR_TRY(hr_frame_add_columns(&all->own, &truth_schemas->columns[c], 1, error));
    for (int32_t row = 0; row < all->truth.n_hits; row++) {
        if (all->truth.owner[row] != particle)
            continue;
        n++;
        long double values[HR_MAX_COLUMNS];
        for (int c = 0; c < all->own.table.n_columns; c++)
            values[c] = hr_cell_or(all->clusters, all->own.table.columns[c].name, row, 0);
        HR_TRY(hr_frame_add_row(&all->own, values, all->own.table.n_columns, error));
        int32_t rof = (int32_t)hr_cell_or(all->clusters, "rof", row, 0);
        first_rof = rof < first_rof ? rof : first_rof, last_rof = rof > last_rof ? rof : last_rof;
        n_taken += all->is_taken[row];
    }
    snprintf(explanation->place, sizeof explanation->place, "%d clusters from ROF %d", n, n ? first_rof : 0);
    outcome usual = {0};
    HR_TRY(try_alone(all, NULL, 0, &usual, error));
    if (usual.rows[HR_ITS_TRACKS] && n_taken)
        hr_blame(explanation, "tracks", "cluster_sharing", n_taken, settings->cluster_sharing);
    else if (usual.rows[HR_ITS_TRACKS]) /* other clusters' cells have raised the levels of its own */
        hr_blame(explanation, "roads", "exact_levels", NAN, NAN);
    else if (n < 4)
        hr_blame(explanation, "clusters", "min_length", n, 4);
    else if (!has_vertex(all, first_rof))
        hr_blame(explanation, "vertices", "no_vertex", NAN, NAN);
    else if (last_rof - first_rof > settings->delta_rof)
        hr_blame(explanation, "tracklets", "delta_rof", last_rof - first_rof, settings->delta_rof);
    else
        return find_cut(all, usual, explanation, error);
    return HEPRECO_OK;
}

static hepreco_status follow_all(study *all, hr_inquiry *inquiry, hr_error *error)
{
    const hr_its_score_settings *findable = inquiry->findable;
    int32_t n_layers = ((const hr_its_config *)all->chain->config)->constants.layers.n;
    all->is_taken = hr_arena_zeros(&inquiry->memory, all->clusters->n_rows, sizeof(bool));
    all->is_matched = hr_arena_zeros(&inquiry->memory, inquiry->particles->n_rows, sizeof(bool));
    if (!all->is_taken || !all->is_matched)
        return hr_out_of_memory(error);
    HR_TRY(open_probe(all, error));
    HR_TRY(hr_index_owners(&all->truth, &hr_its_match_rule, all->clusters, inquiry->particles, 0, HR_ITS_MAX_LAYERS,
                           &inquiry->memory, error));
    HR_TRY(mark_tracks(all, error));
    for (int32_t row = 0; row < all->truth.n_particles; row++) {
        hr_explanation *explanation = &inquiry->explanations[row];
        explanation->is_findable = hr_cell_or(inquiry->particles, "primary", row, 0) != 0 &&
                                   explanation->pt > (float)findable->score_pt &&
                                   __builtin_popcountll(all->truth.layers[row]) == n_layers;
        if (hr_is_asked(inquiry, explanation) && !all->is_matched[row])
            HR_TRY(follow(all, row, explanation, error));
    }
    return HEPRECO_OK;
}

static hepreco_status explain(hr_inquiry *inquiry, hr_error *error)
{
    study all = {.chain = inquiry->chain, .clusters = inquiry->hits};
    hepreco_status status = follow_all(&all, inquiry, error);
    hepreco_chain_destroy(all.probe);
    hr_frame_free(&all.own);
    return status;
}

const hr_explainer hr_its_explainer = {
    .truth = truth_schemas, .n_truth = HR_COUNT(truth_schemas), .last_stage = "tracks", .explain = explain};
