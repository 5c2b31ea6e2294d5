/* zlib's own gzread would do, but that it drops in silence whatever follows a member and does not look like another. */
#include "io/input.h"

#include "io/files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, MOST_AT_ONCE = 1 << 30, SHARE_BYTES = 1 << 18 };

struct hr_input {
    FILE *file;
    z_stream zip; /* its input is what is left of `buffer`, packed or not */
    bool is_packed, is_within_member, can_seek;
    bool has_skipped; /* so it may again, and reading ahead would be in vain */
    int64_t position;
    hr_workers *workers;
    unsigned char buffer[1 << 16];
    char name[];
};

static hepreco_status fail_to(const char *action, const hr_input *input, hr_error *error)
{
    int cause = errno;
    hepreco_status status = cause == ENOMEM                                      ? HEPRECO_ERR_MEMORY
                            : cause == EIO || cause == EMFILE || cause == ENFILE ? HEPRECO_ERR_SYSTEM
                            : cause == EINTR || cause == ESTALE                  ? HEPRECO_ERR_SYSTEM
                                                                                 : HEPRECO_ERR_INPUT;
    return hr_fail(error, status, "cannot %s %s: %s", action, input->name, strerror(cause));
}

/* Leaves the buffer empty only at the end of the file. */
static hepreco_status refill(hr_input *input, size_t most, hr_error *error)
{
    if (input->zip.avail_in > 0)
        return HEPRECO_OK;
    input->zip.next_in = input->buffer;
    most = most < sizeof input->buffer ? most : sizeof input->buffer;
    input->zip.avail_in = feof(input->file) ? 0 : (uInt)fread(input->buffer, 1, most, input->file);
    return ferror(input->file) ? fail_to("read", input, error) : HEPRECO_OK;
}

static void *allocate(void *context, uInt n, uInt bytes) { return (void)context, calloc(n, bytes); }
static void release(void *context, void *memory) { (void)context, free(memory); }

static hepreco_status start(hr_input *input, hr_error *error)
{
    if (!input->file)
        return fail_to("open", input, error);
    if (input->file != stdin)
        setvbuf(input->file, NULL, _IONBF, 0);
    HR_TRY(refill(input, SIZE_MAX, error));
    input->is_packed = input->zip.avail_in >= 2 && input->buffer[0] == 0x1F && input->buffer[1] == 0x8B;
    struct stat about;
    input->can_seek = !input->is_packed && fstat(fileno(input->file), &about) == 0 && S_ISREG(about.st_mode);
    input->zip.zalloc = allocate;
    input->zip.zfree = release;
    return input->is_packed && inflateInit2(&input->zip, GZIP_WINDOW) != Z_OK ? hr_out_of_memory(error) : HEPRECO_OK;
}

hepreco_status hr_input_open(hr_input **input, const char *path, hr_error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    if (!(*input = calloc(1, sizeof **input + strlen(name) + 1)))
        return hr_out_of_memory(error);
    memcpy((*input)->name, name, strlen(name) + 1);
    (*input)->file = is_standard ? stdin : fopen(path, "rbe");
    hepreco_status status = start(*input, error);
    if (status) {
        hr_input_close(*input);
        *input = NULL;
    }
    return status;
}

void hr_input_close(hr_input *input)
{
    if (!input)
        return;
    if (input->is_packed)
        inflateEnd(&input->zip);
    if (input->file && input->file != stdin)
        fclose(input->file);
    free(input);
}

const char *hr_input_name(const hr_input *input) { return input->name; }

static hepreco_status unpack(hr_input *input, hr_error *error)
{
    z_stream *zip = &input->zip;
    if (!input->is_within_member && *zip->next_in == 0) { /* padding, as tapes and tar add it */
        zip->next_in++;
        zip->avail_in--;
        return HEPRECO_OK;
    }
    int code = inflate(zip, Z_NO_FLUSH);
    input->is_within_member = code != Z_STREAM_END;
    if (code == Z_OK || (code == Z_STREAM_END && inflateReset(zip) == Z_OK))
        return HEPRECO_OK;
    if (code == Z_MEM_ERROR)
        return hr_out_of_memory(error);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the compressed data is damaged, or is followed by other data (%s)",
                   input->name, zip->msg ? zip->msg : zError(code));
}

