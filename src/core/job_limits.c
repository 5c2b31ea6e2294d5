#include "core/job_limits.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The first or second number of a file. Infinite if it is missing, or is "max" or -1, which both mean no limit. */
static double read_limit(const char *group, const char *name, int place)
{
    char path[PATH_MAX + 64], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    double value = fscanf(file, "%31s %31s", words[0], words[1]) > place ? strtod(words[place], NULL) : 0;
    fclose(file);
    return value > 0 ? value : INFINITY;
}

/* A group has the files of only one version. Without a quota the ratio may be NaN, which fmin passes over. */
static void tighten(hr_job_limits *limits, const char *group)
{
    limits->bytes = fmin(limits->bytes, read_limit(group, "memory.max", 0));
    limits->bytes = fmin(limits->bytes, read_limit(group, "memory.high", 0));
    limits->bytes = fmin(limits->bytes, read_limit(group, "memory.limit_in_bytes", 0));
    limits->cores = fmin(limits->cores, read_limit(group, "cpu.max", 0) / read_limit(group, "cpu.max", 1));
    limits->cores =
        fmin(limits->cores, read_limit(group, "cpu.cfs_quota_us", 0) / read_limit(group, "cpu.cfs_period_us", 0));
}

hr_job_limits hr_cgroup_limits(const char *root)
{
    hr_job_limits limits = {INFINITY, INFINITY};
    char line[PATH_MAX], group[PATH_MAX];
    snprintf(group, sizeof group, "%s/proc/self/cgroup", root);
    FILE *file = fopen(group, "re");
    if (!file)
        return limits;
    /* A line is NUMBER:CONTROLLERS:PATH. Version 1 mounts each list of controllers under its name; 2 has none. */
    while (fgets(line, sizeof line, file)) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || (*controllers && !strstr(controllers, "memory") && !strstr(controllers, "cpu")))
            continue;
        for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
            *end = '\0';
            if (snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, controllers, path) < (int)sizeof group)
                tighten(&limits, group);
        }
    }
    fclose(file);
    return limits;
}

double hr_job_memory(void)
{
    struct rlimit space;
    double bytes = hr_cgroup_limits("").bytes;
    return getrlimit(RLIMIT_AS, &space) || space.rlim_cur == RLIM_INFINITY ? bytes
                                                                           : fmin(bytes, (double)space.rlim_cur);
}

int hr_default_threads(void)
{
    double threads = fmin(omp_get_max_threads(), omp_get_thread_limit());
    if (!getenv("OMP_NUM_THREADS") && omp_get_max_threads() == omp_get_num_procs())
        threads = fmin(threads, ceil(hr_cgroup_limits("").cores));
    return (int)threads;
}
