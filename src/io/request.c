/* What works on a request, wherever it came from. */
#include "cli/arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *hr_setting_of(const hr_arguments *request, const char *key)
{
    for (int i = request->n_settings - 1; i >= 0; i--)
        if (strcmp(request->settings[i].key, key) == 0)
            return request->settings[i].value;
    return NULL;
}

bool hr_offer_setting(hr_arguments *request, const char *key, const char *value)
{
    if (hr_setting_of(request, key))
        return true;
    if (!value || request->n_settings == HR_MAX_SETTINGS)
        return false;
    request->settings[request->n_settings].key = key;
    request->settings[request->n_settings++].value = value;
    return true;
}

void hr_tell(const hr_arguments *request, hr_severity severity, const char *format, ...)
{
    char text[2 * HR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (request->listener)
        request->listener(request->listener_context, severity, text);
}
