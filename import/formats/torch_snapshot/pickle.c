/* The kinds of opcode are named after those in Python's pickletools. */
#include "import/formats/torch_snapshot/pickle.h"

#include <inttypes.h>

enum {
    LARGEST_STACK = 1 << 20
};

enum opcode {
    NOT_DATA,
    FRAMING,
    STOP,
    MARK,
    OTHER,
    UNSIGNED,
    SIGNED,
    LONG,
    STRING,
    EMPTY_LIST,
    EMPTY_DICT,
    TUPLE,
    APPEND,
    APPENDS,
    SETITEM,
    SETITEMS,
    MEMOIZE,
    PUT,
    GET,
    SHORT_TUPLE
};

/* The little-endian number after the opcode has `size` bytes; a short tuple has that many items. */
static const struct {
    uint8_t opcode;
    uint8_t size;
} opcodes[UINT8_MAX + 1] = {
    [0x80] = {FRAMING, 1},     [0x95] = {FRAMING, 8},     ['.'] = {STOP, 0},
    ['('] = {MARK, 0},         ['N'] = {OTHER, 0},        [0x88] = {OTHER, 0},
    [0x89] = {OTHER, 0},       ['G'] = {OTHER, 8},        ['K'] = {UNSIGNED, 1},
    ['M'] = {UNSIGNED, 2},     ['J'] = {SIGNED, 4},       [0x8a] = {LONG, 1},
    [0x8c] = {STRING, 1},      ['X'] = {STRING, 4},       ['C'] = {STRING, 1},
    ['B'] = {STRING, 4},       [']'] = {EMPTY_LIST, 0},   ['}'] = {EMPTY_DICT, 0},
    ['t'] = {TUPLE, 0},        [')'] = {OTHER, 0},        [0x85] = {SHORT_TUPLE, 1},
    [0x86] = {SHORT_TUPLE, 2}, [0x87] = {SHORT_TUPLE, 3}, ['a'] = {APPEND, 0},
    ['e'] = {APPENDS, 0},      ['s'] = {SETITEM, 0},      ['u'] = {SETITEMS, 0},
    [0x94] = {MEMOIZE, 0},     ['q'] = {PUT, 1},          ['r'] = {PUT, 4},
    ['h'] = {GET, 1},          ['j'] = {GET, 4},
};

static bool fail(const struct pickle *pickle, const char *cause)
{
    return error_set(pickle->input->error, "%s: byte %" PRIu64 ": %s", pickle->input->name,
                     input_offset(pickle->input), cause);
}

static inline bool take(struct input *input, size_t size, struct slice *bytes)
{
    if (input->unread.length < size && !input_need(input, size))
        return false;
    *bytes = (struct slice){input->unread.data, size};
    input->unread = slice_after(input->unread, size);
    return true;
}

static inline uint64_t little_endian(struct slice bytes)
{
    uint64_t number = 0;
    for (size_t at = bytes.length; at-- > 0;)
        number = number << 8 | (uint8_t)bytes.data[at];
    return number;
}

static inline bool push(struct pickle *pickle, enum pickle_kind kind, uint32_t id, int64_t integer)
{
    vec_push(&pickle->stack, (struct pickle_value){kind, id, {integer}});
    return pickle->stack.count < LARGEST_STACK || fail(pickle, "too many values are open at once");
}

/* Of a longer one, only the low 64 bits are kept. */
static bool push_long(struct pickle *pickle, struct slice bytes)
{
    uint64_t number = little_endian(bytes);
    if (bytes.length && bytes.length < sizeof number && (bytes.data[bytes.length - 1] & 0x80))
        number |= UINT64_MAX << 8 * bytes.length;
    return push(pickle, PICKLE_INTEGER, 0, (int64_t)number);
}

static size_t values_above_mark(const struct pickle *pickle)
{
    return pickle->stack.count - (pickle->marks.count ? *vec_last(&pickle->marks) : 0);
}

/* Removes the last mark, and gives the number of values after it; or else too many. */
static size_t pop_mark(struct pickle *pickle)
{
    return pickle->marks.count ? pickle->stack.count - pickle->marks.items[--pickle->marks.count]
                               : LARGEST_STACK;
}

/* The memo keeps a value's kind and id. Python never puts a number there. */
static void remember(struct pickle *pickle, const struct pickle_value *value)
{
    *memo_at(&pickle->memo, value->memo_place - 1, pickle->input->error) =
        value->id * PICKLE_KIND_COUNT + value->kind;
}

