# SPDX-License-Identifier: GPL-2.0-or-later
# The library for counting inside a guest: see docs/regions.md. It needs only a C compiler.

.PHONY: region install-region

# Laid out as it is installed, so that pkg-config works on it where it lies.
REGION := $(BUILD)/region
REGION_FILES := include/xcmiss-region.h lib/libxcmiss-region.a lib/pkgconfig/xcmiss-region.pc
REGION_OBJECTS := $(patsubst %,$(BUILD)/obj/tools/region/%.o,access measure migration tally write)

region: $(addprefix $(REGION)/,$(REGION_FILES))

# The last two flags keep xcmiss_end short whatever CFLAGS say.
$(BUILD)/obj/tools/region/%.o: tools/region/%.c $(wildcard tools/region/*.h) mk/region.mk
	@echo "  CC  $<"
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -Ixen-patches/src/xen/include/public $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
		-fPIC -fno-semantic-interposition -O2 -fno-stack-protector -c -o $@ $<

$(REGION)/lib/libxcmiss-region.a: $(REGION_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

$(REGION)/include/%: tools/region/%
	@install -Dm644 $< $@

$(REGION)/lib/pkgconfig/%: tools/region/%.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

install-region: region
	for file in $(REGION_FILES); do install -Dm644 $(REGION)/$$file "$$TO/$$file" || exit; done
