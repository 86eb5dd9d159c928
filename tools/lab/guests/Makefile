# SPDX-License-Identifier: GPL-2.0-or-later
# The bare guests: one program, whose command line chooses its behaviour.

CFLAGS := -std=gnu11 -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie -fno-stack-protector \
	-fno-ipa-icf -fcf-protection=none -fno-asynchronous-unwind-tables -mno-red-zone -mgeneral-regs-only
LINK = ld -n -z noexecstack --no-warn-rwx-segments --build-id -o $@ $(filter %.o,$^)
COMMON := main.o work.o probe.o console.o guest.lds | images

all: images/pv images/pvh images/hvm $(addprefix images/pv-,$(shell seq 0 31))

# An HVM guest's firmware takes the memory below this one.
images/pvh: pvh-entry.o pvh.o $(COMMON)
	$(LINK) --defsym=image_base=0x300000 -T guest.lds

# The device model loads only 32-bit files.
images/hvm: images/pvh
	objcopy -O elf32-i386 --strip-all $< $@

images/pv: pv-entry.o pv.o $(COMMON)
	$(LINK) --defsym=image_base=0x400000 -T guest.lds

# Each has a code region of its own, which the emulator tallies apart.
images/pv-%: pv-entry.o pv.o $(COMMON)
	$(LINK) --defsym=image_base=$$((0x10000000 + $* * 0x1000000)) -T guest.lds

images:
	mkdir $@
