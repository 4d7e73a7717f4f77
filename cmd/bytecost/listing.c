/* Opening an operand, and listing its leaves. */
#include "bytecost/run/copies.h"
#include "bytecost/run/shell.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/spool.h"
#include "operand.h"

/* A smaller compressed member is unpacked by each filter for itself. */
enum { WORTH_A_COPY = 256 << 10, COPY_BUFFER = 1 << 20 };

#define PART_COLUMNS                                                                               \
    "name part offset bytes unpacked packed ratio_pct method dtype shape within stored values "    \
    "strides aliases error container"

bool operand_can_use(struct operand *operand, const char *filter, const char *for_what)
{
    if (child_find(filter))
        return true;
    const char *note = keep_text("Left out, since this build has no %s: %s.", filter, for_what);
    if (strings_find(&operand->notes, note) < 0)
        list_add(&operand->notes, note);
    return false;
}

/* The filters cannot share a pipe, and their own standard input is something else. */
static bool open_file(struct operand *operand, uint64_t *size)
{
    const char *name = operand->name;
    struct source *source = file_open(name), *copy = NULL;
    bool good = source;

    operand->is_pipe = good && (!source->seekable || strcmp(name, "-") == 0 ||
                                strcmp(name, "/dev/stdin") == 0 || starts_with(name, "/dev/fd/"));
    if (operand->is_pipe)
        good = (copy = spool_create(COPY_BUFFER)) &&
               reader_drain(&(struct reader){source, .end = source->size}, spool_sink(copy));
    *size = good ? source->size : 0;
    source_close(source);
    if (good && copy)
        return copies_add(name, copy);
    source_close(copy);
    return good;
}

static struct rows *one_part(const char *name, uint64_t size)
{
    struct rows *rows = rows_create(PART_COLUMNS);
    const char *bytes = count_cell(size);

    rows_add(rows, name, "(whole)", "0", bytes, bytes, bytes, "100.00", "store", NULL, NULL, NULL,
             bytes, NULL, NULL, NULL, NULL, NULL);
    return rows;
}

static bool has_error(const struct rows *parts, const char *error)
{
    for (size_t i = 0; i < parts->count; i++)
        if (cell_is(parts, i, "error", error))
            return true;
    return false;
}

static void pass_on_messages(struct operand *operand, const struct job *job, const char *lead)
{
    if (!job->messages.count)
        return;
    const char *first = message_text(job->messages.items[0]);
    const char *own = keep_text("%s: ", operand->name);

    list_add(&operand->warnings,
             keep_text("%s: %s%s", lead, first + (starts_with(first, own) ? strlen(own) : 0),
                       job->messages.count > 1 ? "; partls -R tells more" : ""));
}

/* The one part of a truncated gzip file cannot be read. */
static bool has_contents(const struct rows *parts)
{
    return parts->count > 1 || cell_is(parts, 0, "method", "store");
}

/* `size` is that of a plain file or a pipe, and otherwise UNBOUNDED. A damaged file is still
 * measured, as far as it is listed or else as one part, and that is no failure. If it is
 * compressed, `unpacked` gets its contents. */
static struct rows *list_parts(struct operand *operand, uint64_t size, struct source *unpacked)
{
    struct job *job = size == UNBOUNDED ? job_start(NULL, "partls -R --long -- %a", operand->name)
                                        : job_start(NULL, "partls -R --long --tee %c -- %a",
                                                    spool_sink(unpacked), operand->name);

    operand->listed_whole = job_try(job);
    if (job->status && job->status != STATUS_FAILED)
        return NULL;
    struct rows *parts = job_printed(job);
    pass_on_messages(operand, job, job->status ? "Not all of it could be listed" : "Note");
    if (operand->listed_whole)
        return job->status ? NULL : parts;
    if (size != UNBOUNDED && has_error(parts, "damaged") && !has_error(parts, "unreadable"))
        return has_contents(parts) ? parts : one_part(operand->name, size);
    job_check(job);
    return parts->count && !operand->is_remote ? parts : NULL;
}

/* Whether a file starts with the header of a table of partls -R. */
static bool is_listing(const char *name)
{
    struct source *source = file_open(copies_path(name));
    char head[1024] = "";
    size_t size;

    if (source)
        source_read(source, 0, head, sizeof head - 1, &size);
    source_close(source);
    head[strcspn(head, "\n")] = '\0';
    return starts_with(head, "name\t") && strstr(head, "\tpart\t") &&
           strstr(head, "\twithin\tstored\t");
}

