# SPDX-License-Identifier: GPL-2.0-or-later
# What a switch does, from the output of `nm -n` and a window's .executions, .msrs and .trace, in
# that order. `cpu` is where the guests yield. Prints JSON.
# Addresses stay strings: awk's numbers are too short for them.

BEGIN {
    HOOK = "^(xcmiss_switch(_wide|_general)?|xcmiss_guest_load|xcmiss_keep_recent)$"
    # The functions on a switch's path that the series adds lines to.
    CHANGED = "^(context_switch|continue_running|vcpu_yield|pv_make_cr4)$"
    # The path that a migration takes.
    GENERAL = "xcmiss_switch_general"
    HEX = "0123456789abcdef"
}

function function_at(pc,    low, high, middle) {
    if (pc in known)
        return known[pc]
    low = 1
    high = symbols
    while (low < high) {
        middle = int((low + high + 1) / 2)
        if (start[middle] <= pc "")
            low = middle
        else
            high = middle - 1
    }
    return known[pc] = name[low]
}

# The usual path: what timers and dom0 add now and then rounds to nothing.
function per_switch(count) { return int(count / switches + 0.5) }

function line_of(address,    n) {
    n = length(address)
    return substr(address, 1, n - 2) ":" int((index(HEX, substr(address, n - 1, 1)) - 1) / 4)
}

function commonest(votes,    value, best) {
    best = "null"
    for (value in votes)
        if (best == "null" || votes[value] > votes[best])
            best = value
    return best
}

# The accesses from one instruction of context_switch() to its next turn are one switch.
function end_switch(    line, all, own) {
    for (line in touched) {
        all++
        own += line in by_hook && !(line in by_stock)
    }
    if (whole) {
        all_votes[all + 0]++
        own_votes[own + 0]++
    }
    split("", touched); split("", by_hook); split("", by_stock)
}

FNR == 1 { suffix = FILENAME; sub(/.*\./, "", suffix) }

suffix == "symbols" && $2 ~ /^[tTW]$/ {
    start[++symbols] = $1 ""
    name[symbols] = $3
    sub(/\.(part|isra|constprop|cold).*/, "", name[symbols])
    if ($3 == "context_switch")
        entry = $1 ""
    if ($3 == GENERAL)
        general_entry = $1 ""
}

suffix == "executions" {
    executions[$1] = $2
    if ($1 "" == entry)
        switches = $2
    if ($1 "" == general_entry)
        general_calls = $2
}

suffix == "msrs" { msrs[$1] += $3 + $4 }

suffix == "trace" {
    inside = function_at($2)
    line = line_of($3)
    if (inside ~ HOOK) {
        if (!((line, $1) in used))
            users[line]++
        used[line, $1] = hook_cpus[$1] = 1
        if ($5 == "w")
            written[line] = 1
    }
    if ($1 != cpu)
        next
    if (opening == "" && inside == "context_switch")
        opening = $2 ""
    if ($2 "" == opening) {
        end_switch()
        whole = 1
    }
    touched[line] = 1
    if (inside ~ HOOK)
        by_hook[line] = 1
    else if (inside !~ CHANGED)
        by_stock[line] = 1
}

END {
    if (switches < 300) {
        print FILENAME ": the probe saw only " switches + 0 " switches" >"/dev/stderr"
        exit 1
    }
    for (pc in executions) {
        inside = function_at(pc)
        if (inside == GENERAL && general_calls)
            general += executions[pc] / general_calls
        if (!(count = per_switch(executions[pc])))
            continue
        profile[inside] += count
        instructions += count
        accesses += per_switch(msrs[pc])
        if (inside ~ HOOK || inside ~ CHANGED)
            ours += count
    }
    for (line in written)
        shared += users[line] > 1
    for (line in hook_cpus)
        cpus++
    printf "{\"switches\": %d, \"instructions\": %d, \"in_hook_or_changed\": %d, \"msr_accesses\": %d,\n",
        switches, instructions, ours, accesses
    printf " \"lines\": %s, \"own_lines\": %s, \"shared_written_lines\": %d, \"hook_cpus\": %d,\n",
        commonest(all_votes), commonest(own_votes), shared, cpus
    printf " \"general_calls\": %d, \"general_instructions\": %d,\n", general_calls, general + 0.5
    printf " \"functions\": {"
    for (inside in profile)
        printf "%s\"%s\": %d", listed++ ? ", " : "", inside, profile[inside]
    print "}}"
}
