/*
 * An append-only file of frames, read with pread(). Unlike LMDB it takes no address space, which
 * is what lets a large store open under `ulimit -v`.
 */
#ifndef STORE_PACK_H
#define STORE_PACK_H

#include <time.h>

#include "base/error.h"
#include "store/frame.h"

struct pack {
    int descriptor;
    const char *name; /* for messages; borrowed */
    bool is_scratch;
    struct error *error;      /* where failures go; borrowed */
    uint64_t flushed;         /* bytes in the file */
    uint64_t checksum;        /* the CRC-32 of those that were written, unless it is scratch */
    struct bytes pending;     /* frames that follow them; few large writes suit Lustre and NFS */
    struct timespec modified; /* set if the file is only read; frames that are added stay pending */
    struct bytes compressed;
    struct bytes content;
    struct framer framer;
};

struct frame_ref {
    uint64_t offset;
    uint64_t size;
};

/* Takes over `descriptor`, whose file holds `size` bytes. */
void pack_init(struct pack *pack, int descriptor, uint64_t size, const char *name,
               struct error *error);

/* A pack whose file, under $TMPDIR and without a name, is created when it is first needed. */
void pack_init_scratch(struct pack *pack, struct error *error);

/* The bytes in the pack, pending or not. */
uint64_t pack_size(const struct pack *pack);

struct frame_ref pack_append(struct pack *pack, struct slice content);

/* Appends bytes as they are. */
struct frame_ref pack_append_plain(struct pack *pack, struct slice bytes);

/* Writes out what is pending. Fails if this or any earlier write did. */
bool pack_flush(struct pack *pack);

/* Gives the content of a frame, pending or not, valid until the next read. */
bool pack_read(struct pack *pack, struct frame_ref frame, struct slice *content);

/* The same for the bytes as they are stored. */
bool pack_read_plain(struct pack *pack, struct frame_ref frame, struct slice *bytes);

/* Records that the frame at `offset` is damaged, and returns false. */
bool pack_damaged(struct pack *pack, uint64_t offset);

/* `cp` over an open store reuses the inode, and another store's frames have valid checksums too. */
struct timespec file_modified(int descriptor);
bool file_is_unchanged(int descriptor, struct timespec modified, const char *name,
                       struct error *error);

/* Closes the file, dropping what is pending. */
void pack_close(struct pack *pack);

#endif
