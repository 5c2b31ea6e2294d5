/* What the libFuzzer targets share. A target aborts when a promise is broken; the sanitizers see to the rest. */
#ifndef HR_FUZZ_H
#define HR_FUZZ_H

#include "core/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs("broken: " #condition "\n", stderr), abort()))

/* The path of a file in memory that holds these bytes until the next call. */
static inline const char *file_with(const void *data, size_t bytes)
{
    static char path[32];
    static int file = -1;
    if (file < 0)
        snprintf(path, sizeof path, "/dev/fd/%d", file = memfd_create("input", 0));
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, bytes, 0) == (ssize_t)bytes);
    return path;
}

/* Bad bytes are never the machine's fault, and always get a message. */
static inline void require_clear_verdict(hepreco_status status, const char *message)
{
    REQUIRE(status <= HEPRECO_ERR_REFUSED && (status == HEPRECO_OK || message[0]));
}

#endif
