# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# From each part's raw data to JSON objects of facts, which figures.jq turns into figures.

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

# tally PART NAME: what the emulator counted meanwhile, for the host and for the guests in regions.
tally() {
    awk '{ grown[$1] = $2 - grown[$1] }
        END {
            for (key in grown) {
                if (key ~ /^(xen|other)\.instructions/) host += grown[key]
                if (key ~ /^region.*\.instructions/) instructions += grown[key]
                if (key ~ /^region.*\.llc-misses/) misses += grown[key]
            }
            printf "{\"host\": %.0f, \"instructions\": %.0f, \"misses\": %.0f}\n", host, instructions, misses
        }' "$DATA/$1/$2".{before,after}
}

# A guest's own, from one yield to the next.
yield_instructions() {
    awk -v passes="$(<"$DATA/stock/passes")" '$1 == "region.0x11000000.instructions" { print int($2 / passes) }' \
        "$DATA/stock/untraced.before"
}

facts_stock() {
    fact stock switch_path stock stock 1
    fact xentrace_runstates switch_path stock xentrace-runstates 1
    fact xentrace_all switch_path stock xentrace-all 1
    fact mixed_xentrace "$BIN/count-xentrace" "$DATA/stock/mixed.xentrace"
    fact untraced tally stock untraced
    fact under_xentrace tally stock traced
    fact yield_instructions yield_instructions
}

facts_patched() {
    local window
    for window in off on; do fact "$window" switch_path patched "$window" 1; done
    for window in quiet top xentop; do fact "$window" refresh_cost "$window"; done
    fact mixed recording_facts "$DATA/patched/mixed.xcm"
    fact flood recording_facts "$DATA/patched/flood.xcm"
    fact flood_xentrace "$BIN/count-xentrace" "$DATA/patched/flood.xentrace"
    fact under_record tally patched traced
}

facts_amd() {
    fact amd_off switch_path amd off 1
    fact amd switch_path amd on 1
}

facts_always() { fact always switch_path always on 1; }

facts_wide() {
    fact wide_off switch_path wide off 1
    fact wide switch_path wide on 1
    fact migration switch_path wide migration 1
    fact migration_recording recording_facts "$DATA/wide/migration.xcm"
}

facts_observer() {
    local monitor
    for monitor in none top record xentop xentrace; do
        fact "beside_$monitor" tally observer "$monitor"
    done
    fact observed_seconds cat "$DATA/observer/seconds"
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
facts_views() { facts_in_files views; }
facts_window() { facts_in_files window; }
facts_compare() { facts_in_files compare; }
facts_baseline() { facts_in_files baseline; }
