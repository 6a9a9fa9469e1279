#include "store/manifest.h"

#include <errno.h>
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

static bool read_text(const char *folder, struct bytes *text)
{
    char *path = path_join(folder, STORE_MANIFEST_FILE);
    const bool found = file_read_whole(path, LARGEST_MANIFEST, text);
    free(path);
    return found;
}

bool manifest_exists(const char *folder)
{
    struct bytes text = {0};
    const bool found = read_text(folder, &text) && slice_starts_with(bytes_slice(&text), SIGNATURE);
    bytes_free(&text);
    return found;
}

static bool checksum_file(const char *folder, const char *name, uint64_t *checksum,
                          struct error *error)
{
    char *path = path_join(folder, name);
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

bool manifest_write(const char *folder, uint64_t pack_size, uint64_t pack_checksum,
                    struct error *error)
{
    uint64_t checksum;
    if (!checksum_file(folder, STORE_DATABASE_FILE, &checksum, error))
        return false;
    struct bytes text = {0};
    bytes_printf(&text, SIGNATURE "%d\n", STORE_FORMAT_VERSION);
    bytes_printf(&text, STORE_DATABASE_FILE " crc32 %" PRIu64 "\n", checksum);
    bytes_printf(&text, STORE_PACK_FILE " bytes %" PRIu64 " crc32 %" PRIu64 "\n", pack_size,
                 pack_checksum);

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

static bool take_number(struct slice *rest, const char *label, uint64_t *number)
{
    return slice_take_prefix(rest, label) && slice_take_decimal(rest, number);
}

/* A later version may add lines after these. */
static bool parse(const char *folder, struct slice rest, struct manifest *manifest,
                  struct error *error)
{
    uint64_t version = 0;
    if (take_number(&rest, SIGNATURE, &version) && version > STORE_FORMAT_VERSION)
        return error_set(error,
                         "%s has store format %" PRIu64 " and this catscope reads up to %d; "
                         "use a newer catscope, or import the trace again",
                         folder, version, STORE_FORMAT_VERSION);
    const bool has_numbers =
        take_number(&rest, "\n" STORE_DATABASE_FILE " crc32 ", &manifest->database_checksum) &&
        take_number(&rest, "\n" STORE_PACK_FILE " bytes ", &manifest->pack_size);
    manifest->has_pack_checksum = take_number(&rest, " crc32 ", &manifest->pack_checksum);
    manifest->version = version;
    return (version > 0 && has_numbers && slice_starts_with(rest, "\n")) ||
           error_set(error, "%s has a damaged manifest; import the trace again", folder);
}

static bool read_manifest(const char *folder, struct manifest *manifest, struct error *error)
{
    struct bytes text = {0};
    bool valid = read_text(folder, &text);
    if (valid)
        valid = parse(folder, bytes_slice(&text), manifest, error);
    else if (errno == ENOENT || errno == ENOTDIR)
        error_set(error, "%s is not a complete store: it has no manifest", folder);
    else
        error_set_errno(error, "cannot read the manifest of %s", folder);
    bytes_free(&text);
    return valid;
}

static bool check_file(const char *folder, const char *name, uint64_t expected, struct error *error)
{
    uint64_t found;
    return checksum_file(folder, name, &found, error) &&
           (found == expected ||
            error_set(error, "%s/%s is damaged; import the trace again", folder, name));
}

bool manifest_check(const char *folder, struct manifest *manifest, struct error *error)
{
    return read_manifest(folder, manifest, error) &&
           check_file(folder, STORE_DATABASE_FILE, manifest->database_checksum, error);
}

bool manifest_check_pack(const char *folder, struct error *error)
{
    struct manifest manifest = {0};
    return read_manifest(folder, &manifest, error) &&
           (!manifest.has_pack_checksum ||
            check_file(folder, STORE_PACK_FILE, manifest.pack_checksum, error));
}
