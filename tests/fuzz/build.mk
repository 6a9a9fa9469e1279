# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; FUZZ="chrome store" chooses some.
# It needs clang. `make check` runs the same targets on the inputs in tests/data/fuzz/.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZED_COLLECTORS := collect/runtime/log/cgroup.c collect/x86/frames.c collect/x86/image.c
FUZZ_SOURCES := $(filter-out tui/%,$(SOURCES)) $(FUZZED_COLLECTORS) \
	tui/explorer/marks.c tui/commands/options.c tui/commands/extract/compile_commands.c \
	$(filter-out %/found.c,$(wildcard tests/fuzz/*.c)) tests/fuzz/driver/main.c
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz/%.o)

# Watching comparisons is how libFuzzer guesses keywords. Far from the input it only costs time.
$(addprefix $(BUILD)/fuzz/,import/sink/% store/% views/%): FUZZ_COVERAGE := -fno-sanitize-coverage=trace-cmp

# AddressSanitizer would spend half of each run on the pages of the usual cache, which also would
# never have to evict.
$(BUILD)/fuzz/store/node.o: FUZZ_CACHE := -DCACHE_SLOTS=64

$(BUILD)/fuzz/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< (fuzzed)"
	@$(FUZZ_CC) $(LANGUAGE) -O1 -gline-tables-only $(FUZZ_SANITIZE) -fsanitize=fuzzer-no-link \
		$(FUZZ_COVERAGE) $(FUZZ_CACHE) -MMD -MP -c $< -o $@

$(BUILD)/fuzz/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/shipped_keymaps.o
	@echo "LD $@"
	@$(FUZZ_CC) $(FUZZ_SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) \
		$(call with_run_paths,$(call link_flags,libelf)) -o $@

$(BUILD)/fuzz/collect/x86/image.o $(BUILD)/checked/collect/x86/image.o: \
	private LANGUAGE += $(call library_flags,libelf)
$(BUILD)/checked/run-tests: $(FUZZED_COLLECTORS:%.c=$(BUILD)/checked/%.o)
$(BUILD)/fuzz/fuzzer $(BUILD)/checked/run-tests: private LIBRARIES += -Wl,--wrap=frame_decompress

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/fuzzer
	@bash tests/fuzz/run.sh "$(BUILD)" $(FUZZ_SECONDS) $(FUZZ)

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZED_COLLECTORS:%.c=$(BUILD)/checked/%.d)
