/* Chooses the command. */
#include "cli/commands.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define ADDRESS(name) &hr_##name##_frontend,
const hr_frontend *const hr_frontends[] = {HR_FRONTENDS(ADDRESS) NULL};

static const hr_command commands[] = {
    {"bench", "measure a chain's speed on events in memory", hr_bench_command},
    {"simulate", "write simulated events with their truth", hr_simulate_command},
    {"score", "compare an output with the truth", hr_score_command},
    {"compare", "find what differs between two outputs", hr_compare_command},
    {"report", "draw one run or two on an HTML page", hr_report_command},
    {"selftest", "check that this build gives the reference bits here", hr_selftest_command},
    {"detector", "list the built-in detectors, or print one", hr_detector_command},
    {"options", "list the keys of --set", hr_options_command},
    {"devices", "list the processors that this build can use", hr_devices_command},
    {0}};

const hr_frontend *hr_find_frontend(const char *name)
{
    for (const hr_frontend *const *frontend = hr_frontends; *frontend; frontend++)
        if (strcmp((*frontend)->kind->name, name) == 0)
            return *frontend;
    return NULL;
}

static void list_commands(FILE *file, const hr_command *command)
{
    for (; command && command->name; command++)
        fprintf(file, "  %-10s %s\n", command->name, command->about);
}

static void print_help(FILE *file)
{
    fputs("Usage: hepreco COMMAND [OPTION...] [INPUT...]\n"
          "Reconstructs events of LHC detectors on CPU threads or a GPU, with the same bits on each.\n\nCommands:\n",
          file);
    for (const hr_frontend *const *frontend = hr_frontends; *frontend; frontend++)
        fprintf(file, "  %-10s %s\n", (*frontend)->kind->name, (*frontend)->about);
    list_commands(file, commands);
    list_commands(file, hr_tuning_commands);
    for (const hr_frontend *const *frontend = hr_frontends; *frontend; frontend++)
        list_commands(file, (*frontend)->commands);
    fputs("\nExamples:\n"
          "  hepreco pixel                           simulate, reconstruct and score some events\n"
          "  hepreco pixel hits.csv.gz -o out        write out/tracks.csv and out/vertices.csv\n"
          "  hepreco bench pixel hits.csv.gz --device gpu\n"
          "  hepreco pixel --help                    a command's options\n\n"
          "Exit status: 0 done, 1 the data differs, 2 bad usage or input, 3 some events were refused\n"
          "and the others written, 4 the machine failed.\n",
          file);
}

static const hr_command *find_command(const hr_command *command, const char *name)
{
    for (; command && command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (hr_find_frontend(name))
        return hr_reconstruct_command(argc, argv);
    const hr_command *command = find_command(commands, name);
    if (!command)
        command = find_command(hr_tuning_commands, name);
    for (const hr_frontend *const *frontend = hr_frontends; *frontend && !command; frontend++)
        command = find_command((*frontend)->commands, name);
    if (command)
        return command->run(argc, argv);
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        printf("hepreco %s\n", hepreco_version());
        return HR_EXIT_DONE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "-?") == 0 ||
        strcmp(name, "help") == 0) {
        print_help(stdout);
        return HR_EXIT_DONE;
    }
    fprintf(stderr, "hepreco: this version has no command '%s'; `hepreco --help` lists those that it has\n", name);
    return HR_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
    if (argc < 2) {
        print_help(stderr);
        return HR_EXIT_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "hepreco: cannot write to standard output: %s\n", strerror(errno));
    return HR_EXIT_MACHINE;
}
