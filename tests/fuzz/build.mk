# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; FUZZ="chrome store" chooses some.
# It needs clang. `make check` runs the same targets on the inputs in tests/data/fuzz/.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(filter-out tui/%,$(SOURCES)) tui/marks.c \
	$(addprefix tests/fuzz/,targets.c store.c driver/main.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz/%.o)

$(BUILD)/fuzz/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< (fuzzed)"
	@$(FUZZ_CC) $(LANGUAGE) -O1 -gline-tables-only $(FUZZ_SANITIZE) -fsanitize=fuzzer-no-link \
		-MMD -MP -c $< -o $@

$(BUILD)/fuzz/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/shipped_keymaps.o
	@echo "LD $@"
	@$(FUZZ_CC) $(FUZZ_SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/fuzz/fuzzer $(BUILD)/checked/run-tests: private LIBRARIES += -Wl,--wrap=frame_decompress

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/fuzzer
	@bash tests/fuzz/run.sh "$(BUILD)" $(FUZZ_SECONDS) $(FUZZ)

-include $(FUZZ_OBJECTS:.o=.d)
