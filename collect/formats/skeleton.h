/*
 * A skeleton: a program sliced down to the instructions that compute its addresses and branches. In
 * this file a block is a basic block.
 *
 * It runs on a copy of the integer registers. What it cannot compute, such as a loaded value, it
 * takes from the log (skeleton_log.h). Control enters a function at an entry point, which logs the
 * live-in registers, and stays until a call, a return or an indirect jump. No state is carried
 * across those, so exceptions, longjmp and callbacks need no special care.
 *
 * Files hold these enums as numbers, so a new value goes at the end.
 */
#ifndef COLLECT_FORMATS_SKELETON_H
#define COLLECT_FORMATS_SKELETON_H

#include "base/bytes.h"
#include "base/intern.h"
#include "base/vec.h"

/* No block, loop or function. */
#define SKELETON_NONE UINT32_MAX

/* The first sixteen have their x86 encodings. */
enum skeleton_register {
    REGISTER_RAX,
    REGISTER_RCX,
    REGISTER_RDX,
    REGISTER_RBX,
    REGISTER_RSP,
    REGISTER_RBP,
    REGISTER_RSI,
    REGISTER_RDI,
    MACHINE_REGISTERS = 16,
    REGISTER_ZERO = MACHINE_REGISTERS,
    REGISTER_BIAS,   /* the module's load bias */
    REGISTER_THREAD, /* the base of %fs */
    REGISTER_TEMPORARY,
    REGISTER_COMPARED, /* with REGISTER_COMPARED_TO, the operands that last set the flags */
    REGISTER_COMPARED_TO,
    REGISTER_COUNT
};

/* A bit for each register. */
typedef uint32_t register_set;
#define REGISTER_BIT(name) ((register_set)1 << (name))

/* Below, `operand` is right * scale + constant, and `address` is left + operand. */
enum operation_code {
    /* target = left OPERATOR operand, truncated to `width` bytes */
    OPERATION_ADD,
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_SHIFT_SIGNED,
    OPERATION_EXTEND,  /* target = the lowest `width` bytes of left, sign-extended */
    OPERATION_COMPARE, /* the flags are those of left - operand */
    OPERATION_LOGGED,  /* target = the next `width` bytes of the log */
    /* An access of `width` bytes at `address` */
    OPERATION_READ,
    OPERATION_WRITE,
    OPERATION_MODIFY,
    /* `operand` elements of `width` bytes go to %rdi; those of a copy come from %rsi. */
    OPERATION_FILL,
    OPERATION_COPY,
    /* As many are read at %rdi; in a match, at %rsi too. */
    OPERATION_SCAN,
    OPERATION_MATCH,
    /* A fill or copy by the C library's memset, memcpy or memmove, which the block calls. */
    OPERATION_LIBRARY_FILL,
    OPERATION_LIBRARY_COPY,
    OPERATION_POINTER_ESCAPE, /* left may be a pointer passed to the untraced callee */
    /* An access of `width` bytes for each lane that the logged mask selects; see `struct lanes`. */
    OPERATION_READ_LANES,
    OPERATION_WRITE_LANES,
    OPERATION_COUNT
};

enum lane_mask {
    MASK_BITS,   /* 8 bytes with a bit for each lane */
    MASK_PACKED, /* the same, but the selected lanes lie side by side in memory */
    MASK_SIGNS,  /* a vector whose elements have `width` bytes, selected by their signs */
    MASK_COUNT
};

/*
 * The log holds the mask and then the indexes. A lane's address is left + constant + index * scale;
 * without indexes, the lanes follow one another from `address`.
 */
struct lanes {
    uint8_t count;
    uint8_t mask;        /* enum lane_mask */
    uint8_t index_width; /* 0, 4 or 8 */
};

struct operation {
    uint8_t code; /* enum operation_code */
    uint8_t target;
    uint8_t left;
    uint8_t right;
    uint16_t width;
    struct lanes lanes;
    uint32_t instruction; /* its number within the block */
    uint32_t offset;      /* of that instruction from the start of the block */
    uint64_t scale;
    uint64_t constant;
};

enum block_ending {
    END_PLAIN,    /* on to edges[0] */
    END_COMPUTED, /* edges[1] if the condition holds, else edges[0] */
    END_LOGGED,   /* edges[1] if the next tag in the log is in the block's `taken_tags` */
    /* After each of the following, the next record is an entry point's. */
    END_CALL,
    END_RETURN,
    END_JUMP, /* through a jump table, or a tail call */
    END_KIND_COUNT
};

/* The number of successors that are reached without an entry point. */
static inline uint32_t ending_edge_count(enum block_ending ending)
{
    if (ending >= END_CALL)
        return 0;
    return ending == END_PLAIN ? 1 : 2;
}

