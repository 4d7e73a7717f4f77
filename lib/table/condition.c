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

    if (number_is_missing(text) && strcmp(text, "-") != 0)
        return number_is_missing(cell);
    cell += strspn(cell, " ");
    return strncmp(cell, text, length) == 0 && !cell[length + strspn(cell + length, " ")];
}

static bool test(const struct condition *condition, const struct table *table, bool *met)
{
    bool ordering = condition->less != condition->greater;
    struct number number;

    if (!isnan(condition->number.value)) {
        bool numeric = table_number(table, condition->column, &number);

        if (numeric && !isnan(number.value)) {
            int order = number_compare(number, condition->number);

            *met = order < 0 ? condition->less : order > 0 ? condition->greater : condition->equal;
            return true;
        }
        if (ordering) {
            *met = false;
            return numeric;
        }
    }
    *met = same_text(table->row.items[condition->column], condition->text) == condition->equal;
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
