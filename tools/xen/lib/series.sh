# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Reading and applying xen-patches/series. Source common.sh first.

PATCHES=${XCMISS_PATCHES:-$ROOT/xen-patches}
OLDEST_RELEASE=4.17

# The path of each patch, in order.
series_patches() {
    local name
    while read -r name; do
        [[ -f $PATCHES/$name ]] || die "$PATCHES/series lists $name, which does not exist"
        printf '%s\n' "$PATCHES/$name"
    done < <(awk '{ sub(/#.*/, ""); sub(/\r/, "") } NF { print $1 }' "$PATCHES/series")
}

is_credit_patch() { [[ ${1##*/} == *credit* ]]; }

is_docs_patch() { [[ ${1##*/} == *-docs-* ]]; }

# patch_field PATCH NAME: the values of the lines "NAME: VALUE" in the message of PATCH.
patch_field() { sed -nE "/^(---|diff )/q; s/^$2: *//p" "$1"; }

# added_files PATCH: the files of xen-patches/src that PATCH brings.
added_files() { patch_field "$1" Adds; }

# changed_files PATCH
changed_files() { sed -n 's,^+++ b/,,p' "$1"; }

# tree_needs TREE PATCH: false if PATCH is for a feature that this Xen does not have.
tree_needs() {
    local file
    file=$(patch_field "$2" Needs)
    [[ -e $1/$file ]]
}

# check_release NAME RELEASE
check_release() {
    printf '%s\n' "$OLDEST_RELEASE" "$2" | sort -CV ||
        die "'$1' is Xen $2, and the series needs $OLDEST_RELEASE or later"
}

# apply_series_patch TREE PATCH: makes all of its changes to Xen's files, or prints those that have
# no place and makes none.
apply_series_patch() {
    local placed file status=0
    placed=$(mktemp -d)
    changed_files "$2" | sed "s,[^/]*$,.," | (cd "$placed" && xargs -r mkdir -p)
    if TREE=$1 OUT=$placed LC_ALL=C awk -f "$ROOT/tools/xen/lib/place.awk" "$2"; then
        find "$placed" -mindepth 1 -maxdepth 1 -exec cp -r -t "$1" {} + || status=1
    else
        status=1
    fi
    rm -rf "$placed"
    while read -r file; do
        [[ -f $PATCHES/src/$file ]] || die "${2##*/} adds $file, which $PATCHES/src lacks"
    done < <(added_files "$2")
    added_files "$2" | (cd "$PATCHES/src" && xargs -r cp --parents --no-preserve=mode -t "$1") || status=1
    return $status
}

# What to do about hooks that have no place.
way_forward() {
    cat <<END
Xen is not built without these hooks, as it would then count wrongly or show guests the counters.
Each needs the lines 'after' and 'before' it to be neighbours, in one place. Either move your change
from between them, or add the hooks by hand: 'make patches' writes the series for git am, and a tree
that holds the series is built as it is. See "Your tree" in docs/building-xen.md.
END
}
