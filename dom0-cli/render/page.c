/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/page.h"

#include "render/escape.h"

static const char base_style[] =
    ":root{--text:#1c2330;--muted:#5b6575;--line:#d9dde4}\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--text);background:#fff;"
    "max-width:72rem;margin:2rem auto;padding:0 1rem;overflow-wrap:break-word}\n"
    "h1{font-size:1.6rem}h2{font-size:1.2rem;margin-top:2.2rem}p{color:var(--muted)}\n"
    ".table{overflow-x:auto}svg{max-width:100%;height:auto}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:14px}\n"
    "th,td{padding:.3rem .6rem;border-bottom:1px solid var(--line);text-align:left}\n"
    "th{border-bottom:2px solid var(--text)}.number{text-align:right;white-space:nowrap}\n";

static void write_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    write_html_text(out, text);
    fprintf(out, "</%s>\n", tag);
}

void page_begin(FILE *out, const char *title, const char *style)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    write_element(out, "title", title);
    fprintf(out, "<style>\n%s%s</style>\n</head>\n<body>\n", base_style, style ? style : "");
    write_element(out, "h1", title);
}

void page_heading(FILE *out, const char *text)
{
    write_element(out, "h2", text);
}

void page_paragraph(FILE *out, const char *text)
{
    write_element(out, "p", text);
}

void page_end(FILE *out)
{
    fputs("</body>\n</html>\n", out);
}
