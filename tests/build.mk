# `make check` and `make check-quick`. The program and the tests are built under the sanitizers.
# CK_RUN_SUITE=import/ chooses the test files whose names start so.

.PHONY: check check-quick test-tools

# Tests of real traces that are too large or not ours to ship run where this folder has them.
export CATSCOPE_CORPUS ?= ../shared/traces

NOT_SUITES := tests/data/% tests/bench/% tests/fuzz/driver/% tests/faults/injector/% \
	$(if $(HAVE_LLVM),,tests/collect/llvm/%)
TEST_SOURCES := $(filter-out $(NOT_SUITES),$(sort $(shell find tests -name '*.c')))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/checked/%.o)
CHECKED_OBJECTS := $(SOURCES:%.c=$(BUILD)/checked/%.o) $(BUILD)/shipped_keymaps.o
# Evaluated once, when it is first used.
TEST_FLAGS = $(eval TEST_FLAGS := $(call library_flags,$(FOR_TESTS)))$(TEST_FLAGS)

# Line tables are all that a sanitizer's report needs. For a debugger, set CHECKED_FLAGS="-Og -g".
CHECKED_FLAGS ?= -Og -g1 -fno-pie

# The tests start catscope thousands of times. A fixed address saves each start 200,000 relocations,
# and static sanitizers a second copy of their tables, which LeakSanitizer would scan.
STATIC_SANITIZERS := -static-libasan -static-libubsan
CHECKED_LINK = -no-pie $(SANITIZE) $(LDFLAGS) \
	$(if $(call links_with,$(SANITIZE) $(STATIC_SANITIZERS)),$(STATIC_SANITIZERS))

test-tools: $(BUILD)/checked/catscope $(BUILD)/checked/run-tests

check: test-tools
	$(BUILD)/checked/run-tests

check-quick: test-tools
	$(BUILD)/checked/run-tests --quick

$(BUILD)/checked/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< (checked)"
	@$(CC) $(LANGUAGE) $(if $(filter tests/%,$<),$(TEST_FLAGS) -Wall,$(WARNINGS)) $(CHECKED_FLAGS) \
		$(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/checked/catscope: $(CHECKED_OBJECTS)
	@echo "LD $@"
	@$(CC) $(CHECKED_LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/checked/run-tests: $(TEST_OBJECTS) $(filter-out %/main.o,$(CHECKED_OBJECTS))
	@echo "LD $@"
	@$(CC) $(CHECKED_LINK) $^ $(LIBRARIES) $(call with_run_paths,$(call link_flags,$(FOR_TESTS))) \
		-lutil -o $@

# Parts of the collectors that tests call directly.
$(BUILD)/checked/run-tests: $(BUILD)/checked/collect/llvm/analysis/affine.o

-include $(CHECKED_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d) $(BUILD)/checked/collect/llvm/analysis/affine.d
