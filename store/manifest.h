/*
 * The manifest is written last, and so marks a store complete. It names the format version, and
 * has a checksum of the database, because LMDB has none and crashes on a damaged page.
 */
#ifndef STORE_MANIFEST_H
#define STORE_MANIFEST_H

#include <stdint.h>

#include "base/error.h"

/* Raised only when a reader of the earlier version would misread a new store. */
enum {
    STORE_FORMAT_VERSION = 2
};

struct manifest {
    uint64_t version;
    uint64_t database_checksum;
    uint64_t pack_size;
    uint64_t pack_checksum;
    bool has_pack_checksum; /* the first release wrote none */
};

/* Whether `folder` has a manifest of any version. */
bool manifest_exists(const char *folder);

/* Describes the database in `folder`, and a pack of `pack_size` bytes. */
bool manifest_write(const char *folder, uint64_t pack_size, uint64_t pack_checksum,
                    struct error *error);

/* Reads the manifest, and checks the version and the database against it. */
bool manifest_check(const char *folder, struct manifest *manifest, struct error *error);

/* Reads the whole pack. This also finds damage to bits that make no difference to a frame. */
bool manifest_check_pack(const char *folder, struct error *error);

#endif
