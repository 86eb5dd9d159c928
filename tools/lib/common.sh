# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Messages and the build cache, for every script under tools/.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XCMISS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/xcmiss}
export LC_ALL=C.UTF-8
shopt -s inherit_errexit

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

usage_error() {
    say "${0##*/}: $*"
    exit 2
}

# content_key ITEM...: a short hash. An absolute path stands for what it holds, wherever it lies;
# anything else stands for itself.
content_key() {
    local item
    for item; do
        if [[ $item == /* && -d $item ]]; then
            (cd "$item" && find . -type f -print0 | sort -z | xargs -0r sha256sum)
        elif [[ $item == /* && -f $item ]]; then
            sha256sum <"$item"
        else
            printf '%s\n' "$item"
        fi
    done | sha256sum | cut -c1-16
}

# cached NAME KEY TITLE COMMAND...: prints the cache folder for NAME and KEY. If it is missing,
# `COMMAND... FOLDER` fills it first. Call it as `dir=$(cached ...)`, never in a condition, where
# bash would let COMMAND run on past its errors.
cached() {
    local dir=$CACHE/$1-$2 title=$3 status
    shift 3
    mkdir -p "$CACHE"
    (
        flock 9
        [[ ! -e $dir/.complete ]] || exit 0
        say "==> $title"
        rm -rf "$dir"
        mkdir "$dir"
        set +e
        (
            set -e
            "$@" "$dir"
        ) >"$dir.log" 2>&1 </dev/null 9>&-
        status=$?
        set -e
        if ((status)); then
            tail -n 30 "$dir.log" >&2
            rm -rf "$dir"
            die "failed: $title (the whole log is $dir.log)"
        fi
        touch "$dir/.complete"
    ) 9>"$dir.lock"
    printf '%s\n' "$dir"
}

# need_packages GROUP...: installs what tools/packages/GROUP lists and this machine lacks.
need_packages() { "$ROOT/tools/install-packages" "$@" >&2; }
