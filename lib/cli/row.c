#include "cli/row.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "cli/options.h"
#include "cli/process.h"
#include "io/progress.h"
#include "table/cells.h"

static struct strings own, unwanted;

static struct {
    size_t count;
    bool dropped[COLUMN_LIMIT];
    int name; /* the carried column that holds the name, or -1 */
    size_t before_name;
    bool named;
} carry;

static bool row_is_empty;

bool rows_have_own(const char *column)
{
    return strings_find(&own, column) >= 0;
}

static void declare(const char *column, size_t length)
{
    char *name = allocate(length + 1, 1);

    options_need_memory(name && strings_add(&own, memcpy(name, column, length)));
    for (size_t i = 0; name && i < options.label_keys.count; i++) {
        const char *key = options.label_keys.items[i];

        if (strcasecmp(key, name) == 0 || strcasecmp(key, "name") == 0)
            usage_error("--label: the table has a column '%s' already", key);
    }
}

void rows_declare(const char *columns)
{
    for (size_t length; *columns; columns += length + (columns[length] == ' '))
        declare(columns, length = strcspn(columns, " "));
}

void rows_declare_one(const char *column)
{
    declare(column, strlen(column));
}

void rows_drop(char *column)
{
    options_need_memory(strings_add(&unwanted, column));
}

static void begin_cell(void)
{
    if (!row_is_empty)
        putchar_unlocked('\t');
    row_is_empty = false;
}

static void write_plain(const char *text)
{
    begin_cell();
    while (*text)
        putchar_unlocked(*text++);
}

static void write_carried(char *const *cells, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        if (!carry.dropped[i])
            row_text(cells[i]);
}

static void write_lead(const char *name, const struct strings *labels, char *const *carried)
{
    if (output_is_terminal())
        progress_hide();
    row_is_empty = true;
    write_carried(carried, 0, carry.before_name);
    if (carry.named)
        row_text(name);
    for (size_t i = 0; i < labels->count; i++)
        row_text(labels->items[i]);
    write_carried(carried, carry.before_name, carry.count);
}

bool rows_start(enum rows_layout layout, const struct strings *carried)
{
    static const struct strings none;

    carried = carried ? carried : &none;
    carry.count = carried->count;
    carry.name = strings_find(carried, "name");
    carry.named = layout == ROWS_NAMED || carry.name >= 0 || options.name;
    carry.before_name = layout == ROWS_PASSED ? (size_t)MAX(carry.name, 0) : 0;
    for (size_t i = 0; i < carried->count; i++)
        carry.dropped[i] = (int)i == carry.name || rows_have_own(carried->items[i]) ||
                           strings_find(&unwanted, carried->items[i]) >= 0 ||
                           strings_find(&options.label_keys, carried->items[i]) >= 0;
    if (!options.no_header) {
        write_lead("name", &options.label_keys, carried->items);
        for (size_t i = 0; i < own.count; i++)
            row_text(own.items[i]);
        row_end();
    }
    return !output_failed();
}

void row_begin(const char *name, char *const *carried)
{
    if (!name && carry.name >= 0)
        name = carried[carry.name];
    write_lead(options.name ? options.name : name, &options.label_values, carried);
}

void row_end(void)
{
    putchar_unlocked('\n');
    output_check();
    if (output_is_terminal())
        progress_allow();
}

void row_text(const char *text)
{
    begin_cell();
    escape_write(stdout, text && *text ? text : "NA", output_is_terminal());
}

void row_missing(int cells)
{
    while (cells-- > 0)
        write_plain("NA");
}

/* Writes units / 10^decimals. With small windows printf would cost more than the measure. */
static void write_fixed(bool negative, uint64_t units, int decimals)
{
    char text[48], *at = text + sizeof text;

    negative = negative && units;
    *--at = '\0';
    for (int place = 0; units || place <= decimals; place++, units /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + units % 10);
    }
    if (negative)
        *--at = '-';
    write_plain(at);
}

/* As printf's %.*f, but never "-0.00". */
static void write_real(double value, int decimals)
{
    double scaled = fabs(value);

    for (int i = 0; i < decimals; i++)
        scaled *= 10;
    if (isnan(value)) {
        row_missing(1);
    } else if (scaled < 1e9 && fabs(scaled - floor(scaled) - 0.5) > 1e-4) {
        /* Scaling errs by less than 1e-4 here, so it cannot have crossed the half. */
        write_fixed(value < 0, (uint64_t)llround(scaled), decimals);
    } else {
        begin_cell();
        printf("%.*f", decimals, scaled < 0.5 ? 0 : value);
    }
}

void row_count(uint64_t count)
{
    write_fixed(false, count, 0);
}

void row_bits(double bits)
{
    write_real(bits, 4);
}

void row_fraction(double value)
{
    write_real(value, 2);
}

void row_significant(double value)
{
    char text[32];

    snprintf(text, sizeof text, "%.6g", value);
    write_plain(isnan(value) ? "NA" : text);
}

void row_percent(uint64_t part, uint64_t whole)
{
    row_fraction(whole ? 100 * (double)part / (double)whole : NAN);
}

void row_number(struct number number)
{
    if (number.whole && !number.decimals)
        write_fixed(number.value < 0, number.magnitude, 0);
    else
        write_real(number.value, number.decimals);
}
