# A patched function calls this code with its arguments in vector registers, which only
# machine_preserve() saves. So the code may not use them, nor call the C library unasked.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
$(BUILD)/preloaded/collect/runtime/calls/%.o: private override CFLAGS += -mno-sse -fno-builtin -fno-lto
endif
