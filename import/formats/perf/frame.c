/* Frames, and what follows the event: `address symbol (module) source |text weight ip symbol`. */
#include "import/formats/perf/line.h"

enum {
    MOST_COLUMNS = 8,
    /* The low bits of a data source, as in PERF_MEM_OP_*. */
    SOURCE_LOAD = 2,
    SOURCE_STORE = 4,
    /* No data lies below this address, and no latency, read as hexadecimal, is above it. */
    LOWEST_ADDRESS = 0x100000,
    /* perf puts one blank more before the instruction pointer than before the data address. */
    POINTER_WIDTH = PERF_COLUMN_WIDTH + 2
};

/* A number, and the words up to the next one. */
struct column {
    uint64_t value;
    size_t width;
    struct slice text;
};

struct columns {
    struct column items[MOST_COLUMNS];
    size_t count;
    bool after_payload; /* a tracepoint's own text comes first */
};

/* Cuts off what follows a module, such as registers or the bytes of the instruction. */
static struct slice without_later_fields(struct slice text)
{
    if (slice_ends_with(text, ")"))
        return text;
    const char *module = slice_find(text, " (/");
    if (!module)
        module = slice_find(text, " ([");
    if (!module)
        return text;
    size_t depth = 0;
    for (const char *at = module; at < text.data + text.length; at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0)
            return (struct slice){text.data, (size_t)(at + 1 - text.data)};
    }
    return text;
}

/* Symbols and modules both hold parentheses, so the module is the last balanced group. */
static struct slice take_module_off(struct slice *text)
{
    size_t depth = 0;
    for (size_t at = slice_ends_with(*text, ")") ? text->length : 0; at-- > 0;) {
        depth += text->data[at] == ')';
        if (text->data[at] != '(' || --depth > 0)
            continue;
        if (at > 0 && text->data[at - 1] != ' ')
            break; /* These are the symbol's parameters. */
        const struct slice module = {text->data + at + 1, text->length - at - 2};
        *text = slice_trim((struct slice){text->data, at});
        return module;
    }
    return slice_of("");
}

static struct slice without_offset(struct slice symbol)
{
    const char *plus = memrchr(symbol.data, '+', symbol.length);
    if (!plus)
        return symbol;
    const size_t length = (size_t)(plus - symbol.data);
    struct slice offset = slice_after(symbol, length);
    uint64_t value;
    if (slice_take_prefix(&offset, "+0x") && slice_take_hex(&offset, &value) && !offset.length)
        symbol.length = length;
    return symbol;
}

static struct perf_frame frame_of(uint64_t address, struct slice text)
{
    text = without_later_fields(slice_trim(text));
    const struct slice module = take_module_off(&text);
    return (struct perf_frame){address, without_offset(text), module};
}

static bool parse_hex(struct slice text, uint64_t *value)
{
    return slice_take_hex(&text, value) && text.length == 0;
}

bool perf_parse_frame(struct slice line, struct perf_frame *frame)
{
    uint64_t address;
    if (!parse_hex(perf_take_word(&line).text, &address))
        return false;
    *frame = frame_of(address, line);
    return true;
}

bool perf_parse_source(struct slice line, struct slice *file, uint32_t *number)
{
    line = slice_trim(line);
    take_module_off(&line); /* "(inlined)" or "(discriminator 2)" */
    const char *colon = memrchr(line.data, ':', line.length);
    if (!colon)
        return false;
    const size_t length = (size_t)(colon - line.data);
    struct slice digits = slice_after(line, length + 1);
    uint64_t value;
    if (!slice_take_decimal(&digits, &value) || value == 0 || value > UINT32_MAX)
        return false;
    *file = (struct slice){line.data, length};
    *number = (uint32_t)value;
    return true;
}

static struct columns split_columns(struct slice tail)
{
    struct columns columns = {0};
    /* The first number is taken without its padding too, which pasting tends to lose. */
    struct perf_frame unpadded;
    bool starts_column = perf_parse_frame(tail, &unpadded) && unpadded.module.length;
    for (struct perf_word word = perf_take_word(&tail); word.text.length;
         word = perf_take_word(&tail)) {
        starts_column = starts_column || perf_is_column(word);
        if (starts_column && columns.count < MOST_COLUMNS) {
            struct column *column = &columns.items[columns.count++];
            *column = (struct column){.width = word.width, .text = {tail.data, 0}};
            parse_hex(word.text, &column->value);
        } else if (columns.count) {
            struct slice *text = &columns.items[columns.count - 1].text;
            text->length = (size_t)(tail.data - text->data);
        } else {
            columns.after_payload = true;
        }
        starts_column = false;
    }
    return columns;
}

static bool is_data_source(const struct column *column)
{
    return slice_starts_with(slice_trim(column->text), "|");
}

static bool has_symbol(const struct column *column)
{
    return column->text.length && !is_data_source(column);
}

static bool is_address(const struct column *column)
{
    return has_symbol(column) || (!column->text.length && column->value >= LOWEST_ADDRESS);
}

/* The column of the instruction pointer, or NULL. */
static const struct column *find_pointer(const struct columns *columns)
{
    const struct column *first = columns->items;
    const struct column *last = first + columns->count - 1;
    if (slice_ends_with(first->text, "=>"))
        return first; /* A branch, and then its target. */
    for (const struct column *column = last; column > first; column--)
        if (has_symbol(column))
            return column;
    if (is_address(first) &&
        (first->width >= POINTER_WIDTH || (first == last && has_symbol(first))))
        return first;
    return last > first && is_address(last) ? last : NULL;
}

static enum perf_operation find_operation(const struct columns *columns)
{
    for (size_t at = 0; at < columns->count; at++) {
        const struct column *column = &columns->items[at];
        if (is_data_source(column) && (column->value & SOURCE_STORE))
            return OPERATION_STORE;
        if (is_data_source(column) && (column->value & SOURCE_LOAD))
            return OPERATION_LOAD;
    }
    return OPERATION_UNKNOWN;
}

struct perf_tail perf_parse_tail(struct slice tail)
{
    const struct columns columns = split_columns(tail);
    struct perf_tail parsed = {0};
    if (columns.count == 0)
        return parsed;
    if (columns.after_payload) {
        const struct column *last = &columns.items[columns.count - 1];
        parsed.frame = frame_of(last->value, last->text);
        parsed.has_frame = parsed.frame.module.length > 0;
        return parsed;
    }

    const struct column *pointer = find_pointer(&columns);
    if (pointer) {
        parsed.has_frame = true;
        parsed.frame_leads = pointer == columns.items;
        parsed.frame = frame_of(pointer->value, pointer->text);
    }
    if (!parsed.frame_leads && is_address(columns.items))
        parsed.data_address = columns.items[0].value;
    parsed.operation = find_operation(&columns);
    return parsed;
}
