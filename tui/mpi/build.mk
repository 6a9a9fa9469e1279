# catscope-mpi, where collect/runtime/build.mk has found an MPI. It is all of catscope but main().

ifneq ($(MPI_FAMILY),)
OTHER_SOURCES += tui/mpi/main.c

$(BUILD)/objects/tui/mpi/main.o: tui/mpi/main.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(MPICC) $(LANGUAGE) $(MPI_HEADERS) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/catscope-mpi: $(BUILD)/objects/tui/mpi/main.o $(filter-out %/commands/main.o,$(OBJECTS))
	@echo "LD $@"
	@$(MPICC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

all test-tools: $(BUILD)/catscope-mpi
install: install-mpi
.PHONY: install-mpi
install-mpi: $(BUILD)/catscope-mpi
	install -D $< "$(DESTDIR)$(PREFIX)/bin/catscope-mpi"

-include $(BUILD)/objects/tui/mpi/main.d
endif
