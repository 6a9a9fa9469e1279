# `make lint` and `make format`.

.PHONY: lint format

OTHER_SOURCES += import/input/gzip_zlib.c

ALL_CODE := $(sort $(shell find $(PRODUCT_FOLDERS) collect tests examples -type f -name '*.[ch]' \
	-not -path 'tests/data/*' -not -path 'examples/demo/*'))

lint: $(addprefix tidy/,$(SOURCES) $(OTHER_SOURCES) $(filter tests/%.c,$(ALL_CODE)))
	@echo "FORMAT, MANUAL, WARNINGS"
	@clang-format --dry-run -Werror $(ALL_CODE)
	@mandoc -T lint -W warning man/*
	@for compiler in "$(CC)" clang; do \
		$$compiler $(LANGUAGE) $(OTHER_FLAGS) $(WARNINGS) -Werror -fsyntax-only \
			$(sort $(SOURCES) $(OTHER_SOURCES) import/frames/no_symbols.c) || exit; \
	done

tidy/%: FORCE
	@echo "TIDY $*"
	@clang-tidy --quiet $* -- $(LANGUAGE) $(OTHER_FLAGS) $(TEST_FLAGS) 2>/dev/null

format:
	@clang-format -i $(ALL_CODE)
