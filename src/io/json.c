#include "io/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *hr_json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    char *copy = string ? NULL : strdup(text);
    for (char *c = copy; c && *c; c++)
        *c = (char)((unsigned char)*c > 127 ? '?' : *c);
    string = copy ? json_string(copy) : string;
    free(copy);
    return string;
}

json_t *hr_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *value_as_json(const hepreco_column *column, int64_t index)
{
    long double value = hr_column_value(column, index);
    for (int i = 0; column->labels && column->labels[i]; i++)
        if (i == value)
            return hr_json_text(column->labels[i]);
    if (!isfinite(value))
        return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    return hr_is_real(column->type) || value > INT64_MAX ? json_real((double)value) : json_integer((json_int_t)value);
}

json_t *hr_json_cell(const hepreco_column *column, int64_t row)
{
    if (!column->offsets)
        return value_as_json(column, row);
    json_t *list = json_array();
    for (int64_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
        json_array_append_new(list, value_as_json(column, i));
    return list;
}

json_int_t hr_json_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

const char *hr_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool hr_json_add(json_t *object, const char *key, json_int_t count)
{
    return json_object_set_new(object, key, json_integer(hr_json_count(object, key) + count)) == 0;
}
