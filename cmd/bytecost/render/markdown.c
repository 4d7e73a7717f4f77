/* The report for a pull request. */
#include <limits.h>

#include "cli/label.h"
#include "render.h"

/* Within a code span nothing is markup, except as many backticks as open it. */
static void code(const char *text)
{
    size_t longest = 0;

    for (const char *at = text; *(at += strcspn(at, "`")); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    char *fence = memset(keep_zeroed(longest + 2, 1), '`', longest + 1);
    printf("%s%s", fence, longest ? " " : "");
    label_write(text, INT_MAX, LABEL_UNICODE);
    printf("%s%s", longest ? " " : "", fence);
}

static void lead(const char *subject, const char *text, const char *command)
{
    fputs("- ", stdout);
    if (subject) {
        fputs("**", stdout);
        render_text(subject);
        fputs("**: ", stdout);
    }
    render_text(text);
    if (command) {
        putchar(' ');
        code(command);
    }
    putchar('\n');
}

static void separator(void)
{
    puts("\n---\n");
}

static void heading(const char *text)
{
    fputs("\n### ", stdout);
    render_text(text);
    putchar('\n');
}

static void sentence(const char *text)
{
    putchar('\n');
    render_text(text);
    putchar('\n');
}

static void command(const char *text)
{
    code(text);
    putchar('\n');
}

static const char *plot_options(void)
{
    return "--height 8 --width 80 --color never";
}

/* `summary` is not escaped, so it must not hold a user's text. */
static void fold(const char *summary)
{
    printf("\n<details><summary>%s</summary>\n", summary);
}

static void unfold(void)
{
    puts("\n</details>");
}

const struct renderer markdown_renderer = {
    .form = FORM_MARKDOWN,
    .lead = lead,
    .separator = separator,
    .heading = heading,
    .sentence = sentence,
    .command = command,
    .before_table = "\n",
    .after_table = "",
    .before_plot = "\n```\n",
    .after_plot = "```\n",
    .plot_options = plot_options,
    .fold = fold,
    .unfold = unfold,
};
