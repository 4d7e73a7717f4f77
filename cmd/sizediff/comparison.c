#include "comparison.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "cli/process.h"
#include "io/address.h"
#include "table/total.h"

struct waiting_row {
    struct version version;
    size_t name, file; /* in `own_names`, and in the side's files */
    int side;
};

/* The files that have a part of one name. */
struct part_files {
    size_t files[SIDES]; /* the latest on each side, plus one */
    bool several;
};

static const char *cell_of(const struct table *table, const char *column)
{
    int place = table_column(table, column);
    const char *cell = place < 0 ? "" : table->row.items[place];

    return *cell && strcmp(cell, "NA") != 0 ? cell : NULL;
}

/* Several pieces are joined as in an address. */
static bool add_piece(struct buffer *name, const char *piece)
{
    return !piece || !*piece ||
           (buffer_append(name, ADDRESS_SEPARATOR, name->size ? strlen(ADDRESS_SEPARATOR) : 0) &&
            buffer_append(name, piece, strlen(piece)));
}

static bool read_name(const struct comparison *comparison, const struct table *table,
                      struct buffer *name)
{
    name->size = 0;
    for (size_t i = 0; i < comparison->group.count; i++)
        if (!add_piece(name, cell_of(table, comparison->group.items[i])))
            return false;
    return buffer_append(name, "", 1);
}

static bool read_word(struct comparison *comparison, const char *word, size_t *number)
{
    *number = SIZE_MAX;
    return !word || intern(&comparison->words, word, strlen(word) + 1, number);
}

static bool read_version(struct comparison *comparison, const struct table *table,
                         struct version *version)
{
    const char *hash = cell_of(table, "hash"), *unpacked = cell_of(table, "unpacked");

    unpacked = unpacked ? unpacked : cell_of(table, "bytes");
    *version = (struct version){
        .rows = 1, .hash = hash ? hash_bytes(hash, strlen(hash)) : 0, .lacks_hash = !hash};
    version->lacks_unpacked = !unpacked || !number_parse_size(unpacked, &version->unpacked);
    return table_size(table, table_column(table, comparison->key), &version->size) &&
           read_word(comparison, cell_of(table, "dtype"), &version->dtype) &&
           read_word(comparison, cell_of(table, "shape"), &version->shape);
}

static bool add_to_part(struct comparison *comparison, const struct buffer *name, int side,
                        const struct version *row)
{
    size_t known = comparison->names.count, number;

    if (!intern(&comparison->names, name->data, name->size, &number) ||
        (number == known &&
         !buffer_append(&comparison->parts, &(struct compared){0}, sizeof(struct compared))))
        return false;
    struct version *sum = &comparison_part(comparison, number)->sides[side];
    sum->dtype = !sum->rows || sum->dtype == row->dtype ? row->dtype : SIZE_MAX;
    sum->shape = !sum->rows || sum->shape == row->shape ? row->shape : SIZE_MAX;
    sum->rows++;
    sum->size += row->size;
    sum->hash += row->hash;
    sum->unpacked += row->unpacked;
    sum->lacks_hash |= row->lacks_hash;
    sum->lacks_unpacked |= row->lacks_unpacked;
    return true;
}

static bool add_waiting(struct comparison *comparison, const struct buffer *name,
                        const char *within, struct waiting_row row)
{
    size_t known = comparison->own_names.count;

    within = within ? within : "";
    if (!intern(&comparison->own_names, name->data, name->size, &row.name) ||
        !intern(&comparison->files.paths[row.side], within, strlen(within) + 1, &row.file) ||
        (row.name == known && !buffer_append(&comparison->part_files, &(struct part_files){0},
                                             sizeof(struct part_files))))
        return false;
    struct part_files *found_in = (struct part_files *)comparison->part_files.data + row.name;
    found_in->several |= found_in->files[row.side] && found_in->files[row.side] != row.file + 1;
    found_in->files[row.side] = row.file + 1;
    return buffer_append(&comparison->waiting, &row, sizeof row);
}

bool comparison_read(struct comparison *comparison, struct table *table, int side)
{
    struct version *total = &comparison->totals[side];
    struct running_total running = {0};
    struct buffer name = {0};
    bool good = true;

    while (good && table_next(table)) {
        enum total_verdict verdict =
            total_judge(&running, table, table_column(table, comparison->key));
        struct waiting_row row = {.side = side};

        if (verdict != TOTAL_NOT)
            notice(table_path(table), error_cause());
        if (verdict == TOTAL_CERTAIN)
            continue;
        good = read_version(comparison, table, &row.version) &&
               (row.version.size <= INT64_MAX - total->size ||
                fail("line %" PRIu64 ": the sum of %s overflows 2^63 - 1", table->line,
                     comparison->key)) &&
               read_name(comparison, table, &name) &&
               (comparison->by_file ? add_waiting(comparison, &name, cell_of(table, "within"), row)
                                    : add_to_part(comparison, &name, side, &row.version));
        total->size += row.version.size;
        total->rows++;
    }
    total->lacks_unpacked = true;
    buffer_free(&name);
    return good && !table->failed && (total->rows || fail("has no rows to compare"));
}

bool comparison_finish(struct comparison *comparison)
{
    const struct waiting_row *rows = comparison->waiting.data;
    const struct part_files *part_files = comparison->part_files.data;
    struct buffer name = {0};
    bool good = !comparison->by_file || files_pair(&comparison->files);

    for (size_t i = 0; good && i < comparison->waiting.size / sizeof *rows; i++) {
        const struct waiting_row *row = &rows[i];

        name.size = 0;
        good = (!part_files[row->name].several ||
                add_piece(&name, files_latest_path(&comparison->files, row->side, row->file))) &&
               add_piece(&name, (const char *)interned(&comparison->own_names, row->name).bytes) &&
               buffer_append(&name, "", 1) &&
               add_to_part(comparison, &name, row->side, &row->version);
    }
    buffer_free(&name);
    return good;
}

void comparison_free(struct comparison *comparison)
{
    intern_free(&comparison->names);
    intern_free(&comparison->words);
    buffer_free(&comparison->parts);
    files_forget(&comparison->files);
    intern_free(&comparison->own_names);
    buffer_free(&comparison->waiting);
    buffer_free(&comparison->part_files);
}
