/* Memory that is taken piece by piece and given back all at once. It is reused, so a steady run allocates nothing. */
#ifndef HR_ARENA_H
#define HR_ARENA_H

#include "hepreco.h"

#include <stdbool.h>
#include <string.h>

enum { HR_ALIGNMENT = 64 }; /* bytes; also the padding after each piece, so that a whole vector can be read there */

typedef enum { HR_NO_SHORTAGE, HR_PAST_LIMIT, HR_ALLOCATOR_FAILED } hr_shortage;

/* What the arenas of one chain hold. They may be in different threads. */
typedef struct {
    size_t limit;   /* the user's, on `working`; 0 for none */
    size_t ceiling; /* the machine's, where the user gives none; 0 for none. Nothing plans for it */
    size_t working, held, peak;
    hr_shortage shortage; /* why the last request failed */
} hr_budget;

typedef struct {
    hepreco_allocate_fn *allocate;
    hepreco_release_fn *release;
    void *context;
    int device;
    hr_budget *budget; /* may be NULL */
    bool is_working;   /* counts towards the budget's limit */
} hr_allocator;

typedef struct hr_block hr_block;

/* All zero, it is an empty arena on the C heap. */
typedef struct {
    hr_allocator allocator;
    hr_block *first, *current;
    size_t used;     /* of the current block */
    size_t expected; /* bytes that the first block should hold; 0 if not known */
} hr_arena;

typedef struct {
    hr_block *block;
    size_t used;
} hr_mark;

static inline size_t hr_padded(size_t bytes)
{
    return (bytes + 2 * (size_t)HR_ALIGNMENT - 1) / HR_ALIGNMENT * HR_ALIGNMENT;
}

/* Aligned, padded and not cleared. NULL if the memory or the budget has run out. */
void *hr_arena_take(hr_arena *arena, size_t bytes);

static inline void *hr_arena_zeros(hr_arena *arena, int64_t n, size_t item_bytes)
{
    void *memory = hr_arena_take(arena, (size_t)n * item_bytes);
    return memory ? memset(memory, 0, (size_t)n * item_bytes) : NULL;
}

static inline void *hr_arena_copy(hr_arena *arena, const void *items, size_t bytes)
{
    void *copy = hr_arena_take(arena, bytes);
    return copy && bytes ? memcpy(copy, items, bytes) : copy;
}

static inline hr_mark hr_arena_mark(const hr_arena *arena) { return (hr_mark){arena->current, arena->used}; }

/* Gives back all that was taken since the mark. */
void hr_arena_rewind(hr_arena *arena, hr_mark mark);

static inline void hr_arena_clear(hr_arena *arena) { hr_arena_rewind(arena, (hr_mark){0}); }

/* The bytes taken so far, with the unused ends of full blocks. */
size_t hr_arena_taken(const hr_arena *arena);

/* The bytes that could still be taken within the budget; SIZE_MAX if there is no limit. */
size_t hr_arena_room(const hr_arena *arena);

/* Returns the blocks that are not in use to their allocator. */
void hr_arena_trim(hr_arena *arena);

/* Returns the memory to its allocator. The arena stays usable. */
void hr_arena_free(hr_arena *arena);

/* Takes the arena off its budget, so that it may outlive that. */
void hr_arena_disown(hr_arena *arena);

/* Three quarters of the host's memory, or half of the job's limit if that is less. */
size_t hr_usable_memory(void);

#endif
