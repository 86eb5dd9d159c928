# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What a build's folder says of its source. Source source.sh and series.sh first.

HYPERVISOR_PATHS=(xen config Config.mk tools/flask)

# source_git TREE ARGUMENT...: for commands that only read.
source_git() { git --no-optional-locks -C "$1" -c core.quotePath=false "${@:2}"; }

has_commits() { [[ -e $1/.git ]] && source_git "$1" rev-parse --quiet --verify HEAD >/dev/null; }

# upstream_commit TREE: the newest commit that a maintainer of Xen made, if there is one. Those
# after it are the user's, since a rebase and git am both make the user the committer.
upstream_commit() {
    [[ -f $1/MAINTAINERS ]] || return 0
    source_git "$1" log --no-show-signature --first-parent -n 5000 --format='%H <%ce>' |
        awk 'NR == FNR { if (/^M:/) maintainer[$NF] = 1; next }
            $2 in maintainer && !found++ { print $1 }' "$1/MAINTAINERS" -
}

# base_of TREE: what TREE was before the user changed it.
base_of() {
    local vendor=Debian extra upstream=''
    if [[ -f $1/debian/changelog ]]; then
        [[ $(source_version "$1") != *ubuntu* ]] || vendor=Ubuntu
        echo "$vendor's xen ($(source_version "$1"))"
        return
    fi
    if has_commits "$1"; then upstream=$(upstream_commit "$1"); fi
    extra=$(sed -n 's/^export XEN_EXTRAVERSION *?\?= *\([^$ ]*\).*/\1/p' "$1/xen/Makefile")
    echo "Xen $(tree_release "$1")$extra${upstream:+ at $upstream}"
}

# describe_source TREE IS_OWN
describe_source() {
    local base
    base=$(base_of "$1")
    if [[ $2 ]]; then echo "Source: $1"; else echo "Source: $base"; fi
    echo "Base: $base"
    if [[ $2 ]] && has_commits "$1"; then
        source_git "$1" log --no-show-signature -1 --format='Commit: %H (%s)'
    fi
}

# describe_series PATCH...: each with a checksum of what it changes and adds.
describe_series() {
    local patch files
    for patch; do
        mapfile -t files < <(added_files "$patch")
        echo "Series: ${patch##*/} ($(content_key "$patch" "${files[@]/#/$PATCHES/src/}"))"
    done
}

# own_changes TREE COPY: as a patch, the user's commits and then their uncommitted edits. COPY is
# what gets built, and so tells a new source file from a product of their own build.
own_changes() {
    local upstream file
    has_commits "$1" || return 0
    upstream=$(upstream_commit "$1")
    [[ $upstream ]] || upstream=$(source_git "$1" rev-list --first-parent --max-parents=0 HEAD)
    source_git "$1" diff-tree -p "$upstream" HEAD -- "${HYPERVISOR_PATHS[@]}" | titled "Committed since $upstream"
    {
        source_git "$1" diff-index -p HEAD -- "${HYPERVISOR_PATHS[@]}"
        while IFS= read -r file; do
            [[ -f $2/$file ]] || continue
            diff -u --label /dev/null --label "b/$file" /dev/null "$2/$file" || (($? == 1))
        done < <(source_git "$1" ls-files --others --exclude-standard -- "${HYPERVISOR_PATHS[@]}")
    } | titled 'Not committed'
}

# titled TITLE: copies its input, under a heading if there is any.
titled() { sed "1i # $1"; }
