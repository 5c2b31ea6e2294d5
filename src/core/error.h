/* A status with its message. */
#ifndef HR_ERROR_H
#define HR_ERROR_H

#include "hepreco.h"

enum { HR_MESSAGE_BYTES = 640 };

typedef struct {
    hepreco_status status;
    char message[HR_MESSAGE_BYTES];
    const char *table; /* NULL, or the input table whose `row` is at fault */
    int64_t row;
} hr_error;

/* Records the failure and returns `status`. */
__attribute__((format(printf, 3, 4))) hepreco_status hr_fail(hr_error *error, hepreco_status status, const char *format,
                                                             ...);

/* Puts "<place>: " before the message, and returns the status. */
__attribute__((format(printf, 2, 3))) hepreco_status hr_locate(hr_error *error, const char *format, ...);

static inline hepreco_status hr_out_of_memory(hr_error *error)
{
    hr_fail(error, HEPRECO_ERR_MEMORY, "out of memory");
    return HEPRECO_ERR_MEMORY;
}

#define HR_TRY(call)                                                                                                   \
    do {                                                                                                               \
        hepreco_status hr_status_ = (call);                                                                            \
        if (hr_status_ != HEPRECO_OK)                                                                                  \
            return hr_status_;                                                                                         \
    } while (0)

#define HR_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
