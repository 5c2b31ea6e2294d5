#include "io/cells.h"

#include "io/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 18, HEADER_LINES = 200 /* the header is among these, within the first block */ };

hepreco_status hr_cells_fail(const hr_cells *text, hr_error *error, const char *format, ...)
{
    char cause[HR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %" PRId64 ": %s", text->path, text->line, cause);
}

static hepreco_status read_block(hr_cells *text, hr_error *error)
{
    text->end -= text->begin;
    memmove(text->buffer, text->buffer + text->begin, text->end);
    text->begin = 0;
    int code, n = gzread(text->file, text->buffer + text->end, BLOCK_BYTES), cause = errno;
    text->end += n > 0 ? (size_t)n : 0;
    text->is_exhausted = n <= 0;
    gzerror(text->file, &code);
    if (n > 0 || code == Z_OK)
        return HEPRECO_OK;
    if (code == Z_MEM_ERROR)
        return hr_out_of_memory(error);
    if (code == Z_ERRNO)
        return hr_fail(error, cause == EISDIR ? HEPRECO_ERR_INPUT : HEPRECO_ERR_SYSTEM, "%s: %s", text->path,
                       strerror(cause));
    text->line++;
    return hr_cells_fail(text, error, "the compressed data %s", code == Z_BUF_ERROR ? "is cut off" : "is damaged");
}

static void add_cell(void *cell, size_t bytes, void *context)
{
    hr_cells *text = context;
    if (text->n_cells++ >= HR_MAX_CELLS)
        return;
    text->cells[text->n_cells - 1] = text->next_cell;
    if (bytes)
        memcpy(text->next_cell, cell, bytes);
    text->next_cell[bytes] = '\0';
    text->next_cell += bytes + 1;
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/* False if the quotes do not pair up. */
static bool split(hr_cells *text, const char *line, size_t bytes)
{
    while (bytes && is_blank(line[bytes - 1]) && (line[bytes - 1] != text->separator || text->separator == ' '))
        bytes--;
    text->n_cells = 0;
    text->next_cell = text->scratch;
    if (text->separator == ' ') { /* a run of blanks is one separator; the cells then overwrite what has been parsed */
        size_t kept = 0;
        for (size_t i = 0; i < bytes; i++)
            if (!is_blank(line[i]) || (kept && text->scratch[kept - 1] != ' '))
                text->scratch[kept++] = (char)(is_blank(line[i]) ? ' ' : line[i]);
        line = text->scratch;
        bytes = kept;
    }
    csv_set_delim(&text->parser, (unsigned char)text->separator);
    bool is_sound = csv_parse(&text->parser, line, bytes, add_cell, NULL, text) == bytes;
    is_sound = csv_fini(&text->parser, add_cell, NULL, text) == 0 && is_sound;
    if (!is_sound) {
        csv_free(&text->parser);
        csv_init(&text->parser, CSV_STRICT | CSV_STRICT_FINI);
    }
    return is_sound && text->n_cells <= HR_MAX_CELLS;
}

typedef struct {
    const char *start; /* after a comment's mark */
    size_t bytes;
    bool is_comment;
} text_line;

static text_line classify(const char *start, size_t bytes)
{
    size_t first = 0;
    while (first < bytes && is_blank(start[first]))
        first++;
    /* "#," heads a column of row numbers, and "#N/A" is a spreadsheet's missing value. */
    bool is_comment = first < bytes && start[first] == '#' && strncmp(start + first, "#N/A", 4) != 0;
    bool is_cell = is_comment && first + 1 < bytes && strchr(",;\t", start[first + 1]);
    return is_comment && !is_cell ? (text_line){start + first + 1, bytes - first - 1, true}
                                  : (text_line){start, bytes, is_comment};
}

static int count_numbers(const hr_cells *text)
{
    int n = 0;
    for (int i = 0; i < text->n_cells; i++)
        n += hr_scan_number(text->cells[i], NULL);
    return n;
}

static int count_filled(const hr_cells *text)
{
    int n = 0;
    for (int i = 0; i < text->n_cells; i++)
        n += text->cells[i][0] != '\0';
    return n;
}

/* A header has only names, and about as many as the first row of numbers below it has cells. 0 if it cannot be one. */
static int rate_header(hr_cells *text, const text_line *lines, int n_lines)
{
    if (!split(text, lines[0].start, lines[0].bytes) || count_numbers(text))
        return 0;
    int n_cells = text->n_cells, n_names = count_filled(text), below = 1;
    while (below < n_lines &&
           (lines[below].is_comment || !split(text, lines[below].start, lines[below].bytes) || !count_numbers(text)))
        below++;
    bool fits = below < n_lines && text->n_cells >= n_cells - 1 && text->n_cells <= n_cells + 1;
    if (n_names < 2)
        return n_names && !lines[0].is_comment && text->separator == ',' ? 1 + fits : 0;
    return n_names + HR_MAX_CELLS * (4 * fits + 2 * (text->separator != ' ') + !lines[0].is_comment);
}

static hepreco_status find_header(hr_cells *text, hr_error *error)
{
    text_line lines[HEADER_LINES];
    int n_lines = 0, best = 0, header = 0;
    const char *end = text->buffer + text->end;
    for (const char *next = text->buffer + text->begin; next < end && n_lines < HEADER_LINES;) {
        const char *stop = memchr(next, text->line_end, (size_t)(end - next));
        stop = stop ? stop : end;
        lines[n_lines++] = classify(next, (size_t)(stop - next));
        next = stop + 1;
    }
    char separator = ',';
    for (int i = 0, n_data = 0; i < n_lines && n_data < 2; i++) {
        bool is_data = false;
        for (const char *choice = ",;\t| "; *choice; choice++) {
            text->separator = *choice;
            int rating = rate_header(text, lines + i, n_lines - i);
            if (rating > best) {
                best = rating;
                header = i;
                separator = *choice;
            }
            is_data |= !lines[i].is_comment && split(text, lines[i].start, lines[i].bytes) && count_numbers(text) > 2;
        }
        n_data += is_data;
        if (is_data && best >= 4 * HR_MAX_CELLS)
            break;
    }
    text->line = header + 1;
    if (!best)
        return hr_cells_fail(text, error, "%s",
                             n_lines ? "there is no header with the columns' names" : "the file is empty");
    text->separator = separator;
    split(text, lines[header].start, lines[header].bytes);
    size_t after = (size_t)(lines[header].start - text->buffer) + lines[header].bytes + 1;
    text->begin = after < text->end ? after : text->end;
    return HEPRECO_OK;
}

static hepreco_status check_encoding(hr_cells *text, hr_error *error)
{
    static const struct {
        const char *magic, *name;
    } others[] = {{"\xFF\xFE", "UTF-16 text"},
                  {"\xFE\xFF", "UTF-16 text"},
                  {"PK\3\4", "a zip or spreadsheet file"},
                  {"root", "a ROOT file"},
                  {"\x89HDF", "an HDF5 file"},
                  {"PAR1", "a Parquet file"},
                  {"BZh", "packed with bzip2"},
                  {"\xFD"
                   "7zXZ",
                   "packed with xz"},
                  {"\x28\xB5\x2F\xFD", "packed with zstd"}};
    if (strncmp(text->buffer, "\xEF\xBB\xBF", 3) == 0)
        text->begin = 3;
    if (!memchr(text->buffer, '\0', text->end < 4096 ? text->end : 4096))
        return HEPRECO_OK;
    const char *name = "binary data or UTF-16 text";
    for (int i = 0; i < HR_COUNT(others); i++)
        if (strncmp(text->buffer, others[i].magic, strlen(others[i].magic)) == 0)
            name = others[i].name;
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s is %s; a table must be CSV in UTF-8 or ASCII, gzipped or not",
                   text->path, name);
}

hepreco_status hr_cells_open(hr_cells *text, const char *path, hr_error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    csv_init(&text->parser, CSV_STRICT | CSV_STRICT_FINI);
    text->path = strdup(is_standard ? "standard input" : path);
    /* Pages that a long line never reaches cost nothing. */
    text->buffer = calloc(1, HR_MAX_LINE_BYTES + BLOCK_BYTES + 8);
    text->scratch = malloc(HR_MAX_LINE_BYTES + BLOCK_BYTES + 8);
    if (!text->path || !text->buffer || !text->scratch)
        return hr_out_of_memory(error);
    text->file = is_standard ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!text->file)
        return hr_fail(error, errno == ENOMEM ? HEPRECO_ERR_MEMORY : HEPRECO_ERR_INPUT, "cannot open %s: %s",
                       text->path, strerror(errno));
    gzbuffer(text->file, BLOCK_BYTES / 4);
    HR_TRY(read_block(text, error));
    HR_TRY(check_encoding(text, error));
    text->line_end = !memchr(text->buffer, '\n', text->end) && memchr(text->buffer, '\r', text->end) ? '\r' : '\n';
    return find_header(text, error);
}

