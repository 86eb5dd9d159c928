# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2317 # jq's variables; lab_each calls the checks
# top, stat and trace on Xen. Whether the counts are right is for counting.bats.

load lab

setup_file() {
    lab_boot_each watch watch.sh
    lab_boot stock watch-refused.sh --xen stock --cpus 1
    lab_boot no-pmu watch-refused.sh --cpu none --cpus 1
}

has() { grep -E -- "$2" "$1" || { cat "$1" && return 1; }; }

# ended NAME STATUS [PATTERN]: how a command that dom0 captured ended, and what it said.
ended() {
    has "$1.status" "^$2\$"
    [[ -z ${3-} ]] || has "$1.err" "$3"
}

needs() { [[ " ${LAB_CPUS:-intel amd} " == *" ${1#*.} "* ]] || skip "runs on ${1#*.} only"; }

# rows FILE: the names on a screen, in order.
rows() { awk 'NR > 5 && $1 ~ /^[0-9]+$/ { printf "%s ", $2 }' "$1"; }

@test "the header names the build, the CPU and each pool's scheduler" {
    check() {
        has batch.txt "^Xen 4\..*, build $(<build-id)\$"
        has batch.txt '^CPU: .*[Ee]mulated'
        has batch.txt '^Scheduler: credit \(Pool-0, 30 ms slice\), credit2 \(second\)$'
        [[ $(grep -c 'MISS/s' batch.txt) == 2 ]]
    }
    lab_each watch check
}

@test "a pinned, busy guest shows in the first interval, under credit and credit2" {
    for run in credit.json credit2.json; do
        lab_assert watch $run '.interval == 1 and (domain("busy") |
            (.metrics.cpu_percent | near(100; 0.01)) and .counts["llc-misses"] > 1000)'
    done
    lab_assert watch credit.json 'domain("calm") | [.vcpus[].vcpu] == [0, 1] and
        ([.vcpus[].counts.instructions] | add) == .counts.instructions'
}

@test "stat has the guests that were born, renamed or destroyed meanwhile" {
    needs watch.amd
    lab_assert watch.amd lives.out '[.domains[] | select(.counts.instructions > 0).name] as $ran |
        ["first", "renamed"] - $ran == [] and
        [.domains[].name] - [.host.domains[].name] == ["first", "renamed"]'
}

@test "stat passes on the command's status, and keeps its output out of the JSON" {
    needs watch.amd
    lab_each watch.amd ended lives 7 '^noise$'
    lab_each watch.amd ended missing 127 "cannot run '/no/such/program'"
}

@test "a run describes the host" {
    needs watch.amd
    lab_assert watch.amd lives.out '.host | .cpu.vendor == "amd" and (.xen.boot_line | test("sched=")) and
        [.cpus[] | .pool, .llc_kib] == [0, 2048, 0, 2048] and
        (domain("busy") | .settings.weight == 256 and .vcpus == [{hard: "1", soft: "all"}])'
}

@test "a hostile name stays text, and a domain with no name gets one" {
    needs watch.intel
    check() {
        grep -F '=a,"b" <script>\x1b[2Jé数' names.txt
        grep -F ",\"'=a,\"\"b\"\" <script>\\x1b[2Jé数\"," names.csv
        grep -F 'domain="=a,\"b\" <script>\\x1b[2Jé数",id=' names.prom
        run -1 grep $'\033' names.txt names.csv names.json names.prom
    }
    lab_each watch.intel check
    lab_assert watch.intel names.json '[.domains[].name] == ["=a,\"b\" <script>\u001b[2Jé数"]'
    lab_assert watch.intel nameless.json 'any(.domains[]; .name == "Domain-\(.id)" and .id > 0)'
}

