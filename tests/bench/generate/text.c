/* The traces that are text. printf() would be slower than the import that reads from the pipe. */
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "tests/bench/generate/generate.h"

enum {
    WRITE_SIZE = 60 * 1024,
    LONGEST_LINE = 1024,
    FIRST_THREAD_ID = 41000,
    /* A shuffled event comes late by this many events, on average. */
    SHUFFLE_WINDOW = 1 << 19,
    MOST_LIVE_BLOCKS = 20000
};

static char pending[WRITE_SIZE + LONGEST_LINE];
static char *end = pending;

static void flush(void)
{
    if (!file_write_all(STDOUT_FILENO, (struct slice){pending, (size_t)(end - pending)}))
        fatal("cannot write the trace");
    end = pending;
}

static inline void put(const char *text)
{
    end = mempcpy(end, text, strlen(text));
}

static inline void put_digits(uint64_t number, unsigned base, size_t least)
{
    char digits[20];
    size_t count = 0;
    for (; number || count < least; number /= base)
        digits[count++] = "0123456789abcdef"[number % base];
    while (count)
        *end++ = digits[--count];
}

static inline void put_decimal(const char *before, uint64_t number)
{
    put(before);
    put_digits(number, 10, 1);
}

static inline void put_hex(const char *before, uint64_t number)
{
    put(before);
    put_digits(number, 16, 1);
}

static inline void put_microseconds(const char *before, uint64_t nanoseconds)
{
    put_decimal(before, nanoseconds / 1000);
    put(".");
    put_digits(nanoseconds % 1000, 10, 3);
}

static inline void end_line(const char *last)
{
    put(last);
    put("\n");
    if (end - pending >= WRITE_SIZE)
        flush();
}

static const char *name_of(const struct program *program, uint32_t node)
{
    return program->names[program->nodes[node].function].text;
}

/* Chrome */

static void begin_chrome(void)
{
    end_line("{\"traceEvents\":[");
}

static void finish_chrome(void)
{
    end_line("{\"ph\":\"M\",\"pid\":4100,\"name\":\"process_name\",\"args\":{\"name\":\"app\"}}]}");
    flush();
}

/* Entries and exits, in order of time, as uftrace writes them. */
void write_chrome_sorted(struct program *program)
{
    begin_chrome();
    for (struct step step; program_step(program, &step);) {
        put_microseconds("{\"ts\":", step.time);
        put(step.is_entry ? ",\"ph\":\"B\"" : ",\"ph\":\"E\"");
        put_decimal(",\"pid\":4100,\"tid\":", FIRST_THREAD_ID + step.thread);
        put(",\"name\":\"");
        put(name_of(program, step.node));
        end_line("\"},");
    }
    finish_chrome();
}

