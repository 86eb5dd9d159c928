# SPDX-License-Identifier: GPL-2.0-or-later
# Tests: unit (cmocka, sanitized), cli (bats, no Xen), lab and stress (bats, on Xen in the lab).

.PHONY: test test-unit test-cli test-lab stress

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
SANITIZED_OBJECTS := $(patsubst %.c,$(BUILD)/sanitized/%.o, \
	$(CORE_SOURCES) $(wildcard tests/support/*.c))
BATS := XCMISS=$(abspath $(BUILD)/xcmiss) bats --timing --print-output-on-failure

$(BUILD)/sanitized/%.o: %.c mk/cli.mk | libraries
	@mkdir -p $(@D)
	@$(CC) $(CLI_CFLAGS) -Itests $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/sanitized/core.a: $(SANITIZED_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized/core.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(CLI_LIBS) -lcmocka

-include $(SANITIZED_OBJECTS:.o=.d) $(wildcard $(BUILD)/sanitized/tests/unit/*.d)

# The lab's packages too, so that sudo asks at the start and not inside a test.
test:
	@tools/install-packages build test lab xen qemu disk
	@$(MAKE) --no-print-directory -j"$$(nproc)" all $(UNIT_TESTS)
	@$(MAKE) --no-print-directory -j1 test-unit test-cli test-lab

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-cli: all
	$(BATS) tests/cli

test-lab: all
	$(BATS) tests/lab

stress: packages-build packages-test all
	$(BATS) tests/stress
	LAB_FIRMWARE=uefi $(BATS) tests/lab/boot.bats
