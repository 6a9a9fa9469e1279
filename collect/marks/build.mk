# The library that marks allocations in Lackey's log. It needs Valgrind's header.

ifneq ($(if $(filter valgrind,$(WITHOUT)),,$(call has_library,valgrind)),)
$(BUILD)/lib/catscope/libcatscope-marks.so: collect/marks/allocmark.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CPPFLAGS) -isystem $$($(PKG_CONFIG) --variable=includedir valgrind)/.. -O2 -g \
		$(LDFLAGS) -shared -fPIC -fno-builtin -Wl,-z,now $< -o $@

all test-tools install-preloaded: $(BUILD)/lib/catscope/libcatscope-marks.so
endif
