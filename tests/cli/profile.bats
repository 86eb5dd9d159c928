# SPDX-License-Identifier: GPL-2.0-or-later
# What profile refuses before it turns to Xen.

bats_require_minimum_version 1.5.0

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# refused STATUS TEXT ARGUMENT...
refused() {
    run "-$1" "$XCMISS" profile "${@:3}"
    [[ $output == "xcmiss: "*"$2"* ]]
}

@test "profile: --help fits a terminal" {
    run -0 "$XCMISS" profile --help
    (($(wc -L <<<"$output") <= 80))
}

@test "profile: wrong usage is named" {
    refused 2 "above 0" -c 0
    refused 2 "the limit is 2147483647" -c 2147483648
    refused 2 "either -d or a command" -d 1 -- true
    refused 2 "takes DOMAIN=ELF" --symbols vmlinux
    refused 2 "names 'web' twice" --symbols web="$XCMISS" --symbols web="$XCMISS"
    refused 2 "give -o a file" -o -
}

@test "profile: a file without symbols is refused at once" {
    strip -o stripped "$XCMISS"
    head -c 1000 "$XCMISS" >short
    gzip <short >vmlinuz
    touch empty
    refused 1 "cannot read absent" --symbols web=absent
    refused 1 "not a file" --symbols web=.
    refused 1 "it is stripped" --symbols web=stripped
    refused 1 "it is cut short" --symbols web=short
    refused 1 "not an x86-64 ELF file" --symbols web=vmlinuz
    refused 1 "not an x86-64 ELF file" --symbols xen=empty
    [[ ! -e perf.data ]]
}

@test "profile: an old profile outlives a new one that fails" {
    echo precious >perf.data
    refused 1 "perf.data exists" -- touch ran
    run ! "$XCMISS" profile --force -- ./absent
    [[ $(<perf.data) == precious && $(ls) == perf.data ]]
}