void hr_input_use_workers(hr_input *input, hr_workers *workers) { input->workers = workers; }

typedef struct {
    int file;
    char *to;
    int64_t start, bytes;
    bool has_failed;
} large_read;

static void read_share(void *context, int64_t share)
{
    HR_SPAN("read1");
    large_read *all = context;
    int64_t first = share * SHARE_BYTES, n = all->bytes - first < SHARE_BYTES ? all->bytes - first : SHARE_BYTES;
    if (hr_read_at(all->file, all->to + first, (size_t)n, all->start + first))
        __atomic_store_n(&all->has_failed, true, __ATOMIC_RELAXED);
}

/* Reads a plain file's bytes straight to their place, and returns their number. It leaves the file's end, and any
 * failure, to the ordinary way. */
static size_t read_shares(hr_input *input, char *to, size_t wanted)
{
    HR_SPAN("reads");
    struct stat about;
    large_read all = {fileno(input->file), to, ftello(input->file), (int64_t)wanted, false};
    if (fstat(all.file, &about) != 0 || about.st_size <= all.start)
        return 0;
    all.bytes = all.bytes < about.st_size - all.start ? all.bytes : about.st_size - all.start;
    hr_share_work(input->workers, (all.bytes - 1) / SHARE_BYTES + 1, read_share, &all);
    return !all.has_failed && fseeko(input->file, all.start + all.bytes, SEEK_SET) == 0 ? (size_t)all.bytes : 0;
}

hepreco_status hr_input_read(hr_input *input, void *to, size_t wanted, size_t *got, hr_error *error)
{
    z_stream *zip = &input->zip;
    bool may_share = input->can_seek;
    for (*got = 0; *got < wanted;) {
        if (may_share && zip->avail_in == 0 && wanted - *got >= sizeof input->buffer) {
            *got += read_shares(input, (char *)to + *got, wanted - *got);
            may_share = false;
            continue;
        }
        HR_TRY(refill(input, input->has_skipped ? wanted - *got : SIZE_MAX, error));
        if (zip->avail_in == 0 && input->is_within_member) /* its last 8 bytes are taken only after all its output */
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the compressed data is cut off", input->name);
        if (zip->avail_in == 0)
            break;
        uInt room = (uInt)(wanted - *got < MOST_AT_ONCE ? wanted - *got : MOST_AT_ONCE);
        zip->next_out = (unsigned char *)to + *got;
        zip->avail_out = room;
        if (input->is_packed) {
            HR_TRY(unpack(input, error));
        } else {
            uInt n = room < zip->avail_in ? room : zip->avail_in;
            memcpy(zip->next_out, zip->next_in, n);
            zip->next_in += n;
            zip->avail_in -= n;
            zip->avail_out -= n;
        }
        *got += room - zip->avail_out;
    }
    input->position += (int64_t)*got;
    input->has_skipped = false;
    return HEPRECO_OK;
}

hepreco_status hr_input_skip(hr_input *input, size_t bytes, hr_error *error)
{
    if (input->can_seek && bytes >= input->zip.avail_in) {
        if (fseeko(input->file, (off_t)(bytes - input->zip.avail_in), SEEK_CUR) != 0)
            return fail_to("read", input, error);
        input->zip.avail_in = 0;
        input->position += (int64_t)bytes;
        input->has_skipped = true;
        return HEPRECO_OK;
    }
    char dropped[1 << 14];
    for (size_t got = 1; bytes > 0 && got > 0; bytes -= got)
        HR_TRY(hr_input_read(input, dropped, bytes < sizeof dropped ? bytes : sizeof dropped, &got, error));
    return HEPRECO_OK;
}

int64_t hr_input_position(const hr_input *input) { return input->position; }
