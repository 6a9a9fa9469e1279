#include "collect/llvm/extract/settings.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "collect/llvm/analysis/accesses.h"
#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/names.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool settings_add(struct settings *settings, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    struct slice digits = slice_of(equals ? equals + 1 : "");
    const bool negative = slice_take_prefix(&digits, "-");
    uint64_t magnitude;
    if (equals == text || !number_parse_unsigned(digits, &magnitude) || magnitude > INT64_MAX)
        return error_set(error, "--set %s: expected NAME=VALUE, with a whole number", text);
    char *name = alloc_string(text);
    name[equals - text] = '\0';
    struct setting setting = {.name = name, .value = (negative ? -1 : 1) * (int64_t)magnitude};
    char *colon = strrchr(name, ':');
    if (colon) {
        *colon = '\0';
        setting.function = name;
        setting.name = alloc_string(colon + 1);
    }
    vec_each (struct setting, earlier, &settings->list) {
        if (same_text(earlier->name, setting.name) &&
            same_text(earlier->function, setting.function)) {
            earlier->value = setting.value;
            free(setting.function);
            free(setting.name);
            return true;
        }
    }
    vec_push(&settings->list, setting);
    return true;
}

static void add_function(ir_values *order, struct map *seen, LLVMValueRef function)
{
    if (function && !LLVMIsDeclaration(function) && !map_get(seen, IR_KEY(function))) {
        map_set(seen, IR_KEY(function), 1);
        vec_push(order, function);
    }
}

/* Breadth first from the entry, and then those that it does not reach by direct calls. */
static ir_values by_distance(struct ir_module *module, const char *entry)
{
    ir_values order = {0};
    struct map seen = {0};
    each_function (function, module->llvm)
        if (same_text(ir_value_name(function), entry) ||
            same_text(ir_function_name(module, function), entry))
            add_function(&order, &seen, function);
    for (size_t at = 0; at < order.count; at++)
        each_block (block, order.items[at])
            each_instruction (instruction, block)
                if (ir_is_call(instruction))
                    add_function(&order, &seen,
                                 ir_outlined(instruction) ? ir_outlined(instruction)
                                                          : ir_callee(instruction));
    each_function (function, module->llvm)
        add_function(&order, &seen, function);
    map_free(&seen);
    return order;
}

/* The variable that a setting refers to. */
struct binding {
    struct setting *setting;
    struct ir_place declared;
    bool found;
};

static bool binds(struct binding *binding, const struct ir_name *name, const char *function)
{
    const struct setting *setting = binding->setting;
    if (!same_text(setting->name, name->text) && !same_text(setting->name, name->path))
        return false;
    if (!binding->found && (!setting->function || same_text(setting->function, function))) {
        binding->found = true;
        binding->declared = name->place;
    }
    return binding->found && binding->declared.line == name->place.line &&
           same_text(binding->declared.file, name->place.file);
}

/* Loads are replaced for the function's own use, and stores for whoever has the address. */
static void override(LLVMValueRef instruction, const struct ir_access *access,
                     struct setting *setting)
{
    LLVMValueRef constant = LLVMConstInt(access->type, (uint64_t)setting->value, true);
    if (access->reads)
        LLVMReplaceAllUsesWith(instruction, constant);
    else
        LLVMSetOperand(instruction, 0, constant);
    const unsigned width = LLVMGetIntTypeWidth(access->type);
    const int64_t above = width < 64 ? setting->value >> width : 0;
    setting->too_large |= above != 0 && above != -1;
    setting->used = true;
}

static void apply_to(struct ir_module *module, LLVMValueRef function, struct binding *bindings,
                     size_t count)
{
    const char *function_name = ir_function_name(module, function);
    struct ir_names names;
    ir_names_init(&names, module, function);
    each_block (block, function) {
        each_instruction (instruction, block) {
            struct ir_access access;
            if (!ir_access_of(module, instruction, &access) || access.reads == access.writes ||
                LLVMGetTypeKind(access.type) != LLVMIntegerTypeKind)
                continue;
            const struct ir_name name = ir_name_at(&names, access.pointer);
            for (size_t at = 0; name.text && at < count; at++)
                if (binds(&bindings[at], &name, function_name))
                    override(instruction, &access, bindings[at].setting);
        }
    }
    ir_names_free(&names);
}

void settings_apply(struct settings *settings, struct ir_module *module, const char *entry)
{
    if (settings->list.count == 0)
        return;
    struct binding *bindings = NEW_ARRAY(struct binding, settings->list.count);
    for (size_t at = 0; at < settings->list.count; at++)
        bindings[at].setting = &settings->list.items[at];
    ir_values order = by_distance(module, entry ? entry : "main");
    vec_each (LLVMValueRef, function, &order)
        if (!ir_function_place(module, *function).system)
            apply_to(module, *function, bindings, settings->list.count);
    vec_free(&order);
    free(bindings);
}

bool settings_value(struct settings *settings, const char *name, int64_t *value)
{
    vec_each (struct setting, setting, &settings->list) {
        if (!setting->function && strcmp(setting->name, name) == 0) {
            setting->used = true;
            *value = setting->value;
            return true;
        }
    }
    return false;
}

bool settings_check_used(const struct settings *settings, struct error *error)
{
    vec_each (const struct setting, setting, &settings->list) {
        if (!setting->used)
            return error_set(error, "--set %s: %s uses no integer variable of that name",
                             setting->name, setting->function ? setting->function : "the code");
        if (setting->too_large)
            return error_set(error, "--set %s: %" PRId64 " does not fit in that variable",
                             setting->name, setting->value);
    }
    return true;
}

void settings_free(struct settings *settings)
{
    vec_each (struct setting, setting, &settings->list) {
        free(setting->function);
        free(setting->name);
    }
    vec_free(&settings->list);
}
