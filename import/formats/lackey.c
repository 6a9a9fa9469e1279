/* The log of `valgrind --tool=lackey --trace-mem=yes`, with or without allocation marks. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/format.h"
#include "import/instructions/code.h"

enum {
    /* Valgrind loads the dynamic linker here, and the program below it. */
    PROGRAM_END = 0x4000000,
    LONGEST_INSTRUCTION = 32, /* Valgrind's own request marker has 19 bytes */
    WIDEST_ACCESS = 4096
};

/* A read() or write() whose result, which says how much it moved, is still to come. */
struct transfer {
    bool pending;
    bool into_memory;
    uint64_t address;
};

struct lackey_reader {
    const struct reading *reading;
    struct code *code;
    process_id process;
    uint64_t pid; /* of the first message */
    bool several_processes;
    bool has_banner;
    bool has_ending;
    bool verbose;
    bool has_modules;
    uint64_t instructions;
    uint64_t stated_instructions; /* in the closing summary, or UNKNOWN */
    uint64_t unparsed_lines;
    struct bytes module_path; /* whose addresses the next line gives */
    struct transfer transfer;
    bool has_hidden_transfers;
};

static bool parse_location(struct slice rest, uint64_t *address, uint64_t *size)
{
    return slice_take_hex(&rest, address) && slice_take_prefix(&rest, ",") &&
           slice_take_decimal(&rest, size) && slice_trim(rest).length == 0;
}

static enum confidence probe(struct slice head)
{
    if (slice_starts_with(slice_trim(head), "==") && slice_find(head, "== Lackey, an example"))
        return CERTAIN;
    /* With -q there is no banner, and without --log-file the program's own output is mixed in. */
    while (head.length) {
        struct slice line = slice_take_until(&head, '\n');
        uint64_t address;
        uint64_t size;
        if (slice_take_prefix(&line, "I  ") && parse_location(line, &address, &size))
            return LIKELY;
    }
    return NO_MATCH;
}

static void switch_thread(struct lackey_reader *reader, uint64_t number)
{
    const struct label name = label_printf("thread %" PRIu64, number);
    code_switch_thread(reader->code, sink_track(reader->reading->sink, reader->process,
                                                TRACK_THREAD, slice_of(name.text)));
}

static void take_trace_line(struct lackey_reader *reader, char kind, struct slice line)
{
    uint64_t address;
    uint64_t size;
    if (!parse_location(slice_after(line, strlen("I  ")), &address, &size) ||
        size > (kind == 'I' ? LONGEST_INSTRUCTION : WIDEST_ACCESS)) {
        input_fail(reader->reading->input,
                   "expected a hexadecimal address, a comma and a size: %.*s", SLICE_ARGS(line));
        return;
    }
    sink_count_records(reader->reading->sink, 1);
    if (kind == 'I') {
        reader->instructions++;
        code_instruction(reader->code, address, (uint32_t)size);
        return;
    }
    if (kind != 'S')
        code_access(reader->code, address, (uint32_t)size, 0);
    if (kind != 'L')
        code_access(reader->code, address, (uint32_t)size, ACCESS_WRITE);
}

static bool take_hex_fields(struct slice *rest, uint64_t *fields, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (!slice_take_prefix(rest, " ") || !slice_take_hex(rest, &fields[at]))
            return false;
    return true;
}

/* A line that the program printed. Those of the allocmark shim start with '@'. */
static void take_mark(struct lackey_reader *reader, struct slice text)
{
    struct slice rest = text;
    uint64_t field[4] = {0};
    bool whole = true;
    if (slice_take_prefix(&rest, "@enter")) {
        code_enter_allocator(reader->code);
    } else if (slice_take_prefix(&rest, "@alloc")) {
        whole = take_hex_fields(&rest, field, 3);
        code_allocate(reader->code, field[0], field[1], field[2]);
    } else if (slice_take_prefix(&rest, "@realloc")) {
        whole = take_hex_fields(&rest, field, 4);
        code_reallocate(reader->code, field[0], field[1], field[2], field[3]);
    } else if (slice_take_prefix(&rest, "@free")) {
        whole = take_hex_fields(&rest, field, 2);
        code_free(reader->code, field[0]);
    } else if (slice_take_prefix(&rest, "@module")) {
        whole = take_hex_fields(&rest, field, 4);
        const struct slice path =
            slice_is(slice_trim(rest), "[exe]") ? slice_of("") : slice_trim(rest);
        code_add_module(reader->code, &(struct code_module){path, field[0], field[1], field[2]});
    } else {
        return;
    }
    if (!whole)
        input_fail(reader->reading->input, "this allocation mark lacks a hexadecimal field: %.*s",
                   SLICE_ARGS(text));
    sink_count_records(reader->reading->sink, 1);
    sink_source(reader->reading->sink)->allocations = EVIDENCE_ALL;
}

