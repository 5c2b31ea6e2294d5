/* A table as an Arrow stream. A consumer may move any child out of its parent and release it later, so each array
 * holds a share of the table. */
#include "core/table.h"
#include "hepreco/arrow.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    atomic_int n_shares;
    const hepreco_table *table;
    bool adds_events, is_read;
    void (*release)(void *owner);
    void *owner;
} loan;

/* What an ArrowArray points to. */
typedef struct {
    loan *loan;
    const void *buffers[3];
    void *own; /* NULL, or memory that the table does not have */
    struct ArrowArray dictionary, children[];
} array_parts;

typedef struct {
    struct ArrowSchema dictionary, children[];
} schema_parts;

static const hepreco_column event_column = {.name = "event", .type = HEPRECO_I64};

static void give_back(loan *table)
{
    if (atomic_fetch_sub(&table->n_shares, 1) > 1)
        return;
    if (table->release)
        table->release(table->owner);
    free(table);
}

static void release_schema(struct ArrowSchema *schema)
{
    schema_parts *parts = schema->private_data;
    for (int64_t i = 0; parts && i <= schema->n_children; i++) {
        struct ArrowSchema *inner = i ? &parts->children[i - 1] : &parts->dictionary;
        if (inner->release)
            inner->release(inner);
    }
    free(parts);
    free((void *)schema->name);
    free((void *)schema->children);
    schema->release = NULL;
}

static bool open_schema(struct ArrowSchema *schema, const char *format, const char *name, int n_children)
{
    schema_parts *parts = calloc(1, sizeof *parts + sizeof *schema * (size_t)n_children);
    *schema = (struct ArrowSchema){.format = format,
                                   .name = strdup(name),
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .n_children = n_children,
                                   .children = (struct ArrowSchema **)calloc((size_t)n_children + 1, sizeof(void *)),
                                   .release = release_schema,
                                   .private_data = parts};
    for (int i = 0; parts && schema->children && i < n_children; i++)
        schema->children[i] = &parts->children[i];
    return parts && schema->name && schema->children;
}

static bool describe_column(struct ArrowSchema *schema, const hepreco_column *column)
{
    static const char *const formats[] = {"c", "C", "s", "S", "i", "I", "l", "L", "f", "g"}; /* by hepreco_type */
    if (column->offsets)
        return open_schema(schema, "+L", column->name, 1) &&
               open_schema(schema->children[0], formats[column->type], "item", 0);
    if (!open_schema(schema, formats[column->type], column->name, 0))
        return false;
    if (!column->labels)
        return true;
    schema->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    schema->dictionary = &((schema_parts *)schema->private_data)->dictionary;
    return open_schema(schema->dictionary, "u", "", 0);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    const loan *lent = stream->private_data;
    int first = lent->adds_events, n = first + lent->table->n_columns;
    bool is_whole = open_schema(schema, "+s", "", n);
    for (int c = 0; is_whole && c < n; c++)
        is_whole = describe_column(schema->children[c], c < first ? &event_column : &lent->table->columns[c - first]);
    if (!is_whole)
        release_schema(schema);
    return is_whole ? 0 : ENOMEM;
}

static void release_array(struct ArrowArray *array)
{
    array_parts *parts = array->private_data;
    for (int64_t i = 0; i <= array->n_children; i++) {
        struct ArrowArray *inner = i ? &parts->children[i - 1] : &parts->dictionary;
        if (inner->release)
            inner->release(inner);
    }
    give_back(parts->loan);
    free(parts->own);
    free(parts);
    free((void *)array->children);
    array->release = NULL;
}

