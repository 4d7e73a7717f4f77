/* Opening an operand, and listing its leaves. */
#include <inttypes.h>
#include <sys/stat.h>

#include "bytecost/run/copies.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/file.h"
#include "io/spool.h"
#include "operand.h"

/* A smaller compressed member is unpacked by each filter for itself. */
enum { WORTH_A_COPY = 256 << 10, COPY_BUFFER = 1 << 20 };

#define PART_COLUMNS                                                                               \
    "name part offset bytes unpacked packed ratio_pct method dtype shape within stored values "    \
    "strides aliases error"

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
             bytes, NULL, NULL, NULL, NULL);
    return rows;
}

static bool has_error(const struct rows *parts, const char *error)
{
    for (size_t i = 0; i < parts->count; i++)
        if (cell_is(parts, i, "error", error))
            return true;
    return false;
}

/* A damaged file is still measured, as far as it is listed or else as one part, and that is no
 * failure. Without rows, only a message about the file itself shows that it is the file's fault. */
static bool note_damage(struct operand *operand, const struct job *job, const struct rows *parts)
{
    const char *first = message_text(job->messages.items[0]);
    const char *cause = first + (starts_with(first, operand->name) ? strlen(operand->name) : 0);

    if (parts->count ? has_error(parts, "unreadable") || !has_error(parts, "damaged")
                     : cause == first || ends_with(first, "out of memory"))
        return false;
    list_add(&operand->notes,
             keep_text("Not all of it could be listed: %s%s.", cause + strspn(cause, ": "),
                       job->messages.count > 1 ? "; partls -R tells more" : ""));
    return true;
}

/* The one part of a truncated gzip file cannot be read. */
static bool has_contents(const struct rows *parts)
{
    return parts->count > 1 || cell_is(parts, 0, "method", "store");
}

/* `size` is that of a plain file or a pipe, and otherwise UNBOUNDED. */
static struct rows *list_parts(struct operand *operand, uint64_t size)
{
    struct job *job = job_start(NULL, "partls -R -- %a", operand->name);
    bool whole = job_try(job);

    if (!whole && job->status != STATUS_FAILED)
        return NULL;
    struct rows *parts = job_printed(job);
    if (whole)
        return job->status ? NULL : parts;
    if (size != UNBOUNDED && note_damage(operand, job, parts))
        return has_contents(parts) ? parts : one_part(operand->name, size);
    job_check(job);
    return parts->count && !operand->is_remote ? parts : NULL;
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
        size_t number;

        need(intern(&names, leaf->name, strlen(leaf->name), &number));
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

struct operand *operand_list(const char *name)
{
    struct operand *operand = keep_zeroed(1, sizeof *operand);
    uint64_t size = UNBOUNDED;
    struct stat status;

    operand->name = name;
    operand->is_remote = is_url(name);
    operand->is_folder =
        strcmp(name, "-") != 0 && stat(name, &status) == 0 && S_ISDIR(status.st_mode);
    bool is_file = !operand->is_remote && !operand->is_folder && !name[address_root(name)];
    bool has_partls = operand_can_use(operand, "partls", "the parts and their types");
    if (is_file
            ? !open_file(operand, &size)
            : !has_partls && !fail("a folder or an address needs partls, which this build lacks")) {
        complain(name);
        return NULL;
    }
    if (!(operand->parts = has_partls ? list_parts(operand, size) : one_part(name, size)))
        return NULL;
    read_leaves(operand);
    if (find_largest_source(operand) >= WORTH_A_COPY && !operand->is_remote) {
        const char *path = copies_path(operand->largest_source);

        if (path[address_root(path)] && !unpack_once(operand->largest_source))
            return NULL;
    }
    files_find(operand);
    layers_find(operand);
    return operand;
}