static uint64_t number_with_commas(struct slice text)
{
    uint64_t number = 0;
    for (size_t at = 0; at < text.length; at++)
        if (text.data[at] >= '0' && text.data[at] <= '9')
            number = number * 10 + (uint64_t)(text.data[at] - '0');
    return number;
}

static void take_banner_line(struct lackey_reader *reader, struct slice text)
{
    if (slice_starts_with(text, "Lackey, an example")) {
        reader->has_banner = true;
    } else if (slice_take_prefix(&text, "Command: ")) {
        sink_set_command(reader->reading->sink, text);
        if (!reader->has_modules)
            code_set_program(reader->code, slice_take_until(&text, ' '));
    } else if (slice_take_prefix(&text, "guest instrs:")) {
        reader->stated_instructions = number_with_commas(text);
    } else if (slice_starts_with(text, "Exit code:")) {
        reader->has_ending = true;
    }
}

/* `-v -v` names each file, the program first, and then gives its stated and actual addresses. */
static void take_verbose_line(struct lackey_reader *reader, struct slice text)
{
    uint64_t stated;
    uint64_t actual;
    reader->verbose = true;
    if (slice_take_prefix(&text, "Reading syms from ")) {
        bytes_assign(&reader->module_path, reader->has_modules ? text : slice_of(""));
        if (!reader->has_modules)
            code_set_program(reader->code, text);
        reader->has_modules = true;
    } else if (slice_take_prefix(&text, "svma ") && slice_take_hex(&text, &stated) &&
               slice_take_prefix(&text, ", avma ") && slice_take_hex(&text, &actual)) {
        const uint64_t bias = actual - stated;
        /* At bias 0, as Valgrind's own tool has it, the file does not start at its bias. */
        const uint64_t start = bias || !reader->module_path.length ? bias : actual;
        code_add_module(reader->code,
                        &(struct code_module){bytes_slice(&reader->module_path), bias, start, 0});
    } else if (slice_take_prefix(&text, "SCHED[") && slice_take_decimal(&text, &actual) &&
               slice_find(text, "acquired lock")) {
        switch_thread(reader, actual);
    }
}

/* Takes "==PID== ", in which `--time-stamp=yes` puts a time before the PID. */
static bool take_prefix(struct lackey_reader *reader, struct slice *line, const char *fence)
{
    struct slice rest = *line;
    if (!slice_take_prefix(&rest, fence))
        return false;
    const char *end = slice_find(rest, fence);
    const char *space = end ? memchr(rest.data, ' ', (size_t)(end - rest.data)) : NULL;
    if (space)
        rest = slice_after(rest, (size_t)(space + 1 - rest.data));
    uint64_t pid;
    if (!slice_take_decimal(&rest, &pid) || !slice_take_prefix(&rest, fence))
        return false;
    if (!reader->pid)
        reader->pid = pid;
    reader->several_processes = reader->several_processes || pid != reader->pid;
    *line = slice_trim(rest);
    return true;
}

/* These move data through lists of buffers, whose addresses the log does not give. */
static bool hides_its_buffers(struct slice line)
{
    static const char *const calls[] = {"readv",    "writev",   "sendmsg",     "recvmsg",
                                        "sendmmsg", "recvmmsg", "vmsplice",    "io_submit",
                                        "io_uring", "msgsnd",   "mq_timedsend"};
    for (size_t at = 0; at < COUNT_OF(calls); at++)
        if (slice_find(line, calls[at]))
            return true;
    return false;
}

static void begin_transfer(struct transfer *transfer, struct slice line)
{
    static const struct {
        const char *start;
        bool into_memory;
    } calls[] = {
        {" sys_read ( ", true},   {" sys_pread64 ( ", true},   {" sys_recvfrom ( ", true},
        {" sys_write ( ", false}, {" sys_pwrite64 ( ", false}, {" sys_sendto ( ", false},
    };
    for (size_t at = 0; at < COUNT_OF(calls); at++) {
        if (slice_take_past(&line, calls[at].start)) {
            slice_take_until(&line, ' '); /* the descriptor */
            transfer->into_memory = calls[at].into_memory;
            transfer->pending = slice_take_hex(&line, &transfer->address);
        }
    }
}

