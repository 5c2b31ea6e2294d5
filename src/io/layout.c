#include "io/layout.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

int hr_write_at(int file, const void *bytes, size_t n, int64_t place)
{
    for (size_t done = 0; done < n;) {
        ssize_t more = pwrite(file, (const char *)bytes + done, n - done, place + (off_t)done);
        if (more < 0 && errno != EINTR)
            return errno;
        done += more > 0 ? (size_t)more : 0;
    }
    return 0;
}

int hr_read_at(int file, void *bytes, size_t n, int64_t place)
{
    for (size_t done = 0; done < n;) {
        ssize_t more = pread(file, (char *)bytes + done, n - done, place + (off_t)done);
        if (more == 0 || (more < 0 && errno != EINTR))
            return more ? errno : ENODATA;
        done += more > 0 ? (size_t)more : 0;
    }
    return 0;
}

int hr_sync_file(int file) { return file < 0 || fdatasync(file) == 0 || errno == EINVAL ? 0 : errno; }

int hr_cut_file(int file, int64_t least, int64_t bytes)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return errno;
    return about.st_size < least ? ENODATA : ftruncate(file, bytes) == 0 ? 0 : errno;
}
