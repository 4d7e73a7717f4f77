#include "shares.h"

#include "cli/row.h"

/* A row has the coding, and the relative, that most of its bytes have. */
enum label_kind { CODING, RELATIVE, LABEL_KINDS };

struct share {
    uint64_t bytes, packed;
    size_t leaders[LABEL_KINDS]; /* in `labels` */
};

struct label_key {
    size_t row, kind; /* the text follows */
};

/* Finds or inserts the key that `shares->key` has, and a zeroed item for it. */
static void *item_of(struct shares *shares, struct intern_table *table, struct buffer *items,
                     size_t item_size, size_t *number)
{
    size_t known = table->count;
    void *item;

    if (!intern(table, shares->key.data, shares->key.size, number))
        return NULL;
    if (*number < known)
        return (char *)items->data + *number * item_size;
    return (item = buffer_extend(items, item_size)) ? memset(item, 0, item_size) : NULL;
}

static bool add_label(struct shares *shares, struct label_key key, const char *text, uint64_t bytes)
{
    struct share *share = (struct share *)shares->rows.data + key.row;
    size_t number;

    shares->key.size = 0;
    if (!buffer_append(&shares->key, &key, sizeof key) ||
        !buffer_append(&shares->key, text, strlen(text) + 1) ||
        !item_of(shares, &shares->labels, &shares->label_bytes, sizeof bytes, &number))
        return false;
    uint64_t *totals = shares->label_bytes.data;
    totals[number] += bytes;
    if (!share->bytes || totals[number] > totals[share->leaders[key.kind]])
        share->leaders[key.kind] = number;
    return true;
}

bool shares_add(struct shares *shares, struct stretch_share stretch)
{
    const char *part = *stretch.part ? stretch.part : "(other)";
    struct share *share;
    size_t row;

    shares->key.size = 0;
    if (!buffer_append(&shares->key, part, strlen(part) + 1) ||
        !buffer_append(&shares->key, stretch.within, strlen(stretch.within) + 1) ||
        !(share = item_of(shares, &shares->parts, &shares->rows, sizeof *share, &row)) ||
        !add_label(shares, (struct label_key){row, CODING}, stretch.coding, stretch.bytes) ||
        !add_label(shares, (struct label_key){row, RELATIVE}, stretch.relative, stretch.bytes))
        return false;
    share->bytes += stretch.bytes;
    share->packed += stretch.packed;
    return true;
}

static void print_row(const char *path, struct stretch_share row)
{
    row_begin(path, NULL);
    row_text(row.part);
    row_count(row.bytes);
    row_count(row.packed);
    row_percent(row.packed, row.bytes);
    row_text(*row.coding ? row.coding : NULL);
    row_text(*row.within ? row.within : NULL);
    row_text(*row.relative ? row.relative : NULL);
    row_end();
}

static const char *label_text(const struct shares *shares, size_t number)
{
    return (const char *)interned(&shares->labels, number).bytes + sizeof(struct label_key);
}

void shares_print(const struct shares *shares, const char *path, uint64_t file_size)
{
    for (size_t i = 0; i < shares->parts.count; i++) {
        const struct share *share = (struct share *)shares->rows.data + i;
        const char *part = (const char *)interned(&shares->parts, i).bytes;

        print_row(path,
                  (struct stretch_share){.part = part,
                                         .within = part + strlen(part) + 1,
                                         .coding = label_text(shares, share->leaders[CODING]),
                                         .relative = label_text(shares, share->leaders[RELATIVE]),
                                         .bytes = share->bytes,
                                         .packed = share->packed});
        file_size -= share->packed;
    }
    print_row(
        path,
        (struct stretch_share){
            .part = "(framing)", .within = "", .coding = "", .relative = "", .packed = file_size});
}

void shares_free(struct shares *shares)
{
    intern_free(&shares->parts);
    intern_free(&shares->labels);
    buffer_free(&shares->rows);
    buffer_free(&shares->label_bytes);
    buffer_free(&shares->key);
}
