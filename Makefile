# SPDX-License-Identifier: GPL-2.0-or-later
# Each file in mk/ holds the targets of one concern.

VERSION := 0.2.0
BUILD ?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help FORCE

include mk/cli.mk
include $(filter-out mk/cli.mk,$(sort $(wildcard mk/*.mk)))

all: $(BUILD)/xcmiss

# packages-GROUP installs what tools/packages/GROUP lists.
packages-%: FORCE
	@tools/install-packages $*

clean:
	rm -rf $(BUILD)

help:
	@sed '/^#/d' mk/help.txt
