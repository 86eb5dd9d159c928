#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
cat /in/experiment.ini
echo
exec xcmiss ab /in/experiment.ini -o /out/runs
