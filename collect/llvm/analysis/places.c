#include "collect/llvm/analysis/places.h"

#include <llvm-c/DebugInfo.h>

#include "base/bytes.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "collect/llvm/analysis/calls.h"

/* The operands that the debug nodes of functions, types and namespaces have in common. */
enum {
    SCOPE_OPERAND = 1,
    NAME_OPERAND = 2,
};

static uint32_t add_path(struct ir_module *module, LLVMMetadataRef file)
{
    unsigned length;
    const char *text = LLVMDIFileGetFilename(file, &length);
    struct slice name = {text, length};
    text = LLVMDIFileGetDirectory(file, &length);
    struct bytes path = {0};
    if (length > 0 && !slice_starts_with(name, "/") && !(length == 1 && text[0] == '.'))
        bytes_printf(&path, "%.*s/", (int)(length - (text[length - 1] == '/')), text);
    slice_take_prefix(&name, "./");
    bytes_append(&path, name);
    const uint32_t id = intern_add(&module->texts, slice_of(bytes_string(&path)));
    bytes_free(&path);
    return id;
}

struct ir_place ir_place_in_file(struct ir_module *module, LLVMMetadataRef file, unsigned line)
{
    if (!file)
        return (struct ir_place){.file = ""};
    if (!map_get(&module->paths, IR_KEY(file)))
        map_set(&module->paths, IR_KEY(file), add_path(module, file));
    const char *path =
        intern_key(&module->texts, (uint32_t)map_get(&module->paths, IR_KEY(file))).data;
    return (struct ir_place){.file = path, .line = line, .system = path_is_system(slice_of(path))};
}

static struct ir_place place_at(struct ir_module *module, LLVMMetadataRef location)
{
    struct ir_place place = {.file = ""};
    bool from_system = false;
    for (; location; location = LLVMDILocationGetInlinedAt(location)) {
        place = ir_place_in_file(module, LLVMDIScopeGetFile(LLVMDILocationGetScope(location)),
                                 LLVMDILocationGetLine(location));
        place.column = LLVMDILocationGetColumn(location);
        from_system |= place.system;
        place.from_system = from_system;
        if (!place.system)
            break;
    }
    return place;
}

struct ir_place ir_place_of(struct ir_module *module, LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (location)
        return place_at(module, location);
    struct ir_place place =
        ir_function_place(module, LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    place.line = 0;
    return place;
}

struct ir_place ir_function_place(struct ir_module *module, LLVMValueRef function)
{
    LLVMMetadataRef described = LLVMGetSubprogram(function);
    if (described)
        return ir_place_in_file(module, LLVMDIScopeGetFile(described),
                                LLVMDISubprogramGetLine(described));
    return (struct ir_place){.file = "",
                             .system = function_is_runtime(slice_of(ir_value_name(function)))};
}

struct ir_place ir_loop_place(const struct ir_function *function, uint32_t loop)
{
    struct ir_module *module = function->module;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    vec_each (const uint32_t, edge, &found->back_edges) {
        LLVMBasicBlockRef latch = function->blocks.items[function->graph.edges.items[*edge].from];
        LLVMValueRef start = ir_node_operand(
            ir_attached_node(module, LLVMGetBasicBlockTerminator(latch), "llvm.loop"), 1);
        if (start && LLVMGetMetadataKind(LLVMValueAsMetadata(start)) == LLVMDILocationMetadataKind)
            return place_at(module, LLVMValueAsMetadata(start));
    }
    return ir_place_of(module, LLVMGetBasicBlockTerminator(function->blocks.items[found->header]));
}

/* Template arguments are left out, since those of the library run to many lines. */
static void append_qualified(struct bytes *out, LLVMValueRef scope)
{
    const LLVMMetadataKind kind = LLVMGetMetadataKind(LLVMValueAsMetadata(scope));
    if (kind != LLVMDISubprogramMetadataKind && kind != LLVMDINamespaceMetadataKind &&
        kind != LLVMDICompositeTypeMetadataKind)
        return;
    if (ir_node_operand(scope, SCOPE_OPERAND))
        append_qualified(out, ir_node_operand(scope, SCOPE_OPERAND));
    struct slice name = ir_node_text(scope, NAME_OPERAND);
    if (!slice_starts_with(name, "operator"))
        name = slice_take_until(&name, '<');
    if (name.length > 0 && out->length > 0)
        bytes_append_string(out, "::");
    bytes_append(out, name);
}

/* The function that forks an outlined OpenMP body, or NULL. LLVM 14 passes the body via a cast. */
static LLVMValueRef forking_function(LLVMValueRef outlined)
{
    each_use (use, outlined) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            return LLVMGetBasicBlockParent(LLVMGetInstructionParent(user));
        if (LLVMIsAConstantExpr(user) && forking_function(user))
            return forking_function(user);
    }
    return NULL;
}

const char *ir_function_name(struct ir_module *module, LLVMValueRef function)
{
    if (ir_is_outlined(function) && forking_function(function))
        return ir_function_name(module, forking_function(function));
    struct bytes name = {0};
    if (LLVMGetSubprogram(function))
        append_qualified(&name, LLVMMetadataAsValue(module->context, LLVMGetSubprogram(function)));
    const char *text =
        ir_text(module, name.length ? bytes_slice(&name) : slice_of(ir_value_name(function)));
    bytes_free(&name);
    return text;
}
