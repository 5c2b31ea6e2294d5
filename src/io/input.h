/* The bytes of a file or of standard input, unpacked if they are gzipped. */
#ifndef HR_INPUT_H
#define HR_INPUT_H

#include "core/error.h"

typedef struct hr_input hr_input;

/* The path "-" is standard input. `*input` is NULL on failure. */
hepreco_status hr_input_open(hr_input **input, const char *path, hr_error *error);
void hr_input_close(hr_input *input);

/* The path, or "standard input". Messages start with it. */
const char *hr_input_name(const hr_input *input);

/* Gets fewer bytes only at the end of a whole file: packed data that is cut off or damaged is an error. */
hepreco_status hr_input_read(hr_input *input, void *to, size_t wanted, size_t *got, hr_error *error);

#endif
