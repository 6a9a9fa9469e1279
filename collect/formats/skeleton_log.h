/*
 * The log of a rewritten program, and the file format of a recording. Numbers are little-endian.
 *
 * Each thread writes a stream of records. A record starts with 16 bits. If these are odd, 16 more
 * follow, and the 32 are 2 * entry point + 1. Else they are 2 * tag, and the tag is one of those
 * below or belongs to a block or edge of the current function.
 *
 * A recording is RECORDING_MAGIC and then pieces, each a `struct piece_head` and its bytes: the
 * skeleton, whole records of the streams in an order that respects the threads' synchronisation,
 * the end, and any samples.
 */
#ifndef COLLECT_FORMATS_SKELETON_LOG_H
#define COLLECT_FORMATS_SKELETON_LOG_H

#include <stdint.h>

/* The version, in decimal, and a newline follow it. */
#define RECORDING_MAGIC "catscope skeleton "

/* The recording's name in a kept folder. The rewritten files lie beside it, under their names. */
#define RECORDING_FILE "run.skeleton.zst"

/* Followed by the rank, the name of a rank's folder within the job's kept folder. */
#define RANK_FOLDER_PREFIX "rank-"

enum {
    RECORDING_VERSION = 2,
    TAG_SIZE = 2,
    ENTRY_POINT_TOKEN_SIZE = 4,
    MOST_STREAMS = 4096,
    FEWEST_KEPT_SAMPLES = 20
};

/* After each of these tags come 8 bytes for each value that its comment names. */
enum log_tag {
    TAG_THREAD = 1,   /* the base of %fs; 1 if the stream is for signal handlers, else 0 */
    TAG_MODULE,       /* its number; its load bias */
    TAG_ALLOCATE,     /* address; size; the address that realloc was given, or 0 */
    TAG_FREE,         /* address */
    TAG_UNKNOWN_JUMP, /* nothing: an indirect jump to an unknown target within its function */

    /* In a gap, blocks are only counted. Its root is the loop or the call that is skipped. */
    TAG_SKIP_LOOP, /* the header, in place of its record: a gap starts with this iteration */
    TAG_SKIP_CALL, /* the stack pointer: a gap starts with the call that is being made */
    TAG_COUNT,     /* a block; how often it has run in the gap */
    TAG_GAP,       /* enum gap_flag bits: those were all the counts under the innermost root */
    TAG_FRAME,     /* a block; its stack pointer: one frame for the next two, outermost first */
    TAG_RESUME,    /* the 16 registers: the log goes on with the block of the last frame */
    TAG_UNWATCHED, /* nothing: the next allocation is in a gap, below those frames */
    TAG_FIRST_PROBE = 16,
    TAG_LAST_PROBE = INT16_MAX
};

enum gap_flag {
    GAP_ENDS_ROOT = 1, /* if not, the root is still being skipped after whatever is logged next */
    GAP_UNWANTED = 2,  /* it lies outside the functions that were asked for */
    GAP_HAS_WANTED = 4 /* but has calls of those, which were too many to watch */
};

enum piece_kind {
    PIECE_SKELETON,
    PIECE_RECORDS,
    PIECE_END, /* a `struct recording_end` */
    /*
     * Pairs of varints. For each sample, its frames from the outside: a block's number plus 1, and
     * an instruction's offset in it. Then 0, and the processor time that it stands for.
     */
    PIECE_SAMPLES
};

struct piece_head {
    uint16_t kind;
    uint16_t stream;
    uint32_t size;
};

struct recording_end {
    uint32_t signal;       /* that killed the program, or 0 */
    uint32_t lost_threads; /* for which there was no stream */
    uint64_t resident;     /* the highest RSS, or 0; recordings of release 0.2 end before it */
};

#endif