@test "promtool accepts the metrics, which only grow and replace no other file" {
    needs watch.intel
    promtool=$("$LAB_ROOT/tests/support/find-promtool")
    check() {
        "$promtool" check metrics <names.prom
        awk '/^xcmiss_events_total.domain="busy".*instructions/ { n++; if ($2 < last) fell = 1;
            last = $2 } END { exit fell || n != 3 || !last }' counters.txt
        ended clobber 1 'names.csv exists'
        [[ $(echo names.prom*) == names.prom ]]
    }
    lab_each watch.intel check
}

@test "the screen has every column at 80 columns, with the worst guest first" {
    needs watch.amd
    check() {
        has screen-first '^ID NAME +CPU% +WAIT% +P99 +MISS/s +SHARE% +MPKI +MISS% +IPC +SW/s +MIG/s TREND'
        has screen-first '^Scheduler: credit '
        has screen-first '\(host\) .* 100\.0 .*█'
        [[ $(rows screen-first) == "busy "* ]]
    }
    lab_each watch.amd check
}

@test "the screen pauses, sorts, shows vCPUs and help, resizes, scrolls and quits" {
    needs watch.amd
    check() {
        cmp screen-paused screen-still
        [[ $(rows screen-by-name) == "spare calm busy Domain-0 " ]]
        [[ $(rows screen-vcpus) == "spare calm calm busy Domain-0 " ]]
        has screen-help '^MPKI +misses per thousand instructions'
        [[ $(rows screen-small) == "spare calm " ]]
        [[ $(rows screen-scrolled) == "busy Domain-0 " ]]
        has screen-small '\(host\)'
        ended screen 0
    }
    lab_each watch.amd check
}

@test "trace has a line per switch, in order and with no gap, and merges a running slice" {
    needs watch.intel
    lab_assert watch.intel trace.json -s 'all(.lost == null) and map(.time_ns) == (map(.time_ns) | sort)'
    lab_assert watch.intel trace.json -s 'group_by(.cpu) | length == 2 and all(.[1:-1] as $middle |
        all($middle[]; .end != "running") and
        all(range(1; $middle | length); $middle[.].time_ns - $middle[.].cpu_ns == $middle[. - 1].time_ns))'
    lab_assert watch.intel trace.json -s 'map(select(.name == "calm")) |
        any(.end == "blocked") and any(.priority != null) and all(.counts.instructions > 0)'
    lab_assert watch.intel trace.json -s 'map(select(.name == "busy").cpu_ns) | (add | near(5e8; 0.01)) and max > 4.9e8'
}

@test "trace takes --domain, -e and --format, and ends with its reader" {
    needs watch.intel
    check() {
        has trace.csv '^time_ns,cpu,lost,.*,end,llc-misses,wait_ns,tag,woken$'
        [[ $(tail -n +2 trace.csv | cut -d, -f5 | sort -u) == calm ]]
        has trace.txt 'TIME CPU +ID NAME'
        has enabled-after-pipe '^0$'
    }
    lab_each watch.intel check
}

@test "top, stat and xentrace run at once" {
    lab_assert watch stopped.json -n 'input | domain("calm").counts.instructions > 0'
    lab_each watch has xentrace-bytes '^[1-9]'
    lab_assert watch subset.out 'domain("Domain-0") | (.counts | keys) == ["llc-misses"] and
        .counts["llc-misses"] > 0 and .metrics.mpki == null'
}

@test "stopped for longer than the lease, top drops an interval and stat fails" {
    lab_each watch has stopped.err 'one interval is left out'
    lab_assert watch stopped.json '.seconds < 9'
    lab_each watch ended lapsed 1 'suspended for more than 10 minutes'
    lab_each watch test ! -s lapsed.out
}

# The other reasons, which take a boot each, are in tests/stress/doctor.bats.
@test "no root, no patch and no PMU each have their own message and cure" {
    lab_each watch ended not-root 1 'only root.*sudo'
    lab_each stock ended top 1 "lacks the xcmiss patches.*make xen"
    lab_each no-pmu ended top 1 'no PMU.*physical'
}
