#include "io/plain_rows.h"

#include "io/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 18, CACHED_PIECES = 4, THREAD_PIECES = 32, FIRST_ROOM = 1024 };
enum { OVERLAP_BYTES = 1 << 12 }; /* before a piece, for the line that goes on into it and the one before that */

typedef struct {
    const hr_field *field; /* NULL if the cell is not read */
    bool is_key;           /* a change in it ends the event */
} cell_plan;

typedef struct {
    int64_t begin, end; /* places in the file */
    int64_t first_row, n_rows;
} plain_run;

/* The lines that end in one part of a block, which one thread parses. */
typedef struct {
    char **columns; /* by field */
    HR_LIST(plain_run) runs;
    int64_t n_rows, row_room;
} piece;

struct hr_plain_rows {
    hr_sheet *sheet;
    const hr_fields *fields;
    int last_key;        /* the place of that cell, or -1 */
    bool ends_cell[256]; /* by character */
    piece pieces[HR_MOST_WORKERS * THREAD_PIECES];
    int n_pieces, next_piece;
    int64_t next_run;
    int64_t begin, end; /* of the block, in the file */
    bool has_values;    /* else the runs were found only to pass over them */
    char mark;          /* that their numbers may have */
    cell_plan cells[];
};

hr_plain_rows *hr_plain_rows_create(hr_sheet *sheet, const hr_fields *fields)
{
    hr_plain_rows *plain = calloc(1, sizeof *plain + sizeof *plain->cells * (size_t)fields->names.n);
    if (!plain)
        return NULL;
    plain->sheet = sheet;
    plain->fields = fields;
    plain->last_key = -1;
    for (const hr_field *field = fields->at; field < fields->at + fields->n; field++)
        plain->cells[field->cell].field = field;
    for (int cell = 0; cell < fields->names.n; cell++) {
        plain->cells[cell].is_key = cell == fields->event.cell || fields->is_constant[cell];
        plain->last_key = plain->cells[cell].is_key ? cell : plain->last_key;
    }
    const char stops[] = {sheet->separator, '\n', '\r', '"', '\0'};
    for (int i = 0; i < HR_COUNT(stops); i++)
        plain->ends_cell[(unsigned char)stops[i]] = true;
    return plain;
}

void hr_plain_rows_destroy(hr_plain_rows *plain)
{
    if (!plain)
        return;
    for (piece *part = plain->pieces; part < plain->pieces + HR_COUNT(plain->pieces); part++) {
        for (int f = 0; part->columns && f < plain->fields->n; f++)
            free(part->columns[f]);
        free((void *)part->columns);
        free(part->runs.at);
    }
    free(plain);
}

/* These return the end of the number, or NULL if it is not a plain one that fits. */

static const char *parse_real(const char *text, char mark, hepreco_type type, char *column, int64_t row)
{
    hr_decimal number;
    if (!(text = hr_scan_plain_number(text, mark, &number)))
        return NULL;
    if (type == HEPRECO_F32)
        return isinf(((float *)column)[row] = hr_decimal_float(&number)) ? NULL : text;
    return isinf(((double *)column)[row] = hr_decimal_double(&number)) ? NULL : text;
}

static const char *parse_integer(const char *text, hepreco_type type, char *column, int64_t row)
{
    bool is_negative = *text == '-';
    uint64_t size = 0;
    const char *first = text + is_negative, *end = hr_scan_digits(first, &size);
    if (end == first || end - first > HR_SAFE_DIGITS)
        return NULL;
    if (type == HEPRECO_I32 && size <= INT32_MAX)
        ((int32_t *)column)[row] = is_negative ? -(int32_t)size : (int32_t)size;
    else if (type == HEPRECO_U16 && size <= UINT16_MAX && !is_negative)
        ((uint16_t *)column)[row] = (uint16_t)size;
    else if (type == HEPRECO_U32 && size <= UINT32_MAX && !is_negative)
        ((uint32_t *)column)[row] = (uint32_t)size;
    else if (!hr_store_value(column, type, row, is_negative ? -(long double)size : (long double)size))
        return NULL;
    return end;
}

/* Whether the cell from `cell` to its separator at `end` is also at `other`, which is earlier in the text. */
static bool is_same_cell(const char *cell, const char *end, const char *other)
{
    while (cell <= end && *cell == *other)
        cell++, other++;
    return cell > end;
}

