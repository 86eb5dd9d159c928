# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: lint

lint:
	@tools/install-packages build test lint
	@$(MAKE) --no-print-directory run-lint

.PHONY: run-lint
run-lint:
	@tools/lint $(FILES) -- $(CLI_CFLAGS) -Itests
