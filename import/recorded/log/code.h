/* Names and lines for the code in logs, from the ELF files. One cache serves all processes. */
#ifndef IMPORT_RECORDED_LOG_CODE_H
#define IMPORT_RECORDED_LOG_CODE_H

#include "collect/formats/log.h"
#include "import/formats/format.h"
#include "import/frames/call_stack.h"
#include "import/frames/globals.h"

struct logged_code;

/* A module, numbered from 1 over all logs. 0 stands for code outside any. */
typedef uint32_t module_id;

enum {
    LONGEST_CALL_CHAIN = 8
};

/* The function that makes a call, then those that are inlined at the call site, from the outside.
 */
struct call_chain {
    size_t count;
    struct call calls[LONGEST_CALL_CHAIN];
};

struct logged_code *logged_code_create(const struct reading *reading);
void logged_code_close(struct logged_code *code);

module_id logged_code_add_module(struct logged_code *code, struct slice path, struct slice build_id,
                                 uint64_t fingerprint, enum log_module_kind kind);

/* The module's file; or NULL, after one warning, if it is gone or has been rebuilt. */
struct symbols *logged_code_symbols(struct logged_code *code, module_id module);

/* path_modified() of the file that is now at the program's path; 0 for a library. */
int64_t logged_code_program_modified(const struct logged_code *code, module_id module);

/* Those that count in the footprint. */
const global_list *logged_code_static_arrays(struct logged_code *code, module_id module);

/* Describes the call that returns to `address`. Its functions get `site.caller` set. */
struct call_chain logged_code_call(struct logged_code *code, module_id module, uint64_t address);

/* Whether the instruction before `address` was added by catscope-cc. */
bool logged_code_is_probe(struct logged_code *code, module_id module, uint64_t address);

/* The function whose code holds `address`, as a site of the kind SITE_FUNCTION. */
struct site logged_code_function(struct logged_code *code, module_id module, uint64_t address);

#endif
