# SPDX-License-Identifier: GPL-2.0-or-later
# A short A/B comparison in the lab: see docs/ab.md.

.PHONY: demo-ab

# As typed: neither make nor a shell expands them.
$(foreach name,PATCH PAIRS XEN_RELEASE XEN_SRC, \
	$(eval demo-ab: export XCMISS_MAKE_$(name) = $$(value $(name))))

demo-ab:
	@tools/lab/demo-ab/run "$(BUILD)"
