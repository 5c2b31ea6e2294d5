/* The teams' sorts and filters, and a stream's copy, against plain loops. */
#include "offload/filter.h"
#include "offload/launch.h"
#include "offload/sort.h"
#include "support.h"

#include <string.h>

enum { N = 3000, N_BUCKETS = 40 };

typedef struct {
    int32_t bucket[N + HR_LANES];
    uint64_t key[N];
    int32_t *rank, *n_passed;
} problem;

/* It checks no allocation: after an overflow its loops must be empty. */
HR_INLINE void solve(hr_team *team, const problem *given, int32_t item)
{
    (void)item;
    hr_ranking ranking = hr_rank(team, given->bucket, given->key, N, N_BUCKETS);
    hr_team_fill(team, given->rank, N, -1);
    HR_FOR_UNEVEN (team, place, 0, ranking.n_places)
        given->rank[ranking.order[place]] = hr_rank_at(ranking, place);
    hr_filter filter;
    hr_open_filter(team, &filter);
    HR_FOR (team, bucket, N_BUCKETS)
        HR_FILTER(&filter, bucket, i, 0, N, hr_load(given->bucket + i) >= bucket)
    hr_pairs pairs = hr_close_filter(team, &filter);
    HR_FOR (team, k, pairs.n)
        hr_shared_add(team, &given->n_passed[pairs.at[k].item], pairs.at[k].owner + 1);
}

static hepreco_status run(int threads, size_t workspace_bytes, const problem *given)
{
    hr_stream stream = {.device = HEPRECO_HOST, .threads = threads};
    hr_open_workspaces(&stream, 1, workspace_bytes, 0, NULL);
    HR_RUN_TEAMS(&stream, solve, given, 1, 1024);
    hr_check_workspaces(&stream);
    hepreco_status status = hr_stream_status(&stream);
    cr_assert_eq(stream.wants_retry, status != HEPRECO_OK);
    hr_arena_free(&stream.work);
    hr_arena_free(&stream.staging);
    return status;
}

static bool precedes(const problem *given, int a, int b)
{
    return given->bucket[a] != given->bucket[b] ? given->bucket[a] < given->bucket[b] : given->key[a] < given->key[b];
}

Test(team, ranks_and_filters_as_plain_loops_do)
{
    static problem given;
    uint32_t state = 1;
    for (int i = 0; i < N; i++) { /* one long list, many short ones, repeated keys, and items left out */
        state = state * 1664525 + 1013904223;
        given.bucket[i] = i % 2 ? 7 : (int32_t)(state >> 16) % (N_BUCKETS + 1) - 1;
        given.key[i] = (uint64_t)(state >> 8 & 511) << 30;
    }
    /* Threads of a CPU never run in step. So what passes with a wave of 64 and with one and a half assumes no width. */
    const int team_sizes[] = {1, 3, 64, 96};
    for (int i = 0; i < 4; i++) {
        int threads = team_sizes[i];
        int32_t rank[N] = {0}, n_passed[N] = {0}, n_wrong = 0;
        given.rank = rank;
        given.n_passed = n_passed;
        cr_assert_eq(run(threads, 20000, &given), HEPRECO_ERR_MEMORY);
        cr_assert_eq(memcmp(rank, n_passed, sizeof rank), 0, "a team that has stopped wrote its ranks");
        cr_assert_eq(run(threads, 200000, &given), HEPRECO_ERR_MEMORY);
        cr_assert_eq(run(threads, 2000000, &given), HEPRECO_OK);
        for (int a = 0; a < N; a++) {
            n_wrong += n_passed[a] != (given.bucket[a] + 1) * (given.bucket[a] + 2) / 2;
            n_wrong += (rank[a] < 0) != (given.bucket[a] < 0);
            for (int b = 0; b < N && rank[a] >= 0; b++)
                n_wrong += rank[b] >= 0 && (rank[a] < rank[b]) != precedes(&given, a, b);
        }
        cr_assert_eq(n_wrong, 0);
    }
}

Test(stream, copies_any_length_past_the_caches)
{
    enum { MOST = 10000 };
    static char from[MOST + 1];
    static _Alignas(HR_ALIGNMENT) char to[MOST + 1];
    for (int i = 0; i <= MOST; i++)
        from[i] = (char)(1 + i % 101);
    for (size_t bytes = 0; bytes <= MOST; bytes += 37) {
        memset(to, 0, sizeof to);
        hr_copy_past_caches(to, from + 1, bytes);
        cr_assert(memcmp(to, from + 1, bytes) == 0 && to[bytes] == 0, "%zu bytes", bytes);
    }
}
