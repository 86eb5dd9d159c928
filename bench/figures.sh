# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# From the parts' raw data to one JSON object of facts, which figures.jq turns into figures.

# fact KEY COMMAND...: COMMAND's JSON under KEY.
fact() { "${@:2}" | jq "{$1: .}"; }

# switch_path PART WINDOW CPU: also leaves it in WINDOW.json, with the profile by function.
switch_path() {
    local stem=$DATA/$1/$2
    awk -v cpu="$3" -f "$BENCH/probe.awk" "$DATA/$1/xen.symbols" "$stem".{executions,msrs,trace} |
        jq '.functions |= (to_entries | sort_by(-.value) | from_entries)' | tee "$stem.json"
}

# refresh_cost WINDOW: all that Xen and dom0 executed in it, and the guests' rows that it printed.
refresh_cost() {
    local stem=$DATA/patched/$1 rows=0
    [[ ! -e $stem.txt ]] || rows=$(grep -o 'sleeper[0-9]*' "$stem.txt" | sort -u | wc -l)
    awk -v rows="$rows" -v refreshes="$(<"$DATA/patched/refreshes")" '{ total[$1] = $2 / refreshes }
        END { printf "{\"xen\": %.0f, \"dom0\": %.0f, \"rows\": %d}\n",
            total["xen.instructions"], total["other.instructions"], rows }' "$stem.totals"
}

facts_stock() {
    fact stock switch_path stock stock 1
    fact xentrace_runstates switch_path stock xentrace-runstates 1
    fact xentrace_all switch_path stock xentrace-all 1
    fact mixed_xentrace "$BIN/repeat-xentrace" "$DATA/stock/mixed.xentrace" 1
}

facts_patched() {
    local window
    for window in off on; do fact "$window" switch_path patched "$window" 1; done
    for window in quiet top xentop; do fact "$window" refresh_cost "$window"; done
    fact mixed recording_facts "$DATA/patched/mixed.xcm"
    fact flood recording_facts "$DATA/patched/flood.xcm"
    fact flood_xentrace "$BIN/repeat-xentrace" "$DATA/patched/flood.xentrace" 1
}

facts_crowd() {
    fact crowd switch_path crowd crowd 7
    fact crowd_recording recording_facts "$DATA/crowd/crowd.xcm"
    fact crowd_top jq '{domains: (.domains | length), cpus: (.host.cpus | length)}' "$DATA/crowd/top.json"
}

facts_in_files() {
    local file name
    for file in "$DATA/$1"/*.json; do
        name=$(basename "$file" .json)
        fact "$1_${name//-/_}" cat "$file"
    done
}

facts_speed() { facts_in_files speed; }
facts_scale() { facts_in_files scale; }

# Those of every part that has run to its end.
all_facts() {
    local part
    for part in "${ALL_PARTS[@]}"; do
        if [[ -e $DATA/$part/.complete ]]; then "facts_$part"; fi
    done | jq -s 'add // {}'
}
