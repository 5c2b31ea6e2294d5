/* Values of tables, and users' text, as JSON. */
#ifndef HR_IO_JSON_H
#define HR_IO_JSON_H

#include "core/table.h"

#include <jansson.h>

/* JSON is UTF-8, which a file's name need not be: then its bytes beyond ASCII become '?'. NULL is null. */
json_t *hr_json_text(const char *text);

/* null unless it is finite. */
json_t *hr_json_number(double value);

/* A number, a label, "nan" or "inf", or an array of them. */
json_t *hr_json_cell(const hepreco_column *column, int64_t row);

/* Members of an object; 0 and "" if there is none. */
json_int_t hr_json_count(const json_t *object, const char *key);
const char *hr_json_string(const json_t *object, const char *key);

/* Adds to a member's count. False if memory has run out. */
bool hr_json_add(json_t *object, const char *key, json_int_t count);

#endif
