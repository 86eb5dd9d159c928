# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The Linux guest's part of vmx.bats. It prints a line for each result, behind its name.
denied=$(./regions cases instructions 2>&1)
echo "denied $? $denied"
until cases=$(./regions cases instructions 2>/dev/null); do sleep 0.1; done
echo "cases $cases"
revoked=$(./regions revoked instructions)
echo "revoked $revoked"
