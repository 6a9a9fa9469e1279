/* The compiler's command line for each step of a build. The caller frees the words. */
#ifndef COLLECT_LLVM_DRIVER_STEPS_H
#define COLLECT_LLVM_DRIVER_STEPS_H

#include "collect/llvm/driver/invocation.h"

/* The file that the compiler would make of a source under -c or -S. */
const char *steps_product(struct invocation *invocation, const struct word *source);

/* All that the user asked for, in one step. */
ir_words steps_unchanged(const struct invocation *invocation, const char *compiler);

/* Writes a source's bitcode, and its dependency file if one is asked for. */
ir_words steps_read(struct invocation *invocation, const char *compiler, const struct word *source,
                    const char *bitcode);

/* Optimises bitcode and generates code, with the user's flags. */
ir_words steps_generate(const struct invocation *invocation, const char *compiler,
                        const char *bitcode, const char *product);

/* What is left: the link, with `objects` in place of the sources; or, for NULL, the other files. */
ir_words steps_finish(const struct invocation *invocation, const char *compiler,
                      const char *const *objects);

#endif
