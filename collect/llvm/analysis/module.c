#include "collect/llvm/analysis/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "collect/llvm/analysis/descriptions.h"
#include "collect/llvm/analysis/writes.h"

/* Without a handler, LLVM prints an error and exits. */
static void keep_diagnostic(LLVMDiagnosticInfoRef info, void *module)
{
    char *text = LLVMGetDiagInfoDescription(info);
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        error_set(&((struct ir_module *)module)->diagnostic, "%s", text);
    LLVMDisposeMessage(text);
}

/* Records the first line of one of LLVM's messages, and releases it. */
static bool fail_with(struct error *error, const char *path, const char *what, char *message)
{
    struct slice lines = slice_of(message ? message : "");
    const struct slice first = slice_take_until(&lines, '\n');
    error_set(error, "%s: %s: %.*s", path, what, SLICE_ARGS(first));
    LLVMDisposeMessage(message);
    return false;
}

bool ir_module_load(struct ir_module *module, const char *path, struct error *error)
{
    if (!module->context) {
        module->context = LLVMContextCreate();
        LLVMContextSetDiagnosticHandler(module->context, keep_diagnostic, module);
    }
    char *message = NULL;
    LLVMMemoryBufferRef content;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &content, &message))
        return fail_with(error, path, "cannot read it", message);
    LLVMModuleRef part;
    if (LLVMParseIRInContext(module->context, content, &part, &message))
        return fail_with(error, path, "LLVM " LLVM_VERSION_STRING " cannot read it", message);
    ir_prepare_descriptions(part);
    if (!module->llvm)
        module->llvm = part;
    else if (LLVMLinkModules2(module->llvm, part))
        return error_set(error, "%s: %s", path, module->diagnostic.message);
    module->layout = LLVMGetModuleDataLayout(module->llvm);
    return true;
}

static void forget_writes(struct ir_module *module)
{
    vec_each (struct ir_writes *, writes, &module->writes) {
        ir_writes_free(*writes);
        free(*writes);
    }
    vec_free(&module->writes);
    map_free(&module->writes_of);
}

bool ir_module_run(struct ir_module *module, const char *passes, struct error *error)
{
    forget_writes(module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module->llvm, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    ir_prepare_descriptions(module->llvm);
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    error_set(error, "LLVM cannot run %s: %s", passes, message);
    LLVMDisposeErrorMessage(message);
    return false;
}

bool ir_module_write(struct ir_module *module, const char *path, struct error *error)
{
    char *message = NULL;
    if (LLVMVerifyModule(module->llvm, LLVMReturnStatusAction, &message))
        return fail_with(error, path, "the module is not valid", message);
    LLVMDisposeMessage(message);
    if (LLVMWriteBitcodeToFile(module->llvm, path) != 0)
        return error_set_errno(error, "cannot write %s", path);
    return true;
}

const char *ir_text(struct ir_module *module, struct slice text)
{
    return text.length ? intern_key(&module->texts, intern_add(&module->texts, text)).data : "";
}

void ir_module_free(struct ir_module *module)
{
    forget_writes(module);
    map_free(&module->paths);
    source_files_free(&module->sources);
    intern_free(&module->texts);
    if (module->llvm)
        LLVMDisposeModule(module->llvm);
    if (module->context)
        LLVMContextDispose(module->context);
    *module = (struct ir_module){0};
}
