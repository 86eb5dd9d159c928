# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Patches as users make and mail them. git reads them; this finds the folder that they were made in.

# Neither the user's settings nor a repository around the folder may bear on a patch.
bare_git() { GIT_DIR=/dev/null GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git "$@"; }

# With Unix line ends, and without a byte order mark.
plain_text() { LC_ALL=C sed -e '1s/^\xef\xbb\xbf//; s/\r*$//; s/\r/\n/g' -e "\$a\\" "$@"; }

# read_patch PATCH DIR: writes DIR/N.diff for each mail in PATCH that has a diff, or for all of it.
read_patch() {
    local piece diffs=0 why
    mkdir -p "$2"
    plain_text <"$1" | sed '/./,$!d' >"$2/text"
    [[ ! -s $2/text ]] || bare_git mailsplit -b -o"$2" "$2/text" >/dev/null
    for piece in "$2"/[0-9]*; do
        [[ -f $piece ]] || continue
        if sed '/^$/q' "$piece" | grep -aic '^\(Subject\|Content-Type\):' >/dev/null; then
            bare_git mailinfo -n /dev/null "$piece.body" <"$piece" >"$piece.headers" 2>"$2/error" ||
                die "cannot use $1: $(<"$2/error")"
            plain_text "$piece.body" >"$piece"
        fi
        grep -qaE '^\s*@@ -[0-9]|^diff --git ' "$piece" || continue
        why=$(LC_ALL=C awk -f "$ROOT/tools/xen/lib/check-hunks.awk" "$piece") ||
            die "cannot use $(diff_title "$1" "$piece"): in its diff, $why."$'\n'"Edit the source, and make the patch again."
        mv "$piece" "$piece.diff"
        diffs=$((diffs + 1))
    done
    ((diffs)) || die "cannot use $1: it holds no unified diff: make one with 'git diff' or 'diff -u'"
}

# diff_title PATCH DIFF: the file's name, with the subject if DIFF came from a mail in it.
diff_title() { echo "$1$(sed -n 's/^Subject: \(.*\)/ ("\1")/p' "${2%.diff}.headers" 2>/dev/null)"; }

# diff_files DIFF OPTION...: the files that DIFF changes, as git apply reads it with those options.
diff_files() { bare_git apply --numstat -z "${@:2}" "$1" | tr '\0' '\n' | cut -f3- | grep .; }

# likely_folders TREE NAMES: the folders of the hypervisor that hold the most of those files. A new
# file counts for a little if its folder is there.
likely_folders() {
    (cd "$1" && find xen Config.mk config) | NAMES=$2 awk '
        function vote(end, weight,    start) {
            start = length($0) - length(end)
            if (start >= 0 && substr("/" $0, start + 1) == "/" end)
                most = max(most, votes[substr($0, 1, start)] += weight)
        }
        function max(a, b) { return a > b ? a : b }
        BEGIN { count = split(ENVIRON["NAMES"], names, "\n") }
        {
            for (i = 1; i <= count; i++) {
                vote(folder = names[i], 1000)
                if (sub(/\/[^\/]*$/, "", folder))
                    vote(folder, 1)
            }
        }
        END { for (folder in votes) if (votes[folder] == most) print "./" folder }' | sort
}

# locate_diff TREE DIFF: prints the options that make git apply find the files of DIFF in TREE.
locate_diff() {
    local strip names folders
    for strip in {0..32}; do
        names=$(diff_files "$2" "-p$strip" 2>/dev/null) || continue
        if grep -qE '^xen/(arch|common|crypto|drivers|include|lib|test|xsm)/' <<<"$names"; then
            echo "-p$strip"
            return
        fi
        folders=$(likely_folders "$1" "$names")
        if ((strip <= 1)) && grep -qE '^(automation|docs|stubdom|tools)/' <<<"$names" &&
            ! (cd "$1/xen" && xargs -d'\n' ls <<<"$names" &>/dev/null); then
            folders=./
        fi
        [[ $folders ]] || continue
        # Of several, the top of the tree and xen/ are where people stand.
        folders=$(grep -m1 -xE '\./(xen/)?' <<<"$folders" || echo "$folders")
        if [[ $folders == *$'\n'* ]]; then
            echo "  ${names%%$'\n'*} could be in any of $(xargs <<<"${folders//.\//}"):" \
                "make the patch from the top of Xen's tree" >&2
            return 1
        fi
        echo "-p$strip --directory=${folders#./}"
        return
    done
    return 1
}

# explain_misfit DIFF: why a patch that is whole may not fit.
explain_misfit() {
    if grep -qaE '^\+\+\+ (.*/)?(sched_(credit2?|rt|null|arinc653)|schedule)\.c' "$1"; then
        echo "It is for Xen 4.13 or older: since then the schedulers are in xen/common/sched/,"
        echo "where sched_credit.c is credit.c, and they schedule units in place of vCPUs. Port it by hand."
    else
        echo "It seems made for another release, or on top of other patches. Choose its release with"
        echo "XEN_RELEASE, or name the tree that it was made for with XEN_SRC."
    fi
}

# apply_user_diff TREE DIFF DIR: applies DIFF, or prints why it does not fit. It lists the files
# that it changes in DIR/applied, and those outside the hypervisor in DIR/skipped.
apply_user_diff() {
    local tree=$1 diff=$2 place options built=(--include={'xen/*','config/*',Config.mk,'tools/flask/*'})
    if ! place=$(locate_diff "$tree" "$diff" 2>"$3/error"); then
        # After `diff -u credit.c my-credit.c`, only the first name is Xen's.
        diff=$3/renamed.diff
        LC_ALL=C sed '/^--- /{ h; n; /^+++ /{ g; s/^---/+++/; }; }' "$2" >"$diff"
        if ! place=$(locate_diff "$tree" "$diff" 2>/dev/null); then
            grep . "$3/error" && return 1
            diff_files "$2" 2>&1 | sed '/^\(error\|fatal\): /! s/$/: no such file/; s/^/  /'
            explain_misfit "$2"
            return 1
        fi
    fi
    read -ra options <<<"$place"
    diff_files "$diff" "${options[@]}" "${built[@]}" >>"$3/applied" || true
    diff_files "$diff" "${options[@]}" "${built[@]/--include/--exclude}" >>"$3/skipped" || true
    set -- bare_git -C "$tree" apply --whitespace=nowarn "${options[@]}" "${built[@]}" "$diff"
    "$@" 2>/dev/null && return
    if "$@" --reverse --check 2>/dev/null; then
        echo "  the source already holds this change"
        return 1
    fi
    "$@" --check 2>&1 | sed -E '/patch does not apply$/d; s/: No such file or directory/: no such file/
        s/^error: patch failed: (.*):([0-9]+)$/error: \1: the hunk at line \2/; s/^(error|fatal): /  /'
    explain_misfit "$diff"
    return 1
}
