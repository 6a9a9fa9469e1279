# The libraries that `catscope record` preloads. They are never built with sanitizers, which would
# have to be the first library of every recorded program.

HELPERS := $(BUILD)/lib/catscope
MPI_LAYER_SOURCES := $(wildcard collect/runtime/mpi/layer/*.c)
RUNTIME_SOURCES := $(filter-out $(MPI_LAYER_SOURCES), \
	$(sort $(shell find collect/runtime -name '*.c')))
RUNTIME_OBJECTS := $(patsubst %.c,$(BUILD)/preloaded/%.o,$(RUNTIME_SOURCES) \
	base/fingerprint.c base/launcher.c base/liveness.c collect/formats/free_space.c \
	collect/formats/log.c collect/formats/call_trees.c $(wildcard collect/unwind/*.c))
OTHER_SOURCES += $(RUNTIME_SOURCES)

# Without -fno-builtin, gcc turns the malloc() and memset() of a wrapper into a call of the wrapper.
$(BUILD)/preloaded/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< (preloaded)"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden \
		-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free \
		-fasynchronous-unwind-tables -fno-lto -MMD -MP -c $< -o $@

# AddressSanitizer follows frame pointers through these to the code that allocates.
$(BUILD)/preloaded/collect/runtime/memory/heap.o $(BUILD)/preloaded/collect/runtime/memory/new.o: \
	private override CFLAGS += -fno-omit-frame-pointer

$(HELPERS)/libcatscope.so: $(RUNTIME_OBJECTS) collect/runtime/versions.map
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -Wl,-z,now,-z,defs,-soname,$(@F) \
		-Wl,--version-script=$(filter %.map,$^) $(filter %.o,$^) -pthread -ldl -o $@

PRELOADED := $(HELPERS)/libcatscope.so

# The layer is named after its family of MPI, so that several can stand side by side: build and
# install once with each MPICC. It is linked to none, and takes the one that the program has.
MPICC ?= mpicc
MPI_MACROS := $(if $(filter mpi,$(WITHOUT)),,$(shell echo | \
	$(MPICC) -include mpi.h -dM -E -x c - 2>/dev/null | \
	awk '/^.define (MPI_ABI_VERSION 1$$|OPEN_MPI |MPICH_VERSION )/ { print $$2 }'))
MPI_FAMILY := $(firstword $(if $(filter MPI_ABI_VERSION,$(MPI_MACROS)),mpi-abi) \
	$(if $(filter OPEN_MPI,$(MPI_MACROS)),openmpi) $(if $(MPI_MACROS),mpich))
ifneq ($(MPI_FAMILY),)
PRELOADED += $(HELPERS)/libcatscope-$(MPI_FAMILY).so
MPI_HEADERS := $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show 2>/dev/null)))
MPI_LAYER_OBJECTS := $(MPI_LAYER_SOURCES:%.c=$(BUILD)/preloaded/$(MPI_FAMILY)/%.o)
OTHER_SOURCES += $(MPI_LAYER_SOURCES)
OTHER_FLAGS += $(MPI_HEADERS)

$(BUILD)/preloaded/$(MPI_FAMILY)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< ($(MPI_FAMILY))"
	@$(MPICC) $(LANGUAGE) $(MPI_HEADERS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden \
		-MMD -MP -c $< -o $@

$(HELPERS)/libcatscope-$(MPI_FAMILY).so: $(MPI_LAYER_OBJECTS)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -pthread -o $@

-include $(MPI_LAYER_OBJECTS:.o=.d)
endif

all test-tools: $(PRELOADED)
install: install-preloaded
.PHONY: install-preloaded
install-preloaded: $(PRELOADED)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/catscope" $^

-include $(RUNTIME_OBJECTS:.o=.d)

# The one part of the runtime that the tests call directly.
$(BUILD)/checked/run-tests: $(BUILD)/checked/collect/runtime/log/cgroup.o
