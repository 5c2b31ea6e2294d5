#include "core/event_column.h"

#include "core/table.h"

#include <inttypes.h>
#include <string.h>

/* Whether the word is one of the stems, and then nothing or a word for "number". */
static bool is_number_of(const char *word, const char *const *stems)
{
    static const char *const endings[] = {"", "id", "ids", "idx", "index", "n", "no", "nr", "nb", "num", "number"};
    for (; *stems; stems++)
        for (int i = 0; strncmp(word, *stems, strlen(*stems)) == 0 && i < HR_COUNT(endings); i++)
            if (strcmp(word + strlen(*stems), endings[i]) == 0)
                return true;
    return false;
}

hr_event_name hr_rate_event_name(const char *name)
{
    static const char *const events[] = {"event", "evt", "ev", "ievent", "ievt", "iev", "timeframe", NULL};
    static const char *const runs[] = {"run", "lumi", "lumiblock", "luminosityblock", "lumisection", NULL};
    char word[100];
    size_t n = 0;
    for (; *name && n + 1 < sizeof word; name++)
        if ((*name >= '0' && *name <= '9') || ((*name | ' ') >= 'a' && (*name | ' ') <= 'z'))
            word[n++] = (char)(*name | ' ');
    word[n] = '\0';
    if (is_number_of(word, events))
        return strcmp(word, "event") == 0 ? HR_EVENT_NAME : HR_EVENT_SYNONYM;
    if (strstr(word, "event") || strstr(word, "evt"))
        return HR_EVENT_HINT;
    return is_number_of(word, runs) ? HR_RUN_NAME : HR_NO_EVENT_NAME;
}

/* The first row that differs from the one before it in its event, or -1. */
static int64_t find_change(const hepreco_table *table, const hepreco_column *column)
{
    size_t bytes = hr_type_bytes(column->type);
    for (int64_t event = 0; event < table->n_events; event++) {
        int64_t first = table->offsets[event], n = table->offsets[event + 1] - first;
        const char *values = n > 1 ? (const char *)column->data + column->stride * (size_t)first : NULL;
        if (!values || (column->stride == bytes && memcmp(values, values + bytes, bytes * (size_t)(n - 1)) == 0))
            continue;
        for (int64_t i = 1; i < n; i++)
            if (memcmp(values, values + column->stride * (size_t)i, bytes) != 0)
                return first + i;
    }
    return -1;
}

hepreco_status hr_check_event_columns(const char *name, const hepreco_table *table, hr_error *error)
{
    hr_event_name best = table->n_events > 1 ? HR_EVENT_SYNONYM : HR_EVENT_HINT; /* offsets outweigh a hint */
    for (int c = 0; c < table->n_columns; c++) {
        hr_event_name rating = hr_rate_event_name(table->columns[c].name);
        best = rating > best ? rating : best;
    }
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        if (column->offsets || column->device != HEPRECO_HOST ||
            !hr_divides_events(hr_rate_event_name(column->name), best))
            continue;
        int64_t row = find_change(table, column);
        if (row >= 0)
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "%s: the column '%s' changes in row %" PRId64 ", within one event: divide the rows into "
                           "their events, or leave the column out if they are one",
                           name, column->name, row);
    }
    return HEPRECO_OK;
}
