# `make check-install` builds, installs and uses catscope as a user would, outside the checkout.

.PHONY: check-install
check-install: dist
	@bash tests/install/run.sh "$(BUILD)/catscope-$(VERSION).tar.gz" "$(CC)" "$(DEPS_PREFIX)"
