#include "table/backlog.h"

#include "io/spool.h"

enum { SPOOL_MEMORY = 4 << 20 };

/* The cells follow, each with its NUL. */
struct record {
    uint64_t line, size;
    uint32_t dialect, strict;
};

bool backlog_add(struct backlog *backlog, const struct table *table)
{
    struct record record = {table->line, .dialect = table->dialect, .strict = table->strict};
    char *const *cells = table->row.items;

    for (size_t i = 0; i < table->row.count; i++)
        record.size += strlen(cells[i]) + 1;
    if (!backlog->spool)
        backlog->spool = spool_create(SPOOL_MEMORY);
    bool good = backlog->spool && spool_append(backlog->spool, &record, sizeof record);
    for (size_t i = 0; good && i < table->row.count; i++)
        good = spool_append(backlog->spool, cells[i], strlen(cells[i]) + 1);
    return good;
}

static bool read_row(struct reader *reader, struct table *table)
{
    struct record record;

    if (!reader_need(reader, &record, sizeof record, "a temporary file"))
        return false;
    table->record.size = 0;
    char *text = buffer_extend(&table->record, (size_t)record.size);
    if (!text || !reader_need(reader, text, (size_t)record.size, "a temporary file"))
        return false;
    for (size_t i = 0; i < table->row.count; i++, text += strlen(text) + 1)
        table->row.items[i] = text;
    table->line = record.line;
    table->dialect = (enum dialect)record.dialect;
    table->strict = record.strict;
    return true;
}

bool backlog_replay(const struct backlog *backlog, struct table *table,
                    bool (*use)(void *context, const struct table *table), void *context)
{
    if (!backlog->spool)
        return true;
    struct reader reader = spool_reader(backlog->spool);
    bool good = reader_allocate(&reader, READER_BLOCK);

    while (good && reader_left(&reader))
        good = read_row(&reader, table) && use(context, table);
    reader_free(&reader);
    return good;
}

void backlog_free(struct backlog *backlog)
{
    source_close(backlog->spool);
}
