/* Follows each particle through the pixel chain's tables, as far as it got. */
#include "chain/chain.h"
#include "pixel/tools/explain_paths.h"
#include "pixel/tools/hooks.h"

#include <math.h>

enum { MOST_HITS = 3 * HR_MAX_LAYERS };

/* How far a tuple got. */
typedef enum { NO_TUPLE, MARKED, UNFITTED, REJECTED, CLEANED, LISTED } progress;

typedef struct {
    progress reached;
    int32_t tuple;             /* the one that matches it and got furthest */
    int32_t nearest, most_own; /* of those that do not match it, the one with the most of its hits */
} standing;

typedef struct {
    const hr_pixel_config *config;
    const hepreco_table *connections, *tuples;
    hr_true_event truth;
    int32_t n_tuples;
    const int64_t *first_hit;
    const int32_t *hit_numbers, *marks, *qualities; /* the last two by tuple: before the fit, and in the end */
    hr_fits_by_tuple fits;                          /* by row */
    int32_t *fit_of;                                /* by tuple: that row, or -1 */
    int32_t *holder;                                /* by hit: a listed tuple that has it, or -1 */
    standing *standings;                            /* by particle */
} study;

static int32_t list_hits(const study *all, int32_t t, int32_t hit[MOST_HITS])
{
    int32_t n = 0;
    for (int64_t i = all->first_hit[t]; i < all->first_hit[t + 1] && n < MOST_HITS; i++)
        hit[n++] = hr_find_hit(&all->truth.hits, all->hit_numbers[i]);
    return n;
}

static int32_t length_of(const study *all, int32_t t) { return (int32_t)(all->first_hit[t + 1] - all->first_hit[t]); }

static hr_probe probe_fit(const study *all, int32_t t)
{
    int32_t hit[MOST_HITS], n = list_hits(all, t, hit);
    return hr_probe_fit(all->config, &all->truth.hits, hit, n, &all->fits, all->fit_of[t]);
}

static progress progress_of(const study *all, int32_t t)
{
    if (all->qualities[t] >= HR_LOOSE + all->config->settings.min_quality)
        return LISTED;
    if (all->marks[t] != HR_LOOSE)
        return MARKED;
    if (all->fit_of[t] < 0)
        return UNFITTED;
    hr_probe probe = probe_fit(all, t);
    return hr_passes(&probe) ? CLEANED : REJECTED;
}

static hepreco_status credit_tuple(study *all, int32_t t, hr_error *error)
{
    int32_t hit[MOST_HITS], n = list_hits(all, t, hit);
    const int32_t *numbers = all->hit_numbers + all->first_hit[t];
    progress reached = progress_of(all, t);
    hr_match match = {0};
    HR_TRY(hr_match_track(&all->truth.matcher, all->tuples, t, &match, error));
    for (int32_t i = 0; i < n; i++) {
        int32_t particle = all->truth.owner[hit[i]];
        all->holder[hit[i]] = reached == LISTED ? t : all->holder[hit[i]];
        if (particle < 0)
            continue;
        standing *best = &all->standings[particle];
        int32_t own = (int32_t)hr_count_own_hits(&all->truth.matcher, numbers, n, particle);
        if (particle != match.particle && own > best->most_own) {
            best->nearest = t;
            best->most_own = own;
        }
        if (particle == match.particle &&
            (reached > best->reached || (reached == best->reached && n > length_of(all, best->tuple)))) {
            best->reached = reached;
            best->tuple = t;
        }
    }
    return HEPRECO_OK;
}

static void name_tuple(const study *all, int32_t t, const char *before, hr_explanation *explanation)
{
    int32_t hit[MOST_HITS], n = list_hits(all, t, hit);
    hr_name_place(explanation, before, &all->truth.hits, hit, n);
}

static bool share_a_doublet(const study *all, int32_t a, int32_t b)
{
    const int32_t *number = all->hit_numbers;
    for (int64_t i = all->first_hit[a] + 1; i < all->first_hit[a + 1]; i++)
        for (int64_t k = all->first_hit[b] + 1; k < all->first_hit[b + 1]; k++)
            if (number[i] == number[k] && number[i - 1] == number[k - 1])
                return true;
    return false;
}

static void blame_longer(const study *all, int32_t t, hr_explanation *explanation)
{
    int32_t longest = t;
    for (int32_t other = 0; other < all->n_tuples; other++)
        if (length_of(all, other) > length_of(all, longest) && share_a_doublet(all, t, other))
            longest = other;
    hr_blame(explanation, "tuples", "early_duplicates", length_of(all, t), length_of(all, longest));
    name_tuple(all, longest, "lost to ", explanation);
}

static void blame_cleaning(const study *all, int32_t t, hr_explanation *explanation)
{
    const hr_pixel_settings *settings = &all->config->settings;
    int32_t hit[MOST_HITS], n = list_hits(all, t, hit), rival = t, n_shared = 0;
    for (int32_t i = 0; i < n; i++) {
        n_shared += all->holder[hit[i]] >= 0;
        rival = all->holder[hit[i]] >= 0 ? all->holder[hit[i]] : rival;
    }
    if (settings->cleaning == HR_BY_COST)
        hr_blame(explanation, "tracks", "max_shared_hits", n_shared, settings->max_shared_hits);
    else
        hr_blame(explanation, "tracks", "cleaning", NAN, NAN);
    name_tuple(all, rival, rival == t ? "its rival was removed too; " : "lost to ", explanation);
}

