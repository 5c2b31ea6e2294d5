#include "core/job_limits.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The limits in a mock of /proc and /sys. In `script`, `put FOLDER FILE TEXT` writes a control group's file. */
static hr_job_limits limits_of(const char *groups, const char *script)
{
    char root[] = "/tmp/hepreco-cgroup-XXXXXX", command[2000];
    cr_assert(mkdtemp(root));
    snprintf(command, sizeof command,
             "cd %s && mkdir -p proc/self && printf '%s' >proc/self/cgroup && "
             "put() { mkdir -p sys/fs/cgroup/$1 && echo $3 >sys/fs/cgroup/$1/$2; } && %s",
             root, groups, script);
    cr_assert(system(command) == 0); // NOLINT(cert-env33-c)
    hr_job_limits limits = hr_cgroup_limits(root);
    snprintf(command, sizeof command, "rm -r %s", root);
    cr_assert(system(command) == 0); // NOLINT(cert-env33-c)
    return limits;
}

Test(job_limits, a_task_inherits_its_jobs_limits)
{
    hr_job_limits limits = limits_of("0::/job/step/task\n", "put job memory.max 2000000000; put other memory.max 1000;"
                                                            "put job/step/task memory.max max;"
                                                            "put job/step cpu.max '250000 100000';"
                                                            "put job/step/task cpu.max 'max 100000'");
    cr_assert(limits.bytes == 2e9 && limits.cores == 2.5);
}

Test(job_limits, version_1_in_a_container_that_sees_only_its_own_group)
{
    hr_job_limits limits =
        limits_of("4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n",
                  "put memory memory.limit_in_bytes 500000000;"
                  "put cpu,cpuacct cpu.cfs_quota_us 400000; put cpu,cpuacct cpu.cfs_period_us 100000");
    cr_assert(limits.bytes == 5e8 && limits.cores == 4);
}

Test(job_limits, no_limit_is_infinite)
{
    hr_job_limits limits = limits_of(
        "1:cpu:/\n0::/\n", "put cpu cpu.cfs_quota_us -1; put cpu cpu.cfs_period_us 100000; put . memory.max max");
    cr_assert(isinf(limits.bytes) && isinf(limits.cores));
}
