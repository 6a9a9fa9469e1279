# The driver under its third name, for Fortran, where this LLVM has a flang that it can use.
ifneq ($(if $(HAVE_LLVM),$(filter-out 14 15 16 17 18,$(LLVM_MAJOR))),)

$(BUILD)/catscope-fc: $(BUILD)/catscope-cc
	@ln -f $< $@

llvm: $(BUILD)/catscope-fc
install-llvm: install-fortran
.PHONY: install-fortran
install-fortran: $(BUILD)/catscope-fc
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $<

endif
