#include "table/condition.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

static bool add(struct conditions *conditions, char *name, const char *sign, const char *text)
{
    struct number number;
    uint64_t size;

    if (conditions->count == MOST_CONDITIONS)
        return fail("there are more conditions than the limit of %d", MOST_CONDITIONS);
    if (!number_parse(text, false, &number))
        number =
            number_parse_size(text, &size) ? number_of_size(size) : (struct number){.value = NAN};
    if (strpbrk(sign, "<>") && isnan(number.value))
        return fail("'%s' is not a number or a size, which %s needs", text, sign);
    conditions->items[conditions->count++] = (struct condition){
        .name = name,
        .text = text,
        .number = number,
        .less = *sign == '<' || *sign == '!',
        .equal = *sign != '!' && strchr(sign, '='),
        .greater = *sign == '>' || *sign == '!',
    };
    return true;
}

bool conditions_add(struct conditions *conditions, char *text)
{
    static const char *const signs[] = {"<=", ">=", "!=", "==", "<", ">", "="};
    char *at = text + strcspn(text, "<>=!");

    for (size_t i = 0; at > text + strspn(text, " ") && i < LENGTH(signs); i++)
        if (strncmp(at, signs[i], strlen(signs[i])) == 0) {
            char *value = cells_trim(at + strlen(signs[i]));

            *at = '\0';
            return add(conditions, cells_trim(text), signs[i], value);
        }
    return fail("'%s' is not COLUMN<VALUE, with one of < <= = != >= >", text);
}

bool conditions_add_equal(struct conditions *conditions, char *name, const char *value)
{
    return add(conditions, name, "=", value);
}

bool conditions_columns(const struct conditions *conditions, struct strings *columns)
{
    for (size_t i = 0; i < conditions->count; i++)
        if (!strings_add(columns, conditions->items[i].name))
            return false;
    return true;
}

bool conditions_bind(struct conditions *conditions, const struct table *table)
{
    for (size_t i = 0; i < conditions->count; i++) {
        conditions->items[i].column = table_column(table, conditions->items[i].name);
        if (conditions->items[i].column < 0)
            return false;
    }
    return true;
}

static bool same_text(const char *cell, const char *text)
{
    size_t length = strlen(text);

    cell += strspn(cell, " ");
    return strncmp(cell, text, length) == 0 && !cell[length + strspn(cell + length, " ")];
}

/* These two stand for a missing number, but may well be names. */
static bool means_missing(const char *text, const struct table *table)
{
    return number_is_missing(text) &&
           !(table->strict && (same_text(text, "-") || same_text(text, "null")));
}

static bool same_value(const struct condition *condition, const struct table *table)
{
    struct number number;

    if (isnan(condition->number.value))
        return strcmp(condition->text, "-") != 0 && means_missing(condition->text, table) &&
               means_missing(table->row.items[condition->column], table);
    return table_number(table, condition->column, &number) && !isnan(number.value) &&
           number_compare(number, condition->number) == 0;
}

static bool is_ordering(const struct condition *condition)
{
    return condition->less != condition->greater;
}

bool conditions_note(struct conditions *conditions, const struct table *table)
{
    bool undecided = false;

    for (size_t i = 0; i < conditions->count; i++) {
        struct condition *condition = &conditions->items[i];

        if (is_ordering(condition) || condition->text_seen)
            continue;
        condition->text_seen = same_text(table->row.items[condition->column], condition->text);
        undecided |= !condition->text_seen && same_value(condition, table);
    }
    return undecided;
}

static bool test(const struct condition *condition, const struct table *table, bool *met)
{
    struct number number;

    if (!is_ordering(condition)) {
        *met =
            condition->equal == (same_text(table->row.items[condition->column], condition->text) ||
                                 (!condition->text_seen && same_value(condition, table)));
        return true;
    }
    if (!table_number(table, condition->column, &number))
        return false;
    int order = isnan(number.value) ? 0 : number_compare(number, condition->number);
    *met = !isnan(number.value) && (order < 0   ? condition->less
                                    : order > 0 ? condition->greater
                                                : condition->equal);
    return true;
}

bool conditions_test(const struct conditions *conditions, const struct table *table, bool *met)
{
    *met = true;
    for (size_t i = 0; *met && i < conditions->count; i++)
        if (!test(&conditions->items[i], table, met))
            return false;
    return true;
}
