#include "core/arena.h"

#include "core/job_limits.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* AddressSanitizer sees only whole blocks, unless it is told which parts are not taken. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)(memory), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)(memory), (void)(bytes))
#endif

struct hr_block {
    hr_block *next;
    char *memory;
    size_t bytes;
};

enum { LEAST_BLOCK = 1 << 16, LARGEST_SPARE = 1 << 27 };

/* A job's limit also has to hold the inputs, the outputs and the program, and to pass it is fatal. */
size_t hr_usable_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(0.75 * physical, 0.5 * hr_job_memory());
}

static void note_shortage(const hr_allocator *allocator, hr_shortage shortage)
{
    if (allocator->budget)
        __atomic_store_n(&allocator->budget->shortage, shortage, __ATOMIC_RELAXED);
}

/* Forbids the block's bytes from `used` on. */
static void poison(const hr_allocator *allocator, const hr_block *block, size_t used)
{
    if (!allocator->allocate || allocator->device == HEPRECO_HOST)
        ASAN_POISON_MEMORY_REGION(block->memory + used, block->bytes - used);
}

static void unpoison(const hr_allocator *allocator, const char *memory, size_t bytes)
{
    if (!allocator->allocate || allocator->device == HEPRECO_HOST)
        ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

static bool charge(const hr_allocator *allocator, size_t bytes)
{
    hr_budget *budget = allocator->budget;
    if (!budget)
        return true;
    size_t limit = budget->limit ? budget->limit : budget->ceiling;
    if (allocator->is_working && __atomic_add_fetch(&budget->working, bytes, __ATOMIC_RELAXED) > limit && limit) {
        __atomic_sub_fetch(&budget->working, bytes, __ATOMIC_RELAXED);
        note_shortage(allocator, HR_PAST_LIMIT);
        return false;
    }
    size_t held = __atomic_add_fetch(&budget->held, bytes, __ATOMIC_RELAXED);
    size_t peak = __atomic_load_n(&budget->peak, __ATOMIC_RELAXED);
    while (held > peak)
        if (__atomic_compare_exchange_n(&budget->peak, &peak, held, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
    return true;
}

static void refund(const hr_allocator *allocator, size_t bytes)
{
    if (!allocator->budget)
        return;
    __atomic_sub_fetch(&allocator->budget->held, bytes, __ATOMIC_RELAXED);
    if (allocator->is_working)
        __atomic_sub_fetch(&allocator->budget->working, bytes, __ATOMIC_RELAXED);
}

static hr_block *new_block(const hr_allocator *allocator, size_t bytes)
{
    if (!charge(allocator, bytes))
        return NULL;
    hr_block *block = calloc(1, sizeof *block);
    if (block)
        block->memory = allocator->allocate ? allocator->allocate(allocator->context, bytes, allocator->device)
                                            : aligned_alloc(HR_ALIGNMENT, bytes);
    if (!block || !block->memory) {
        refund(allocator, bytes);
        note_shortage(allocator, HR_ALLOCATOR_FAILED);
        free(block);
        return NULL;
    }
    block->bytes = bytes;
    poison(allocator, block, 0);
    return block;
}

static void free_block(const hr_allocator *allocator, hr_block *block)
{
    unpoison(allocator, block->memory, block->bytes);
    if (allocator->allocate)
        allocator->release(allocator->context, block->memory, allocator->device);
    else
        free(block->memory);
    refund(allocator, block->bytes);
    free(block);
}

static void free_blocks(const hr_allocator *allocator, hr_block **link)
{
    while (*link) {
        hr_block *block = *link;
        *link = block->next;
        free_block(allocator, block);
    }
}

/* Blocks grow with the arena, so there are few. Under a limit they are tight, so that the limit means what it says. */
static size_t block_bytes(const hr_arena *arena, size_t needed)
{
    if (arena->allocator.is_working && arena->allocator.budget && arena->allocator.budget->limit)
        return needed > LEAST_BLOCK ? needed : LEAST_BLOCK;
    if (!arena->first && needed < arena->expected)
        return arena->expected;
    size_t held = LEAST_BLOCK;
    for (const hr_block *block = arena->first; block; block = block->next)
        held += block->bytes / 2;
    size_t spare = held > needed / 4 ? held : needed / 4;
    return hr_padded(needed + (spare < LARGEST_SPARE ? spare : LARGEST_SPARE));
}

void *hr_arena_take(hr_arena *arena, size_t bytes)
{
    if (bytes > SIZE_MAX / 4)
        return NULL;
    bytes = hr_padded(bytes);
    if (!arena->current || arena->current->bytes - arena->used < bytes) {
        hr_block **link = arena->current ? &arena->current->next : &arena->first;
        if (*link && (*link)->bytes < bytes)
            free_blocks(&arena->allocator, link);
        if (!*link)
            *link = new_block(&arena->allocator, block_bytes(arena, bytes));
        if (!*link)
            return NULL;
        arena->current = *link;
        arena->used = 0;
    }
    unpoison(&arena->allocator, arena->current->memory + arena->used, bytes);
    arena->used += bytes;
    return arena->current->memory + (arena->used - bytes);
}

void hr_arena_rewind(hr_arena *arena, hr_mark mark)
{
    for (const hr_block *block = mark.block ? mark.block : arena->first; block; block = block->next)
        poison(&arena->allocator, block, block == mark.block ? mark.used : 0);
    arena->current = mark.block;
    arena->used = mark.used;
}

size_t hr_arena_taken(const hr_arena *arena)
{
    size_t taken = arena->used;
    for (const hr_block *full = arena->first; arena->current && full != arena->current; full = full->next)
        taken += full->bytes;
    return taken;
}

size_t hr_arena_room(const hr_arena *arena)
{
    const hr_budget *budget = arena->allocator.budget;
    if (!budget || !budget->limit || !arena->allocator.is_working)
        return SIZE_MAX;
    size_t working = __atomic_load_n(&budget->working, __ATOMIC_RELAXED);
    size_t room = working < budget->limit ? budget->limit - working : 0;
    for (const hr_block *idle = arena->current ? arena->current->next : arena->first; idle; idle = idle->next)
        room += idle->bytes;
    return room;
}

void hr_arena_trim(hr_arena *arena)
{
    free_blocks(&arena->allocator, arena->current ? &arena->current->next : &arena->first);
}

void hr_arena_free(hr_arena *arena)
{
    free_blocks(&arena->allocator, &arena->first);
    hr_arena_clear(arena);
}

void hr_arena_disown(hr_arena *arena)
{
    for (const hr_block *block = arena->first; block; block = block->next)
        refund(&arena->allocator, block->bytes);
    arena->allocator.budget = NULL;
}