static struct rows *read_listing(const char *name)
{
    struct source *source = file_open(copies_path(name));
    struct rows *parts = source ? rows_read(source) : NULL;

    if (parts)
        parts->command = keep_text("cat %s", shell_path(name));
    else
        complain(name);
    return parts;
}

static enum role role_of(const struct leaf *leaf)
{
    if (starts_with(leaf->part, "(unused"))
        return ROLE_UNUSED;
    if (strcmp(leaf->part, "(header)") == 0 || strcmp(leaf->part, "(padding)") == 0 ||
        starts_with(leaf->part, "(metadata "))
        return ROLE_STRUCTURE;
    return leaf->dtype ? ROLE_TYPED : ROLE_OPAQUE;
}

/* Empty tensors may share an offset, so the part's name is in it too. Valid until the next call. */
static struct span key_of(const struct rows *rows, size_t row)
{
    static const char *const columns[] = {"name", "offset", "part"};
    static struct buffer key;

    key.size = 0;
    for (size_t i = 0; i < LENGTH(columns); i++) {
        const char *text = cell_name(rows, row, columns[i]);

        need(buffer_append(&key, text, strlen(text) + 1));
    }
    return buffer_span(&key);
}

struct leaf *operand_leaf(const struct operand *operand, const struct rows *rows, size_t row)
{
    struct span key = key_of(rows, row);
    size_t number = intern_lookup(&operand->leaf_keys, key.bytes, key.size);

    return number == SIZE_MAX ? NULL
                              : &operand->leaves[((size_t *)operand->key_leaves.data)[number]];
}

static void read_leaves(struct operand *operand)
{
    const struct rows *parts = operand->parts;

    operand->leaves = keep_zeroed(operand->leaf_count = parts->count, sizeof(struct leaf));
    for (size_t i = 0, number; i < parts->count; i++) {
        struct leaf *leaf = &operand->leaves[i];
        const char *within = cell(parts, i, "within");
        struct span key = key_of(parts, i);
        size_t known = operand->leaf_keys.count;

        *leaf = (struct leaf){
            .name = cell_name(parts, i, "name"),
            .part = cell_name(parts, i, "part"),
            .within = within ? within : "",
            .dtype = cell(parts, i, "dtype"),
            .aliases = cell(parts, i, "aliases"),
            .key = cell(parts, i, "key"),
            .link = cell_is(parts, i, "entry", "hardlink") ? cell(parts, i, "link") : NULL,
            .offset = cell_size(parts, i, "offset"),
            .bytes = cell_size(parts, i, "bytes"),
            .stored = cell_size(parts, i, "stored"),
            .measurable = cell_is(parts, i, "method", "store") && cell(parts, i, "offset") &&
                          cell(parts, i, "bytes") && !cell_is(parts, i, "error", "unreadable"),
        };
        leaf->role = role_of(leaf);
        operand->stored += leaf->stored;
        operand->bytes += leaf->bytes ? leaf->bytes : leaf->stored;
        need(intern(&operand->leaf_keys, key.bytes, key.size, &number) &&
             (number < known || buffer_append(&operand->key_leaves, &i, sizeof i)));
    }
}

bool leaf_is_measurable(const struct leaf *leaf)
{
    return leaf->measurable;
}

struct rows *operand_rows(const struct operand *operand, bool (*test)(const struct leaf *leaf))
{
    struct rows *rows = rows_like(operand->parts, "");

    for (size_t i = 0; i < operand->leaf_count; i++)
        if (test(&operand->leaves[i]))
            rows_copy(rows, operand->parts, i);
    return rows->count == operand->leaf_count ? operand->parts : rows;
}

/* Returns the bytes of its leaves. */
static uint64_t find_largest_source(struct operand *operand)
{
    uint64_t *sums = keep_zeroed(operand->leaf_count, sizeof *sums), most = 0;
    struct intern_table names = {0};

    for (const struct leaf *leaf = operand->leaves; leaf < operand->leaves + operand->leaf_count;
         leaf++) {
        size_t number = set_add(&names, leaf->name);

        if (leaf->measurable && (sums[number] += leaf->bytes) > most) {
            most = sums[number];
            operand->largest_source = leaf->name;
        }
    }
    intern_free(&names);
    return most;
}

