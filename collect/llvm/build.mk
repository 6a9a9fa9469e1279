# The programs that link LLVM. LLVM_CONFIG=llvm-config-19 chooses a version, and WITHOUT=llvm none.
# They start the clang of the same version, since bitcode is not portable between versions.
LLVM_CONFIG ?= $(firstword $(call has_program,llvm-config) \
	$(foreach version,22 21 20 19 18 17 16 15 14,$(call has_program,llvm-config-$(version))))
llvm_config = $(if $(filter llvm,$(WITHOUT)),,$(if $(LLVM_CONFIG),$(shell $(LLVM_CONFIG) $(1) 2>/dev/null)))
LLVM_HEADERS := $(call llvm_config,--includedir)
LLVM_MAJOR := $(firstword $(subst ., ,$(call llvm_config,--version)))
HAVE_LLVM := $(if $(wildcard $(LLVM_HEADERS)/llvm-c/Transforms/PassBuilder.h),$(filter-out 13,$(LLVM_MAJOR)))

ifneq ($(HAVE_LLVM),)

LLVM_FLAGS := -isystem $(LLVM_HEADERS) -DLLVM_PROGRAMS='"$(call llvm_config,--bindir)"'
LLVM_LIBRARIES := $(call llvm_config,--ldflags --libs --system-libs) \
	-Wl,-rpath,$(call llvm_config,--libdir) -lstdc++ -lm
LLVM_SOURCES := $(sort $(shell find collect/llvm -name '*.c'))
LLVM_OBJECTS := $(LLVM_SOURCES:%.c=$(BUILD)/objects/%.o)
llvm_objects_in = $(filter $(foreach folder,$(1),$(BUILD)/objects/collect/llvm/$(folder)/%),$(LLVM_OBJECTS))
OTHER_SOURCES += $(LLVM_SOURCES)
OTHER_FLAGS += $(LLVM_FLAGS)

EXTRACTOR := $(BUILD)/lib/catscope/catscope-extract
DRIVERS := $(addprefix $(BUILD)/catscope-,cc c++ clang clang++)

$(BUILD)/llvm-flags: FORCE
	@mkdir -p $(@D)
	@test "$(LLVM_HEADERS)" = "$$(cat $@ 2>/dev/null)" || echo "$(LLVM_HEADERS)" >$@

$(LLVM_OBJECTS): $(BUILD)/llvm-flags
$(LLVM_OBJECTS): private LANGUAGE += $(LLVM_FLAGS)

$(EXTRACTOR): $(call llvm_objects_in,extract)
$(BUILD)/catscope-cc: $(filter-out $(call llvm_objects_in,extract),$(LLVM_OBJECTS)) \
	$(BUILD)/objects/collect/formats/log.o $(BUILD)/objects/collect/formats/edge_counters.o
$(EXTRACTOR) $(BUILD)/catscope-cc: $(call llvm_objects_in,analysis) $(BASE_OBJECTS)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LLVM_LIBRARIES) -o $@

# One program, which tells by its name which language to link for. Some makefiles look for
# "clang" in that name.
$(filter-out $(BUILD)/catscope-cc,$(DRIVERS)): $(BUILD)/catscope-cc
	@ln -f $< $@

.PHONY: llvm install-llvm
all test-tools: llvm
llvm: $(EXTRACTOR) $(DRIVERS)
install: install-llvm
install-llvm: llvm
	install -D -t "$(DESTDIR)$(PREFIX)/lib/catscope" $(EXTRACTOR)
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(DRIVERS)

-include $(LLVM_OBJECTS:.o=.d)

endif
