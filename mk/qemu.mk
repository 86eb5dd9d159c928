# SPDX-License-Identifier: GPL-2.0-or-later
# The lab's model is checked against QEMU's headers, some of which its build generates.

run-lint: build/qemu-tree

build/qemu-tree: FORCE
	@mkdir -p $(@D)
	@qemu=$$(tools/lab/qemu/build) && ln -sfn "$$qemu/tree" $@
