# SPDX-License-Identifier: GPL-2.0-or-later
# Each command works on Xen 4.20, and on Xen 4.17 under ASan and UBSan, whose reports fail the boot.
# shellcheck disable=SC2016 # jq's variables

load lab

SWEPT_LINES=$((2 * 8 * 1024 * 1024 / 64))

setup_file() {
    XEN_RELEASE=4.17 LAB_SANITIZE=1 lab_boot sanitized commands.sh
    XEN_RELEASE=4.20 LAB_SANITIZE='' lab_boot newest commands.sh --cpu amd
}

# assert_both FILE [JQ_OPTION...] FILTER
assert_both() {
    lab_assert sanitized "$@"
    lab_assert newest "$@"
}

@test "the boots are of the two releases" {
    lab_assert sanitized minor '. == 17'
    lab_assert newest minor '. == 20'
}

@test "stat, record and profile charge a sweep its misses" {
    # The guest's own start, and Xen's handling of the samples, add about 1%.
    for file in stat.json report.json; do
        assert_both $file "domain(\"pv\").counts[\"llc-misses\"] | near($SWEPT_LINES; 0.02)"
        lab_assert newest $file "domain(\"pvh\").counts[\"llc-misses\"] | near($SWEPT_LINES; 0.02)"
    done
    assert_both profile.json "domain(\"pv\").samples * 10007 | near($SWEPT_LINES; 0.05)"
}

@test "top, trace and allow see a guest" {
    assert_both top.json --slurp 'length == 2, all(domain("sleeper").switches >= 9)'
    assert_both trace.json --slurp 'any(.name == "sleeper" and .end == "blocked")'
    grep sleeper "$LAB_RESULTS/sanitized/allowed"
    grep sleeper "$LAB_RESULTS/newest/allowed"
}

@test "list, doctor and ab run to their end" {
    assert_both list.json '.cpu.source == "xen"'
    assert_both doctor.json '.ok, (.self_test.readings | length >= 4)'
    assert_both ab.json 'any(.comparisons[]; .domain == "sleeper")'
}

@test "a sanitizer's report would have failed the boot" {
    cp "$LAB_RESULTS/sanitized/provoked" "$BATS_TEST_TMPDIR/sanitizer.1"
    run -1 lab_sanitizers_are_quiet "$BATS_TEST_TMPDIR"
    [[ $output == *AddressSanitizer* ]]
}
