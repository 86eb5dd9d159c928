# SPDX-License-Identifier: GPL-2.0-or-later
# Tests: unit (cmocka, sanitized), cli (bats, no Xen), lab and stress (bats, on Xen in the lab).

.PHONY: test test-unit test-cli test-lab stress

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
SANITIZED_OBJECTS := $(patsubst %.c,$(BUILD)/sanitized/%.o, \
	$(CORE_SOURCES) $(wildcard tests/support/*.c))
TESTED := xcmiss
BATS = XCMISS=$(abspath $(BUILD)/$(TESTED)) bats --timing --print-output-on-failure

$(BUILD)/sanitized/%.o: %.c mk/cli.mk | libraries
	@mkdir -p $(@D)
	@$(CC) $(CLI_CFLAGS) -Itests $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/sanitized/core.a: $(SANITIZED_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

# The whole command. With the sanitizers linked in, it needs nothing more in the lab's dom0.
$(BUILD)/sanitized/xcmiss: $(patsubst %.c,$(BUILD)/sanitized/%.o,$(CLI_SOURCES))
	@$(CC) $(SANITIZE) -static-libasan -static-libubsan -o $@ $^ $(CLI_LIBS) $(XEN_LIBS)

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized/core.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(CLI_LIBS) -lcmocka

-include $(patsubst %.c,$(BUILD)/sanitized/%.d,$(CLI_SOURCES) $(wildcard tests/*/*.c))

# The lab's packages too, so that sudo asks at the start and not inside a test.
test:
	@tools/install-packages build test lab xen qemu disk
	@$(MAKE) --no-print-directory -j"$$(nproc)" all $(UNIT_TESTS) $(BUILD)/sanitized/xcmiss
	@$(MAKE) --no-print-directory -j"$$(nproc)" --output-sync test-unit
	@$(MAKE) --no-print-directory -j1 test-cli test-lab

test-unit: $(addsuffix .run,$(UNIT_TESTS))

$(BUILD)/unit/%.run: $(BUILD)/unit/% FORCE
	@$<

# $(call longest_first,FOLDER,NAMES): the folder's files, with those named first, so that no core
# waits at the end for one long file.
longest_first = $(2:%=$1/%.bats) $(filter-out $(2:%=$1/%.bats),$(sort $(wildcard $1/*.bats)))

test-cli: TESTED := sanitized/xcmiss
test-cli: all $(BUILD)/sanitized/xcmiss
	$(PARALLEL_BATS) $(call longest_first,tests/cli,xen-tree)

# An emulator takes one core, so that many test files run at a time.
LAB_JOBS ?= $(shell nproc)
PARALLEL_BATS = $(BATS) $(if $(filter-out 1,$(LAB_JOBS)),--jobs $(LAB_JOBS) --no-parallelize-within-files)

LONG_LAB_TESTS := events regions counting commands ab watch vmx waits

test-lab: all $(BUILD)/sanitized/xcmiss
	$(PARALLEL_BATS) $(call longest_first,tests/lab,$(LONG_LAB_TESTS))

stress: packages-build packages-test all
	$(PARALLEL_BATS) tests/stress
	LAB_FIRMWARE=uefi $(BATS) tests/lab/boot.bats
