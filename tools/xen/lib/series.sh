# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Reading and applying xen-patches/RELEASE/series. Source common.sh and debian.sh first.

PATCHES=${XCMISS_PATCHES:-$ROOT/xen-patches}

# series_patches RELEASE: the path of each patch, in order.
series_patches() {
    local name
    [[ -f $PATCHES/$1/series ]] || return 0
    while read -r name; do
        [[ -f $PATCHES/$1/$name ]] || die "$PATCHES/$1/series lists $name, which does not exist"
        printf '%s\n' "$PATCHES/$1/$name"
    done < <(awk '{ sub(/#.*/, ""); sub(/\r/, "") } NF { print $1 }' "$PATCHES/$1/series")
}

is_credit_patch() { [[ ${1##*/} == *credit* ]]; }

# added_files PATCH: the files of xen-patches/src that PATCH brings.
added_files() { sed -nE '/^(---|diff )/q; s/^Adds: *//p' "$1"; }

# changed_files PATCH: the files that a -p1 patch changes.
changed_files() { sed -nE 's,^\+\+\+ [^/]+/([^\t]*).*,\1,p' "$1"; }

# add_files TREE PATCH
add_files() {
    local file
    while read -r file; do
        [[ -f $PATCHES/src/$file ]] || die "${2##*/} adds $file, which $PATCHES/src lacks"
        install -Dm644 "$PATCHES/src/$file" "$1/$file"
    done < <(added_files "$2")
}

# apply_diff TREE PATCH [OPTION...]: all of PATCH or none, with no fuzz: a hunk that lands in the
# wrong place may still compile. On failure it prints each hunk that does not fit, with its file.
apply_diff() {
    local tree=$1 patch=$2 output
    shift 2
    grep -q '^@@ ' "$patch" || return 0
    set -- patch -d "$tree" -p1 --fuzz=0 --force --no-backup-if-mismatch --reject-file=- "$@"
    if output=$("$@" --dry-run <"$patch" 2>&1); then
        "$@" --silent <"$patch"
        return
    fi
    awk '/^checking file / { file = substr($0, 15) }
        /^Hunk .* FAILED/ { print "  " file ": hunk " $2 ", at line " $5 + 0 }
        /^\|\+\+\+ / { file = $2; sub(/^[^\/]*\//, "", file) }
        /^No file to patch/ { print "  " file ": no such file" }
        /^patch: |already exists|^Not deleting|^File .* not a regular/ { print "  " $0 }' <<<"$output"
    return 1
}

# apply_series_patch TREE PATCH: for trees that the series was made for.
apply_series_patch() {
    local rejects
    rejects=$(apply_diff "$1" "$2") || die "${2##*/} does not apply:"$'\n'"$rejects"
    add_files "$1" "$2"
}
