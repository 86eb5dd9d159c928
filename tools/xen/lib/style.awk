# SPDX-License-Identifier: GPL-2.0-or-later
# The rules of tools/xen/check-style.

function complain(text) {
    print FILENAME ":" FNR ": " text
    failed = 1
}

# The line with its comments removed and its strings emptied.
function code_of(line,    code, token) {
    while (line != "") {
        if (in_comment) {
            if (!match(line, /\*\//))
                return code
            in_comment = 0
        } else if (match(line, /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'|\/\*|\/\//)) {
            token = substr(line, RSTART, RLENGTH)
            code = code substr(line, 1, RSTART - 1)
            if (token == "//") {
                complain("use /* */ for comments")
                return code
            }
            if (token == "/*")
                in_comment = 1
            else
                code = code "\"\""
        } else {
            return code line
        }
        line = substr(line, RSTART + RLENGTH)
    }
    return code
}

# Follows a condition, over several lines if need be, to its closing bracket.
function follow_condition(text,    i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        if (c == "(")
            depth++
        if (c != ")" || --depth)
            continue
        if (substr(text, i - 1, 1) != " ")
            complain("put a space before the bracket that closes a condition")
        if (substr(text, i + 1) ~ /^ *\{/)
            complain("put the brace on a line of its own")
        return
    }
}

FNR == 1 { in_comment = depth = 0 }

/\t/ { complain("indent with spaces, not tabs") }
/[ \t\r]$/ { complain("white space ends the line") }
# A message stays on one line, so that it can be searched for.
length($0) > 80 && !/"[^"]*"[,);]*$/ { complain("the line is longer than 80 columns") }

{
    was_in_comment = in_comment
    code = code_of($0)
    sub(/ *\\?$/, "", code)
    if (!was_in_comment && in_comment && FNR > 1 && $0 !~ /\/\*+ *\\?$/)
        complain("open a comment of several lines with /* on a line of its own")

    if (depth) {
        follow_condition(code)
    } else if (code !~ /^ *# *(el)?if|while \((0|false)\)/ &&
               match(code, /(^|[^A-Za-z0-9_])(if|for|while|switch) *\(/)) {
        condition = substr(code, RSTART + RLENGTH - 1)
        if (substr(code, RSTART + RLENGTH - 2) !~ /^ \( /)
            complain("write a condition as 'keyword ( ... )'")
        follow_condition(condition)
    }
    if (code ~ /\} *else|else *\{/)
        complain("put the brace on a line of its own")
    if (code ~ /^[a-z].*\) *\{$/)
        complain("put a function's brace on a line of its own")
    if (code ~ /(^|[^A-Za-z0-9_])(__)?[us](8|16|32|64)([^A-Za-z0-9_]|$)/ && code !~ /\.[us](8|16|32|64)/)
        complain("use the standard fixed-width types, such as uint32_t")
    if (code ~ /(^|[^A-Za-z0-9_])unsigned +[*A-Za-z_]/ && code !~ /unsigned +(char|short|int|long|__int128)/)
        complain("write 'unsigned int', not 'unsigned'")
}

END { exit failed }
