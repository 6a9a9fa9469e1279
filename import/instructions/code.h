/*
 * Turns a trace of executed machine instructions into function and loop scopes, named accesses and
 * named allocations. A loop is only recognisable at its first back edge, so this takes two passes:
 * the calls here build a control-flow graph and a journal, and code_finish() replays the journal
 * into the sink. The clock counts instructions.
 */
#ifndef IMPORT_INSTRUCTIONS_CODE_H
#define IMPORT_INSTRUCTIONS_CODE_H

#include "base/progress.h"
#include "import/sink/sink.h"

struct code;

/* Everything here is borrowed until the trace is closed. */
struct code_options {
    const char *trace_path; /* the program is also looked for beside it */
    const char *executable; /* the user's choice, or NULL */
    progress_function progress;
    struct error *error;
};

/* Begins the trace of one process. Failures, now and later, go to the options' error. */
struct code *code_create(struct sink *sink, process_id process, const struct code_options *options);

/* Addresses from `start` to `end` (0 if unknown) are those of the ELF file `path`, plus `bias`. */
struct code_module {
    struct slice path; /* empty for the program itself */
    uint64_t bias;     /* the load bias; UNKNOWN to try those that Valgrind uses */
    uint64_t start;
    uint64_t end;
};

/* Adds a module, or widens the one with the same path. Modules may come at any time. */
void code_add_module(struct code *code, const struct code_module *module);

/* Names the program's file, as the trace has it. */
void code_set_program(struct code *code, struct slice path);

/* Attributes what follows to `track`. Call it before the first instruction. */
void code_switch_thread(struct code *code, track_id track);

/* An x86-64 instruction from a source that does not mark calls and returns. They are inferred. */
void code_instruction(struct code *code, uint64_t address, uint32_t length);

enum instruction_kind {
    INSTRUCTION_UNTYPED,
    INSTRUCTION_PLAIN, /* anything else, jumps included */
    INSTRUCTION_CALL,
    INSTRUCTION_RETURN
};

/* An instruction from a source that does mark them. It may be of any architecture. */
void code_typed_instruction(struct code *code, uint64_t address, uint32_t length,
                            enum instruction_kind kind);

/* Among typed instructions: a signal handler begins with the next one. */
void code_interrupt(struct code *code);

/* The innermost signal handler, if there is one, has ended. */
void code_resume(struct code *code);

/* Part of the thread's execution was not recorded, so its stack is no longer known. */
void code_skip(struct code *code);

/* An access by the last instruction. `flags` are the sink's ACCESS_WRITE and ACCESS_BY_KERNEL. */
void code_access(struct code *code, uint64_t address, uint32_t width, uint32_t flags);

/* Accesses from here to the next of the three calls below are the allocator's own. */
void code_enter_allocator(struct code *code);

/* `caller` is the return address of the allocator. A null `address` is a call that failed. */
void code_allocate(struct code *code, uint64_t address, uint64_t size, uint64_t caller);
void code_reallocate(struct code *code, uint64_t previous, uint64_t address, uint64_t size,
                     uint64_t caller);
void code_free(struct code *code, uint64_t address);

/* Whether calls were made on stacks so far apart that threads must have been mixed up. */
bool code_saw_stack_switch(const struct code *code);

/* Replays everything into the sink. Fails if the user's executable is not the traced one. */
bool code_finish(struct code *code);

/* Frees it, whether or not it was finished. */
void code_close(struct code *code);

#endif
