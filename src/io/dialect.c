#include "io/dialect.h"

#include "core/event_column.h"
#include "io/number.h"

#include <math.h>
#include <string.h>

/* ---- The header ---- */

enum { MOST_LINES = 1000, LINES_AFTER_HEADER = 10 };

/* What makes a line a likelier header, in the order of weight. The number of its names comes last. */
enum { IS_NO_COMMENT = HR_MAX_CELLS + 1, HAS_SEPARATORS = 2 * IS_NO_COMMENT, FITS_ROW = 4 * IS_NO_COMMENT };

static const char separators[] = ",;\t ";

static int count_numbers(const hr_sheet *sheet)
{
    int n = 0;
    for (int i = 0; i < sheet->n_cells; i++)
        n += hr_scan_number(sheet->cells[i], NULL);
    return n;
}

static bool is_row_of_numbers(hr_sheet *sheet, hr_text_line line, int width)
{
    return hr_split_line(sheet, line, sheet->separator) && sheet->n_cells == width && 2 * count_numbers(sheet) >= width;
}

/* TTree::ReadFile's header is "x/F:y/F", whatever separates the values. */
static bool split_header(hr_sheet *sheet, hr_text_line line, char separator)
{
    bool is_leaf_list = memchr(line.start, ':', line.bytes) && strcspn(line.start, separators) >= line.bytes;
    return hr_split_line(sheet, line, (char)(is_leaf_list ? ':' : separator));
}

/* 0 if the line cannot be a header. It fits the next row if that has a number, and at most one cell more or less. */
static int rate_header(hr_sheet *sheet, const hr_text_line *line, const hr_text_line *end, char separator)
{
    int n_names = 0, n_cells = split_header(sheet, *line, separator) ? sheet->n_cells : 0;
    int n_repeats = 0; /* a row of units has many */
    for (int i = 0; i < n_cells; i++) {
        n_names += sheet->cells[i][0] && !hr_scan_number(sheet->cells[i], NULL);
        n_repeats += i && sheet->cells[i][0] && strcmp(sheet->cells[i], sheet->cells[i - 1]) == 0;
    }
    if (!n_names || n_names <= count_numbers(sheet))
        return 0;
    const hr_text_line *row = line + 1;
    while (row < end && (row->is_comment || strspn(row->start, separators) >= row->bytes))
        row++;
    bool fits = n_repeats < 2 && row < end && hr_split_line(sheet, *row, separator) && count_numbers(sheet) &&
                abs(sheet->n_cells - n_cells) <= 1;
    if (n_names == 1)
        return line->is_comment ? 0 : 1 + fits;
    return n_names + FITS_ROW * fits + HAS_SEPARATORS * (separator != ' ') + IS_NO_COMMENT * !line->is_comment;
}

static hepreco_status check_encoding(hr_input *input, hr_error *error)
{
    if (strncmp(input->buffer.at, "\xEF\xBB\xBF", 3) == 0)
        input->next = 3;
    bool is_parquet = strncmp(input->buffer.at, "PAR1\x15", 5) == 0;
    if (input->plain_bytes > 4 && input->file != stdin && (is_parquet || strcmp(input->buffer.at, "root") == 0))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s is a %s file, which Python reads: give the same arguments to `python -m hepreco`",
                       input->name, is_parquet ? "Parquet" : "ROOT");
    if ((int64_t)strlen(input->buffer.at) >= (input->buffer.n < 4096 ? input->buffer.n : 4096))
        return HEPRECO_OK;
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s is %s", input->name,
                   strncmp(input->buffer.at, "\x89HDF", 4) == 0
                       ? "HDF5, which is read only from a file that is not gzipped, by a build with --with-hdf5"
                       : "UTF-16 text or binary data, such as a spreadsheet or an archive; a table must be CSV in "
                         "UTF-8 or ASCII, gzipped or not");
}

