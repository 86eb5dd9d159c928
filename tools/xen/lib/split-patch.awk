# SPDX-License-Identifier: GPL-2.0-or-later
# Splits a unified diff into one piece for each file. Piece N's hunks go to $OUT/N, and the line
# "N<tab>OLD NAME<tab>NEW NAME" to standard output. Text around the diffs is left out.

function refuse(why) {
    print "line " NR ": " why > "/dev/stderr"
    refused = 1
    exit 1
}

function file_name(header) {
    header = substr(header, 5)
    # diff -N marks a missing file with the epoch.
    if (header ~ /\t(1970-01-01|1969-12-31) /)
        return "/dev/null"
    sub(/(\t.*| +[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9] .*| +)$/, "", header)
    gsub(/^"|"$/, "", header)
    return header
}

function line_count(range) { return sub(/.*,/, "", range) ? range + 0 : 1 }

NR == 1 { sub(/^\357\273\277/, "") }
{ sub(/\r+$/, "") }

old_left > 0 || new_left > 0 {
    if (!/^([-+ \\]|$)/)
        refuse("the hunk is shorter than its @@ line says")
    old_left -= /^([- ]|$)/
    new_left -= /^([+ ]|$)/
    print > piece
    hunk_end = NR
    next
}

/^\\/ && NR == hunk_end + 1 { print > piece; hunk_end = NR; next }
/^--- / { old = file_name($0); old_line = NR; next }

/^\+\+\+ / && old_line && NR == old_line + 1 {
    close(piece)
    piece = ENVIRON["OUT"] "/" ++pieces
    printf "" > piece
    print pieces "\t" old "\t" file_name($0)
    next
}

/^@@ -[0-9,]+ \+[0-9,]+ @@/ && pieces {
    old_left = line_count($2)
    new_left = line_count($3)
    print > piece
    next
}

hunk_end && NR == hunk_end + 1 && /^[-+]/ && !/^--+ ?$/ {
    refuse("the hunk is longer than its @@ line says")
}
/^(rename|copy) from / { refuse("renames and copies need 'git diff --no-renames'") }
/^GIT binary patch/ { refuse("binary patches cannot be applied") }

END {
    if (!refused && (old_left > 0 || new_left > 0))
        refuse("the patch ends in the middle of a hunk")
    if (!refused && !hunk_end) {
        print "it holds no unified diff: make one with 'git diff' or 'diff -u'" > "/dev/stderr"
        exit 1
    }
}
