/* Bounds for an archive whose members are compressed one by one, and which only its user can build
 * anew: a zip, and a container image. */
#include "bytecost/run/copies.h"
#include "bytecost/run/shell.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/spool.h"
#include "levers.h"
#include "tar/tar.h"

/* Of a zip that unpacks to more, only members at even steps are packed, to spare TMPDIR. */
enum { MOST_UNPACKED = 1 << 30, SPOOL_MEMORY = 1 << 20 };

/* An image that unpacks to no more is compressed whole. */
enum { EXACT_LIMIT = 16 << 20 };

/* A tar is what weightpack makes of a folder, and there it finds the types of the members. */
static bool append_header(struct source *tar, const char *name, uint64_t size)
{
    struct tar_member member = {.name = (char *)name, .size = size, .type = TAR_FILE};
    struct buffer header = {0};
    bool good = tar_append_header(&header, &member) && spool_append(tar, header.data, header.size);

    buffer_free(&header);
    return good;
}

static bool append_member(struct source *tar, const char *zip, const char *name)
{
    static const uint8_t zeros[TAR_BLOCK];
    struct source *member =
        source_open(keep_text("%s" ADDRESS_SEPARATOR "%s", copies_path(zip), name));
    bool good = member && append_header(tar, name, member->size) &&
                reader_drain(&(struct reader){member, .end = member->size}, spool_sink(tar)) &&
                spool_append(tar, zeros, (size_t)(-tar->size % TAR_BLOCK));

    source_close(member);
    return good;
}

bool members_measure(const struct operand *operand, struct lever *lever)
{
    const struct rows *members = run(NULL, "partls -- %a", operand->name);
    const char *name = keep_text("%s, unzipped", operand->name);
    struct source *tar = spool_create(SPOOL_MEMORY);
    double all = 0, taken = 0, share = MIN(1, MOST_UNPACKED / (double)operand->bytes);
    size_t copies = copies_count();
    bool good = tar;

    for (size_t i = 0; good && i < members->count; i++) {
        const char *part = cell_name(members, i, "part");

        if (ends_with(part, "/"))
            continue;
        all += cell_number(members, i, "bytes");
        if (taken <= share * all) {
            taken += cell_number(members, i, "bytes");
            good = append_member(tar, operand->name, part);
        }
    }
    if (!good || !taken)
        source_close(tar);
    if (!good || (taken && !copies_add(name, tar)))
        complain(operand->name);
    if (copies_count() == copies)
        return false;
    const struct rows *packed = run(NULL, "weightpack -e -- %a", name);
    copies_drop(copies);
    *lever = (struct lever){
        .kind = "compress",
        .detail = "members together",
        .sampled = taken < all || cell_number(packed, 0, "error_pct") > 0,
        .size = (uint64_t)(cell_number(packed, 0, "packed") * all / taken),
        .command = keep_text("d=$(mktemp -d) && { unzip -qq %s -d \"$d\"; weightpack -e \"$d\"; "
                             "rm -rf \"$d\"; }",
                             shell_path(operand->name)),
        .caveat =
            "assumes that you unzip it and run weightpack on the folder; that is no zip any more",
    };
    return packed->count;
}

/* zstd is the other compression that the image format allows. Level 19 packs a few megabytes per
 * second, so in a large image each layer gets a small sample. */
bool layers_measure(const struct operand *operand, struct lever *lever)
{
    const struct rows *layers = operand->layers;
    struct strings *addresses = list_create();
    uint64_t size = operand->stored;

    for (size_t i = 0; i < layers->count; i++)
        list_add(addresses, cell_name(layers, i, "name"));
    struct job *job = job_start(NULL, "becost -b zstd-19 -e --sample %s -- %l",
                                operand->bytes > EXACT_LIMIT ? "2M" : "16M", addresses);
    const struct rows *packed = job_rows(job);
    *lever = (struct lever){
        .kind = "compress",
        .detail = "layers, by zstd-19",
        .command = job->command,
        .caveat = "assumes that the layers are compressed anew, which changes their digests",
    };
    for (size_t i = 0; i < packed->count; i++) {
        uint64_t stored = cell_size(layers, i, "stored");

        size -= stored - MIN(stored, cell_size(packed, i, "packed"));
        lever->sampled |= cell_number(packed, i, "error_pct") > 0;
    }
    if (lever->sampled)
        lever->caveat = join(lever->caveat, "; ", "a sample misses far matches, which save more");
    lever->size = size;
    return packed->count == layers->count;
}
