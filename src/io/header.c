/* Finds a table's header among the titles and comments at the top of its file, and with it the separator. */
#include "io/cells.h"

#include "io/number.h"

#include <string.h>

enum { MOST_LINES = 1000, MOST_WORDY_ROWS = 3 };

/* What makes a line a likelier header, in the order of weight. The number of its names comes last. */
enum {
    FITS_ROWS = 8 * (HR_MAX_CELLS + 1),
    HAS_SEPARATORS = FITS_ROWS / 2,
    IS_NO_COMMENT = FITS_ROWS / 4,
    FITS_EXACTLY = FITS_ROWS / 8
};

static const char separators[] = ",;\t| ";

/* TTree::ReadFile's header is "x/F:y/F", whatever separates the values. */
static bool split_header(hr_sheet *sheet, hr_line line, char separator)
{
    bool is_leaf_list = memchr(line.start, ':', line.bytes) && strcspn(line.start, separators) >= line.bytes;
    return hr_split_line(sheet, line, (char)(is_leaf_list ? ':' : separator));
}

/* Repeats do not count, so that a row of units loses to the names above it. */
static int count_names(const hr_sheet *sheet)
{
    int n = 0;
    for (int i = 0; i < sheet->n_cells; i++)
        n += sheet->cells[i][0] && !hr_scan_number(sheet->cells[i], NULL) &&
             (i == 0 || strcmp(sheet->cells[i], sheet->cells[i - 1]) != 0);
    return n;
}

/* The cells of the first row with a number, if that is near; else 0. */
static int width_below(hr_sheet *sheet, const hr_line *lines, int n_lines, char separator)
{
    for (int i = 1, n_wordy = 0; i < n_lines && n_wordy <= MOST_WORDY_ROWS; i++) {
        if (lines[i].is_comment || strspn(lines[i].start, separators) >= lines[i].bytes)
            continue;
        if (hr_split_line(sheet, lines[i], separator) && hr_count_numbers(sheet))
            return sheet->n_cells;
        n_wordy++;
    }
    return 0;
}

/* 0 if the first of the lines cannot be a header. */
static int rate_header(hr_sheet *sheet, const hr_line *lines, int n_lines, char separator)
{
    if (!split_header(sheet, lines[0], separator))
        return 0;
    int n_cells = sheet->n_cells, n_names = count_names(sheet);
    if (n_names <= hr_count_numbers(sheet) || (n_names == 1 && (lines[0].is_comment || separator != ',')))
        return 0;
    int width = width_below(sheet, lines, n_lines, separator);
    bool fits = width && width >= n_cells - 1 && width <= n_cells + 1;
    if (n_names == 1)
        return 1 + fits;
    return n_names + FITS_ROWS * fits + HAS_SEPARATORS * (separator != ' ') + IS_NO_COMMENT * !lines[0].is_comment +
           FITS_EXACTLY * (width == n_cells);
}

typedef enum { WORDS, SOME_NUMBERS, DATA } line_kind;

static line_kind kind_of(hr_sheet *sheet, hr_line line)
{
    line_kind kind = WORDS;
    for (const char *separator = separators; *separator && !line.is_comment; separator++) {
        int n = hr_split_line(sheet, line, *separator) ? hr_count_numbers(sheet) : 0;
        if (n && (n > 2 || !count_names(sheet)))
            return DATA;
        kind = n ? SOME_NUMBERS : kind;
    }
    return kind;
}

/* The place of the likeliest header, or -1. Of two that are as likely and have only words between, the first is a
 * title. */
static int choose_header(hr_sheet *sheet, const hr_line *lines, int n_lines)
{
    int best = 0, header = -1, last_numbers = -1;
    for (int i = 0, n_data = 0; i < n_lines && n_data < (best >= FITS_ROWS ? 1 : 2); i++) {
        line_kind kind = kind_of(sheet, lines[i]);
        last_numbers = kind == WORDS ? last_numbers : i;
        n_data += kind == DATA;
        for (const char *separator = separators; *separator; separator++) {
            int rating = rate_header(sheet, lines + i, n_lines - i, *separator);
            if (rating > best ||
                (rating == best && best >= FITS_ROWS && header < i && last_numbers <= header && last_numbers < i)) {
                best = rating;
                header = i;
                sheet->separator = *separator;
            }
        }
    }
    return header;
}

hepreco_status hr_find_header(hr_sheet *sheet, hr_error *error)
{
    hr_line lines[MOST_LINES];
    int n_lines = 0;
    for (const char *next = sheet->buffer + sheet->begin; *next && n_lines < MOST_LINES;) {
        size_t bytes = strcspn(next, "\r\n");
        lines[n_lines++] = hr_classify_line(next, bytes);
        next += bytes + hr_break_bytes(next + bytes);
    }
    int header = choose_header(sheet, lines, n_lines);
    sheet->line = 1;
    const char *end = header < 0 ? NULL : lines[header].start + lines[header].bytes;
    if (!end || (end + 1 >= sheet->buffer + sheet->end && !sheet->is_exhausted))
        return hr_sheet_fail(sheet, error, "%s",
                             n_lines ? "there is no header with the columns' names at the top" : "the file is empty");

    split_header(sheet, lines[header], sheet->separator);
    for (int width = sheet->n_cells; sheet->line <= header; sheet->line++) {
        hr_line line = lines[sheet->line - 1];
        if (!line.is_comment && hr_split_line(sheet, line, sheet->separator) && sheet->n_cells == width &&
            2 * hr_count_numbers(sheet) > width)
            return hr_sheet_fail(sheet, error, "this row of numbers is above the header, which is in line %d",
                                 header + 1);
    }
    split_header(sheet, lines[header], sheet->separator);
    sheet->n_lines = sheet->line;
    sheet->begin = (size_t)(end - sheet->buffer) + hr_break_bytes(end);
    return HEPRECO_OK;
}