static void end_transfer(struct lackey_reader *reader, struct slice line)
{
    struct transfer *transfer = &reader->transfer;
    uint64_t moved;
    if (!transfer->pending || !slice_take_past(&line, "Success(") ||
        !slice_take_hex(&line, &moved) || moved == 0 || moved > INT32_MAX)
        return;
    const uint32_t direction = transfer->into_memory ? ACCESS_WRITE : 0;
    code_access(reader->code, transfer->address, (uint32_t)moved, ACCESS_BY_KERNEL | direction);
    transfer->pending = false;
}

/* Lackey does not show the kernel's own accesses, but `--trace-syscalls=yes` lets us add some. */
static void take_system_call(struct lackey_reader *reader, struct slice line)
{
    reader->has_hidden_transfers = reader->has_hidden_transfers || hides_its_buffers(line);
    sink_source(reader->reading->sink)->kernel_accesses = !reader->has_hidden_transfers;
    const bool resumes_call = slice_find(line, ") ... ") != NULL;
    if (!resumes_call)
        reader->transfer.pending = false;
    begin_transfer(&reader->transfer, line);
    end_transfer(reader, line);

    /* A message of Valgrind's can start in the middle of the line. */
    const char *bracket = slice_find(line, ")--");
    if (!bracket)
        return;
    struct slice message = slice_after(line, (size_t)(bracket + 1 - line.data));
    if (take_prefix(reader, &message, "--"))
        take_verbose_line(reader, message);
}

static void take_line(struct lackey_reader *reader, struct slice line)
{
    if (slice_starts_with(line, "I  "))
        take_trace_line(reader, 'I', line);
    else if (slice_starts_with(line, " L ") || slice_starts_with(line, " S ") ||
             slice_starts_with(line, " M "))
        take_trace_line(reader, line.data[1], line);
    else if (take_prefix(reader, &line, "**"))
        take_mark(reader, line);
    else if (take_prefix(reader, &line, "=="))
        take_banner_line(reader, line);
    else if (take_prefix(reader, &line, "--"))
        take_verbose_line(reader, line);
    else if (slice_starts_with(line, "SYSCALL["))
        take_system_call(reader, line);
    else if (slice_trim(line).length && !slice_starts_with(line, "SB ") &&
             !slice_starts_with(line, " --> "))
        reader->unparsed_lines++;
}

static void check_completeness(struct lackey_reader *reader, bool last_line_whole)
{
    const struct reading *reading = reader->reading;
    const char *name = reading->input->name;
    const bool has_summary = reader->stated_instructions != UNKNOWN;
    if (!has_summary && !reader->has_ending && (reader->has_banner || !last_line_whole))
        reading_note_cut(reading);
    if (reader->several_processes)
        sink_warn(reading->sink,
                  "%s mixes several processes, so its results are unreliable; "
                  "record with --log-file=NAME.%%p",
                  name);
    else if (has_summary && reader->stated_instructions != reader->instructions)
        sink_warn(reading->sink,
                  "%s has %" PRIu64 " instructions, but its summary counts %" PRIu64
                  ": lines are missing or added",
                  name, reader->instructions, reader->stated_instructions);
    if (code_saw_stack_switch(reader->code))
        sink_warn(reading->sink,
                  "%s mixes several threads, so its scopes are unreliable; "
                  "record with --trace-sched=yes",
                  name);
    /* Verbose output has many lines with no prefix. */
    sink_repair(reading->sink, &unparsed_line_repair, reader->verbose ? 0 : reader->unparsed_lines);
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){
        .clock = CLOCK_INSTRUCTIONS,
        .scopes = EVIDENCE_ALL,
        .accesses = EVIDENCE_ALL,
        .addresses = true,
    };
    const struct code_options options = {reading->path, reading->executable, reading->progress,
                                         reading->input->error};
    struct lackey_reader reader = {
        .reading = reading,
        .process = sink_process(reading->sink, slice_of("")),
        .stated_instructions = UNKNOWN,
    };
    reader.code = code_create(reading->sink, reader.process, &options);
    switch_thread(&reader, 1);

    /* A line without its newline may have lost digits, so it is left out. */
    bool complete = true;
    for (struct slice line; input_line(reading->input, &line, &complete);)
        if (complete || slice_starts_with(line, "=="))
            take_line(&reader, line);

    if (reader.instructions == 0)
        input_fail(reading->input, "this log has no instructions; record it with --trace-mem=yes");
    if (!reading->input->error->failed)
        check_completeness(&reader, complete);
    code_add_module(reader.code, &(struct code_module){slice_of(""), UNKNOWN, 0, PROGRAM_END});
    const bool replayed = code_finish(reader.code);
    code_close(reader.code);
    bytes_free(&reader.module_path);
    return replayed;
}

const struct format lackey_format = {
    .name = "lackey",
    .description = "Valgrind Lackey logs, with or without allocation marks",
    .probe = probe,
    .read = read_trace,
};
