#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

char *path_join(const char *folder, const char *name)
{
    struct bytes path = {0};
    bytes_printf(&path, "%s%s%s", folder, slice_ends_with(slice_of(folder), "/") ? "" : "/", name);
    return bytes_release(&path);
}

const char *path_base(const char *path)
{
    return slice_after_last(slice_of(path), '/').data;
}

char *path_trimmed(const char *path)
{
    char *trimmed = alloc_string(path);
    for (size_t length = strlen(trimmed); length > 1 && trimmed[length - 1] == '/'; length--)
        trimmed[length - 1] = '\0';
    return trimmed;
}

char *path_parent(const char *path)
{
    const size_t length = (size_t)(path_base(path) - path);
    if (length == 0)
        return alloc_string(".");
    char *parent = alloc_string(path);
    parent[length > 1 ? length - 1 : length] = '\0';
    return parent;
}

int64_t path_modified(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000 +
                     (uint64_t)status.st_mtim.tv_nsec);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_xdg(const char *variable, const char *home_fallback)
{
    const char *base = getenv(variable);
    if (base && *base)
        return path_join(base, "catscope");
    const char *home = getenv("HOME");
    if (!home || !*home)
        return NULL;
    struct bytes path = {0};
    bytes_printf(&path, "%s/%s/catscope", home, home_fallback);
    return bytes_release(&path);
}

const char *path_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

bool file_make_folders(const char *path)
{
    if (path_is_folder(path))
        return true;
    char *parent = path_parent(path);
    const bool has_parent = strcmp(parent, path) != 0 && file_make_folders(parent);
    free(parent);
    return has_parent && (mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_folder(path)));
}

int file_open_scratch(struct error *error)
{
    const char *folder = path_scratch_folder();
    char *path = path_join(folder, "catscope-XXXXXX");
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        error_set_errno(error, "cannot create a scratch file in %s (set TMPDIR)", folder);
    else
        unlink(path);
    free(path);
    return descriptor;
}

bool file_write_all(int descriptor, struct slice data)
{
    while (data.length) {
        const ssize_t written = write(descriptor, data.data, data.length);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            data = slice_after(data, (size_t)written);
    }
    return true;
}

bool file_read_at(int descriptor, uint64_t offset, size_t length, struct bytes *out)
{
    out->length = 0;
    char *data = bytes_reserve(out, length);
    while (out->length < length) {
        const ssize_t got = pread(descriptor, data + out->length, length - out->length,
                                  (off_t)(offset + out->length));
        if (got == 0)
            errno = ENODATA;
        if (got > 0)
            out->length += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_read_whole(const char *path, size_t limit, struct bytes *out)
{
    enum {
        STEP = 64 * 1024
    };
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    out->length = 0;
    ssize_t got = 0;
    while (out->length <= limit && (got = read(descriptor, bytes_reserve(out, STEP), STEP)) > 0)
        out->length += (size_t)got;
    const int cause = got < 0 ? errno : EFBIG;
    close(descriptor);
    errno = cause;
    return got == 0;
}
