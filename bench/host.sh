# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The parts that run on this machine. They take CPU time, which other load disturbs least.

# For the made-up hosts. Give another to time inputs that nothing was tuned to.
SEED=${BENCH_SEED:-7}
SPEED_SWITCHES=2000000
SCALE_SWITCHES=10000000
VIEWS=('--by domain' '--by vcpu' '--by cpu' '--by pool' '--by llc' '--by node' '--by reason' '--by tag'
    --latency --rewarm '--victim guest-1')
EXPORTS=('--format perfetto' '--by slice' '--by slice --format csv' '--by slice --format json')

# cost TRIES COMMAND...: its least and mean CPU time and its peak memory, as JSON.
cost() {
    local TIMEFORMAT='%3U %3S' try
    for ((try = 0; try < $1; try++)); do
        { time /usr/bin/time -f %M -o "$WORK/kib" "${@:2}" >/dev/null 2>"$WORK/errors"; } 2>"$WORK/time" ||
            die "${*:2} failed: $(tail -n 5 "$WORK/errors")"
        jq -sc '{seconds: (.[0] + .[1]), mib: (.[2] / 1024)}' "$WORK/time" "$WORK/kib"
    done >"$WORK/tries"
    jq -s '{seconds: (map(.seconds) | min), mean_seconds: (map(.seconds) | add / length),
        mib: (map(.mib) | min)}' "$WORK/tries"
}

# mean_of_rounds ROUNDS COMMAND...: the mean of each number in the JSON objects that it prints.
# A machine's speed drifts, so times that will be divided are taken in turn, within each round.
mean_of_rounds() {
    local round
    for ((round = 0; round < $1; round++)); do
        "${@:2}" | jq -s add
    done >"$WORK/rounds"
    jq -s '. as $rounds | .[0]
        | reduce paths(numbers) as $path (.; setpath($path; $rounds | map(getpath($path)) | add / length))' \
        "$WORK/rounds"
}

# recording_facts FILE
recording_facts() {
    "$XCMISS" report --format json "$1" | jq --argjson bytes "$(stat -c %s "$1")" '{
        switches: (.total.switches + .idle.switches), domains: (.domains | length),
        migrations: .total.migrations, slices: .total.switches,
        lost: .recording.lost_records, records: .recording.records, seconds, $bytes}'
}

# rounds_for SWITCHES < FACTS
rounds_for() { jq "$1 / .switches | round | [., 1] | max"; }

fetch_xenalyze() { debian_extract bookworm "$1" xen-utils-common; }

# --by reason decodes every record. xenalyze stops at the seam of a repeated trace, where a vCPU's
# state does not follow on, so it gets the short original.
speed_round() {
    fact report cost 1 "$XCMISS" report --by reason "$WORK/long.xcm"
    fact xenalyze cost 1 "$tools/usr/bin/xenalyze" --summary "$trace"
    fact xenalyze_start cost 1 "$tools/usr/bin/xenalyze" --usage
}

part_speed() {
    local out=$DATA/speed trace=$DATA/stock/mixed.xentrace recording=$DATA/patched/mixed.xcm tools rounds
    [[ -e $trace && -e $recording ]] || die "speed needs the files of the parts stock and patched"
    tools=$(cached xenalyze bookworm "Fetching xenalyze" fetch_xenalyze)
    say "==> Timing report and xenalyze"

    "$BIN/count-xentrace" "$trace" >"$out/trace.json"
    rounds=$(recording_facts "$recording" | rounds_for $SPEED_SWITCHES)
    "$BIN/repeat-recording" "$recording" "$rounds" "$WORK/long.xcm"
    recording_facts "$WORK/long.xcm" >"$out/recording.json"
    mean_of_rounds 10 speed_round >"$out/times.json"
    rm "$WORK/long.xcm"
}

length_round() {
    fact short cost 10 "$XCMISS" report --by reason "$WORK/short.xcm"
    fact long cost 1 "$XCMISS" report --by reason "$WORK/long.xcm"
}