/* `values` is the buffer after that of the nulls. NULL if memory has run out. */
static array_parts *open_array(struct ArrowArray *array, loan *lent, int64_t length, const void *values, int n_children)
{
    static const int64_t nothing; /* some consumers refuse a null buffer, even an empty one */
    array_parts *parts = calloc(1, sizeof *parts + sizeof *array * (size_t)n_children);
    struct ArrowArray **children = (struct ArrowArray **)calloc((size_t)n_children + 1, sizeof(void *));
    if (!parts || !children) {
        free(parts);
        free((void *)children);
        return NULL;
    }
    for (int i = 0; i < n_children; i++)
        children[i] = &parts->children[i];
    atomic_fetch_add(&lent->n_shares, 1);
    parts->loan = lent;
    parts->buffers[1] = values ? values : &nothing;
    *array = (struct ArrowArray){.length = length,
                                 .n_buffers = 2,
                                 .n_children = n_children,
                                 .buffers = parts->buffers,
                                 .children = children,
                                 .release = release_array,
                                 .private_data = parts};
    return parts;
}

static bool lend_labels(struct ArrowArray *array, loan *lent, const char *const *labels)
{
    size_t n = 0, bytes = 0;
    for (; labels[n]; n++)
        bytes += strlen(labels[n]);
    array_parts *parts = open_array(array, lent, (int64_t)n, NULL, 0);
    if (!parts || !(parts->own = calloc(1, sizeof(int32_t) * (n + 1) + bytes + 1)))
        return false;
    int32_t *offsets = parts->own;
    char *text = (char *)(offsets + n + 1);
    for (size_t i = 0; i < n; i++)
        offsets[i + 1] = (int32_t)(stpcpy(text + offsets[i], labels[i]) - text);
    array->n_buffers = 3;
    parts->buffers[1] = offsets;
    parts->buffers[2] = text;
    return true;
}

static bool lend_column(struct ArrowArray *array, loan *lent, const hepreco_column *column)
{
    int64_t n = lent->table->n_rows;
    if (column->offsets)
        return open_array(array, lent, n, column->offsets, 1) &&
               open_array(array->children[0], lent, column->offsets[n], column->data, 0);
    array_parts *parts = open_array(array, lent, n, column->data, 0);
    if (!parts || !column->labels)
        return parts;
    array->dictionary = &parts->dictionary;
    return lend_labels(array->dictionary, lent, column->labels);
}

static bool number_rows(struct ArrowArray *array, loan *lent)
{
    const hepreco_table *table = lent->table;
    array_parts *parts = open_array(array, lent, table->n_rows, NULL, 0);
    if (!parts || !(parts->buffers[1] = parts->own = calloc((size_t)table->n_rows + 1, sizeof(int64_t))))
        return false;
    for (int64_t event = 0; event < table->n_events; event++)
        for (int64_t row = table->offsets[event]; row < table->offsets[event + 1]; row++)
            ((int64_t *)parts->own)[row] = hepreco_table_event_number(table, event);
    return true;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    loan *lent = stream->private_data;
    batch->release = NULL;
    if (lent->is_read)
        return 0;
    int first = lent->adds_events, n = first + lent->table->n_columns;
    if (!open_array(batch, lent, lent->table->n_rows, NULL, n))
        return ENOMEM;
    batch->n_buffers = 1;
    bool is_whole = !lent->adds_events || number_rows(batch->children[0], lent);
    for (int c = first; is_whole && c < n; c++)
        is_whole = lend_column(batch->children[c], lent, &lent->table->columns[c - first]);
    if (!is_whole)
        release_array(batch);
    lent->is_read = is_whole;
    return is_whole ? 0 : ENOMEM;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream)
{
    give_back(stream->private_data);
    stream->release = NULL;
}

hepreco_status hepreco_table_to_arrow(const hepreco_table *table, struct ArrowArrayStream *stream,
                                      void (*release)(void *owner), void *owner)
{
    if (!table || !stream)
        return HEPRECO_ERR_USAGE;
    for (int c = 0; c < table->n_columns; c++)
        if (table->columns[c].device != HEPRECO_HOST ||
            table->columns[c].stride != hr_type_bytes(table->columns[c].type))
            return HEPRECO_ERR_USAGE;
    loan *lent = malloc(sizeof *lent);
    if (!lent)
        return HEPRECO_ERR_MEMORY;
    bool adds_events = !hepreco_table_column(table, "event") && (table->numbers || table->n_events != 1);
    *lent = (loan){.n_shares = 1, .table = table, .adds_events = adds_events, .release = release, .owner = owner};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, lent};
    return HEPRECO_OK;
}
