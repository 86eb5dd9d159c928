# SPDX-License-Identifier: GPL-2.0-or-later
# Installing the xcmiss command: see docs/install.md. Nothing here touches the boot loader.

.PHONY: install uninstall deb

PREFIX ?= /usr/local

# Through the environment, which keeps spaces and quotes.
install install-region uninstall: export TO = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

install: all
	install -D $(BUILD)/xcmiss "$$TO/bin/xcmiss"
	install -Dm644 tools/install/completion.bash "$$TO/share/bash-completion/completions/xcmiss"
	install -Dm644 -t "$$TO/share/doc/xcmiss" $(wildcard docs/*.md)
	tools/install/man-pages $(BUILD)/xcmiss "$$TO/share/man/man1"

uninstall:
	rm -f "$$TO/bin/xcmiss" "$$TO/share/bash-completion/completions/xcmiss" \
		"$$TO"/share/man/man1/xcmiss.1 "$$TO"/share/man/man1/xcmiss-*.1
	rm -rf "$$TO/share/doc/xcmiss"
	for file in $(REGION_FILES); do rm -f "$$TO/$$file"; done

deb:
	@tools/install/make-deb "$(BUILD)"
