# SPDX-License-Identifier: GPL-2.0-or-later
# Applies a patch of the series to $TREE, and writes the changed files to the same paths in $OUT.
# It prints each change that has no place, and then exits with 1.
#
# Line numbers play no part, as they differ in every release. A change goes where all of its context
# is found, or else where the nearest lines with a word in them, above and below, are found together.
# Either must happen exactly once in the file, so that nothing is guessed.

# Whether old[first..last] is in the file, with old[first] at line `at`.
function found_at(first, last, at,    i) {
    for (i = first; i <= last; i++)
        if (!((at + i - first) in line) || line[at + i - first] != old[i])
            return 0
    return 1
}

# Counts the places of old[first..last]. Sets `offset` from old[] to the last of them.
function count_places(first, last,    at, places) {
    for (at = 1; at <= lines; at++)
        if (line[at] == old[first] && found_at(first, last, at)) {
            offset = at - first
            places++
        }
    return places + 0
}

function conflict(first, last, places,    above, below) {
    above = old[first]
    below = old[last]
    sub(/^[ \t]+/, "", above)
    sub(/^[ \t]+/, "", below)
    printf "  %s: hunk #%d: %s\n", file, hunk, places ? "several places fit" : "no place fits"
    printf "      after:  %s\n      before: %s\n", above, below
    failed = 1
}

# The change replaces old[from..to-1] with `text`.
function place(from, to, text,    first, last, places, i) {
    if (count_places(1, olds) != 1) {
        for (first = from - 1; first > 1 && old[first] !~ /[A-Za-z]/; first--)
            continue
        for (last = to; last < olds && old[last] !~ /[A-Za-z]/; last++)
            continue
        places = count_places(first < 1 ? 1 : first, last > olds ? olds : last)
        if (places != 1)
            return conflict(first, last, places)
    }
    for (i = from; i < to; i++)
        removed[i + offset] = 1
    inserted[to + offset] = inserted[to + offset] text
}

function end_hunk(    i) {
    for (i = 1; i <= changes && !missing; i++)
        if (is_new)
            inserted[1] = added[i]
        else
            place(change_from[i], change_to[i], added[i])
    changes = olds = in_change = 0
}

function end_file(    i, out) {
    end_hunk()
    if (!file || missing)
        return
    out = ENVIRON["OUT"] "/" file
    for (i = 1; i <= lines + 1; i++) {
        printf "%s", inserted[i] > out
        if (i <= lines && !(i in removed))
            print line[i] > out
    }
    close(out)
}

function begin_file(name,    path, text, status) {
    file = name
    lines = hunk = 0
    split("", line)
    split("", inserted)
    split("", removed)
    path = ENVIRON["TREE"] "/" file
    while ((status = getline text < path) > 0)
        line[++lines] = text ""
    close(path)
    missing = status < 0 && !is_new
    if (missing) {
        printf "  %s: no such file\n", file
        failed = 1
    }
}

/^diff --git / { end_file(); file = ""; in_diff = 1; next }
!in_diff { next }
!file && /^--- / { is_new = $2 == "/dev/null"; next }
!file && /^\+\+\+ / { begin_file(substr($2, 3)); next }
!file { next }
/^@@ / { end_hunk(); hunk++; next }

/^[-+]/ && !in_change {
    in_change = 1
    changes++
    change_from[changes] = change_to[changes] = olds + 1
    added[changes] = ""
}
/^\+/ { added[changes] = added[changes] substr($0, 2) "\n"; next }
/^-/ { change_to[changes]++ }
!/^-/ { in_change = 0 }
{ old[++olds] = substr($0, 2) }

END {
    end_file()
    exit failed
}
