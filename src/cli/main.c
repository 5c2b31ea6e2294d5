/* Chooses the command, runs its tool and prints the result. */
#include "cli/program.h"

#include <errno.h>
#include <hepreco/formats.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

static void print_help(FILE *file)
{
    fputs("Usage: hepreco COMMAND [OPTION...] [INPUT...]\n"
          "Reconstructs events of LHC detectors on CPU threads or a GPU, with the same bits on each.\n\nCommands:\n",
          file);
    const hepreco_tool *command;
    for (int i = 0; (command = hepreco_chain_at(i)); i++)
        fprintf(file, "  %-10s %s\n", command->name, command->about);
    for (int i = 0; (command = hepreco_tool_at(i)); i++)
        fprintf(file, "  %-10s %s\n", command->name, command->about);
    fputs("\nExamples:\n"
          "  hepreco pixel                           simulate, reconstruct and score some events\n"
          "  hepreco pixel hits.csv.gz -o out        write out/tracks.csv and out/vertices.csv\n"
          "  hepreco bench pixel hits.csv.gz --device gpu\n"
          "  hepreco pixel --help                    a command's options\n\n"
          "Exit status: 0 done, 1 the data differs, 2 bad usage or input, 3 some events were refused\n"
          "and the others written, 4 the machine failed.\n",
          file);
}

static int run_tool(hepreco_request *request, const char *tool, int rank)
{
    hepreco_status status = hepreco_run_tool(request, tool);
    hr_end_progress();
    if (status) /* rank 0 tells of the others' failures */
        return rank ? HEPRECO_DONE : hr_say_failure(request, status);
    fputs(hepreco_result_text(request), stdout);
    return (int)hepreco_result_outcome(request);
}

static int run_command(const hepreco_tool *command, int argc, char **argv, const hepreco_formats *formats)
{
    bool is_chain = hr_find_chain_command(command->name), is_quiet = false;
    const char *tool = is_chain ? "reconstruct" : command->name;
    hepreco_request *request = hr_parse_arguments(command, tool, argc, argv, &is_quiet);
    hepreco_ranks ranks = {.n_ranks = 1};
    int exit_status = is_chain ? hr_join_ranks(&ranks, argc, argv) : 0;
    bool shows_progress = !is_quiet && !ranks.rank;
    hepreco_request_set_formats(request, formats);
    hepreco_request_set_ranks(request, &ranks);
    hepreco_request_listen(request, hr_print_notice, &shows_progress);
    exit_status = exit_status ? exit_status : run_tool(request, tool, ranks.rank);
    hepreco_request_destroy(request);
    return is_chain ? hr_leave_ranks(&ranks, exit_status) : exit_status;
}

static int dispatch(int argc, char **argv, const hepreco_formats *formats)
{
    const char *name = argv[0];
    const hepreco_tool *command = hr_find_chain_command(name);
    for (int i = 0; !command && hepreco_tool_at(i); i++)
        command = strcmp(hepreco_tool_at(i)->name, name) == 0 ? hepreco_tool_at(i) : NULL;
    if (command)
        return run_command(command, argc, argv, formats);
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        printf("hepreco %s\n", hepreco_version());
        return HEPRECO_DONE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "-?") == 0 ||
        strcmp(name, "help") == 0) {
        print_help(stdout);
        return HEPRECO_DONE;
    }
    fprintf(stderr, "hepreco: this version has no command '%s'; `hepreco --help` lists those that it has\n", name);
    return HR_EXIT_USAGE;
}

/* malloc reserves 64 MiB of addresses for each thread's heap. Under `ulimit -v` the heaps get an eighth of the limit.
 */
static void limit_heaps(void)
{
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur >> 29 < 1024)
        mallopt(M_ARENA_MAX, (int)(space.rlim_cur >> 29) + 1);
}

/* The program is also built as a module, in which `python -m hepreco` calls this with its own formats. */
HEPRECO_API int hepreco_main(int argc, char **argv, const hepreco_formats *formats);

int hepreco_main(int argc, char **argv, const hepreco_formats *formats)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
    limit_heaps();
    if (argc < 2) {
        print_help(stderr);
        return HR_EXIT_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1, formats);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "hepreco: cannot write to standard output: %s\n", strerror(errno));
    return HR_EXIT_MACHINE;
}

int main(int argc, char **argv) { return hepreco_main(argc, argv, NULL); }
