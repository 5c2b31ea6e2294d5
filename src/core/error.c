#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

hepreco_status hr_fail(hr_error *error, hepreco_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    error->status = status;
    error->table = NULL;
    return status;
}

hepreco_status hr_locate(hr_error *error, const char *format, ...)
{
    hr_error cause = *error;
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    size_t length = strlen(error->message), room = sizeof error->message - length;
    if (snprintf(error->message + length, room, ": %s", cause.message) >= (int)room)
        memcpy(error->message + sizeof error->message - sizeof "...", "...", sizeof "...");
    return error->status;
}
