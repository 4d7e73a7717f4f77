/* The report for a terminal. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/process.h"
#include "render.h"

static void line(const char *start, const char *text)
{
    fputs(start, stdout);
    render_text(text);
    putchar('\n');
}

static void lead(const char *subject, const char *text, const char *command)
{
    render_text(join(join(subject, ": ", text), " ", command));
    putchar('\n');
}

static void separator(void)
{
    puts("\n");
}

static void heading(const char *text)
{
    line("\n", text);
}

static void sentence(const char *text)
{
    line("  ", text);
}

static void command(const char *text)
{
    line("    ", text);
}

/* entplot writes to a pipe, so it is told of the terminal. */
static const char *plot_options(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool color = output_is_terminal() && !(no_color && *no_color) &&
                 !(terminal && strcmp(terminal, "dumb") == 0);
    const char *options = color ? "--height 8 --color always" : "--height 8 --color never";
    struct winsize size;

    if (!getenv("COLUMNS") && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40)
        return keep_text("%s --width %d", options, MIN(size.ws_col, 1000));
    return options;
}

const struct renderer text_renderer = {
    .form = FORM_TEXT,
    .lead = lead,
    .separator = separator,
    .heading = heading,
    .sentence = sentence,
    .command = command,
    .before_table = "",
    .after_table = "",
    .before_plot = "\n",
    .after_plot = "",
    .plot_options = plot_options,
};
