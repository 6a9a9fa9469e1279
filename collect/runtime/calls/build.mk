# A patched function calls this code with its arguments in vector registers, which only
# machine_preserve() saves. So the code may not use them, nor call the C library implicitly.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
WITHOUT_VECTORS := -mno-sse -fno-builtin -fno-lto
$(BUILD)/preloaded/collect/runtime/calls/%.o: private override CFLAGS += $(WITHOUT_VECTORS)
$(BUILD)/preloaded/collect/unwind/%.o: private override CFLAGS += $(WITHOUT_VECTORS)
endif
