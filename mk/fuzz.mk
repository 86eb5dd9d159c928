# SPDX-License-Identifier: GPL-2.0-or-later
# make fuzz [FUZZ_SECONDS=600]: libFuzzer on the reader of recordings and on every report.

.PHONY: fuzz run-fuzz

FUZZ_SECONDS ?= 600
FUZZ_SEEDS := v1-moves v2
FUZZ := $(BUILD)/fuzz
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/%.o, \
	$(wildcard $(patsubst %,dom0-cli/%/*.c,base events model render recording analysis commands/report)))

$(FUZZ)/%.o: %.c mk/cli.mk | libraries
	@mkdir -p $(@D)
	@clang $(CLI_CFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/core.a: $(FUZZ_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(FUZZ)/recording: $(FUZZ)/tests/fuzz/recording.o $(FUZZ)/core.a
	@clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS)

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ)/tests/fuzz/recording.d

fuzz:
	@tools/install-packages build fuzz
	@$(MAKE) --no-print-directory run-fuzz

run-fuzz: $(FUZZ)/recording
	@mkdir -p $(FUZZ)/corpus
	@for seed in $(FUZZ_SEEDS); do \
		XCMISS_FUZZ_SEED=tests/data/$$seed.xcm $< >$(FUZZ)/corpus/$$seed-frames && \
		{ printf '\220'; cat tests/data/$$seed.xcm; } >$(FUZZ)/corpus/$$seed-file || exit; \
	done
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=2 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus
