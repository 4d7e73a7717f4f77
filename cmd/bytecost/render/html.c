/* The report as one page, light or dark, with no script and no outside resource. */
#include "render.h"

/* A name never breaks within a word: what is too wide scrolls. The rules with attributes turn the
 * charts dark. */
static const char style[] =
    ":root { color-scheme: light dark; --paper: #fff; --ink: #222; --rule: #e0e0e0; --code: #f3f4f6 }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  :root { --paper: #16181c; --ink: #e2e2e2; --rule: #383c44; --code: #23262c } }\n"
    "body { max-width: 1080px; margin: 2em auto; padding: 0 12px; font: 15px/1.45 system-ui, sans-serif;\n"
    "  background: var(--paper); color: var(--ink) }\n"
    "h2 { font-size: 1.15em; margin: 1.8em 0 .5em }\n"
    "p { margin: .4em 0 }\n"
    ".lead { font-size: 1.1em }\n"
    "h2, p, div, pre { overflow-x: auto }\n"
    "div { margin: .8em 0 }\n"
    "code, pre { font: 13px/1.6 monospace; background: var(--code); border-radius: 4px }\n"
    "code { padding: .15em .3em }\n"
    "pre { margin: 0 0 .8em; padding: .4em .6em; white-space: pre-wrap; user-select: all }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2em 1.2em .2em 0; border-bottom: 1px solid var(--rule); white-space: nowrap }\n"
    "@media (max-width: 600px) { table { font-size: 13px } th, td { padding-right: .7em } }\n"
    "hr { margin: 2.5em 0; border: 0; border-top: 1px solid var(--rule) }\n"
    "summary { cursor: pointer }\n"
    "svg { display: block; width: 100%; min-width: 640px; max-width: 880px; height: auto; fill: var(--ink) }\n"
    "svg [fill=\"#ffffff\"] { fill: var(--paper) }\n"
    "svg [stroke=\"#ffffff\"] { stroke: var(--paper) }\n"
    "svg [stroke=\"#e0e0e0\"] { stroke: var(--rule) }\n"
    "svg [stroke=\"#222222\"] { stroke: var(--ink) }\n";

static void element(const char *tag, const char *text)
{
    printf("<%s>", tag);
    render_text(text);
    printf("</%s>", tag);
}

static void block(const char *tag, const char *text)
{
    element(tag, text);
    putchar('\n');
}

static void begin(const char *title)
{
    puts("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" "
         "content=\"default-src 'none'; style-src 'unsafe-inline'\">");
    block("title", keep_text("bytecost: %s", title));
    printf("<style>\n%s</style>\n</head>\n<body>\n", style);
}

static void end(void)
{
    puts("</body></html>");
}

static void lead(const char *subject, const char *text, const char *command)
{
    fputs("<p class=\"lead\">", stdout);
    if (subject) {
        element("strong", subject);
        fputs(": ", stdout);
    }
    render_text(text);
    if (command) {
        putchar(' ');
        element("code", command);
    }
    puts("</p>");
}

static void separator(void)
{
    puts("<hr>");
}

static void heading(const char *text)
{
    block("h2", text);
}

static void sentence(const char *text)
{
    block("p", text);
}

static void command(const char *text)
{
    block("pre", text);
}

static const char *plot_options(void)
{
    return "--svg";
}

static void fold(const char *summary)
{
    fputs("<details>", stdout);
    block("summary", summary);
}

static void unfold(void)
{
    puts("</details>");
}

const struct renderer html_renderer = {
    .form = FORM_HTML,
    .begin = begin,
    .end = end,
    .lead = lead,
    .separator = separator,
    .heading = heading,
    .sentence = sentence,
    .command = command,
    .before_table = "<div>\n",
    .after_table = "</div>\n",
    .before_plot = "<div>\n",
    .after_plot = "</div>\n",
    .plot_options = plot_options,
    .fold = fold,
    .unfold = unfold,
};
