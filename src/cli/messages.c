#include "cli/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static bool is_quiet;
static atomic_bool shows_progress;

void hr_be_quiet(void) { is_quiet = true; }

void hr_end_progress(void)
{
    if (atomic_exchange(&shows_progress, false))
        fputs("\r\033[K", stderr);
}

void hr_show_progress(int64_t n_events, int64_t total, double seconds)
{
    if (is_quiet || seconds < 0.5 || !isatty(STDERR_FILENO))
        return;
    char of[32] = "";
    if (total)
        snprintf(of, sizeof of, " of %" PRId64, total);
    fprintf(stderr, "\r%" PRId64 "%s events in %.0f s\033[K", n_events, of, seconds);
    shows_progress = true;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list values)
{
    char text[2 * HR_MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, values);
    for (char *c = text; *c; c++) /* a file's own text must not steer the terminal */
        *c = (char)((unsigned char)*c < ' ' ? '?' : *c);
    hr_end_progress();
    fprintf(stderr, "hepreco: %s\n", text);
}

void hr_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!is_quiet)
        say(format, values);
    va_end(values);
}

void hr_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
}

int hr_report(const hr_error *error)
{
    hr_warn("%s", error->message);
    return error->status == HEPRECO_ERR_REFUSED                                       ? HR_EXIT_REFUSED
           : error->status == HEPRECO_ERR_USAGE || error->status == HEPRECO_ERR_INPUT ? HR_EXIT_USAGE
                                                                                      : HR_EXIT_MACHINE;
}

hepreco_status hr_chain_status(const hepreco_chain *chain, hepreco_status status, hr_error *error)
{
    if (status) {
        *error = chain->error;
        error->status = status;
    }
    return status;
}

hepreco_status hr_file_error(hr_error *error, const char *action, const char *path)
{
    bool is_users = errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == EEXIST || errno == EACCES ||
                    errno == ENAMETOOLONG;
    return hr_fail(error, is_users ? HEPRECO_ERR_USAGE : HEPRECO_ERR_SYSTEM, "cannot %s %s: %s", action, path,
                   strerror(errno));
}

hepreco_status hr_print_json(json_t *object, hr_error *error)
{
    if (!object)
        return hr_out_of_memory(error);
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
    return HEPRECO_OK;
}
