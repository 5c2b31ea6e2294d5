/* What a batch system or a container allows this process, which is often far less than the node has. */
#ifndef HR_JOB_LIMITS_H
#define HR_JOB_LIMITS_H

/* Each is infinite where nothing limits it. */
typedef struct {
    double bytes, cores;
} hr_job_limits;

/* The tightest limits of the process's control groups, of version 1 or 2, and of the groups above them.
 * `root` stands before /proc and /sys: "" but in tests. */
hr_job_limits hr_cgroup_limits(const char *root);

/* The bytes that the control groups and `ulimit -v` allow. */
double hr_job_memory(void);

/* OpenMP's number of threads, which follows the affinity mask. Unless the user chose it, a CPU quota lowers it. */
int hr_default_threads(void);

#endif