static bool unpack_once(const char *address)
{
    const char *last = address + address_root(address), *next;
    struct source *spool = spool_create(COPY_BUFFER);

    need(spool);
    while ((next = strstr(last + 1, ADDRESS_SEPARATOR)))
        last = next;
    struct job *job =
        job_start_into(spool_sink(spool), "partls -x %s -- %a", last + strlen(ADDRESS_SEPARATOR),
                       keep_text("%.*s", (int)(last - address), address));
    if (job_try(job)) {
        bool copied = copies_add(address, spool);

        if (!copied)
            complain(NULL);
        return copied;
    }
    source_close(spool);
    /* The filters may still open an address that -x does not, such as a name with "::" in it. */
    return job->status == STATUS_FAILED;
}

/* Returns the operand with `size` as list_parts takes it, or complains and returns NULL. */
static struct operand *open_operand(const char *name, uint64_t *size)
{
    struct operand *operand = keep_zeroed(1, sizeof *operand);

    *operand = (struct operand){name, .is_remote = is_url(name), .is_folder = is_folder(name)};
    *size = UNBOUNDED;
    bool is_file = !operand->is_remote && !operand->is_folder && !name[address_root(name)];
    if (is_file ? open_file(operand, size)
                : child_find("partls") ||
                      fail("a folder or an address needs partls, which this build lacks"))
        return operand;
    complain(name);
    return NULL;
}

/* The names of a compressed operand's leaves start with the address of its one part. */
static const char *member_name(const struct operand *operand)
{
    const char *name = cell_name(operand->parts, 0, "name");
    const char *lead = keep_text("%s" ADDRESS_SEPARATOR, operand->name);

    if (!starts_with(name, lead))
        return NULL;
    name += strlen(lead);
    const char *end = strstr(name, ADDRESS_SEPARATOR);
    return end ? keep_text("%.*s", (int)(end - name), name) : name;
}

/* Listing a compressed operand unpacks it, and the other filters then read that copy. */
static bool list_and_unpack(struct operand *operand, uint64_t size)
{
    struct source *unpacked = spool_create(COPY_BUFFER);

    need(unpacked);
    operand->parts = list_parts(operand, size, unpacked);
    operand->member = operand->parts ? member_name(operand) : NULL;
    if (!operand->member || !operand->listed_whole || unpacked->size < WORTH_A_COPY) {
        source_close(unpacked);
        return operand->parts;
    }
    if (copies_add(join(operand->name, ADDRESS_SEPARATOR, operand->member), unpacked))
        return true;
    complain(NULL);
    return false;
}

static struct operand *list(struct operand *operand, uint64_t size)
{
    if (operand->is_listing) {
        operand->parts = read_listing(operand->name);
    } else if (operand_can_use(operand, "partls", "the parts and their types")) {
        if (!list_and_unpack(operand, size))
            return NULL;
    } else {
        operand->parts = one_part(operand->name, size);
        operand->listed_whole = true;
    }
    if (!operand->parts)
        return NULL;
    read_leaves(operand);
    if (find_largest_source(operand) >= WORTH_A_COPY && operand_has_bytes(operand)) {
        const char *path = copies_path(operand->largest_source);

        if (path[address_root(path)] && !unpack_once(operand->largest_source))
            return NULL;
    }
    files_find(operand);
    if (operand_has_bytes(operand))
        layers_find(operand);
    return operand;
}

struct operand *operand_list(const char *name, const struct operand *base)
{
    uint64_t size;
    struct operand *operand = open_operand(name, &size);

    /* Measured as a text, it would pass any gate. */
    if (operand && size != UNBOUNDED && base && base->is_listing && is_listing(name)) {
        error_set("is a listing, as the base is; sizediff --by-file compares two of those");
        complain(name);
        return NULL;
    }
    return operand ? list(operand, size) : NULL;
}

struct operand *operand_list_base(const char *name)
{
    uint64_t size;
    struct operand *base = open_operand(name, &size);

    if (!base)
        return NULL;
    base->is_listing = size != UNBOUNDED && is_listing(name);
    return list(base, size);
}
