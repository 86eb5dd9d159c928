# SPDX-License-Identifier: GPL-2.0-or-later
# A short A/B comparison in the lab: see docs/ab.md.

.PHONY: demo-ab

# As typed: neither make nor a shell expands them.
demo-ab: export XCMISS_MAKE_PATCH = $(value PATCH)
demo-ab: export XCMISS_MAKE_PAIRS = $(value PAIRS)

demo-ab:
	@tools/lab/demo-ab/run "$(BUILD)"
