/* Values of any column type. */
#include "core/table.h"

#include <math.h>
#include <string.h>

/* type, C type, least value, greatest value */
#define INTEGER_TYPES(X)                                                                                               \
    X(HEPRECO_I8, int8_t, INT8_MIN, INT8_MAX)                                                                          \
    X(HEPRECO_U8, uint8_t, 0, UINT8_MAX)                                                                               \
    X(HEPRECO_I16, int16_t, INT16_MIN, INT16_MAX)                                                                      \
    X(HEPRECO_U16, uint16_t, 0, UINT16_MAX)                                                                            \
    X(HEPRECO_I32, int32_t, INT32_MIN, INT32_MAX)                                                                      \
    X(HEPRECO_U32, uint32_t, 0, UINT32_MAX)                                                                            \
    X(HEPRECO_I64, int64_t, INT64_MIN, INT64_MAX)                                                                      \
    X(HEPRECO_U64, uint64_t, 0, UINT64_MAX)

#define ALL_TYPES(X) INTEGER_TYPES(X) X(HEPRECO_F32, float, 0, 0) X(HEPRECO_F64, double, 0, 0)

size_t hr_type_bytes(hepreco_type type)
{
#define SIZE(tag, c_type, least, greatest) [tag] = sizeof(c_type),
    static const size_t bytes[] = {ALL_TYPES(SIZE)};
    return bytes[type];
}

long double hr_column_value(const hepreco_column *column, int64_t index)
{
    const char *place = (const char *)column->data + column->stride * (size_t)index;
#define LOAD(tag, c_type, least, greatest)                                                                             \
    case tag: {                                                                                                        \
        c_type value;                                                                                                  \
        memcpy(&value, place, sizeof value);                                                                           \
        return (long double)value;                                                                                     \
    }
    switch (column->type) {
        ALL_TYPES(LOAD)
    }
    return 0;
}

bool hr_store_value(void *array, hepreco_type type, int64_t index, long double value)
{
#define STORE(tag, c_type, least, greatest)                                                                            \
    case tag:                                                                                                          \
        if (!(value >= (least) && value <= (greatest)))                                                                \
            return false;                                                                                              \
        return (((c_type *)array)[index] = (c_type)value) == value;
    switch (type) {
        INTEGER_TYPES(STORE)
    case HEPRECO_F32:
        ((float *)array)[index] = (float)value;
        return !isinf(((float *)array)[index]) || isinf(value);
    case HEPRECO_F64:
        ((double *)array)[index] = (double)value;
        break;
    }
    return true;
}

/* These two take the types that NumPy and pandas choose. They return false if some value may not have fitted. */
static bool narrow_reals(float *to, const char *from, size_t stride, size_t n)
{
    int has_infinity = 0;
    for (size_t i = 0; i < n; i++) {
        double value;
        memcpy(&value, from + stride * i, sizeof value);
        to[i] = (float)value;
        has_infinity |= fabsf(to[i]) == INFINITY;
    }
    return !has_infinity;
}

static bool narrow_integers(int32_t *to, const char *from, size_t stride, size_t n)
{
    uint64_t lost_bits = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t value;
        memcpy(&value, from + stride * i, sizeof value);
        to[i] = (int32_t)value;
        lost_bits |= (value + 0x80000000U) >> 32;
    }
    return !lost_bits;
}

int64_t hr_convert(void *to, hepreco_type type, const hepreco_column *from, int64_t first, int64_t n)
{
    if (n == 0)
        return 0;
    size_t bytes = hr_type_bytes(type);
    const char *source = (const char *)from->data + from->stride * (size_t)first;
    if (type == HEPRECO_F32 && from->type == HEPRECO_F64 && narrow_reals(to, source, from->stride, (size_t)n))
        return n;
    if (type == HEPRECO_I32 && from->type == HEPRECO_I64 && narrow_integers(to, source, from->stride, (size_t)n))
        return n;
    if (type == from->type && from->stride == bytes) {
        memcpy(to, source, bytes * (size_t)n);
    } else if (type == from->type && bytes == 4) { /* a member of the caller's structs */
        for (size_t i = 0; i < (size_t)n; i++)
            memcpy((char *)to + 4 * i, source + from->stride * i, 4);
    } else {
        for (int64_t i = 0; i < n; i++)
            if (!hr_store_value(to, type, i, hr_column_value(from, first + i)))
                return i;
    }
    return n;
}
