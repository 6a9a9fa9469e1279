#include "base/fingerprint.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FNV_OFFSET UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

enum {
    LARGEST_READ_FILE = 8 << 20
};

/* FNV-1a */
uint64_t fingerprint_add(uint64_t hash, struct slice data)
{
    hash ^= FNV_OFFSET;
    for (size_t at = 0; at < data.length; at++)
        hash = (hash ^ (uint8_t)data.data[at]) * FNV_PRIME;
    return hash ^ FNV_OFFSET;
}

/* Direct system calls pass by the wrappers of the preloaded runtime. */
uint64_t fingerprint_of_file(const char *path, char *buffer, size_t size)
{
    const int descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    uint64_t hash = 0;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && status.st_size > LARGEST_READ_FILE)
        hash = (uint64_t)status.st_size * FNV_PRIME + (uint64_t)status.st_mtime;
    else
        for (long length; (length = syscall(SYS_read, descriptor, buffer, size)) > 0;)
            hash = fingerprint_add(hash, (struct slice){buffer, (size_t)length});
    syscall(SYS_close, descriptor);
    return hash;
}
