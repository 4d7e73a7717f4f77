#include <string.h>

#include "base/escape.h"
#include "table/cells.h"
#include "unit.h"

enum { LONGEST = 12, CELLS = 3 };

static void draw_text(char *text)
{
    static const char awkward[] =
        "\t\n\r\\\"',; xtn0e9\033\x7f\x80\x9b\xc2\xc3\xa9\xe0\xed\xf0\xff";
    size_t length = draw(LONGEST);

    for (size_t i = 0; i < length; i++)
        text[i] = awkward[draw(sizeof awkward - 1)];
    text[length] = '\0';
}

static void write_quoted(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static void check_round_trip(enum dialect dialect, char separator, struct strings *cells)
{
    char texts[CELLS][LONGEST], *line;
    size_t size;
    FILE *stream = open_memstream(&line, &size);

    CHECK(stream);
    for (int i = 0; i < CELLS; i++) {
        draw_text(texts[i]);
        if (i)
            fputc(separator, stream);
        if (dialect == DIALECT_TABS)
            escape_write(stream, texts[i], draw(2));
        else
            write_quoted(stream, texts[i]);
    }
    CHECK(fclose(stream) == 0);
    CHECK(dialect != DIALECT_TABS || !strpbrk(line, "\n\r\xff"));
    CHECK(!cells_unfinished(line, dialect, false));
    CHECK(cells_split(cells, line, dialect) && cells->count == CELLS);
    for (int i = 0; i < CELLS; i++)
        CHECK(strcmp(cells->items[i], texts[i]) == 0);
    free(line);
}

int main(void)
{
    struct strings cells = {0};

    for (int round = 0; round < 20000; round++) {
        check_round_trip(DIALECT_TABS, '\t', &cells);
        check_round_trip(DIALECT_COMMAS, ',', &cells);
        check_round_trip(DIALECT_SEMICOLONS, ';', &cells);
    }
    strings_free(&cells);
    return 0;
}
