/* The shapes form a trie, each of whose steps is some fixed text and then one scalar. */
#include "import/input/json_shapes.h"

#include <endian.h>

#include "base/alloc.h"
#include "import/input/json_string.h"

enum {
    /* Past this, all is forgotten, since the shapes of a trace's start need not be its rest's. */
    MOST_BYTES = 4 << 20,
    MOST_ALTERNATIVES = 24,
    WORD_SIZE = sizeof(uint64_t),
    LONGEST_PLAIN_NUMBER = 19
};

enum step_kind {
    STEP_STRING,
    STEP_NUMBER,
    STEP_END /* of the event */
};

struct masked_word {
    uint64_t bytes;
    uint64_t mask;
};

struct shape_step {
    struct shape_step *next;
    struct shape_step *alternative;
    enum step_kind kind;
    struct json_field field; /* a copy saves a load */
    size_t length;           /* of the text, which has the quotes of the strings around it */
    size_t newlines;
    size_t last_line;          /* the bytes after the last newline */
    struct slice arguments;    /* what the text adds to the list of arguments */
    struct masked_word text[]; /* two words or more; `arguments` lies behind it */
};

void json_shapes_free(struct json_shapes *shapes)
{
    vec_each (struct shape_step *, step, &shapes->steps)
        free(*step);
    vec_free(&shapes->steps);
    *shapes = (struct json_shapes){0};
}

static inline uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t mismatch(const struct shape_step *step, const char *at, size_t word)
{
    return (word_at(at + word * WORD_SIZE) ^ step->text[word].bytes) & step->text[word].mask;
}

/* No text holds a NUL, so this stops at the end of the input. */
static inline bool matches(const struct shape_step *step, const char *at)
{
    if (mismatch(step, at, 0) | mismatch(step, at, 1))
        return false;
    for (size_t word = 2; word * WORD_SIZE < step->length; word++)
        if (mismatch(step, at, word))
            return false;
    /* The text before a number may be the start of another. */
    return step->kind != STEP_NUMBER || (uint8_t)(at[step->length] - '-') <= '9' - '-';
}

/* Learning */

static struct shape_step *step_create(struct json_shapes *shapes, struct slice text,
                                      struct slice arguments)
{
    const size_t words = text.length / WORD_SIZE + 2;
    const size_t size = sizeof(struct shape_step) + words * sizeof(struct masked_word) +
                        arguments.length + WINDOW_SIZE;
    struct shape_step *step = alloc_zeroed(1, size);
    vec_push(&shapes->steps, step);
    shapes->bytes += size;
    step->length = text.length;
    for (size_t at = 0; at < text.length; at++) {
        struct masked_word *word = &step->text[at / WORD_SIZE];
        ((char *)&word->bytes)[at % WORD_SIZE] = text.data[at];
        ((uint8_t *)&word->mask)[at % WORD_SIZE] = UINT8_MAX;
        step->newlines += text.data[at] == '\n';
    }
    step->last_line = slice_after_last(text, '\n').length;
    step->arguments = (struct slice){memcpy(step->text + words, arguments.data, arguments.length),
                                     arguments.length};
    return step;
}

static struct slice between(struct slice whole, size_t start, size_t end)
{
    return (struct slice){whole.data + start, end - start};
}

/* Where the step that `text` starts with is, or belongs. NULL if there is no room. */
static struct shape_step **find_step(struct shape_step **link, const char *text)
{
    for (size_t tried = 0; *link && !matches(*link, text); link = &(*link)->alternative)
        if (++tried == MOST_ALTERNATIVES)
            return NULL;
    return link;
}

/* The example has made `list` of its arguments. */
static void learn_steps(struct json_shapes *shapes, const struct json_example *example,
                        struct slice list)
{
    const struct json_scalar end = {example->arguments, .start = example->text.length,
                                    .argument_start = list.length};
    size_t from = 0;
    size_t listed = 0;
    struct shape_step **link = &shapes->first;
    for (size_t at = 0; at <= example->scalars.count; at++) {
        const struct json_scalar *scalar =
            at < example->scalars.count ? &example->scalars.items[at] : &end;
        const struct json_field field = scalar->field ? *scalar->field : (struct json_field){0};
        const struct slice text = between(example->text, from, scalar->start);
        struct slice arguments = slice_of("");
        if (field.type == FIELD_ARGUMENTS) {
            arguments = between(list, listed, scalar->argument_start);
            listed = scalar->argument_end;
        }
        link = find_step(link, text.data);
        /* The lengths differ for -inf, where a number was learnt. */
        if (!link || (*link && (*link)->length != text.length))
            return;
        if (!*link) {
            const enum step_kind kind = scalar->is_string ? STEP_STRING : STEP_NUMBER;
            *link = step_create(shapes, text, arguments);
            (*link)->kind = scalar == &end ? STEP_END : kind;
            (*link)->field = field;
        }
        link = &(*link)->next;
        from = scalar->end;
    }
}