part_scale() {
    local out=$DATA/scale rounds
    say "==> A host of 256 CPUs and 1,000 domains, and 100 million switches"

    "$BIN/large-host" "$out/record.json" record -d 5 -o "$WORK/large.xcm"
    recording_facts "$WORK/large.xcm" >"$out/recording.json"
    "$BIN/large-host" "$out/top-batch.json" top -b -d 0.5 -i 8 >/dev/null
    "$BIN/large-host" "$out/stat.json" stat -I 500 -d 4 >/dev/null
    # script(1) is the terminal. It would pass on the end of its input, so that never comes.
    mkfifo "$WORK/keys"
    # shellcheck disable=SC2016 # its shell expands them
    TERM=xterm BIN=$BIN OUT=$out SHELL=/bin/sh script -qe /dev/null >/dev/null 0<>"$WORK/keys" -c \
        'stty rows 50 cols 160 && "$BIN/large-host" "$OUT/top-screen.json" top -d 0.5 -i 8'

    rounds=$(rounds_for $SCALE_SWITCHES <"$out/recording.json")
    "$BIN/repeat-recording" "$WORK/large.xcm" "$rounds" "$WORK/short.xcm"
    "$BIN/repeat-recording" "$WORK/large.xcm" $((rounds * 10)) "$WORK/long.xcm"
    recording_facts "$WORK/long.xcm" >"$out/long.json"
    mean_of_rounds 6 length_round >"$out/report.json"
    rm "$WORK"/{short,long}.xcm
}

# time_options TRIES FILE OPTIONS...: the CPU time of a report with each, by those options.
time_options() {
    local options
    for options in "${@:3}"; do
        # shellcheck disable=SC2086 # several words
        cost "$1" "$XCMISS" report "$2" $options | jq --arg key "$options" '{($key): .seconds}'
    done | jq -s add
}

# time_views NAME CPUS GUESTS SWITCHES_PER_SECOND SECONDS
time_views() {
    local file=$WORK/$1.xcm
    "$BIN/simulate" "$file" "${@:2}" "$SEED"
    {
        recording_facts "$file"
        fact views time_options 3 "$file" "${VIEWS[@]}"
        fact exports time_options 3 "$file" "${EXPORTS[@]}"
        fact page cost 3 "$XCMISS" report "$file" --format html
    } | jq -s add >"$DATA/views/$1.json"
    rm "$file"
}

part_views() {
    say "==> Every view and export of report"
    time_views tiny 2 3 2000 1
    time_views small 12 20 40000 75
    time_views large 192 1000 1500000 4
}

part_window() {
    local file=$WORK/hour.xcm
    say "==> The last second of an hour with 1,000 domains"
    "$BIN/simulate" "$file" 64 1000 2000 3600 "$SEED"
    cost 3 "$XCMISS" report "$file" --from 3599 >"$DATA/window/report.json"
    rm "$file"
}

# make_runs FOLDER RUNS GUESTS [renamed]: that many runs a side. Renamed, each pair has its own names.
make_runs() {
    local side run seed=$SEED
    for side in "$WORK/$1"/{a,b}; do
        mkdir -p "$side"
        for ((run = 0; run < $2; run++)); do
            "$BIN/simulate" "$WORK/run.xcm" 4 "$3" 200000 0.1 $((++seed)) "guest-${4:+$run-}"
            "$XCMISS" report "$WORK/run.xcm" --format json >"$side/$run.json"
        done
    done
}

renamed_round() {
    fact short cost 4 "$XCMISS" compare "$WORK"/runs/short/{a,b}
    fact long cost 1 "$XCMISS" compare "$WORK"/runs/long/{a,b}
}

part_compare() {
    say "==> compare, on 4 domains and on domains whose names are new in each run"
    make_runs runs/small 3 3
    make_runs runs/short 25 150 renamed
    make_runs runs/long 100 150 renamed
    cost 3 "$XCMISS" compare "$WORK"/runs/small/{a,b} >"$DATA/compare/small.json"
    mean_of_rounds 8 renamed_round >"$DATA/compare/renamed.json"
    rm -r "${WORK:?}/runs"
}