hepreco_status hr_find_header(hr_sheet *sheet, hr_error *error)
{
    hr_input *input = &sheet->input;
    HR_TRY(check_encoding(input, error));
    hr_text_line lines[MOST_LINES];
    int n_lines = 0, header = 0, best = 0;
    for (const char *next = hr_input_next(input); *next && n_lines < MOST_LINES;) {
        size_t bytes = strcspn(next, "\r\n");
        lines[n_lines++] = hr_classify_line(next, bytes);
        next += bytes + hr_break_bytes(next + bytes);
    }
    for (int i = 0, left = LINES_AFTER_HEADER; i < n_lines && left;
         left -= best >= FITS_ROW && !lines[i].is_comment, i++)
        for (const char *separator = separators; *separator; separator++) {
            int rating = rate_header(sheet, lines + i, lines + n_lines, *separator);
            if (rating > best) {
                best = rating;
                header = i;
                sheet->separator = *separator;
            }
        }
    sheet->line = 1;
    const char *end = best ? lines[header].start + lines[header].bytes : NULL;
    if (!end || (end + 1 >= input->buffer.at + input->buffer.n && !input->is_exhausted))
        return hr_sheet_fail(sheet, error, "%s",
                             n_lines ? "there is no header with the columns' names at the top" : "the file is empty");
    split_header(sheet, lines[header], sheet->separator);
    for (sheet->width = sheet->n_cells; sheet->line <= header; sheet->line++)
        if (!lines[sheet->line - 1].is_comment && is_row_of_numbers(sheet, lines[sheet->line - 1], sheet->width))
            return hr_sheet_fail(sheet, error, "this row of numbers is above the header, which is in line %d",
                                 header + 1);
    split_header(sheet, lines[header], sheet->separator);
    sheet->n_lines = sheet->line;
    input->next = end + hr_break_bytes(end) - input->buffer.at;
    return HEPRECO_OK;
}

/* ---- The rows ---- */

hr_text_line hr_classify_line(const char *start, size_t bytes)
{
    const char *first = start + strspn(start, " \t"), *end = start + bytes;
    if (*first != '#')
        return (hr_text_line){start, bytes, false};
    bool is_name = first[1] == ',' || first[1] == ';' || first[1] == '\t'; /* of a column of row numbers */
    return (hr_text_line){first + !is_name, (size_t)(end - first - !is_name), true};
}

/* "#0,1.5" is a row that was commented out, if rows start with a number. */
hepreco_status hr_check_comment(hr_sheet *sheet, hr_text_line line, hr_error *error)
{
    if (line.start[0] == ' ' || !is_row_of_numbers(sheet, line, sheet->width) ||
        (sheet->starts_with_number && hr_scan_number(sheet->cells[0], NULL)))
        return HEPRECO_OK;
    return hr_sheet_fail(sheet, error,
                         "this may be a comment, or a row whose first cell starts with #: "
                         "delete the line, or put that cell in quotes");
}

bool hr_repeats_header(const hr_sheet *sheet, hr_names names)
{
    bool repeats = sheet->n_cells == names.n;
    for (int i = 0; repeats && i < sheet->n_cells; i++) {
        const char *cell = sheet->cells[i];
        char name[200];
        if ((*cell >= '0' && *cell <= '9' && *cell != *names.at[i]) || !memccpy(name, cell, 0, sizeof name))
            return false;
        hr_make_plain_name(name);
        repeats = strcmp(name, names.at[i]) == 0;
    }
    return repeats;
}

bool hr_starts_with_row_name(const hr_sheet *sheet)
{
    return sheet->starts_with_quote && !sheet->cells[0][strspn(sheet->cells[0], "0123456789")];
}

char hr_thousands_mark(const hr_sheet *sheet)
{
    return (char)(sheet->separator == ',' ? ',' : sheet->separator == ';' ? '.' : 0);
}

bool hr_is_special(const char *text, double *value)
{
    static const char *const missing[] = {"", "nan", "na", "n/a", "#n/a", "null", "none"};
    const char *word = text + (text[0] && text[1] && (text[0] == '-' || text[0] == '+'));
    *value = NAN;
    for (int i = 0; i < HR_COUNT(missing); i++)
        if (strcasecmp(word, missing[i]) == 0)
            return true;
    *value = text[0] == '-' ? -INFINITY : INFINITY;
    return strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0;
}

