#include "cli/program.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool hr_works_alone(void)
{
    const char *alone = getenv("HEPRECO_ALONE");
    return alone && alone[0] && strcmp(alone, "0") != 0;
}

/* Slurm's comes last, since an mpirun within a job starts its own daemons with srun. */
int hr_refuse_several_tasks(const char *cause)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *tasks = NULL;
    for (size_t i = 0; i < sizeof counts / sizeof *counts && !tasks; i++)
        tasks = getenv(counts[i]);
    if (!tasks || strtol(tasks, NULL, 10) <= 1 || hr_works_alone())
        return 0;
    char text[400];
    snprintf(text, sizeof text,
             "%.20s tasks were started, and each would do all the events, since %s. If each task has its own input and "
             "folder, set HEPRECO_ALONE=1",
             tasks, cause);
    hr_say(text);
    return HR_EXIT_USAGE;
}

/* The files of the pattern that this job may use. */
static int count_devices(const char *pattern, bool (*counts)(const char *path))
{
    glob_t found = {0};
    int n = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        n += access(found.gl_pathv[i], R_OK | W_OK) == 0 && (!counts || counts(found.gl_pathv[i]));
    globfree(&found);
    return n;
}

static bool is_from_amd(const char *path)
{
    char name[100], vendor[8] = "";
    snprintf(name, sizeof name, "/sys/class/drm%s/device/vendor", strrchr(path, '/'));
    FILE *file = fopen(name, "re");
    bool is_amd = file && fgets(vendor, sizeof vendor, file) && strncmp(vendor, "0x1002", 6) == 0;
    if (file)
        fclose(file);
    return is_amd;
}

/* Leaves one entry in the variable's list, which without the variable is 0 to `n_devices` - 1. */
static void keep_one(const char *variable, int n_devices, int rank)
{
    const char *list = getenv(variable);
    char own[100];
    if (list) {
        int n = 1;
        for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
            n++;
        for (int i = 0; i < rank % n; i++)
            list += strcspn(list, ",") + 1;
        snprintf(own, sizeof own, "%.*s", (int)strcspn(list, ","), list);
    } else {
        snprintf(own, sizeof own, "%d", n_devices ? rank % n_devices : 0);
    }
    if (list || n_devices)
        setenv(variable, own, 1);
}

void hr_keep_one_gpu(int rank_on_node)
{
    keep_one("CUDA_VISIBLE_DEVICES", count_devices("/dev/nvidia[0-9]*", NULL), rank_on_node);
    keep_one("ROCR_VISIBLE_DEVICES", count_devices("/dev/dri/renderD*", is_from_amd), rank_on_node);
}
