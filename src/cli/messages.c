#include "cli/program.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool has_progress_line;

void hr_end_progress(void)
{
    if (atomic_exchange(&has_progress_line, false))
        fputs("\r\033[K", stderr);
}

void hr_say(const char *text)
{
    char line[2048];
    snprintf(line, sizeof line, "%s", text);
    for (char *c = line; *c; c++) /* a file's own text must not steer the terminal */
        *c = (char)((unsigned char)*c < ' ' ? '?' : *c);
    hr_end_progress();
    fprintf(stderr, "hepreco: %s\n", line);
}

int hr_say_failure(const hepreco_request *request, hepreco_status status)
{
    hr_say(hepreco_request_message(request));
    return status == HEPRECO_ERR_REFUSED                                ? HEPRECO_SOME_REFUSED
           : status == HEPRECO_ERR_USAGE || status == HEPRECO_ERR_INPUT ? HR_EXIT_USAGE
                                                                        : HR_EXIT_MACHINE;
}

static void show_progress(const hepreco_notice *notice)
{
    static const double first_seconds = 0.5, step_seconds = 0.1;
    static double shown_seconds;
    if (notice->seconds < first_seconds || notice->seconds < shown_seconds + step_seconds || !isatty(STDERR_FILENO))
        return;
    char of[32] = "";
    if (notice->total)
        snprintf(of, sizeof of, " of %" PRId64, notice->total);
    fprintf(stderr, "\r%" PRId64 "%s %s in %.0f s\033[K", notice->done, of, notice->text, notice->seconds);
    shown_seconds = notice->seconds;
    has_progress_line = true;
}

bool hr_print_notice(void *shows_progress, const hepreco_notice *notice)
{
    if (notice->kind != HEPRECO_PROGRESS)
        hr_say(notice->text);
    else if (*(const bool *)shows_progress)
        show_progress(notice);
    return true;
}
