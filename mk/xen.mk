# SPDX-License-Identifier: GPL-2.0-or-later
# The hypervisor: see docs/building-xen.md.

.PHONY: xen patches

# As typed: neither make nor a shell expands them.
$(foreach name,NAME XEN_RELEASE XEN_SRC PATCH CONFIG NO_CREDIT NO_UPDATE, \
	$(eval xen patches: export XCMISS_MAKE_$(name) = $$(value $(name))))
unexport NAME

xen:
	@tools/xen/make-xen "$(BUILD)/xen"

patches: packages-xen
	@tools/xen/make-patches "$(BUILD)/patches"
