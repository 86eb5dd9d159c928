# SPDX-License-Identifier: GPL-2.0-or-later
# make bench [PARTS="..."]: see docs/performance.md.

.PHONY: bench bench-programs

BENCH_PROGRAMS := $(patsubst bench/host/%.c,$(BUILD)/bench/bin/%,$(wildcard bench/host/*.c))
BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o, \
	$(CORE_SOURCES) tests/support/fake_hypervisor.c)

bench:
	@BUILD="$(BUILD)" bench/run $(PARTS)

bench-programs: all $(BENCH_PROGRAMS)

$(BUILD)/obj/bench/%.o $(BUILD)/obj/tests/%.o: CPPFLAGS += -Itests

$(BUILD)/bench/bin/core.a: $(BENCH_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

$(BENCH_PROGRAMS): $(BUILD)/bench/bin/%: $(BUILD)/obj/bench/host/%.o $(BUILD)/bench/bin/core.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

$(BUILD)/bench/bin/large-host: CLI_LIBS += -Wl,--wrap=ppoll,--wrap=g_get_monotonic_time

-include $(wildcard $(BUILD)/obj/bench/host/*.d $(BUILD)/obj/tests/support/*.d)
