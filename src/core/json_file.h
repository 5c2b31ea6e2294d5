/* JSON as users write it, with messages that name the line. `name` is for those messages. */
#ifndef HR_JSON_FILE_H
#define HR_JSON_FILE_H

#include "core/error.h"

#include <jansson.h>
#include <stdio.h>

hepreco_status hr_parse_json(const char *name, const char *text, size_t bytes, json_t **root, hr_error *error);

/* Closes the file. */
hepreco_status hr_read_json(const char *name, FILE *file, json_t **root, hr_error *error);

#endif
