# `make bench` runs every script here but common.sh; BENCH="import browse" chooses some.
# A script that needs a program of its own makes it a prerequisite of `bench-tools`.

BENCH ?= $(filter-out common,$(basename $(notdir $(sort $(wildcard tests/bench/*.sh)))))

.PHONY: bench bench-tools

bench: all bench-tools
	@status=0; for name in $(BENCH); do \
		BUILD=$(abspath $(BUILD)) bash tests/bench/$$name.sh || status=1; \
	done; exit $$status

bench-tools: $(BUILD)/bench/measure

$(BUILD)/bench/measure: $(BUILD)/objects/tests/bench/measure.o
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