/* x86 condition codes: an odd one negates the even one before it. */
enum condition {
    CONDITION_BELOW = 2,
    CONDITION_EQUAL = 4,
    CONDITION_BELOW_OR_EQUAL = 6,
    CONDITION_SIGN = 8,
    CONDITION_LESS = 12,
    CONDITION_LESS_OR_EQUAL = 14,
    CONDITION_COUNT = 16
};

/* An edge with a tag has a record in the log: the tag, then 8 bytes for each of `registers`. */
struct skeleton_edge {
    uint32_t block;
    uint32_t tag;
    register_set registers;
};

/* A range of indexes in one of the skeleton's vectors. */
struct index_range {
    uint32_t first;
    uint32_t count;
};

/* Addresses are link-time addresses, without the load bias. */
struct skeleton_block {
    uint64_t address;
    uint32_t size;
    uint32_t instructions;
    uint32_t last_offset; /* of its last instruction */
    uint32_t function;
    uint32_t loop; /* the innermost */
    uint32_t tag;  /* if not 0, it has a record: the tag, then its logged values */
    struct index_range operations;
    enum block_ending ending;
    uint32_t condition;
    uint32_t compared_width;
    struct skeleton_edge edges[2];
    struct index_range taken_tags;
    uint32_t callee; /* the name of the untraced function that it calls, if known */

    /* From format 2 on */
    uint32_t flops;
    uint32_t vector_bits; /* of its arithmetic, or else of its accesses; 0 if those are scalar */
    uint32_t lane_width;  /* of those vectors, in bytes */
};

enum entry_point_kind {
    ENTRY_BY_CALL,      /* the function was called */
    ENTRY_BY_RETURN,    /* a call has returned */
    ENTRY_BY_JUMP,      /* through a jump table */
    ENTRY_BY_EXCEPTION, /* a landing pad */
    ENTRY_POINT_KIND_COUNT
};

/* Its record is its token, then 8 bytes for each of `registers`, which include %rsp. */
struct skeleton_entry_point {
    enum entry_point_kind kind;
    uint32_t block;
    register_set registers;
};

struct skeleton_loop {
    uint32_t header;
    uint32_t parent; /* a lower number */
};

struct skeleton_function {
    uint32_t module;
    uint32_t name; /* its symbol; 0 in a stripped file */
    uint64_t address;
    uint32_t skipped; /* why it was not instrumented; 0 if it was */
};

struct skeleton_module {
    uint32_t path;
    uint64_t start; /* of its loaded segments */
    uint64_t end;
    uint64_t checksum; /* of its blocks, by skeleton_checksum() */
};

/* A zeroed one is empty. Names, paths and reasons are ids of `strings`. Module 0 is the program. */
struct skeleton {
    struct intern strings;
    uint32_t version; /* RECORDING_VERSION, or that of the recording that it was read from */
    uint32_t command;
    bool has_gaps;    /* its log may have */
    bool is_narrowed; /* accesses are watched only beneath some functions */
    VEC(struct skeleton_module) modules;
    VEC(struct skeleton_function) functions;
    VEC(struct skeleton_loop) loops;
    VEC(struct skeleton_block) blocks;
    VEC(struct operation) operations;
    VEC(struct skeleton_entry_point) entry_points;
    VEC(uint32_t) taken_tags;
};

void skeleton_encode(const struct skeleton *skeleton, struct bytes *out);

/* Fills a skeleton that has only its `version`, and checks every index in it. False if `data` is
 * damaged. */
bool skeleton_decode(struct slice data, struct skeleton *skeleton);

void skeleton_free(struct skeleton *skeleton);

/* "" for the id 0. */
static inline const char *skeleton_text(const struct skeleton *skeleton, uint32_t id)
{
    return intern_key(&skeleton->strings, id).data;
}

/* Adds the machine code of one more block to a module's checksum, which starts at 0. */
uint64_t skeleton_checksum(uint64_t checksum, struct slice code);

/* Whether `inner` is `outer` or lies within it. SKELETON_NONE stands for the whole function. */
bool skeleton_loop_encloses(const struct skeleton *skeleton, uint32_t outer, uint32_t inner);

/* How many bytes of its block's record an operation takes. */
uint32_t operation_logged_size(const struct operation *operation);

static inline uint32_t lanes_mask_size(const struct operation *operation)
{
    return operation->lanes.mask == MASK_SIGNS ? (uint32_t)operation->lanes.count * operation->width
                                               : sizeof(uint64_t);
}

/* Whether it concerns memory, and not only registers. */
static inline bool operation_is_access(const struct operation *operation)
{
    return operation->code >= OPERATION_READ;
}

static inline bool operation_has_source(const struct operation *operation)
{
    return operation->code == OPERATION_COPY || operation->code == OPERATION_MATCH ||
           operation->code == OPERATION_LIBRARY_COPY;
}

#endif
