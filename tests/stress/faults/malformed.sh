# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

start_crowd
for seed in 1 2 3 4; do
    /in/malformed $seed 25000 >outcomes-$seed.json &
    [ $((seed % 2)) = 1 ] || wait $!
done
wait
/in/audited audit :u sleep 0.1
