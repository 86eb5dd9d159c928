# SPDX-License-Identifier: GPL-2.0-or-later
# The emulated host.

.PHONY: demo lab-compile-flags lab-link-flags

# As typed: neither make nor a shell expands it.
demo: export XCMISS_MAKE_XEN_SRC = $(value XEN_SRC)
demo:
	@if [ -t 0 ] && [ -t 1 ]; then set -- --tty; fi; \
		tools/lab/run $(if $(XEN_RELEASE),--xen-release $(XEN_RELEASE)) \
		$${XCMISS_MAKE_XEN_SRC:+--xen-src "$$XCMISS_MAKE_XEN_SRC"} "$$@" tools/lab/demo.sh

# For tools/lab/cc, a word a line.
lab-compile-flags:
	@printf '%s\n' $(CLI_CFLAGS) $(WARNINGS) $(CFLAGS)

lab-link-flags:
	@printf '%s\n' $(CLI_LIBS) $(XEN_LIBS)
