# SPDX-License-Identifier: GPL-2.0-or-later
# git apply skips what it does not recognise, and so may apply less than the user wrote. This prints
# the first such line of a diff with the reason, and then exits with 1.

function refuse(why) {
    print "line " NR ", '" substr($0, 1, 60) "', " why
    refused = 1
    exit 1
}

function line_count(range) { return sub(/.*,/, "", range) ? range + 0 : 1 }

old_left > 0 || new_left > 0 {
    if (!/^([-+ \\]|$)/)
        refuse("is inside a hunk, which is shorter than its @@ line says")
    old_left -= /^([- ]|$)/
    new_left -= /^([+ ]|$)/
    if (old_left < 0 || new_left < 0)
        refuse("makes the hunk longer than its @@ line says")
    next
}

/^@@ -[0-9,]+ \+[0-9,]+ @@/ {
    if ($2 ~ /^-[1-9][0-9]*,0$/)
        refuse("starts a hunk that has no context, and so no certain place")
    old_left = line_count($2)
    new_left = line_count($3)
    hunks++
    after_hunk = 1
    next
}

/^(--- |\+\+\+ ).*[^ ] +$/ { refuse("ends in spaces, as when a patch is copied from a terminal") }
/^[ \t]+@@ -[0-9]/ { refuse("starts a hunk but is indented") }
/^@@/ { refuse("is no valid start of a hunk") }
/^(--- |\+\+\+ |--+ ?$)/ { after_hunk = 0; next }
hunks && /^\+/ || after_hunk && /^-/ { refuse("lies past the end of a hunk, as its @@ line counts it") }
/^[^ \t\\]/ { after_hunk = 0 }

END {
    if (!refused && (old_left > 0 || new_left > 0))
        refuse("ends the patch in the middle of a hunk")
}