/* A whole scope, as PyTorch writes it. Every fourth function has arguments. */
static void put_whole_scope(struct program *program, const struct step *exit)
{
    put("{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"");
    put(name_of(program, exit->node));
    put_decimal("\", \"pid\": 4100, \"tid\": ", FIRST_THREAD_ID + exit->thread);
    put_microseconds(", \"ts\": ", exit->entered_at);
    put_microseconds(", \"dur\": ", exit->time - exit->entered_at);
    if (program->nodes[exit->node].function % 4 == 0) {
        put_decimal(", \"args\": {\"cells\": ", program_random(program, 5000));
        put_decimal(", \"level\": ", program_random(program, 4));
        put("}");
    }
    end_line("},");
}

/* Whole scopes, each written when it ends, so that callees come before their callers. */
void write_chrome_unsorted(struct program *program)
{
    begin_chrome();
    for (struct step step; program_step(program, &step);)
        if (!step.is_entry)
            put_whole_scope(program, &step);
    finish_chrome();
}

/* The same, with no order left between neighbours. */
void write_chrome_shuffled(struct program *program)
{
    struct step *held = NEW_ARRAY(struct step, SHUFFLE_WINDOW);
    begin_chrome();
    for (struct step step; program_step(program, &step);) {
        if (step.is_entry)
            continue;
        struct step *slot = &held[program_random(program, SHUFFLE_WINDOW)];
        if (slot->node)
            put_whole_scope(program, slot);
        *slot = step;
    }
    for (size_t at = 0; at < SHUFFLE_WINDOW; at++)
        if (held[at].node)
            put_whole_scope(program, &held[at]);
    finish_chrome();
    free(held);
}

/* C.A.T.S. */

static void put_cats_place(const struct program *program, uint32_t node, uint32_t line)
{
    const uint32_t function = program->nodes[node].function;
    put("    {\"funcname\": \"");
    put(name_of(program, node));
    put_decimal("\", \"filename\": \"part", function / 16);
    put_decimal(".cpp\", \"line\": ", function % 16 * 40 + line);
    put(", \"col\": 5, \"type\": ");
}

static void put_cats_buffer(uint32_t buffer)
{
    put_decimal(", \"buffer_name\": \"field", buffer);
    put_decimal("\", \"buffer_id\": ", UINT64_C(94481947299152) + (uint64_t)buffer * 65536);
}

/* Each call makes up to three accesses, each to the field that its line always uses. */
void write_cats(struct program *program)
{
    enum {
        FIELD_COUNT = 500
    };
    end_line("{\n  \"events\": [");
    for (uint32_t field = 0; field < FIELD_COUNT; field++) {
        put_cats_place(program, 1, field % 40);
        put("\"allocation\"");
        put_cats_buffer(field);
        put_decimal(", \"size\": ", 8 + (uint64_t)program_random(program, 8000) * 8);
        end_line("},");
    }
    for (struct step step; program_step(program, &step);) {
        const uint32_t function = program->nodes[step.node].function;
        put_cats_place(program, step.node, step.is_entry ? 1 : 39);
        put(step.is_entry ? "\"scope_entry\", \"scope_type\": \"func\"" : "\"scope_exit\"");
        put_decimal(", \"id\": ", (function + 1) * UINT64_C(0x9e3779b97f4a7c15));
        end_line("},");
        for (uint32_t line = step.is_entry ? program_random(program, 4) : 0; line > 0; line--) {
            put_cats_place(program, step.node, 1 + line);
            put(line == 1 ? "\"access\", \"mode\": \"w\"" : "\"access\", \"mode\": \"r\"");
            put_cats_buffer((function * 3 + line) % FIELD_COUNT);
            end_line("},");
        }
    }
    put_cats_place(program, 1, 1);
    put("\"deallocation\"");
    put_cats_buffer(0);
    end_line("}\n  ]\n}");
    flush();
}

/* heaptrack */

static void put_heaptrack_string(const char *text)
{
    put_hex("s ", strlen(text));
    put(" ");
    end_line(text);
}

/* Node n is code address n, stack n and class n - 1. Strings count from 1, after the program. */
static void put_heaptrack_definitions(struct program *program)
{
    end_line("v 10400 3\nX ./app\nI 1000 5e26b7");
    put_heaptrack_string("./app");
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++) {
        put_heaptrack_string(program->names[function].text);
        put_heaptrack_string(label_printf("part%u.cpp", function).text);
    }
    for (uint32_t node = 1; node < NODE_COUNT; node++) {
        const uint64_t function = program->nodes[node].function;
        put_hex("i ", 0x400000 + (uint64_t)node * 16);
        put_hex(" 1 ", 2 + function * 2);
        put_hex(" ", 3 + function * 2);
        put_hex(" ", 10 + node % 90);
        put_hex("\nt ", node);
        put_hex(" ", program->nodes[node].caller);
        put_hex("\na ", UINT64_C(16) << program_random(program, 8));
        put_hex(" ", node);
        end_line("");
    }
}

/* Each call allocates a block. Most are freed on return, and the others much later. */
void write_heaptrack(struct program *program)
{
    put_heaptrack_definitions(program);
    uint32_t *kept = NEW_ARRAY(uint32_t, MOST_LIVE_BLOCKS);
    for (struct step step; program_step(program, &step);) {
        uint32_t node = step.node;
        if (!step.is_entry && node % 8 == 0) {
            uint32_t *slot = &kept[program_random(program, MOST_LIVE_BLOCKS)];
            node = *slot;
            *slot = step.node;
        }
        if (node) {
            put_hex(step.is_entry ? "+ " : "- ", node - 1);
            end_line("");
        }
    }
    end_line("c 1\nR 5ad\n\n# strings: 8001\n# ips: 29999");
    flush();
    free(kept);
}