/* Of the cells that end on one of these hits, blames the one that is most nearly collinear with the hits' own. */
static bool blame_fishbone(const study *all, const int32_t *path, int32_t n, hr_explanation *explanation)
{
    const hr_hits *hits = &all->truth.hits;
    const int32_t *ends[] = {hr_column_data(all->connections, "inner"), hr_column_data(all->connections, "middle"),
                             hr_column_data(all->connections, "outer")};
    explanation->cut = NULL;
    for (int32_t i = 1; i < n; i++)
        for (int64_t k = 0; k < 2 * all->connections->n_rows; k++) {
            if (ends[k % 2 + 1][k / 2] != hr_hit_number(hits, path[i]))
                continue;
            int32_t three[] = {path[i - 1], path[i], hr_find_hit(hits, ends[k % 2][k / 2])};
            hr_probe probe = hr_probe_triplet(HR_TWO_CELLS, all->config, hits, three);
            hr_explanation found = *explanation;
            if (hr_blame_cut(&probe, "tuples", &found) && (!explanation->cut || found.value > explanation->value)) {
                *explanation = found;
                hr_name_place(explanation, "to a rival from ", hits, (int32_t[]){three[2], three[1]}, 2);
            }
        }
    return explanation->cut;
}

static void blame_search(const study *all, const hr_particle *particle, standing best, hr_explanation *explanation)
{
    const hr_pixel_settings *settings = &all->config->settings;
    int32_t path[HR_MAX_LAYERS];
    if (hr_blame_path(all->config, &all->truth.hits, particle, path, explanation))
        return;
    if (best.most_own < settings->min_hits && blame_fishbone(all, path, settings->min_hits, explanation))
        return;
    hr_blame(explanation, "tuples", "purity", best.most_own / (double)length_of(all, best.nearest),
             hr_pixel_match_rule.purity);
    name_tuple(all, best.nearest, "went on to others' hits: ", explanation);
}

static void explain_particle(const study *all, int32_t place, hr_explanation *explanation)
{
    standing best = all->standings[place];
    if (best.reached == NO_TUPLE) {
        blame_search(all, &all->truth.particles[place], best, explanation);
        return;
    }
    name_tuple(all, best.tuple, "", explanation);
    if (best.reached == MARKED && all->marks[best.tuple] == HR_DUPLICATE)
        blame_longer(all, best.tuple, explanation);
    else if (best.reached == MARKED)
        hr_blame(explanation, "tuples", "late_fishbone", NAN, NAN);
    else if (best.reached == UNFITTED)
        hr_blame(explanation, "fits", "fit", NAN, NAN);
    else if (best.reached == CLEANED)
        blame_cleaning(all, best.tuple, explanation);
    if (best.reached == REJECTED) {
        hr_probe probe = probe_fit(all, best.tuple);
        hr_blame_cut(&probe, "tracks", explanation);
    }
}

static hepreco_status follow_tuples(study *all, const hepreco_chain *chain, hr_arena *memory, hr_error *error)
{
    const hepreco_table *tuples = all->tuples = hepreco_output(chain, "tuples"), *fits = hepreco_output(chain, "fits");
    all->connections = hepreco_output(chain, "connections");
    all->n_tuples = (int32_t)tuples->n_rows;
    all->first_hit = hepreco_table_column(tuples, "hits")->offsets;
    all->hit_numbers = hr_column_data(tuples, "hits");
    all->marks = hr_column_data(tuples, "quality");
    all->qualities = hr_column_data(hepreco_output(chain, "tracks"), "quality");
#define BORROW(kind, name, role) all->fits.name = (void *)hr_column_data(fits, #name);
    HR_FIT_VALUES(BORROW)
    all->fit_of = hr_arena_take(memory, sizeof *all->fit_of * (size_t)all->n_tuples);
    all->holder = hr_arena_take(memory, sizeof *all->holder * (size_t)all->truth.hits.n);
    all->standings = hr_arena_zeros(memory, all->truth.n_particles, sizeof *all->standings);
    if (!all->fit_of || !all->holder || !all->standings)
        return hr_out_of_memory(error);
    memset(all->fit_of, -1, sizeof *all->fit_of * (size_t)all->n_tuples);
    memset(all->holder, -1, sizeof *all->holder * (size_t)all->truth.hits.n);
    const int32_t *tuple_of_fit = hr_column_data(fits, "tuple");
    for (int32_t row = 0; row < fits->n_rows; row++)
        all->fit_of[tuple_of_fit[row]] = row;
    for (int32_t t = 0; t < all->n_tuples; t++)
        HR_TRY(credit_tuple(all, t, error));
    return HEPRECO_OK;
}

static hepreco_status explain(hr_inquiry *inquiry, hr_error *error)
{
    study all = {.config = inquiry->chain->config};
    hr_pixel_score_settings findable = hr_findable_in(inquiry->chain, inquiry->findable);
    HR_TRY(
        hr_index_truth(inquiry->hits, inquiry->particles, all.config, &findable, &inquiry->memory, &all.truth, error));
    HR_TRY(follow_tuples(&all, inquiry->chain, &inquiry->memory, error));
    for (int32_t i = 0; i < all.truth.n_particles; i++) {
        inquiry->explanations[i].is_findable = all.truth.particles[i].is_findable;
        if (hr_is_asked(inquiry, &inquiry->explanations[i]))
            explain_particle(&all, i, &inquiry->explanations[i]);
    }
    return HEPRECO_OK;
}

const hr_explainer hr_pixel_explainer = {
    .truth = hr_pixel_truth,
    .n_truth = HR_N_TRUTH_TABLES,
    .last_stage = "tracks",
    .options = {{"dump", "connections,tuples,fits"}, {"keep_rejected", "true"}},
    .explain = explain,
};