/* Stores a line as the piece's next row, and returns the start of the next line; NULL if it is not well formed.
 * `keys` are the key cells of the line before, and become this line's. */
static const char *parse_line(const hr_plain_rows *plain, const piece *part, const char *text, const char **keys,
                              bool *is_same_event)
{
    int last = plain->fields->names.n - 1, last_parsed = plain->has_values ? last : plain->last_key;
    char separator = plain->sheet->separator;
    if (*text == '#' || *text == ' ' || *text == '\t') /* a comment, perhaps */
        return NULL;
    for (int c = 0; c <= last_parsed; c++) {
        const hr_field *field = plain->has_values ? plain->cells[c].field : NULL;
        const char *cell = text;
        if (field) {
            char *column = part->columns[field - plain->fields->at];
            text = hr_is_real(field->spec.type) ? parse_real(text, plain->mark, field->spec.type, column, part->n_rows)
                                                : parse_integer(text, field->spec.type, column, part->n_rows);
        } else {
            while (!plain->ends_cell[(unsigned char)*text])
                text++;
        }
        if (!text || (c < last && *text != separator))
            return NULL;
        text += c < last;
        if (plain->cells[c].is_key) {
            *is_same_event = *is_same_event && is_same_cell(cell, text - (c < last), *keys);
            *keys++ = cell;
        }
    }
    if (last_parsed < last)
        text += strcspn(text, "\n\r\"");
    text += *text == '\r';
    return *text == '\n' ? text + 1 : NULL;
}

static bool grow_rows(const hr_fields *fields, piece *part)
{
    if (!part->columns && !(part->columns = (char **)calloc((size_t)fields->n + 1, sizeof *part->columns)))
        return false;
    int64_t room = 2 * part->n_rows + FIRST_ROOM;
    for (int f = 0; f < fields->n; f++) {
        char *more = reallocarray(part->columns[f], (size_t)room, hr_type_bytes(fields->at[f].spec.type));
        if (!more)
            return false;
        part->columns[f] = more;
    }
    part->row_room = room;
    return true;
}

/* Makes the line between these places of the file the last of a run. */
static bool add_row(piece *part, int64_t begin, int64_t end)
{
    bool goes_on = part->runs.n && part->runs.at[part->runs.n - 1].end == begin;
    if (!goes_on && !hr_append(&part->runs, (plain_run){.begin = begin, .first_row = part->n_rows}))
        return false;
    part->runs.at[part->runs.n - 1].end = end;
    part->runs.at[part->runs.n - 1].n_rows++;
    part->n_rows++;
    return true;
}

/* The text has whole lines, and is from that place in the file. */
static void parse_lines(const hr_plain_rows *plain, piece *part, const char *text, const char *end, int64_t place)
{
    const char *keys[HR_MAX_CELLS];
    bool has_keys = false;
    for (const char *line = text, *next; line < end; line = next) {
        if (plain->has_values && part->n_rows == part->row_room && !grow_rows(plain->fields, part))
            return;
        bool is_same_event = has_keys;
        next = parse_line(plain, part, line, keys, &is_same_event);
        has_keys = next;
        if (!next)
            next = (const char *)rawmemchr(line, '\n') + 1;
        else if (is_same_event && !add_row(part, place + (line - text), place + (next - text)))
            return;
    }
}

/* The start of the line that has the byte `within`, unless `text`, which starts a line, is later. */
static const char *start_of_line(const char *text, const char *within)
{
    const char *before = within > text ? memrchr(text, '\n', (size_t)(within - text)) : NULL;
    return before ? before + 1 : text;
}

/* Each thread reads its own piece of a plain file, which then stays in its cache. What it cannot read, or has no memory
 * for, is left to csv_reader.c. */