void json_shapes_learn(struct json_shapes *shapes, const struct json_example *example,
                       const void *event)
{
    if (shapes->bytes > MOST_BYTES)
        json_shapes_free(shapes);
    const struct json_field *field = example->arguments;
    learn_steps(shapes, example,
                field ? bytes_slice((const void *)((const char *)event + field->offset))
                      : slice_of(""));
}

/* Reading. INPUT_PADDING lets it look past the end. */

static inline size_t count_digits(const char *at)
{
    const size_t count = (size_t)__builtin_ctzll(~digit_bytes(at));
    return count < VECTOR_SIZE ? count
                               : count + (size_t)__builtin_ctzll(~digit_bytes(at + VECTOR_SIZE));
}

/* The value of 1 to 8 digits, by adding up neighbours, then pairs, then fours. */
static inline uint64_t value_of_word(const char *digits, size_t count)
{
    uint64_t word = le64toh(word_at(digits)) << 8 * (WORD_SIZE - count) & 0x0f0f0f0f0f0f0f0f;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (word * 10000 + (word >> 32)) & 0xffffffff;
}

static inline uint64_t value_of(const char *digits, size_t count)
{
    const size_t first = (count - 1) % WORD_SIZE + 1;
    uint64_t value = value_of_word(digits, first);
    for (size_t at = first; at < count; at += WORD_SIZE)
        value = value * 100000000 + value_of_word(digits + at, WORD_SIZE);
    return value;
}

/* `whole` digits are followed by `decimals` more after a point. */
static inline bool take_plain_number(const struct json_field *field, const char *digits,
                                     size_t whole, size_t decimals, void *out)
{
    static const uint64_t powers[] = {1, 10, 100, 1000};
    if (decimals > field->scale || whole + field->scale > LONGEST_PLAIN_NUMBER)
        return false;
    uint64_t value = value_of(digits, whole) * powers[field->scale];
    if (decimals)
        value += value_of_word(digits + whole + 1, decimals) * powers[field->scale - decimals];
    memcpy(out, &value, sizeof value);
    return value <= INT64_MAX / 2;
}

/* Sets a field that take_plain_number() has not. */
static inline bool take_text(const struct shape_step *step, struct slice text, void *out)
{
    const struct json_field *field = &step->field;
    if (field->parse)
        return field->parse(text, out);
    if (field->type == FIELD_ARGUMENTS)
        append_quick_text(out, step->arguments);
    else if (field->type != FIELD_SKIPPED)
        ((struct bytes *)out)->length = 0;
    if (field->type != FIELD_SKIPPED)
        append_quick_text(out, text);
    return true;
}

/* Takes the scalar at `start` into the event. Returns its end, or NULL. */
static inline const char *take_scalar(const struct shape_step *step, struct json *json,
                                      const char *start, char *event)
{
    void *out = event + step->field.offset;
    const char *end;
    if (step->kind == STEP_STRING) {
        end = end_of_plain(start);
    } else {
        const bool is_negative = *start == '-';
        const size_t whole = count_digits(start + is_negative);
        if (whole == 0)
            return NULL;
        end = start + is_negative + whole;
        size_t decimals = 0;
        if (*end == '.') {
            decimals = count_digits(end + 1);
            end += decimals + 1;
        }
        if (step->field.type == FIELD_NUMBER && !is_negative &&
            take_plain_number(&step->field, start, whole, decimals, out))
            return end;
    }
    struct slice text = {start, (size_t)(end - start)};
    if (*end == '\\' && step->kind == STEP_STRING) {
        struct slice decoded; /* This lets `text` stay in registers. */
        end = json_decode_valid(json, start, step->field.type == FIELD_TEXT, &decoded);
        text = decoded;
    }
    return end && take_text(step, text, out) ? end : NULL;
}

bool json_shapes_read(const struct json_shapes *shapes, struct json *json, void *event)
{
    struct input *input = json->input;
    const char *const start = input->unread.data;
    const char *at = start;
    const char *line_start = NULL;
    uint64_t newlines = 0;
    const struct shape_step *step = shapes->first;
    for (;; step = step->next) {
        while (step && !matches(step, at))
            step = step->alternative;
        if (!step)
            return false;
        at += step->length;
        if (step->newlines) {
            newlines += step->newlines;
            line_start = at - step->last_line;
        }
        if (step->kind == STEP_END)
            break;
        at = take_scalar(step, json, at, event);
        if (!at)
            return false;
    }
    const struct slice rest = slice_after(input->unread, (size_t)(at - start));
    /* Before anything else, the last quote might be one that was not escaped. */
    if (*at != ',' && json_first_byte(rest) != ',')
        return false;
    if (step->arguments.length)
        append_quick_text((void *)((char *)event + step->field.offset), step->arguments);

    input->line += newlines;
    if (line_start)
        input->line_start = input_offset(input) + (size_t)(line_start - start);
    input->unread = rest;
    return true;
}
