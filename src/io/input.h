/* The bytes of a file or of standard input, unpacked if they are gzipped, in a buffer that moves along them. */
#ifndef HR_INPUT_H
#define HR_INPUT_H

#include "core/list.h"
#include "io/workers.h"

#include <stdio.h>

typedef struct {
    char *name;           /* the path, or "standard input". Messages start with it */
    HR_LIST(char) buffer; /* zeros follow its bytes, so that text can be scanned past its end */
    int64_t next;         /* the first byte there that is unread; the caller moves it on */
    int64_t n_dropped;    /* bytes of the file before the buffer */
    bool is_exhausted;    /* the buffer ends where the file does */
    hr_workers *workers;  /* NULL, or those who share each large read of a plain file */

    FILE *file;
    int64_t plain_bytes; /* the file's size, if it can be read at any place; else 0 */
    struct hr_unpacker *unpacker;
} hr_input;

/* The path "-" is standard input. Close it in any case. */
hepreco_status hr_input_open(hr_input *input, const char *path, hr_error *error);
void hr_input_close(hr_input *input);

/* Opens a file, and reads it to its end or until the buffer has more than `most_bytes`. */
hepreco_status hr_input_load(hr_input *input, const char *path, int64_t most_bytes, hr_error *error);

/* Reads on until so many bytes are unread, or the rest of the file. That may move them. Packed data that is cut off or
 * damaged is an error. */
hepreco_status hr_input_fill(hr_input *input, int64_t bytes, hr_error *error);

/* Passes over bytes, without reading them where the file allows that. The next read shows if it has ended. */
hepreco_status hr_input_skip(hr_input *input, int64_t bytes, hr_error *error);

static inline char *hr_input_next(const hr_input *input) { return input->buffer.at + input->next; }
static inline int64_t hr_input_unread(const hr_input *input) { return input->buffer.n - input->next; }

/* Where the next byte is in the unpacked file. */
static inline int64_t hr_input_position(const hr_input *input) { return input->n_dropped + input->next; }

#endif
