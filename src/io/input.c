/* zlib's own gzread would do, but that it drops in silence whatever follows a member and does not look like another. */
#include "io/input.h"

#include "io/files.h"
#include "io/number.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, MOST_AT_ONCE = 1 << 30, SHARE_BYTES = 1 << 18, ZEROS = 1 + HR_SCAN_SLACK };

struct hr_unpacker {
    z_stream zip; /* its input is what is left of `packed` */
    bool is_within_member;
    unsigned char packed[1 << 16];
};

static hepreco_status fail_to(const char *action, const hr_input *input, int cause, hr_error *error)
{
    hepreco_status status = cause == ENOMEM                                      ? HEPRECO_ERR_MEMORY
                            : cause == EIO || cause == EMFILE || cause == ENFILE ? HEPRECO_ERR_SYSTEM
                            : cause == EINTR || cause == ESTALE                  ? HEPRECO_ERR_SYSTEM
                                                                                 : HEPRECO_ERR_INPUT;
    return hr_fail(error, status, "cannot %s %s: %s", action, input->name, strerror(cause));
}

static hepreco_status unpack(hr_input *input, hr_error *error)
{
    z_stream *zip = &input->unpacker->zip;
    if (!input->unpacker->is_within_member && *zip->next_in == 0) { /* padding, as tapes and tar add it */
        zip->next_in++;
        zip->avail_in--;
        return HEPRECO_OK;
    }
    int code = inflate(zip, Z_NO_FLUSH);
    input->unpacker->is_within_member = code != Z_STREAM_END;
    if (code == Z_OK || (code == Z_STREAM_END && inflateReset(zip) == Z_OK))
        return HEPRECO_OK;
    if (code == Z_MEM_ERROR)
        return hr_out_of_memory(error);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the compressed data is damaged, or is followed by other data (%s)",
                   input->name, zip->msg ? zip->msg : zError(code));
}

/* The three ways to read. Each adds to the buffer until that has `end` bytes, or the file ends. */

static hepreco_status read_packed(hr_input *input, int64_t end, hr_error *error)
{
    struct hr_unpacker *unpacker = input->unpacker;
    z_stream *zip = &unpacker->zip;
    while (input->buffer.n < end) {
        if (!zip->avail_in && !feof(input->file))
            zip->avail_in = (uInt)fread(zip->next_in = unpacker->packed, 1, sizeof unpacker->packed, input->file);
        if (ferror(input->file))
            return fail_to("read", input, errno, error);
        if (!zip->avail_in && unpacker->is_within_member) /* its last 8 bytes are taken only after all its output */
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the compressed data is cut off", input->name);
        if (!zip->avail_in)
            break;
        zip->next_out = (unsigned char *)input->buffer.at + input->buffer.n;
        zip->avail_out = (uInt)(end - input->buffer.n < MOST_AT_ONCE ? end - input->buffer.n : MOST_AT_ONCE);
        HR_TRY(unpack(input, error));
        input->buffer.n = (char *)zip->next_out - input->buffer.at;
    }
    return HEPRECO_OK;
}

static hepreco_status read_stream(hr_input *input, int64_t end, hr_error *error)
{
    input->buffer.n +=
        (int64_t)fread(input->buffer.at + input->buffer.n, 1, (size_t)(end - input->buffer.n), input->file);
    return ferror(input->file) ? fail_to("read", input, errno, error) : HEPRECO_OK;
}

typedef struct {
    const hr_input *input;
    int64_t end;
    int failure; /* errno's value */
} large_read;

static void read_share(void *context, int64_t share)
{
    large_read *all = context;
    const hr_input *input = all->input;
    int64_t first = input->buffer.n + share * SHARE_BYTES;
    size_t n = (size_t)(all->end - first < SHARE_BYTES ? all->end - first : SHARE_BYTES);
    int failure = hr_read_at(fileno(input->file), input->buffer.at + first, n, input->n_dropped + first);
    if (failure)
        __atomic_store_n(&all->failure, failure, __ATOMIC_RELAXED);
}

