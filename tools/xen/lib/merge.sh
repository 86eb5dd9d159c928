# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Applying the series to a tree that the user has changed. Source series.sh first.

# reference_trees RELEASE PATCH DIR: Debian's version of the files that the series changes, as they
# are before PATCH (DIR/before) and after it (DIR/after).
reference_trees() {
    local source patch file
    source=$(stock_source "$1") || return
    rm -rf "$3"
    mkdir -p "$3/after"
    while read -r patch; do
        while read -r file; do
            [[ -e $3/after/$file ]] || install -Dm644 "$source/$file" "$3/after/$file" || return
        done < <(changed_files "$patch")
        [[ $patch != "$2" ]] || cp -r "$3/after" "$3/before"
        apply_diff "$3/after" "$patch" >/dev/null || return
        [[ $patch != "$2" ]] || return 0
    done < <(series_patches "$1")
}

# merge_series_patch TREE RELEASE PATCH SCRATCH: all of PATCH or none. An edit near one of our hunks
# spoils its context without touching its lines; a three-way merge tells that from a conflict,
# where fuzz would guess. On a conflict it prints the files and hunks.
merge_series_patch() {
    local tree=$1 release=$2 patch=$3 dir=$4/reference rejects file
    if ! rejects=$(apply_diff "$tree" "$patch"); then
        reference_trees "$release" "$patch" "$dir" || { echo "$rejects" && return 1; }
        while read -r file; do
            git merge-file --quiet "$dir/after/$file" "$dir/before/$file" "$tree/$file" 2>/dev/null ||
                { grep -F "  $file:" <<<"$rejects" || echo "$rejects" && return 1; }
        done < <(changed_files "$patch")
        changed_files "$patch" | (cd "$dir/after" && xargs cp --parents -t "$tree") || return
    fi
    add_files "$tree" "$patch"
}
