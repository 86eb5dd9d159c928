/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/escape.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"

bool csv_needs_quotes(const char *printable)
{
    /* Spreadsheets in much of the world split at semicolons. */
    return strpbrk(printable, ",\";") || *printable == ' ';
}

void write_csv_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_printable(text);
    char first = safe[strspn(safe, " ")];
    bool quoted = csv_needs_quotes(safe);

    if (quoted)
        putc('"', out);
    if (first && strchr("=+-@", first))
        putc('\'', out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            putc('"', out);
        putc(*at, out);
    }
    if (quoted)
        putc('"', out);
}

void write_markdown_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_printable(text);

    for (const char *at = safe; *at; at++) {
        if (strchr("\\`*_[]<>|~&#$!@", *at) || g_str_has_prefix(at, "://"))
            putc('\\', out);
        putc(*at, out);
    }
}

static const char *latex_command(gunichar c)
{
    static const struct {
        gunichar c;
        const char *command;
    } commands[] = {
        {'\\', "\\textbackslash{}"},
        {'~', "\\textasciitilde{}"},
        {'^', "\\textasciicircum{}"},
        {'<', "\\textless{}"},
        {'>', "\\textgreater{}"},
        {'|', "\\textbar{}"},
        {'"', "\\texttt{\\char34}"},
        {'`', "\\texttt{\\char18}"},
        /* After a row's end, these would be read as its arguments. */
        {'[', "{[}"},
        {']', "{]}"},
        {'*', "{*}"},
        {0xb1, "$\\pm$"},
        {0xb5, "$\\mu$"},
        {0xd7, "$\\times$"},
        {0x2013, "--"},
        {0x2026, "\\dots{}"},
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].c == c)
            return commands[i].command;
    return NULL;
}

/* The letters of Latin-1, less eth and thorn, which the default font encoding lacks. */
static bool latex_has_letter(gunichar c)
{
    return c >= 0xc0 && c <= 0xff && c != 0xf7 && (c | 0x20) != 0xf0 && (c | 0x20) != 0xfe;
}

void write_latex_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_printable(text);

    for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const char *command = latex_command(c);

        if (command)
            fputs(command, out);
        else if (c >= 0x80 && !latex_has_letter(c))
            fprintf(out, "{[U+%04X]}", c);
        else if (strchr("#$%&_{}", *at))
            fprintf(out, "\\%c", *at);
        else if (*at == '-' && at[1] == '-')
            fputs("-{}", out);
        else
            fwrite(at, 1, g_utf8_next_char(at) - at, out);
    }
}

void write_html_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);

    fputs(escaped, out);
}
