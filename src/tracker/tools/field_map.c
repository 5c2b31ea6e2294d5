/* A field map from a file. ACTS's text has no header, and lines of "r z Br Bz" or "x y z Bx By Bz" in mm and tesla.
 * Anything with a header is a table like any other, in cm. */
#include "tracker/tools/hooks.h"

#include "io/foreign_files.h"
#include "io/input.h"
#include "io/number.h"

#include <inttypes.h>

static char *first_word(char *line) { return line + strspn(line, " \t\r\xEF\xBB\xBF"); }

static bool is_blank(char *line) { return strchr("#%\n", *first_word(line)); }

static hepreco_status add_line(hr_frame *map, char *line, int64_t number, hr_error *error)
{
    static const char *const names[2][6] = {{"r", "z", "br", "bz"}, {"x", "y", "z", "bx", "by", "bz"}};
    long double values[6];
    int n = 0;
    for (char *word, *rest = first_word(line); (word = strsep(&rest, " \t\r"));) {
        hr_decimal value;
        if (*word && (n == 6 || !hr_scan_number(word, &value)))
            return hr_fail(error, HEPRECO_ERR_INPUT, n == 6 ? "'%s' is a number too many" : "'%s' is not a number",
                           word);
        if (*word)
            values[n++] = hr_decimal_double(&value);
    }
    if ((n != 4 && n != 6) || (map->table.n_columns && map->table.n_columns != n))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "it has %d numbers; all lines need 4 (r z Br Bz) or all 6 (x y z Bx By Bz)", n);
    for (int i = 0; i < n && map->table.n_rows == 0; i++)
        HR_TRY(hr_frame_add_columns(map, &(hr_column_spec){names[n == 6][i], HR_KIND_F32, HR_REQUIRED}, 1, error));
    for (int i = 0; i < n / 2; i++)
        values[i] /= HR_MM_PER_CM;
    HR_TRY(hr_frame_add_row(map, values, n, error));
    return hr_frame_set_line(map, number, error);
}

static hepreco_status load(hr_chain_setup *setup, const char *path, hr_input *all, hr_error *error)
{
    HR_TRY(hr_input_load(all, path, INT64_MAX, error));
    hr_frame *map = hr_dataset_frame(&setup->conditions, "field_map");
    hr_frame_free(map);
    const char *line_end = strchr(all->buffer.at, '\n') ? "\n" : "\r";
    int64_t number = 1;
    for (char *line, *rest = all->buffer.at; (line = strsep(&rest, line_end)); number++) {
        if (is_blank(line))
            continue;
        if (map->table.n_rows == 0 && !strchr("+-.0123456789", *first_word(line)))
            break;
        if (add_line(map, line, number, error))
            return hr_locate(error, "%s, line %" PRId64, path, number);
    }
    if (map->table.n_rows == 0)
        return hr_load_conditions(setup, "field_map", path, error);
    char **file = &setup->condition_files[map - setup->conditions.frames];
    free(*file);
    if (!(*file = strdup(path)))
        return hr_out_of_memory(error);
    return hr_chain_status(setup->chain, hepreco_conditions(setup->chain, "field_map", &map->table), error);
}

hepreco_status hr_load_field_map(hr_chain_setup *setup, const char *path, hr_error *error)
{
    hr_input all;
    hepreco_status status = load(setup, path, &all, error);
    hr_input_close(&all);
    return status;
}
