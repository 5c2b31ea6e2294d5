#include "io/cells.h"

#include "io/dialect.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = 1 << 18, ROWS_BYTES = 1 << 13 }; /* that are read to find the header, and to go on row by row */

hepreco_status hr_sheet_fail(const hr_sheet *sheet, hr_error *error, const char *format, ...)
{
    if (sheet->lacked_memory)
        return hr_out_of_memory(error);
    char cause[HR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": %s", sheet->input.name, sheet->line, cause);
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static void add_cell(void *cell, size_t bytes, void *context)
{
    hr_sheet *sheet = context;
    if (sheet->n_cells++ >= HR_MAX_CELLS)
        return;
    sheet->cells[sheet->n_cells - 1] = sheet->next_cell;
    if (bytes)
        memcpy(sheet->next_cell, cell, bytes);
    sheet->next_cell[bytes] = '\0';
    sheet->next_cell += bytes + 1;
}

static void start_parser(hr_sheet *sheet)
{
    csv_init(&sheet->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_realloc_func(&sheet->parser, realloc);
    csv_set_free_func(&sheet->parser, free);
    csv_set_blk_size(&sheet->parser, 1 << 16);
}

/* The text is in the scratch buffer. Each cell overwrites only what has been parsed. */
static bool split_quoted(hr_sheet *sheet, size_t bytes, char separator)
{
    sheet->next_cell = sheet->scratch.at;
    csv_set_delim(&sheet->parser, (unsigned char)separator);
    if (csv_parse(&sheet->parser, sheet->scratch.at, bytes, add_cell, NULL, sheet) == bytes &&
        csv_fini(&sheet->parser, add_cell, NULL, sheet) == 0)
        return true;
    sheet->lacked_memory |= csv_error(&sheet->parser) == CSV_ENOMEM;
    csv_free(&sheet->parser);
    start_parser(sheet);
    return false;
}

/* Most lines have no quotes, and need no parser. */
static bool split_plain(hr_sheet *sheet, size_t bytes, char separator)
{
    char *end = sheet->scratch.at + bytes;
    *end = separator;
    for (char *cell = sheet->scratch.at, *stop; bytes && cell <= end; cell = stop + 1) {
        stop = rawmemchr(cell, separator);
        char *last = stop;
        while (cell < last && is_blank(*cell))
            cell++;
        while (last > cell && is_blank(last[-1]))
            last--;
        *last = '\0';
        if (sheet->n_cells++ < HR_MAX_CELLS)
            sheet->cells[sheet->n_cells - 1] = cell;
    }
    return true;
}

/* Makes each run of blanks one space, and drops those at the ends. Returns the new length. */
static size_t squeeze(char *text, size_t bytes)
{
    size_t kept = 0;
    for (size_t i = 0; i < bytes; i++)
        if (!is_blank(text[i]) || (kept && text[kept - 1] != ' '))
            text[kept++] = (char)(is_blank(text[i]) ? ' ' : text[i]);
    return kept - (kept && text[kept - 1] == ' ');
}

bool hr_split_line(hr_sheet *sheet, hr_text_line line, char separator)
{
    sheet->n_cells = 0;
    if ((sheet->lacked_memory |= !hr_reserve(&sheet->scratch, (int64_t)line.bytes + 1)))
        return false;
    memcpy(sheet->scratch.at, line.start, line.bytes);
    size_t bytes = separator == ' ' ? squeeze(sheet->scratch.at, line.bytes) : line.bytes;
    return (memchr(sheet->scratch.at, '"', bytes) ? split_quoted : split_plain)(sheet, bytes, separator) &&
           sheet->n_cells <= HR_MAX_CELLS;
}

hepreco_status hr_sheet_open(hr_sheet *sheet, const char *path, hr_error *error)
{
    start_parser(sheet);
    HR_TRY(hr_input_open(&sheet->input, path, error));
    HR_TRY(hr_input_fill(&sheet->input, HEAD_BYTES, error));
    HR_TRY(hr_find_header(sheet, error));
    return sheet->lacked_memory ? hr_out_of_memory(error) : HEPRECO_OK;
}

void hr_sheet_close(hr_sheet *sheet)
{
    hr_input_close(&sheet->input);
    csv_free(&sheet->parser);
    free(sheet->scratch.at);
}

/* Moves `*bytes`, which counts from the start of the row, on to the next line break or to the end of the file. */
static hepreco_status find_break(hr_sheet *sheet, size_t *bytes, hr_error *error)
{
    for (bool is_quoted = *bytes > 0;;) {
        const char *start = hr_input_next(&sheet->input);
        size_t unread = (size_t)hr_input_unread(&sheet->input);
        *bytes += strcspn(start + *bytes, "\r\n");
        if (*bytes > HR_MAX_LINE_BYTES)
            return hr_sheet_fail(sheet, error, "%s %d MiB",
                                 is_quoted ? "a quote is not closed within" : "the line is longer than",
                                 HR_MAX_LINE_BYTES >> 20);
        if (*bytes < unread && !start[*bytes])
            return hr_sheet_fail(sheet, error, "there are zero bytes: the file is damaged");
        if (*bytes + 1 < unread || sheet->input.is_exhausted) /* a CR and its LF are seen together */
            return HEPRECO_OK;
        HR_TRY(hr_input_fill(&sheet->input, 2 * (int64_t)unread + ROWS_BYTES, error));
    }
}

static bool has_odd_quotes(const char *text, size_t bytes)
{
    bool is_odd = false;
    for (const char *end = text + bytes; (text = memchr(text, '"', (size_t)(end - text))); text++)
        is_odd = !is_odd;
    return is_odd;
}

/* A line, or several if a quoted cell has line breaks. Leaves `start` NULL at the end of the file. */
static hepreco_status next_line(hr_sheet *sheet, hr_text_line *line, hr_error *error)
{
    size_t bytes = 0;
    sheet->line = ++sheet->n_lines;
    HR_TRY(find_break(sheet, &bytes, error));
    if (!hr_input_unread(&sheet->input))
        return HEPRECO_OK;
    *line = hr_classify_line(hr_input_next(&sheet->input), bytes);
    for (bool is_open = !line->is_comment && has_odd_quotes(line->start, bytes); is_open && line->start[bytes];) {
        size_t before = bytes += hr_break_bytes(line->start + bytes);
        sheet->n_lines++;
        HR_TRY(find_break(sheet, &bytes, error));
        *line = (hr_text_line){hr_input_next(&sheet->input), bytes, false};
        is_open = !has_odd_quotes(line->start + before, bytes - before);
    }
    size_t break_bytes = hr_break_bytes(hr_input_next(&sheet->input) + bytes);
    sheet->input.next += (int64_t)(bytes + break_bytes);
    if (!line->is_comment)
        sheet->is_unterminated = !break_bytes;
    return HEPRECO_OK;
}

static bool has_content(const hr_sheet *sheet)
{
    for (int i = 0; i < sheet->n_cells; i++)
        if (sheet->cells[i][0])
            return true;
    return false;
}

hepreco_status hr_sheet_next(hr_sheet *sheet, hr_error *error)
{
    for (;;) {
        hr_text_line line = {0};
        sheet->n_cells = 0;
        HR_TRY(next_line(sheet, &line, error));
        if (!line.start)
            return sheet->lacked_memory ? hr_out_of_memory(error) : HEPRECO_OK;
        if (line.is_comment) {
            HR_TRY(hr_check_comment(sheet, line, error));
            continue;
        }
        sheet->starts_with_quote = line.start[0] == '"';
        if (hr_split_line(sheet, line, sheet->separator)) {
            if (has_content(sheet))
                return HEPRECO_OK;
        } else if (sheet->n_cells > HR_MAX_CELLS) {
            return hr_sheet_fail(sheet, error, "there are more than %d columns", HR_MAX_CELLS);
        } else {
            return hr_sheet_fail(sheet, error, "a quote is misplaced, or is not closed");
        }
    }
}
