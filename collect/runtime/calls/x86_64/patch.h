/*
 * A patched function counts down, and calls patch_trampoline once the count is below 0:
 *
 *   function:  decl %fs:calls_to_skip        or, in fewer than 14 bytes:  jmp stub
 *              js   seen
 *   body:      ...
 *
 *   stub:      decl %fs:calls_to_skip
 *              jns  body
 *   seen:      call *patch_trampoline
 *              jmp  body
 *              the function's address
 *
 * Returns are left alone, so exceptions, longjmp() and debuggers see the stack as it was.
 */
#ifndef COLLECT_RUNTIME_CALLS_X86_64_PATCH_H
#define COLLECT_RUNTIME_CALLS_X86_64_PATCH_H

#include <stdbool.h>
#include <stdint.h>

/* What follows the call in a stub. */
struct __attribute__((packed)) stub_end {
    uint8_t jump;
    int32_t to_body;
    uintptr_t function;
};

/* The top of the stack, as the trampoline has left it. */
struct patched_entry {
    uintptr_t frame_pointer;
    const struct stub_end *stub;
    uintptr_t return_address; /* of the patched function */
};

/* patch.c: whether the function that starts there is patched. */
bool patch_is_at(uintptr_t function);

/* registers.c: calls entries_count_call(), and preserves every register but the flags. */
void patch_trampoline(void);

/* entries.c */
void entries_count_call(const struct patched_entry *entry);

#endif
