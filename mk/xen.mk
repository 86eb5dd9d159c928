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

# For tools/lab/run --xen-src: xcmiss on the libraries that tools/xen/build-tools left in $XEN_TOOLS.
$(BUILD)/%/xcmiss-for-tree: $(CLI_OBJECTS)
	@mkdir -p $(@D)
	@$(CC) -isystem "$$XEN_TOOLS/include" $(CLI_CFLAGS) $(WARNINGS) $(CFLAGS) -o $@ $(XEN_SOURCES) \
		$(filter-out $(XEN_SOURCES:%.c=$(BUILD)/obj/%.o),$^) $(CLI_LIBS) \
		-L"$$XEN_TOOLS/lib" -Wl,-rpath-link,"$$XEN_TOOLS/lib" $(XEN_LIBS)
