# SPDX-License-Identifier: GPL-2.0-or-later
# From facts to the figures of bench.json. A figure is left out unless all its facts are there.

def given(facts; figures): if [facts] | all then try figures catch {faults: [.]} else {} end;
def need(condition; $complaint): if condition then . else error($complaint) end;
def rate: .switches / .seconds;
def beyond($quiet): .xen + .dom0 - $quiet.xen - $quiet.dom0;
def over($base): .in_hook_or_changed - $base.in_hook_or_changed;
def host_per_switch($yield): .host / (.instructions / $yield);
def extra_misses($none): .misses - .instructions * $none.misses / $none.instructions;
def extra_percent($none): 100 * extra_misses($none) / (.misses - extra_misses($none));
def slowest_rate(count; times): count / ([times[]] | max);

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
    given(.stock, .on, .amd, .always, .wide;
        . as {$stock, $amd_off, $wide_off}
        | need(.migration.general_calls < 1.1 * .migration_recording.migrations;
            "the probe saw other switches than migrations")
        | (.off | over($stock)) as $off
        | ((.on | over($stock)) - .on.functions.xcmiss_switch) as $outside_hook
        | {
            switch_instructions_amd: ((.amd | over($amd_off)) + $off),
            switch_instructions_eight: ((.wide | over($wide_off)) + $off),
            switch_instructions_always: (.always | over($stock)),
            # With eight events, xcmiss_switch() makes all its tests and jumps on: never less than here.
            switch_instructions_migration:
                ($outside_hook + .wide.functions.xcmiss_switch + .migration.general_instructions)
        }
        | .switch_instructions_worst = ([.[]] | max)),
    given(.under_xentrace, .under_record;
        .yield_instructions as $yield
        | (.untraced | host_per_switch($yield)) as $untraced
        | {
            record_cost_instructions: ((.under_record | host_per_switch($yield)) - $untraced),
            xentrace_cost_instructions: ((.under_xentrace | host_per_switch($yield)) - $untraced)
        }
        | .record_cost_ratio = .record_cost_instructions / .xentrace_cost_instructions),
    given(.beside_none; . as {beside_none: $none, observed_seconds: $seconds}
        | [("top", "record", "xentop", "xentrace") as $monitor | .["beside_\($monitor)"] | {
            "observer_\($monitor)_percent": extra_percent($none),
            "observer_\($monitor)_per_second": (extra_misses($none) / $seconds | round)
        }]
        | add
        | .observer_misses_percent = ([.observer_top_percent, .observer_record_percent] | max)),
    given(.views_large; {
        slowest_view_switches_per_second: ([.views_small, .views_large | slowest_rate(.switches; .views)] | min),
        export_slices_per_second: ([.views_small, .views_large | slowest_rate(.slices; .exports)] | min),
        page_switches_per_second: ([.views_small, .views_large | .switches / .page.seconds] | min),
        report_tiny_seconds: ([.views_tiny | .views[], .exports[], .page.seconds] | max)
    } | map_values(if . > 1000 then round else . end)),
    given(.window_report; {window_seconds: .window_report.seconds}),
    given(.compare_renamed; {
        compare_small_seconds: .compare_small.seconds,
        compare_renamed_seconds: .compare_renamed.long.seconds,
        compare_renamed_time_ratio: (.compare_renamed | .long.seconds / .short.mean_seconds)
    }),
    given(.baseline_views; {
        slowest_view_speedup: (slowest_rate(.baseline_new.switches; .baseline_views.new)
            / slowest_rate(.baseline_old.switches; .baseline_views.old)),
        export_speedup: (slowest_rate(.baseline_new.slices; .baseline_exports.new)
            / slowest_rate(.baseline_old.slices; .baseline_exports.old)),
        compare_large_speedup: (.baseline_compare | .old.seconds / .new.seconds),
        compare_large_seconds: .baseline_compare.new.seconds,
        compare_large_mib: .baseline_compare.new.mib
    }),
    given(.speed_times; {
        report_switches_per_second: (.speed_recording.switches / .speed_times.report.seconds),
        xenalyze_switches_per_second:
            (.speed_trace.switches / (.speed_times | .xenalyze.seconds - .xenalyze_start.seconds))
    } | .report_speedup = .report_switches_per_second / .xenalyze_switches_per_second),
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
        scale_stat_ms: .scale_stat.ms_per_flush,
        scale_top_mib: ([.scale_top_batch, .scale_top_screen | .mib] | max),
        scale_report_switches_per_second: (.scale_long.switches / .scale_report.long.seconds),
        scale_report_mib: .scale_report.long.mib,
        scale_report_time_ratio: (.scale_report | .long.seconds / .short.mean_seconds),
        scale_report_memory_ratio: (.scale_report | .long.mib / .short.mib)
    })
] | (map(.faults // empty) | add) as $faults
| add | del(.faults) | map_values(. * 1000 | round / 1000)
| if $faults then .faults = $faults else . end
