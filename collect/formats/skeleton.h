/*
 * A skeleton: a program reduced to the instructions that compute its addresses and branches.
 *
 * It runs on a copy of the integer registers. What it cannot compute, such as a loaded value, it
 * takes from the log (log.h). Control comes into a function at an arrival, which logs the registers
 * that are needed from there on, and stays until a call, a return or an indirect jump. Nothing is
 * carried over those, so exceptions, longjmp and callbacks need no special care.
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

/* The first sixteen are numbered as the processor numbers them. */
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
    REGISTER_BIAS,   /* where the module was loaded */
    REGISTER_THREAD, /* the base of %fs */
    REGISTER_TEMPORARY,
    REGISTER_COMPARED, /* with REGISTER_COMPARED_TO, what the flags stand for */
    REGISTER_COMPARED_TO,
    REGISTER_COUNT
};

/* A bit for each register. */
typedef uint32_t register_set;
#define REGISTER_BIT(name) ((register_set)1 << (name))

/* Below, `operand` is right * scale + constant, and `address` is left + operand. */
enum operation_code {
    /* target = left OPERATOR operand, cut to `width` bytes */
    OPERATION_ADD,
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_SHIFT_SIGNED,
    OPERATION_EXTEND,  /* target = the lowest `width` bytes of left, with their sign */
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
    OPERATION_HAND_OVER, /* left may be an argument of the untraced function that the block calls */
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
    END_PLAIN,     /* on to edges[0] */
    END_COMPUTED,  /* edges[1] if the condition holds, else edges[0] */
    END_WITNESSED, /* edges[1] if the next tag in the log is one of the block's witnesses */
    /* After the rest, the log goes on with an arrival. */
    END_CALL,
    END_RETURN,
    END_JUMP, /* through a table, or to another function */
    END_KIND_COUNT
};

/* How many of its edges a block with that ending follows without an arrival. */
static inline uint32_t ending_edge_count(enum block_ending ending)
{
    if (ending >= END_CALL)
        return 0;
    return ending == END_PLAIN ? 1 : 2;
}

/* As the processor numbers them: an odd one is the opposite of the even one before it. */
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

/* A stretch of one of the skeleton's vectors. */
struct span_of_items {
    uint32_t first;
    uint32_t count;
};

/* Addresses are those of the module's file. */
struct skeleton_block {
    uint64_t address;
    uint32_t size;
    uint32_t instructions;
    uint32_t last_offset; /* of its last instruction */
    uint32_t function;
    uint32_t loop; /* the innermost */
    uint32_t tag;  /* if not 0, it has a record: the tag, then what its operations take */
    struct span_of_items operations;
    enum block_ending ending;
    uint32_t condition;
    uint32_t compared_width;
    struct skeleton_edge edges[2];
    struct span_of_items witnesses;
    uint32_t callee; /* the name of the untraced function that it goes on to, if known */
};

enum arrival_kind {
    ARRIVAL_ENTRY,   /* the function was called */
    ARRIVAL_RETURN,  /* a call has returned */
    ARRIVAL_JUMP,    /* through a table */
    ARRIVAL_LANDING, /* with an exception */
    ARRIVAL_COUNT
};

/* Its record is its token, then 8 bytes for each of `registers`, which include %rsp. */
struct skeleton_arrival {
    enum arrival_kind kind;
    uint32_t block;
    register_set registers;
};

struct skeleton_loop {
    uint32_t header;
    uint32_t parent; /* a lower number */
};

struct skeleton_function {
    uint32_t module;
    uint32_t name; /* as the linker has it; 0 in a stripped file */
    uint64_t address;
    uint32_t skipped; /* why it ran unchanged; 0 if it was traced */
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
    uint32_t command;
    VEC(struct skeleton_module) modules;
    VEC(struct skeleton_function) functions;
    VEC(struct skeleton_loop) loops;
    VEC(struct skeleton_block) blocks;
    VEC(struct operation) operations;
    VEC(struct skeleton_arrival) arrivals;
    VEC(uint32_t) witnesses;
};

void skeleton_encode(const struct skeleton *skeleton, struct bytes *out);

/* Fills an empty skeleton, and checks every index in it. False if `data` is damaged. */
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

/* Whether it tells of memory, and not only of a register. */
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
