# The library that makes a fault happen at a chosen step. The tests find it beside their catscope.
$(BUILD)/checked/run-tests: | $(BUILD)/checked/libinjector.so

$(BUILD)/checked/libinjector.so: tests/faults/injector/injector.c
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) -std=c11 -D_GNU_SOURCE -Wall -O1 -g $(LDFLAGS) -shared -fPIC $< -ldl -o $@
