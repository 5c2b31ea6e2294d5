#include "io/request.h"

#include "core/json_file.h"

#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <string.h>

static const char *last_value(const hr_settings *list, const char *key)
{
    for (int i = list->n - 1; i >= 0; i--)
        if (strcmp(list->at[i].key, key) == 0)
            return list->at[i].value;
    return NULL;
}

const char *hr_flag_value(const hepreco_request *request, const char *key) { return last_value(&request->flags, key); }

bool hr_offer_setting(hr_settings *list, hr_setting setting)
{
    if (last_value(list, setting.key))
        return true;
    if (!setting.value || list->n == HR_MAX_SETTINGS)
        return false;
    list->at[list->n++] = setting;
    return true;
}

hepreco_status hr_parse_flag(const char *text, hr_option rules, void *value, hr_error *error)
{
    rules.unit = rules.unit ? rules.unit : "";
    return text ? hr_parse_option(&rules, text, value, error) : HEPRECO_OK;
}

hepreco_status hr_parse_whole_flag(const char *text, const char *flag, double least, double greatest, double *value,
                                   hr_error *error)
{
    HR_TRY(hr_parse_flag(text, (hr_option){flag, HR_DOUBLE, .least = least, .greatest = greatest}, value, error));
    if (text && *value != trunc(*value))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be a whole number, not %s", flag, text);
    return HEPRECO_OK;
}

void hr_tell(const hepreco_request *request, hepreco_notice_kind kind, const char *format, ...)
{
    if (!request->listener || (kind == HEPRECO_NOTE && (request->ranks.rank || hr_flag_value(request, "quiet"))))
        return;
    char text[2 * HR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    request->listener(request->listener_context,
                      &(hepreco_notice){kind, text, .seconds = omp_get_wtime() - request->result->start});
}

hepreco_status hr_tell_progress(const hepreco_request *request, const char *counted, int64_t done, int64_t total,
                                hr_error *error)
{
    hepreco_notice notice = {HEPRECO_PROGRESS, counted, done, total, omp_get_wtime() - request->result->start};
    if (request->listener && !request->listener(request->listener_context, &notice))
        return hr_fail(error, HEPRECO_ERR_STOPPED, "stopped on request");
    return HEPRECO_OK;
}

hepreco_status hr_give_result(const hepreco_request *request, json_t *json, hepreco_outcome outcome, hr_error *error)
{
    request->result->json = json;
    request->result->outcome = outcome;
    return json ? HEPRECO_OK : hr_out_of_memory(error);
}

hepreco_status hr_load_json(const char *path, json_t **root, hr_error *error)
{
    FILE *file = fopen(path, "re");
    return file ? hr_read_json(path, file, root, error) : hr_file_error(error, "read", path);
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