static bool put(struct pickle *pickle, uint64_t index)
{
    if (values_above_mark(pickle) == 0 || index > pickle->memo_count + 1)
        return fail(pickle, "the pickle is damaged: it cannot save a value here");
    pickle->memo_count = MAX(pickle->memo_count, index + 1);
    struct pickle_value *top = vec_last(&pickle->stack);
    if (top->kind != PICKLE_INTEGER) {
        top->memo_place = index + 1;
        remember(pickle, top);
    }
    return true;
}

static bool get(struct pickle *pickle, uint64_t index)
{
    if (index >= pickle->memo_count)
        return fail(pickle, "the pickle is damaged: it refers to a value that it has not saved");
    const uint32_t word = *memo_at(&pickle->memo, index, pickle->input->error);
    return push(pickle, word % PICKLE_KIND_COUNT, word / PICKLE_KIND_COUNT, 0);
}

static bool make_tuple(struct pickle *pickle, size_t count)
{
    if (count > values_above_mark(pickle))
        return fail(pickle, "the pickle is damaged: a tuple lacks its items");
    pickle->stack.count -= count;
    return push(pickle, PICKLE_OTHER, 0, 0);
}

static bool is_spent(const struct pickle_value *value)
{
    return value->kind == PICKLE_DICTIONARY && value->id == 0;
}

static bool fill(struct pickle *pickle, enum pickle_kind kind, size_t count)
{
    if (count >= values_above_mark(pickle) ||
        pickle->stack.items[pickle->stack.count - count - 1].kind != kind)
        return fail(pickle, "the pickle is damaged: items lack their list or dictionary");
    pickle->stack.count -= count;
    struct pickle_value *container = vec_last(&pickle->stack);
    container->id = pickle->fill(pickle->caller, *container, container + 1, count);
    if (container->memo_place)
        remember(pickle, container);
    /* PyTorch's own pickler gives all the items of a list at once. */
    if (values_above_mark(pickle) > 1 && is_spent(container) && is_spent(container - 1))
        pickle->stack.count--;
    return !pickle->input->error->failed;
}

static inline bool execute(struct pickle *pickle, enum opcode opcode, uint64_t argument)
{
    struct slice bytes;
    switch (opcode) {
    case GET:
        return get(pickle, argument);
    case PUT:
    case MEMOIZE:
        return put(pickle, opcode == PUT ? argument : pickle->memo_count);
    case MARK:
        vec_push(&pickle->marks, pickle->stack.count);
        return pickle->marks.count < LARGEST_STACK || fail(pickle, "it is nested too deeply");
    case OTHER:
        return push(pickle, PICKLE_OTHER, 0, 0);
    case UNSIGNED:
        return push(pickle, PICKLE_INTEGER, 0, (int64_t)argument);
    case SIGNED:
        return push(pickle, PICKLE_INTEGER, 0, (int32_t)argument);
    case LONG:
        return take(pickle->input, argument, &bytes) && push_long(pickle, bytes);
    case STRING:
        return take(pickle->input, argument, &bytes) &&
               push(pickle, PICKLE_STRING, intern_add(&pickle->strings, bytes), 0);
    case EMPTY_LIST:
    case EMPTY_DICT:
        return push(pickle, opcode == EMPTY_LIST ? PICKLE_LIST : PICKLE_DICTIONARY, 0, 0);
    case TUPLE:
    case SHORT_TUPLE:
        return make_tuple(pickle, opcode == TUPLE ? pop_mark(pickle) : argument);
    case APPEND:
    case APPENDS:
        return fill(pickle, PICKLE_LIST, opcode == APPEND ? 1 : pop_mark(pickle));
    case SETITEM:
    case SETITEMS:
        return fill(pickle, PICKLE_DICTIONARY, opcode == SETITEM ? 2 : pop_mark(pickle));
    case FRAMING:
        return true;
    default:
        return fail(pickle, "this pickle holds more than plain data, or is damaged; none of it is "
                            "run. Save a snapshot with torch.cuda.memory._dump_snapshot()");
    }
}

bool pickle_read(struct pickle *pickle)
{
    for (struct slice bytes; take(pickle->input, 1, &bytes);) {
        const enum opcode opcode = opcodes[(uint8_t)bytes.data[0]].opcode;
        const size_t size = opcodes[(uint8_t)bytes.data[0]].size;
        if (opcode == STOP)
            return !input_need(pickle->input, 1) ||
                   fail(pickle, "more follows the pickle; give each snapshot as its own file");
        if ((opcode != SHORT_TUPLE && !take(pickle->input, size, &bytes)) ||
            !execute(pickle, opcode, opcode == SHORT_TUPLE ? size : little_endian(bytes)))
            break;
    }
    return false;
}

void pickle_free(struct pickle *pickle)
{
    intern_free(&pickle->strings);
    vec_free(&pickle->stack);
    vec_free(&pickle->marks);
    memo_free(&pickle->memo);
}