/* ---- The names ---- */

static bool is_listed(const char *const *list, const char *word, size_t bytes)
{
    for (; *list; list++)
        if (strlen(*list) == bytes && memcmp(*list, word, bytes) == 0)
            return true;
    return false;
}

static char lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

/* The length without "/F", " [cm]" or " (GeV/c)". */
static size_t without_ending(const char *name)
{
    static const char *const units[] = {"cm",    "cm2", "cm^2", "cm\u00B2", "gev", "gev/c",
                                        "1/gev", "rad", "ns",   "t",        "adc", NULL};
    size_t bytes = strlen(name), stem = strcspn(name, "[(/");
    if (stem == 0 || stem == bytes)
        return bytes;
    bool is_type = name[stem] == '/' && stem + 2 == bytes && strchr("bsilgfdo", name[stem + 1]);
    bool is_closed = name[stem] != '/' && strchr("])", name[bytes - 1]);
    if (!is_type && !is_listed(units, name + stem + 1, bytes - stem - 1 - is_closed))
        return bytes;
    return stem - (name[stem - 1] == '_');
}

void hr_make_plain_name(char *name)
{
    const char *from = name + (strncmp(name, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); /* in files that were joined */
    char *to = name;
    for (bool has_gap = false; *from; from++) {
        if (*from != ' ' && has_gap)
            *to++ = '_';
        has_gap = *from == ' ' && to > name;
        if (*from != ' ')
            *to++ = (char)(*from == '-' || *from == '.' ? '_' : lower(*from));
    }
    *to = '\0';
    name[without_ending(name)] = '\0';
}

/* What follows `name` at the start of `found`, where underscores and brackets count for nothing; or NULL. */
static const char *after_name(const char *found, const char *name)
{
    for (; *name; name++) {
        if (*name == '_')
            continue;
        found += strspn(found, "_[(");
        if (*found++ != lower(*name))
            return NULL;
    }
    return found;
}

static bool is_alike(const char *found, const char *name)
{
    const char *rest = after_name(found, name);
    return rest && !rest[strspn(rest, "_])")];
}

static bool is_same(const char *found, const char *name) { return strcmp(found, name) == 0; }

/* Else all the file's events would be taken for one. */
static bool is_synonym(const char *found, const char *name)
{
    return is_same(name, "event") && hr_rate_event_name(found) >= HR_EVENT_SYNONYM;
}

static int find(hr_names names, const char *name, int first, bool (*matches)(const char *, const char *))
{
    for (int i = first; *name && i < names.n; i++)
        if (matches(names.at[i], name))
            return i;
    return -1;
}

int hr_find_name(hr_names names, const char *name, int *twin)
{
    static bool (*const tests[])(const char *, const char *) = {is_same, is_alike, is_synonym};
    int place = -1, test = 0;
    while (place < 0 && test < HR_COUNT(tests))
        place = find(names, name, 0, tests[test++]);
    if (twin)
        *twin = place < 0 ? -1 : find(names, name, place + 1, tests[test - 1]);
    /* as uproot numbers the events, and the rows of each */
    if (place < 0 && is_same(name, "event") && find(names, "subentry", 0, is_same) >= 0)
        return find(names, "entry", 0, is_same);
    return place;
}

static bool has_foreign_unit(const char *found, const char *name)
{
    static const char *const units[] = {"mm", "mm2", "um", "um2", "m", "m2", "mev", "deg", "mrad", "us", "ps", NULL};
    const char *rest = after_name(found, name);
    if (!rest || !*rest)
        return false;
    const char *unit = rest + (*rest == '_');
    return (*unit && strchr("[(/", *unit) && (unit[1] < '0' || unit[1] > '9')) ||
           (unit > rest && is_listed(units, unit, strlen(unit)));
}

int hr_find_foreign_unit(hr_names names, const char *name) { return find(names, name, 0, has_foreign_unit); }
