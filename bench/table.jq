# SPDX-License-Identifier: GPL-2.0-or-later
# Prints bench.json beside its targets, and fails if a figure misses its "must".

def targets: [
    {key: "switch_instructions_on", must: 150, aim: 120, peer: ["xentrace", .xentrace_instructions]},
    {key: "switch_instructions_worst", must: 220, aim: 170, peer: ["xentrace", .xentrace_instructions]},
    {key: "switch_instructions_off", must: 4, aim: 4, peer: ["stock Xen", 0]},
    {key: "switch_msr_accesses", must: 0, aim: 0, peer: ["vPMU (source)", .vpmu_msr_accesses]},
    {key: "switch_cache_lines", must: 6, aim: 4, peer: ["xentrace", .xentrace_cache_lines]},
    {key: "bytes_per_switch", must: 24, aim: 12, peer: ["xentrace", .xentrace_bytes_per_switch]},
    {key: "record_cost_ratio", must: 0.25, aim: 0.1, peer: ["xentrace", 1]},
    {key: "observer_misses_percent", must: 1, aim: 0.2, peer: ["xentrace", .observer_xentrace_percent]},
    {key: "report_speedup", must: 10, aim: 20, at_least: true, peer: ["xenalyze", 1]},
    # On a machine where 0.1.0 reads 6 million switches a second, exports 1.2 million and compares
    # in 3.8 s, the musts are 8 million, 3 million and 2 s, and the aims 15 million, 6 million and 1 s.
    {key: "slowest_view_speedup", must: 1.33, aim: 2.5, at_least: true, peer: ["0.1.0", 1]},
    {key: "export_speedup", must: 2.5, aim: 5, at_least: true, peer: ["0.1.0", 1]},
    {key: "compare_large_speedup", must: 1.9, aim: 3.8, at_least: true, peer: ["0.1.0", 1]},
    {key: "window_seconds", must: 0.3, aim: 0.1},
    {key: "compare_large_mib", must: 64, aim: 48},
    {key: "top_cost_ratio", must: 1, aim: 0.33, peer: ["xentop", 1]},
    {key: "lost_records", must: 0, aim: 0, peer: ["xentrace", .xentrace_lost_records]},
    {key: "whole_switch_instructions_on", must: 150},
    {key: "crowd_extra_instructions", must: 0},
    {key: "crowd_shared_written_lines", must: 0},
    {key: "crowd_guests_missing", must: 0},
    {key: "crowd_lost_records", must: 0},
    # Of four times the input.
    {key: "compare_renamed_time_ratio", must: 5},
    {key: "scale_record_cores", must: 0.5},
    {key: "scale_record_mib", must: 64},
    {key: "scale_lost_records", must: 0},
    {key: "scale_top_ms", must: 20},
    {key: "scale_top_mib", must: 64},
    {key: "scale_report_time_ratio", must: 11},
    # Peak memory differs by a few pages from run to run.
    {key: "scale_report_memory_ratio", must: 1.03}
];

def meets($limit): if .at_least then .value >= $limit else .value <= $limit end;

def verdict:
    if .value == null then "not run"
    elif meets(.must) | not then "FAILED"
    elif .aim == null then "met"
    elif meets(.aim) then "both met"
    else "must met, aim missed" end;

def spaces($count): [range($count) | " "] | add // "";
def left($width): tostring | . + spaces($width - length);
def right($width): (. // "-") | tostring | spaces($width - length) + .;

def row: "\(.key | left(33))\(.value | right(9))  \(.peer | left(17))\(.must | right(8))"
    + "\(.aim | right(9))  \(.verdict)";

. as $figures
| targets
| map(.value = $figures[.key] | .verdict = verdict
    | .peer |= if .[1] then "\(.[0]) \(.[1] * 100 | round / 100)" else "" end)
| ({key: "FIGURE", value: "VALUE", peer: "PEER", must: "MUST", aim: "AIM", verdict: "RESULT"}, .[] | row),
  (map(select(.verdict == "FAILED") | "\(.key) missed its must") + ($figures.faults // [])
    | select(length > 0) | join("\n") + "\n" | halt_error(1))