void hr_cells_close(hr_cells *text)
{
    if (text->file)
        gzclose(text->file);
    csv_free(&text->parser);
    free(text->path);
    free(text->buffer);
    free(text->scratch);
}

/* Leaves `start` NULL at the end of the file. */
static hepreco_status next_line(hr_cells *text, text_line *line, hr_error *error)
{
    const char *stop;
    while (!(stop = memchr(text->buffer + text->begin, text->line_end, text->end - text->begin)) &&
           !text->is_exhausted) {
        if (text->end - text->begin > HR_MAX_LINE_BYTES) {
            text->line++;
            return hr_cells_fail(text, error, "the line is longer than %d MiB", HR_MAX_LINE_BYTES >> 20);
        }
        HR_TRY(read_block(text, error));
    }
    const char *start = text->buffer + text->begin;
    size_t bytes = stop ? (size_t)(stop - start) : text->end - text->begin;
    *line = stop || bytes ? classify(start, bytes) : (text_line){0};
    text->begin += bytes + (stop != NULL);
    text->line += line->start != NULL;
    if (memchr(start, '\0', bytes))
        return hr_cells_fail(text, error, "there are zero bytes: the file is damaged");
    if (line->start && !line->is_comment)
        text->is_unterminated = !stop;
    return HEPRECO_OK;
}

hepreco_status hr_cells_next(hr_cells *text, hr_error *error)
{
    for (;;) {
        text_line line = {0};
        text->n_cells = 0;
        HR_TRY(next_line(text, &line, error));
        if (!line.start)
            return HEPRECO_OK;
        if (line.is_comment)
            continue;
        text->starts_with_quote = line.start[0] == '"';
        if (!split(text, line.start, line.bytes))
            return hr_cells_fail(text, error, "%s",
                                 text->n_cells > HR_MAX_CELLS ? "there are too many columns"
                                                              : "a quote is misplaced, or is not closed on this line");
        if (text->n_cells && (text->cells[0][0] || count_filled(text)))
            return HEPRECO_OK;
    }
}
