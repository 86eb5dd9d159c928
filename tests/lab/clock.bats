# SPDX-License-Identifier: GPL-2.0-or-later
# The lab's time follows the modelled cycles, so a busy machine gets the same results as a quiet one.

load lab

# load_machine STDOUT: four busy processes, for as long as the script measures.
load_machine() {
    local pids=()
    trap 'kill "${pids[@]}" 2>/dev/null; exit' TERM
    until grep -qs measuring "$1"; do sleep 0.1; done
    for _ in 1 2 3 4; do
        timeout 120 sha256sum /dev/zero &
        pids+=($!)
    done
    touch "${1%/*}/was-loaded"
    until grep -qs measured "$1"; do sleep 0.1; done
    kill "${pids[@]}"
}

setup_file() {
    local loader status=0
    lab_boot quiet clock.sh --cpus 4 --model llcs=2
    [[ ${LAB_REUSE-} ]] || rm -rf "$LAB_RESULTS/loaded"
    load_machine "$LAB_RESULTS/loaded/stdout" 3>&- &
    loader=$!
    lab_boot loaded clock.sh --cpus 4 --model llcs=2 || status=$?
    kill "$loader" 2>/dev/null || true
    return "$status"
}

setup() { cd "$LAB_RESULTS" || return; }

@test "guests that evict each other have the same MPKI and instructions beside four busy processes" {
    [ -e loaded/was-loaded ]
    # shellcheck disable=SC2016 # jq's variables
    assert_json loaded/evicting.json --slurpfile quiet quiet/evicting.json '
        ("left", "right") as $name | ($quiet[0] | domain($name)) as $expected | domain($name)
        | .metrics.mpki > 20, (.metrics.mpki | near($expected.metrics.mpki; 0.005)),
          (.counts.instructions | near($expected.counts.instructions; 0.005))'
}

@test "the whole run repeats, with its dates and random numbers" {
    for file in evicting.json crowded.json state dates console.log lab-model.txt; do
        cmp {quiet,loaded}/$file
    done
}

@test "a cycle takes a nanosecond, however many CPUs are busy" {
    assert_json quiet/evicting.json 'domain("left", "right") | .counts.cycles / .cpu_ns | near(1; 0.001)'
    assert_json quiet/crowded.json 'domain("left", "right", "far") | .counts.cycles / .cpu_ns | near(1; 0.001)'
}

@test "a miss takes its 100 cycles even when nothing counts" {
    read -r _ loads ns <quiet/uncounted.txt
    assert_json <(echo "${ns#ns=}") ". / ${loads#loads=} | . > 100 and . < 110"
}

@test "time passes while every CPU is idle" {
    assert_json quiet/dates --slurp '.[1] - .[0] | IN(60, 61)'
}
