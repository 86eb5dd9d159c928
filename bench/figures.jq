# SPDX-License-Identifier: GPL-2.0-or-later
# From facts to the figures of bench.json. A figure is left out unless all its facts are there.

def given(facts; figures): if [facts] | all then figures else {} end;
def need(condition; $complaint): if condition then . else error($complaint) end;
def rate: .switches / .seconds;
def beyond($quiet): .xen + .dom0 - $quiet.xen - $quiet.dom0;

# Counted in vpmu_intel.c, for a PV guest on the lab's 4 general and 3 fixed counters.
def vpmu_msr_accesses: (1 + 3 + 2 * 4 + 1) + (3 + 2 * 4 + 3);

[
    given(.stock; {
        stock_switch_instructions: .stock.instructions,
        xentrace_runstates_instructions: (.xentrace_runstates.instructions - .stock.instructions),
        xentrace_instructions: (.xentrace_all.instructions - .stock.instructions),
        xentrace_cache_lines: (.xentrace_all.lines - .stock.lines),
        xentrace_bytes_per_switch: (.mixed_xentrace | .bytes / .switches),
        vpmu_msr_accesses: vpmu_msr_accesses
    }),
    given(.stock, .on; need(.on.functions.xcmiss_switch; "the probe never saw the hook") | {
        switch_instructions_on: (.on.in_hook_or_changed - .stock.in_hook_or_changed),
        switch_instructions_off: (.off.in_hook_or_changed - .stock.in_hook_or_changed),
        whole_switch_instructions_on: (.on.instructions - .stock.instructions),
        whole_switch_instructions_off: (.off.instructions - .stock.instructions),
        switch_msr_accesses: (.on.msr_accesses - .stock.msr_accesses),
        switch_cache_lines: .on.own_lines,
        whole_switch_cache_lines: (.on.lines - .stock.lines)
    }),
    given(.on; . as {$quiet} | need(.top.rows == 32 and .xentop.rows == 32; "a monitor missed guests") | {
        bytes_per_switch: (.mixed | .bytes / .switches),
        lost_records: .flood.lost,
        flood_switches_per_second: (.flood | rate),
        xentrace_lost_records: .flood_xentrace.lost,
        xentrace_kept_records: .flood_xentrace.records,
        top_instructions: (.top | beyond($quiet)),
        xentop_instructions: (.xentop | beyond($quiet)),
        top_cost_ratio: ((.top | beyond($quiet)) / (.xentop | beyond($quiet)))
    }),
    given(.speed_report; {
        report_switches_per_second: (.speed_report | rate),
        xenalyze_switches_per_second: (.speed_xenalyze | rate),
        report_speedup: ((.speed_report | rate) / (.speed_xenalyze | rate))
    }),
    given(.crowd; need(.crowd_top.cpus == 8 and .crowd.hook_cpus > 1; "the crowd had too few CPUs") | {
        crowd_guests_missing: (65 - ([.crowd_top, .crowd_recording | .domains] | min)),
        crowd_lost_records: .crowd_recording.lost,
        crowd_shared_written_lines: .crowd.shared_written_lines
    }),
    given(.crowd, .on; {
        crowd_extra_instructions: (.crowd.functions.xcmiss_switch - .on.functions.xcmiss_switch)
    }),
    given(.scale_record; {
        scale_switches_per_second: (.scale_recording | rate),
        scale_record_cores: (.scale_record.cpu_seconds / .scale_recording.switches * 2e6),
        scale_record_mib: .scale_record.mib,
        scale_lost_records: .scale_recording.lost,
        scale_bytes_per_switch: (.scale_recording | .bytes / .switches),
        scale_top_ms: ([.scale_top_batch, .scale_top_screen | .ms_per_flush] | max),
        scale_top_mib: ([.scale_top_batch, .scale_top_screen | .mib] | max),
        scale_report_switches_per_second: (.scale_report_long | rate),
        scale_report_mib: .scale_report_long.mib,
        scale_report_time_ratio: (.scale_report_long.mean_seconds / .scale_report_short.mean_seconds),
        scale_report_memory_ratio: (.scale_report_long.mib / .scale_report_short.mib)
    })
] | add | map_values(. * 1000 | round / 1000)
