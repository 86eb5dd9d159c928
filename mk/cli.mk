# SPDX-License-Identifier: GPL-2.0-or-later
# The xcmiss command.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral -Wmissing-prototypes
CLI_PACKAGES := glib-2.0 jansson libzstd gsl ncursesw libelf yajl
XEN_LIBS := -lxenctrl -lxencall -lxenforeignmemory -lxenstore -lxentoollog

# Expanded late: the packages may be installed earlier in the same run of make.
CLI_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DXCMISS_VERSION='"$(VERSION)"' -Idom0-cli \
	-Ixen-patches/src/xen/include/public \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(CLI_PACKAGES)))
CLI_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(CLI_PACKAGES)) -lpfm -lm

CLI_SOURCES := $(wildcard dom0-cli/*.c dom0-cli/*/*.c dom0-cli/commands/*/*.c)
XEN_SOURCES := $(wildcard dom0-cli/hypervisor/*.c)
CORE_SOURCES := $(filter-out dom0-cli/main.c $(XEN_SOURCES),$(CLI_SOURCES))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(CLI_SOURCES))

$(BUILD)/xcmiss: $(CLI_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS) $(XEN_LIBS)

$(BUILD)/obj/%.o: %.c mk/cli.mk | libraries
	@echo "  CC  $<"
	@mkdir -p $(@D)
	@$(CC) $(CLI_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: libraries
libraries:
	@pkg-config --exists $(CLI_PACKAGES) xencontrol || { \
		echo "Libraries are missing. On Debian, run: make packages-build" >&2; exit 1; }

-include $(CLI_OBJECTS:.o=.d)
