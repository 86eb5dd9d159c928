# SPDX-License-Identifier: GPL-2.0-or-later
# Turns the text of `xcmiss [COMMAND] --help` into the first sections of a man page. A line such as
# "Examples:" or "Options:" begins a section.

function roff(text,    parts, count, i) {
    count = split(text, parts, /\\/)
    for (text = parts[i = 1]; i++ < count;)
        text = text "\\e" parts[i]
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

function end_block() {
    if (in_block)
        print ".EE\n.RE"
    in_block = 0
}

NR == 1 {
    print ".SH SYNOPSIS\n.B " $2 (page == "xcmiss" ? "" : " " $3)
    sub(page == "xcmiss" ? "^Usage: [^ ]+ *" : "^Usage: [^ ]+ [^ ]+ *", "")
    print roff($0) "\n.SH DESCRIPTION"
    next
}

/^[A-Z][a-z]+:$/ {
    end_block()
    part = tolower(substr($0, 1, length($0) - 1))
    print ".SH " toupper(part)
    blank = 0
    next
}

/^$/ { blank = NR > 2; next }

part == "commands" && /^  / {
    print ".TP\n.BR xcmiss\\-" $1 " (1)"
    sub(/^ +[^ ]+ +/, "")
    print roff($0)
    next
}

part == "options" && match($0, /^ +(-., )?--[^ ]+/) && /^(  -|      --)/ {
    names = substr($0, 1, RLENGTH)
    $0 = substr($0, RLENGTH + 1)
    sub(/^ +/, "", names)
    argument = ""
    if (match($0, /^( [^ ]+)+/)) {
        argument = " \\fI" roff(substr($0, 2, RLENGTH - 1)) "\\fR"
        $0 = substr($0, RLENGTH + 1)
    }
    print ".TP\n\\fB" roff(names) "\\fR" argument
}

part == "options" && !blank {
    sub(/^ +/, "")
    if ($0 != "")
        print roff($0)
    next
}

# Indented lines are a table or an example, and keep their layout.
{
    if (!/^  /)
        end_block()
    if (blank)
        print ".PP"
    if (sub(/^  /, "") && !in_block) {
        print ".RS 2\n.EX"
        in_block = 1
    }
    print roff($0)
    blank = 0
}

END { end_block() }
