#include "core/json_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20 };

hepreco_status hr_parse_json(const char *name, const char *text, size_t bytes, json_t **root, hr_error *error)
{
    if (bytes > MAX_FILE_BYTES)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is larger than %d MiB", name, MAX_FILE_BYTES >> 20);
    if (memchr(text, '\0', bytes))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is UTF-16 text or binary data; it must be JSON in UTF-8", name);
    size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; /* Windows editors add it */
    json_error_t fault;
    errno = 0;
    *root = json_loadb(text + mark, bytes - mark, JSON_REJECT_DUPLICATES, &fault);
    if (*root)
        return HEPRECO_OK;
    /* Jansson blames the text for most of its failed allocations. */
    if (errno == ENOMEM || !fault.text[0] || json_error_code(&fault) == json_error_out_of_memory)
        return hr_out_of_memory(error);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %d: %s%s", name, fault.line, fault.text,
                   json_error_code(&fault) == json_error_invalid_utf8 ? " (the file must be UTF-8)"
                   : json_error_code(&fault) == json_error_invalid_syntax
                       ? " (JSON has no comments, single quotes, decimal commas, or comma before a closing bracket)"
                       : "");
}

hepreco_status hr_read_json(const char *name, FILE *file, json_t **root, hr_error *error)
{
    char *text = malloc(MAX_FILE_BYTES + 1);
    size_t bytes = text ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    hepreco_status status = !text          ? hr_out_of_memory(error)
                            : ferror(file) ? hr_fail(error, errno == EISDIR ? HEPRECO_ERR_INPUT : HEPRECO_ERR_SYSTEM,
                                                     "cannot read %s: %s", name, strerror(errno))
                                           : hr_parse_json(name, text, bytes, root, error);
    free(text);
    fclose(file);
    return status;
}
