# The driver under its names for Fortran, where this LLVM has a flang that it can use.
ifneq ($(if $(HAVE_LLVM),$(filter-out 14 15 16 17 18,$(LLVM_MAJOR))),)

FORTRAN_DRIVERS := $(BUILD)/catscope-fc $(BUILD)/catscope-flang

$(FORTRAN_DRIVERS): $(BUILD)/catscope-cc
	@ln -f $< $@

llvm: $(FORTRAN_DRIVERS)
install-llvm: install-fortran
.PHONY: install-fortran
install-fortran: $(FORTRAN_DRIVERS)
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $^

endif
