/* An array that grows. All zero, it is empty; free(list.at) ends it. */
#ifndef HR_CORE_LIST_H
#define HR_CORE_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HR_LIST(type)                                                                                                  \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        int64_t n, room;                                                                                               \
    }

/* Makes room for n items in all. False if the memory has run out. */
#define hr_reserve(list, n) hr_reserve_bytes((void *)&(list)->at, &(list)->room, n, sizeof *(list)->at)
#define hr_append(list, ...)                                                                                           \
    (hr_reserve(list, (list)->n + 1) && ((list)->at[(list)->n] = (__VA_ARGS__), (list)->n += 1, true))

/* qsort and bsearch, which may not be given the NULL of an empty list. */
#define hr_sort_list(list, compare)                                                                                    \
    ((list)->n ? qsort((list)->at, (size_t)(list)->n, sizeof *(list)->at, compare) : (void)0)
#define hr_search_list(list, key, compare)                                                                             \
    ((list)->n ? bsearch(key, (list)->at, (size_t)(list)->n, sizeof *(list)->at, compare) : NULL)

static inline bool hr_reserve_bytes(void *pointer, int64_t *room, int64_t n, size_t item_bytes)
{
    if (n <= *room && *room > 0)
        return true;
    void *items;
    memcpy((void *)&items, pointer, sizeof items);
    int64_t new_room = n + n / 2 + 16;
    items = reallocarray(items, (size_t)new_room, item_bytes);
    if (!items)
        return false;
    memcpy(pointer, (const void *)&items, sizeof items);
    *room = new_room;
    return true;
}

/* For qsort and bsearch: these order numbers, or structs that start with them. */

#define HR_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline int hr_by_int32(const void *a, const void *b)
{
    return HR_ORDER(*(const int32_t *)a, *(const int32_t *)b);
}
static inline int hr_by_int64(const void *a, const void *b)
{
    return HR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}
static inline int hr_by_float(const void *a, const void *b) { return HR_ORDER(*(const float *)a, *(const float *)b); }

static inline int hr_by_two_int64s(const void *a, const void *b)
{
    int order = hr_by_int64(a, b);
    return order ? order : hr_by_int64((const int64_t *)a + 1, (const int64_t *)b + 1);
}

#endif
