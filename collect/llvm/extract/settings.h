/* The values that --set gives to the source's variables. */
#ifndef COLLECT_LLVM_EXTRACT_SETTINGS_H
#define COLLECT_LLVM_EXTRACT_SETTINGS_H

#include "collect/llvm/analysis/module.h"

struct setting {
    char *function; /* NULL for any */
    char *name;
    int64_t value;
    bool used;
    bool too_large;
};

/* A zeroed one is empty. */
struct settings {
    VEC(struct setting) list;
};

/* Takes "[FUNCTION:]NAME=VALUE". A later setting of a name replaces an earlier one. */
bool settings_add(struct settings *settings, const char *text, struct error *error);

/*
 * Makes a constant of each variable that a setting names. Of several by one name, it is the one
 * that is nearest in the call graph to `entry` (main, if NULL), since a callee's `n` may be another
 * quantity. Call it before ir_module_prepare(), which promotes variables to registers.
 */
void settings_apply(struct settings *settings, struct ir_module *module, const char *entry);

/* The value that --set gives to an unknown called `name`. */
bool settings_value(struct settings *settings, const char *name, int64_t *value);

/* Fails on a setting that has had no effect. */
bool settings_check_used(const struct settings *settings, struct error *error);

void settings_free(struct settings *settings);

#endif