static hepreco_status read_plain(hr_input *input, int64_t end, hr_error *error)
{
    int64_t left = input->plain_bytes - input->n_dropped;
    large_read all = {input, end < left ? end : left, 0};
    if (all.end <= input->buffer.n)
        return HEPRECO_OK;
    hr_share_work(input->workers, (all.end - input->buffer.n - 1) / SHARE_BYTES + 1, read_share, &all);
    input->buffer.n = all.end;
    return all.failure ? fail_to("read", input, all.failure, error) : HEPRECO_OK;
}

hepreco_status hr_input_fill(hr_input *input, int64_t bytes, hr_error *error)
{
    if (input->is_exhausted || hr_input_unread(input) >= bytes)
        return HEPRECO_OK;
    if (!hr_reserve(&input->buffer, bytes + ZEROS))
        return hr_out_of_memory(error);
    input->buffer.n = hr_input_unread(input);
    memmove(input->buffer.at, hr_input_next(input), (size_t)input->buffer.n);
    input->n_dropped += input->next;
    input->next = 0;
    HR_TRY((input->unpacker ? read_packed : input->plain_bytes ? read_plain : read_stream)(input, bytes, error));
    memset(input->buffer.at + input->buffer.n, 0, ZEROS);
    input->is_exhausted = input->buffer.n < bytes;
    return HEPRECO_OK;
}

hepreco_status hr_input_skip(hr_input *input, int64_t bytes, hr_error *error)
{
    while (bytes > hr_input_unread(input) && !input->plain_bytes && !input->is_exhausted) {
        bytes -= hr_input_unread(input);
        input->next = input->buffer.n;
        HR_TRY(hr_input_fill(input, SHARE_BYTES, error));
    }
    int64_t held = bytes < hr_input_unread(input) ? bytes : hr_input_unread(input);
    input->next += held;
    input->n_dropped += bytes - held;
    return HEPRECO_OK;
}

static void *allocate(void *context, uInt n, uInt bytes) { return (void)context, calloc(n, bytes); }
static void release(void *context, void *memory) { (void)context, free(memory); }

hepreco_status hr_input_open(hr_input *input, const char *path, hr_error *error)
{
    static const char gzip_mark[] = {'\x1F', '\x8B'};
    bool is_standard = strcmp(path, "-") == 0;
    *input = (hr_input){.name = strdup(is_standard ? "standard input" : path)};
    if (!input->name)
        return hr_out_of_memory(error);
    if (!(input->file = is_standard ? stdin : fopen(path, "rbe")))
        return fail_to("open", input, errno, error);
    HR_TRY(hr_input_fill(input, sizeof gzip_mark, error));
    if (memcmp(input->buffer.at, gzip_mark, sizeof gzip_mark) != 0) {
        struct stat about;
        if (fstat(fileno(input->file), &about) == 0 && S_ISREG(about.st_mode) && ftello(input->file) == input->buffer.n)
            input->plain_bytes = about.st_size;
        return HEPRECO_OK;
    }
    if (!(input->unpacker = calloc(1, sizeof *input->unpacker)))
        return hr_out_of_memory(error);
    input->buffer.n = 0;
    input->unpacker->zip =
        (z_stream){(unsigned char *)gzip_mark, sizeof gzip_mark, .zalloc = allocate, .zfree = release};
    return inflateInit2(&input->unpacker->zip, GZIP_WINDOW) == Z_OK ? HEPRECO_OK : hr_out_of_memory(error);
}

hepreco_status hr_input_load(hr_input *input, const char *path, int64_t most_bytes, hr_error *error)
{
    HR_TRY(hr_input_open(input, path, error));
    while (!input->is_exhausted && input->buffer.n <= most_bytes)
        HR_TRY(hr_input_fill(input, 2 * input->buffer.n + SHARE_BYTES, error));
    return HEPRECO_OK;
}

void hr_input_close(hr_input *input)
{
    if (input->unpacker)
        inflateEnd(&input->unpacker->zip);
    if (input->file && input->file != stdin)
        fclose(input->file);
    free(input->unpacker);
    free(input->buffer.at);
    free(input->name);
}