static void parse_piece(void *context, int64_t i)
{
    hr_plain_rows *plain = context;
    const hr_input *input = &plain->sheet->input;
    int64_t first = plain->begin + i * PIECE_BYTES, place = i ? first - OVERLAP_BYTES : first;
    size_t n = (size_t)((plain->end - first < PIECE_BYTES ? plain->end : first + PIECE_BYTES) - place);
    char *copy = input->plain_bytes ? malloc(n + HR_SCAN_SLACK) : NULL;
    const char *text = input->plain_bytes ? NULL : input->buffer.at + (place - input->n_dropped);
    if (copy && !hr_read_at(fileno(input->file), copy, n, place)) {
        memset(copy + n, 0, HR_SCAN_SLACK);
        text = copy;
    }
    piece own = plain->pieces[i]; /* neighbours share a cache line */
    own.n_rows = own.runs.n = 0;
    const char *last = text ? memrchr(text, '\n', n) : NULL, *begin = text;
    if (last && i) { /* it starts a line early, to learn that line's keys */
        begin = (const char *)rawmemchr(text, '\n') + 1;
        begin = start_of_line(begin, start_of_line(begin, text + OVERLAP_BYTES) - 1);
    }
    if (last)
        parse_lines(plain, &own, begin, last + 1, place + (begin - text));
    plain->pieces[i] = own;
    free(copy);
}

static hepreco_status parse_block(hr_plain_rows *plain, hr_error *error)
{
    hr_input *input = &plain->sheet->input;
    int64_t each = input->plain_bytes ? THREAD_PIECES : CACHED_PIECES; /* other files are buffered, and slow to come */
    int64_t most = PIECE_BYTES * (CACHED_PIECES + (hr_ready_workers(plain->fields->workers) - 1) * each);
    if (!input->plain_bytes)
        HR_TRY(hr_input_fill(input, most, error));
    plain->begin = hr_input_position(input);
    int64_t left = input->plain_bytes ? input->plain_bytes - plain->begin : hr_input_unread(input);
    plain->end = plain->begin + (left < most ? left : most);
    plain->n_pieces = (int)((plain->end - plain->begin + PIECE_BYTES - 1) / PIECE_BYTES);
    plain->next_run = plain->next_piece = 0;
    hr_share_work(plain->fields->workers, plain->n_pieces, parse_piece, plain);
    return HEPRECO_OK;
}

/* The run that starts at this place, or NULL. Those before it are dropped. */
static const plain_run *find_run(hr_plain_rows *plain, int64_t place)
{
    for (; plain->next_piece < plain->n_pieces; plain->next_piece++, plain->next_run = 0) {
        const piece *part = &plain->pieces[plain->next_piece];
        for (; plain->next_run < part->runs.n; plain->next_run++)
            if (part->runs.at[plain->next_run].begin >= place)
                return part->runs.at[plain->next_run].begin == place ? &part->runs.at[plain->next_run] : NULL;
    }
    return NULL;
}

static hepreco_status append_run(const hr_plain_rows *plain, const plain_run *run, hr_frame *frame, hr_error *error)
{
    int64_t first = frame->table.n_rows;
    HR_TRY(hr_frame_grow(frame, run->n_rows, error));
    for (int f = 0; f < plain->fields->n; f++) {
        const hr_field *field = &plain->fields->at[f];
        const char *values = plain->pieces[plain->next_piece].columns[f];
        HR_TRY(hr_frame_copy(frame, field->column, first,
                             values + hr_type_bytes(field->spec.type) * (size_t)run->first_row, run->n_rows, error));
    }
    return hr_frame_number_lines(frame, plain->sheet->n_lines + 1, run->n_rows, error);
}

hepreco_status hr_take_plain_rows(hr_plain_rows *plain, char mark, hr_frame *frame, bool stores, hr_error *error)
{
    hr_sheet *sheet = plain->sheet;
    hr_input *input = &sheet->input;
    mark = (char)(mark == sheet->separator ? 0 : mark); /* such numbers are in quotes */
    if (hr_input_position(input) >= plain->end || (stores && (!plain->has_values || mark != plain->mark))) {
        plain->mark = mark;
        plain->has_values = stores;
        HR_TRY(hr_frame_complete(frame, error));
        HR_TRY(parse_block(plain, error));
    }
    for (const plain_run *run; (run = find_run(plain, hr_input_position(input))); sheet->n_lines += run->n_rows) {
        if (stores)
            HR_TRY(append_run(plain, run, frame, error));
        HR_TRY(hr_input_skip(input, run->end - run->begin, error));
    }
    return HEPRECO_OK;
}
