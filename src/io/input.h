/* The bytes of a file or of standard input, unpacked if they are gzipped. */
#ifndef HR_INPUT_H
#define HR_INPUT_H

#include "io/workers.h"

typedef struct hr_input hr_input;

/* The path "-" is standard input. `*input` is NULL on failure. */
hepreco_status hr_input_open(hr_input **input, const char *path, hr_error *error);
void hr_input_close(hr_input *input);

/* The path, or "standard input". Messages start with it. */
const char *hr_input_name(const hr_input *input);

/* Gets fewer bytes only at the end of a whole file: packed data that is cut off or damaged is an error. */
hepreco_status hr_input_read(hr_input *input, void *to, size_t wanted, size_t *got, hr_error *error);

/* Lets them share each large read of a plain file. */
void hr_input_use_workers(hr_input *input, hr_workers *workers);

/* Passes over bytes, without reading them where the file allows that. The next read shows if it has ended. */
hepreco_status hr_input_skip(hr_input *input, size_t bytes, hr_error *error);

/* The bytes that were read or passed over. */
int64_t hr_input_position(const hr_input *input);

#endif
