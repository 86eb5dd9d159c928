# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Patches as users make them: by any tool, from any folder, on any system. Source series.sh first.

# plain_text FILE: without a byte order mark, UTF-16 or carriage returns.
plain_text() {
    case $(head -c2 <"$1" | od -An -tx1) in
    ' ff fe' | ' fe ff') iconv -f UTF-16 -t UTF-8 <"$1" ;;
    *) cat <"$1" ;;
    esac | LC_ALL=C sed '1s/^\xef\xbb\xbf//; s/\r*$//'
}

# split_patch PATCH DIR: the hunks for each file go to DIR/1, DIR/2 ..., their names to DIR/index.
split_patch() {
    mkdir -p "$2"
    plain_text "$1" |
        OUT=$2 LC_ALL=C awk -f "$ROOT/tools/xen/lib/split-patch.awk" >"$2/index" 2>"$2/error" ||
        die "cannot use $1: $(<"$2/error")"
}

# path_in_tree TREE SOURCE NAME [new]: the path from the top of Xen of a file that a patch names.
# SOURCE is the whole tree, of which TREE holds the hypervisor's part.
path_in_tree() {
    local tree=$1 source=$2 name=$3 new=${4-} path wanted matches
    if [[ /$name =~ /(xen/(arch|common|crypto|drivers|include|lib|test|xsm)/.*) ]]; then
        path=${BASH_REMATCH[1]}
        [[ /$path/ != */../* && ($new || -f $tree/$path) ]] && echo "$path"
        return
    fi
    name=${name##*../}
    while :; do
        for path in "${name#/}" "xen/${name#/}"; do
            wanted=$path
            [[ ! $new ]] || wanted=${path%/*}
            if [[ $new && $name == */* && -d $source/$wanted || -f $tree/$wanted || -f $source/$wanted ]]; then
                echo "$path"
                return
            fi
        done
        matches=$(cd "$tree" && find xen -type f | awk -v end="/$name" \
            'substr($0, length($0) - length(end) + 1) == end' | sort)
        [[ $new || ! $matches ]] || break
        [[ $name == */* ]] || return 1
        name=${name#*/}
    done
    [[ $matches != *$'\n'* ]] ||
        die "'$3' could be any of ${matches//$'\n'/, }: make the patch from the top of Xen's tree"
    echo "$matches"
}

# apply_user_patch TREE SOURCE DIR: applies what split_patch left in DIR, or prints what does not
# fit. The files that it leaves out go to DIR/skipped.
apply_user_patch() {
    local tree=$1 source=$2 dir=$3 piece old new path from to
    : >"$dir/skipped"
    while IFS=$'\t' read -r piece old new; do
        if [[ $old == /dev/null ]]; then
            path=$(path_in_tree "$tree" "$source" "$new" new)
        else
            path=$(path_in_tree "$tree" "$source" "$new" || path_in_tree "$tree" "$source" "$old")
        fi 2>"$dir/error" || {
            grep -m1 . "$dir/error" || echo "  ${new/#\/dev\/null/$old}: no such file"
            return 1
        }
        if [[ ! $path =~ ^(xen/|config/|Config.mk$|tools/flask/) ]]; then
            echo "$path" >>"$dir/skipped"
            continue
        fi
        from=a/$path to=b/$path
        [[ $old != /dev/null ]] || from=$old
        [[ $new != /dev/null ]] || to=$new
        printf -- '--- %s\t\n+++ %s\t\n' "$from" "$to" | cat - "$dir/$piece" >"$dir/diff"
        apply_diff "$tree" "$dir/diff" && continue
        if apply_diff "$tree" "$dir/diff" --reverse --dry-run >/dev/null; then
            echo "  $path already holds this change"
        fi
        return 1
    done <"$dir/index"
}
