# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The parts that run on this machine. They take CPU time, which other load disturbs least.

SPEED_SWITCHES=2000000
SCALE_SWITCHES=10000000

# cost TRIES COMMAND...: its least and mean CPU time and its peak memory, as JSON.
cost() {
    local TIMEFORMAT='%3U %3S' try
    for ((try = 0; try < $1; try++)); do
        { time /usr/bin/time -f %M -o "$WORK/kib" "${@:2}" >/dev/null 2>"$WORK/errors"; } 2>"$WORK/time" ||
            die "${*:2} failed: $(tail -n 5 "$WORK/errors")"
        jq -sc '{seconds: (.[0] + .[1]), mib: (.[2] / 1024)}' "$WORK/time" "$WORK/kib"
    done | jq -s '{seconds: (map(.seconds) | min), mean_seconds: (map(.seconds) | add / length),
        mib: (map(.mib) | min)}'
}

# recording_facts FILE
recording_facts() {
    "$XCMISS" report --format json "$1" | jq --argjson bytes "$(stat -c %s "$1")" '{
        switches: (.total.switches + .idle.switches), domains: (.domains | length),
        lost: .recording.lost_records, records: .recording.records, seconds, $bytes}'
}

# rounds_for SWITCHES < FACTS
rounds_for() { jq "$1 / .switches | round | [., 1] | max"; }

# time_report TRIES FILE ROUNDS: a report that decodes every record, on ROUNDS of FILE.
time_report() {
    "$BIN/repeat-recording" "$2" "$3" "$WORK/long.xcm"
    { recording_facts "$WORK/long.xcm" && cost "$1" "$XCMISS" report --by reason "$WORK/long.xcm"; } |
        jq -s add
    rm "$WORK/long.xcm"
}

fetch_xenalyze() { debian_extract bookworm "$1" xen-utils-common; }

part_speed() {
    local trace=$DATA/stock/mixed.xentrace recording=$DATA/patched/mixed.xcm tools rounds
    [[ -e $trace && -e $recording ]] || die "speed needs the files of the parts stock and patched"
    tools=$(cached xenalyze bookworm "Fetching xenalyze" fetch_xenalyze)
    begin_part speed "Timing report and xenalyze"

    rounds=$("$BIN/repeat-xentrace" "$trace" 1 | rounds_for $SPEED_SWITCHES)
    {
        "$BIN/repeat-xentrace" "$trace" "$rounds" "$WORK/long.xentrace" &&
            cost 3 "$tools/usr/bin/xenalyze" --summary "$WORK/long.xentrace"
    } | jq -s add >"$DATA/speed/xenalyze.json"
    rm "$WORK/long.xentrace"

    rounds=$(recording_facts "$recording" | rounds_for "$(jq .switches "$DATA/speed/xenalyze.json")")
    time_report 3 "$recording" "$rounds" >"$DATA/speed/report.json"
    end_part speed
}

part_scale() {
    local out=$DATA/scale rounds
    begin_part scale "A host of 256 CPUs and 1,000 domains, and 100 million switches"

    "$BIN/large-host" "$out/record.json" record -d 5 -o "$WORK/large.xcm"
    recording_facts "$WORK/large.xcm" >"$out/recording.json"
    "$BIN/large-host" "$out/top-batch.json" top -b -d 0.5 -i 8 >/dev/null
    # script(1) is the terminal. It would pass on the end of its input, so that never comes.
    mkfifo "$WORK/keys"
    # shellcheck disable=SC2016 # its shell expands them
    TERM=xterm BIN=$BIN OUT=$out SHELL=/bin/sh script -qe /dev/null >/dev/null 0<>"$WORK/keys" -c \
        'stty rows 50 cols 160 && "$BIN/large-host" "$OUT/top-screen.json" top -d 0.5 -i 8'

    rounds=$(rounds_for $SCALE_SWITCHES <"$out/recording.json")
    time_report 10 "$WORK/large.xcm" "$rounds" >"$out/report-short.json"
    time_report 2 "$WORK/large.xcm" $((rounds * 10)) >"$out/report-long.json"
    end_part scale
}
