# SPDX-License-Identifier: GPL-2.0-or-later
# The bare guests: one program, whose command line chooses its behaviour.

CFLAGS := -std=gnu11 -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie -fno-stack-protector \
	-fno-ipa-icf -fcf-protection=none -fno-asynchronous-unwind-tables -mno-red-zone -mgeneral-regs-only
LINK = ld -n -z noexecstack --no-warn-rwx-segments --build-id -o $@ $(filter %.o,$^)
COMMON := main.o work.o probe.o console.o guest.lds | images

all: images/pv images/pvh $(addprefix images/pv-,$(shell seq 0 31))

images/pvh: pvh-entry.o pvh.o $(COMMON)
	$(LINK) --defsym=image_base=0x100000 -T guest.lds

images/pv: pv-entry.o pv.o $(COMMON)
	$(LINK) --defsym=image_base=0x400000 -T guest.lds

# Each has a code region of its own, which the emulator tallies apart.
images/pv-%: pv-entry.o pv.o $(COMMON)
	$(LINK) --defsym=image_base=$$((0x10000000 + $* * 0x1000000)) -T guest.lds

images:
	mkdir $@
