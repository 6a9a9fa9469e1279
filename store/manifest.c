#include "store/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "store/folder.h"

#define SIGNATURE "catscope store "

enum {
    LARGEST_MANIFEST = 64 * 1024,
    READ_SIZE = 64 * 1024
};

static bool read_manifest(const char *folder, struct bytes *text)
{
    char *path = path_join(folder, STORE_MANIFEST_FILE);
    const bool found = file_read_whole(path, LARGEST_MANIFEST, text) &&
                       slice_starts_with(bytes_slice(text), SIGNATURE);
    free(path);
    return found;
}

bool manifest_exists(const char *folder)
{
    struct bytes text = {0};
    const bool found = read_manifest(folder, &text);
    bytes_free(&text);
    return found;
}

static bool checksum_database(const char *folder, uint64_t *checksum, struct error *error)
{
    char *path = path_join(folder, STORE_DATABASE_FILE);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    unsigned char chunk[READ_SIZE];
    *checksum = 0;
    while (descriptor >= 0 && (got = read(descriptor, chunk, sizeof chunk)) > 0)
        *checksum = crc32(*checksum, chunk, (unsigned)got);
    if (got < 0)
        error_set_errno(error, "cannot read %s", path);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return got == 0;
}

bool manifest_write(const char *folder, uint64_t pack_size, struct error *error)
{
    uint64_t checksum;
    if (!checksum_database(folder, &checksum, error))
        return false;
    struct bytes text = {0};
    bytes_printf(&text, SIGNATURE "%d\n", STORE_FORMAT_VERSION);
    bytes_printf(&text, STORE_DATABASE_FILE " crc32 %" PRIu64 "\n", checksum);
    bytes_printf(&text, STORE_PACK_FILE " bytes %" PRIu64 "\n", pack_size);

    char *path = path_join(folder, STORE_MANIFEST_FILE);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const bool written =
        descriptor >= 0 && file_write_all(descriptor, bytes_slice(&text)) && fsync(descriptor) == 0;
    if (!written)
        error_set_errno(error, "cannot write %s", path);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    bytes_free(&text);
    return written;
}

static bool take_line(struct slice *rest, const char *label, uint64_t *number)
{
    struct slice line = slice_take_until(rest, '\n');
    return slice_take_prefix(&line, label) && slice_take_decimal(&line, number);
}

static bool check_text(const char *folder, struct slice rest, uint64_t *pack_size,
                       struct error *error)
{
    uint64_t version = 0;
    if (take_line(&rest, SIGNATURE, &version) && version > STORE_FORMAT_VERSION)
        return error_set(error,
                         "%s has store format %" PRIu64 " and this catscope reads up to %d; "
                         "use a newer catscope, or import the trace again",
                         folder, version, STORE_FORMAT_VERSION);
    uint64_t stated;
    if (version == 0 || !take_line(&rest, STORE_DATABASE_FILE " crc32 ", &stated) ||
        !take_line(&rest, STORE_PACK_FILE " bytes ", pack_size))
        return error_set(error, "%s has a damaged manifest; import the trace again", folder);

    uint64_t found;
    if (!checksum_database(folder, &found, error))
        return false;
    if (found != stated)
        return error_set(error, "%s/" STORE_DATABASE_FILE " is damaged; import the trace again",
                         folder);
    return true;
}

bool manifest_check(const char *folder, uint64_t *pack_size, struct error *error)
{
    struct bytes text = {0};
    const bool sound =
        read_manifest(folder, &text)
            ? check_text(folder, bytes_slice(&text), pack_size, error)
            : error_set(error, "%s is not a complete store: it has no manifest", folder);
    bytes_free(&text);
    return sound;
}
