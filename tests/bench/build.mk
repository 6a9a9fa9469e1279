# `make bench` runs every script here but common.sh; BENCH="import browse" chooses some.
# A script that needs a program of its own makes it a prerequisite of `bench-tools`.

BENCH ?= $(filter-out common,$(basename $(notdir $(sort $(wildcard tests/bench/*.sh)))))

.PHONY: bench bench-tools

bench: all bench-tools
	@status=0; for name in $(BENCH); do \
		BUILD=$(abspath $(BUILD)) bash tests/bench/$$name.sh || status=1; \
	done; exit $$status

bench-tools: $(addprefix $(BUILD)/bench/,measure generate wide frames sent workload workload-pg)

bench_objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
-include $(wildcard $(BUILD)/objects/tests/bench/*.d $(BUILD)/objects/tests/bench/*/*.d)

$(BUILD)/bench/measure: $(call bench_objects,tests/bench/measure.c)
$(BUILD)/bench/generate: $(call bench_objects,$(wildcard tests/bench/generate/*.c base/*.c))
$(BUILD)/bench/frames: $(call bench_objects,tests/bench/frames.c) $(filter-out %/main.o,$(OBJECTS))
$(BUILD)/bench/wide: $(call bench_objects,tests/bench/wide.c $(wildcard base/*.c))
$(BUILD)/bench/sent: $(call bench_objects,tests/bench/sent.c $(wildcard base/*.c))
$(addprefix $(BUILD)/bench/,generate wide frames sent): BENCH_LIBRARIES = $(LIBRARIES) -lutil

$(addprefix $(BUILD)/bench/,measure generate wide frames sent):
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(BENCH_LIBRARIES) -o $@

# Unoptimised, so that every call in its source is made. uftrace needs -pg.
$(BUILD)/bench/workload $(BUILD)/bench/workload-pg: tests/bench/workload.c
	@mkdir -p $(@D)
	@echo "CC $< ($(@F))"
	@$(CC) -g $(if $(filter %-pg,$@),-pg) $< -o $@
