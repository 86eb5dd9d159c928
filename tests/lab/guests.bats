#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The lab's guests miss as arithmetic says and obey each setting, on a Zen 5 with two nodes.
# shellcheck disable=SC2016 # jq's variables

load lab

SWEPT_LINES=$((2 * 4 * 1024 * 1024 / 64))

setup_file() {
    lab_boot guests guests.sh --cpu amd-zen5 --cpus 4 --model prefetch,nodes=2 --memory 2G
}

setup() { cd "$LAB_RESULTS/guests" || return; }

# assert_sweep GUEST FILTER: FILTER gets the guest's counts.
assert_sweep() {
    assert_json nodes.json --argjson lines "$SWEPT_LINES" "domain(\"$1\").counts | $2"
}

@test "Xen sees each node with its CPUs, its memory and its distances" {
    grep -E '^nr_nodes +: 2$' host
    [ "$(sed -n '/^cpu: /,/^device/p' host | awk '$1 ~ /^[0-9]/ { print $4 }' | xargs)" = '0 0 1 1' ]
    grep -E '^ +0: +102[34] +[0-9]+ +10,20$' host
    grep -E '^ +1: +102[34] +[0-9]+ +20,10$' host
}

@test "Zen 5's event 0x165 has every line of a prefetched sweep, and the fill events few" {
    assert_sweep near '(."r100000865:u" | near($lines; 0.01)),
        (."r844:u" | near($lines * 2 / 64; 0.1)), (."r172:u" | near($lines * 62 / 64; 0.01))'
}

@test "the model's own counts include the prefetched lines, and say how many they are" {
    assert_json nodes.json --slurpfile model near.model 'domain("near").counts
        | (."r100000865:u" | near($model[0]; 0.001)), ."r172:u" == $model[1]'
}

@test "node= places a guest's memory, and another node's is far and costs twice as much" {
    assert_sweep near '.r100004065 < 0.02 * $lines,
        (."cycles:u" | near($lines * (4 + (62 * (4 + 10) + 2 * 100 + 20) / 64); 0.03))'
    assert_sweep far '(."r4044:u" | near($lines * 2 / 64; 0.1)), ."r100000865:u" < 0.01 * $lines,
        (."cycles:u" | near($lines * (4 + (62 * (4 + 20) + 2 * 200 + 20) / 64); 0.03))'
    assert_sweep far '.r100004065 | near($lines; 0.03)'
    assert_sweep far-pvh '.r100004065 | near($lines; 0.03)'
    grep -E 'Node 0: 0$' placed
    grep -E 'Node 1: 15[0-9]{2}$' placed
}

@test "a guest that reads at random fills the cache gradually" {
    # After k loads from n lines, n * (1 - exp(-k / n)) have been seen.
    assert_json random.json 'def misses($name): domain($name).counts["r10000dc65:u"];
        (misses("once") | near(16384 * (1 - (-1 | exp)); 0.03)),
        (misses("thrice") | near(16384 * (1 - (-3 | exp)); 0.03))'
}

@test "with twice the cache's size, half of its loads miss once the cache is full" {
    # Filling the cache takes n / 2 misses, in n * log(2) loads.
    assert_json random.json 'domain("large").counts["r10000dc65:u"]
        | near(65536 * (0.5 + (4 - (2 | log)) / 2); 0.03)'
}

# draw LIMIT: the guests' generator. It advances $state and sets $drawn.
draw() {
    state=$((state * 6364136223846793005 + 1442695040888963407))
    drawn=$(((state >> 32 & 0xffffffff) * $1 >> 32))
}

# phases_of SEED: 12 phases as JSON, each with its lines in a step and its thousandths of the mean.
phases_of() {
    local state=$(($1 * 8 * 0x9e3779b97f4a7c15)) drawn lines=(0 16 64 256) level
    for _ in {1..12}; do
        draw 4
        level=$drawn
        draw 1001
        echo "{\"lines\": ${lines[level]}, \"length\": $((500 + drawn))}"
    done | jq -s .
}

@test "a guest's miss rate goes through the phases that its seed, or else its name, gives" {
    local -A seeds=([seed5]=5 [unseeded]=$((0x$(printf unseeded | md5sum | cut -c1-8))))
    for name in "${!seeds[@]}"; do
        # A step is about 4,020 instructions, and 4 more for each line.
        assert_json phases.json --slurp --arg name "$name" \
            --argjson phases "$(phases_of "${seeds[$name]}")" '
            def changes: reduce .[] as $next ([]; if last == $next then . else . + [$next] end);
            map(select(.name == $name).counts | select(."instructions:u" > 64000)
                | (4020 * ."r10000dc65:u" / (."instructions:u" - 4 * ."r10000dc65:u")) as $lines
                | [0, 16, 64, 256 | select($lines - . | fabs < 2 + $lines / 20)][0])
            | changes == ($phases | map(.lines) | changes), (changes | length) > 5'
    done
}

@test "phases last as long as the seed says, and the guest never stops between them" {
    local ns
    ns=$(sed 's/.*ns=//' busy.txt)
    assert_json phases.json --slurp --argjson phases "$(phases_of 5)" --argjson ns "$ns" '
        ($phases | map(.length * 10000) | add) as $expected
        | ($ns | near($expected; 0.02)),
          (map(select(.name == "busy").cpu_ns) | add | near($expected; 0.05))'
}

@test "each of a guest's settings reaches Xen" {
    grep -E '^pooled +[0-9]+ +512 +30$' credit
    grep -E '^pooled .* --p--- .* second$' domains
    grep -E '^sized +[0-9]+ +40 .* 01234567-89ab-cdef-0123-456789abcdef .* Pool-0$' domains
    [ "$(grep -cE '^sized .* 0 / ' vcpus)" = 3 ]
    [ "$(cat type.txt)" = pvh ]
    grep -E '^passes=4 loads=0 ns=1[23][0-9]{7}$' sleeper.txt
}

@test "a setting that is unknown, wrong or of no use to the kind is refused" {
    diff - refused <<EOF
spin wieght=1: 2
spin size=1M: 2
stream seed=1: 2
linux passes=1: 2
yield ms=1: 2
spin paused=yes: 2
spin vcpus=0: 2
phases size=0: 2
spin node=0 pool=second: 1
EOF
    grep "no setting 'wieght=1'" refusals
    grep "cannot go on node 0: its pool has no CPU there" refusals
    grep "a spin guest has no use for 'size=1M'" refusals
}
