# SPDX-License-Identifier: GPL-2.0-or-later
# A sanitizer's report fails the test that caused it, by an exit status that no test expects. Where
# a pipeline hides the status, it fails the suite.

setup_suite() {
    export ASAN_OPTIONS="exitcode=99:log_path='$BATS_SUITE_TMPDIR/sanitizer'"
    export UBSAN_OPTIONS=$ASAN_OPTIONS:print_stacktrace=1
}

teardown_suite() {
    compgen -G "$BATS_SUITE_TMPDIR/sanitizer.*" >/dev/null || return 0
    cat "$BATS_SUITE_TMPDIR"/sanitizer.*
    return 1
}
