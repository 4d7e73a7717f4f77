/* Writing a packed file, and making sure that what was read held still. */
#include <stdlib.h>

#include "io/progress.h"
#include "packer.h"
#include "wpk/contents.h"
#include "wpk/index.h"

struct writer {
    const struct packer *packer;
    struct sink sink;
    uint32_t tag;
    struct buffer out, index;
    XXH3_state_t *digest; /* of the bytes as they were coded */
    struct buffer reread; /* struct listed_file: the segments that are read again */
};

static bool flush(struct writer *writer)
{
    struct span bytes = buffer_span(&writer->out);

    writer->out.size = 0;
    return sink_write(writer->sink, bytes.bytes, bytes.size);
}

static bool append_files(struct writer *writer)
{
    struct buffer list = {0};
    bool good = files_append(&list, &writer->packer->files, false) &&
                record_append(&writer->out, FILES_RECORD, writer->tag, buffer_span(&list));

    buffer_free(&list);
    return good;
}

/* The index starts as the header does. A file with no base is the same in version 2, which older
 * releases open too. */
static bool write_start(struct writer *writer, struct span names)
{
    const struct wpk_header *header = &writer->packer->header;
    uint8_t version = header->has_base || *header->folder ? WPK_VERSION : 2;

    if (!header_append(&writer->index, header))
        return false;
    writer->tag = wpk_checksum(buffer_span(&writer->index));
    return buffer_append(&writer->out, WPK_MAGIC, MAGIC_SIZE) &&
           buffer_append(&writer->out, &version, 1) &&
           record_append(&writer->out, HEADER_RECORD, writer->tag, buffer_span(&writer->index)) &&
           (!*header->folder || append_files(writer)) &&
           (!names.size || record_append(&writer->out, NAMES_RECORD, writer->tag, names)) &&
           flush(writer);
}

static bool write_end(struct writer *writer)
{
    return index_append(&writer->out, writer->tag, buffer_span(&writer->index)) && flush(writer);
}

static void writer_free(struct writer *writer)
{
    XXH3_freeState(writer->digest);
    buffer_free(&writer->out);
    buffer_free(&writer->index);
    buffer_free(&writer->reread);
}

bool packer_add_framing(const struct packer *packer, uint64_t *size)
{
    struct writer writer = {.packer = packer, .sink = counting_sink(size)};
    bool good = write_start(&writer, buffer_span(&packer->names)) && write_end(&writer);

    writer_free(&writer);
    return good;
}

static bool write_segment(void *context, const struct encoded *encoded)
{
    struct writer *writer = context;

    if (encoded->planned->is_reread &&
        !buffer_append(
            &writer->reread,
            &(struct listed_file){.offset = encoded->planned->offset,
                                  .size = encoded->bytes.size,
                                  .digest = XXH3_64bits(encoded->bytes.data, encoded->bytes.size)},
            sizeof(struct listed_file)))
        return false;
    XXH3_64bits_update(writer->digest, encoded->bytes.data, encoded->bytes.size);
    return record_append(&writer->out, SEGMENT_RECORD, writer->tag,
                         buffer_span(&encoded->payload)) &&
           index_add(&writer->index, (struct index_entry){.size = encoded->bytes.size,
                                                          .record_size = writer->out.size,
                                                          .body_size = encoded->body.size}) &&
           flush(writer) && sink_write(writer->sink, encoded->body.data, encoded->body.size);
}

static bool write_plain_segment(struct writer *writer)
{
    struct planned_segment whole = {.size = (size_t)writer->packer->header.size};
    struct encoded encoded = {.planned = &whole};
    struct encode_space *space = allocate(1, sizeof *space);
    struct encoding encoding = {.plan = &writer->packer->plan, .encoded = &encoded, .space = space};
    bool good = space && encode_plain(&encoding) && write_segment(writer, &encoded);

    encoded_free(&encoded);
    if (space)
        encode_space_free(space);
    free(space);
    return good;
}

struct recheck {
    struct source *source;
    const struct buffer *ranges; /* struct listed_file */
    const char *message;
};

static bool recheck_range(void *context, size_t number)
{
    const struct recheck *recheck = context;
    const struct listed_file *range = files_at(recheck->ranges, number);
    uint64_t now;

    return digest_range(recheck->source, range->offset, range->size, 0, &now) &&
           (now == range->digest || fail("%s", recheck->message));
}

static bool still_has(struct recheck recheck, int threads)
{
    return workers_each(files_count(recheck.ranges), threads, recheck_range, &recheck);
}

/* Sizes and times miss a write through a mapping, or on a file system with a coarse clock. So the
 * bytes count too: those that were coded, and once more any that others were coded against. */
static bool check_unchanged(const struct writer *writer)
{
    static const char changed[] = "changed while it was being read";
    const struct packer *packer = writer->packer;
    const struct packing *packing = packer->packing;

    return (XXH3_64bits_digest(writer->digest) == packer->header.digest || fail("%s", changed)) &&
           still_has((struct recheck){packing->source, &writer->reread, changed},
                     packer->threads) &&
           (!packing->base || packing->base->was_packed ||
            still_has((struct recheck){packing->base->contents, &packer->header.base_files,
                                       "its base changed while it was being read"},
                      packer->threads)) &&
           (!packing->watch || watch_check(packing->watch));
}

static bool write_file(const struct packer *packer, bool plain, struct sink sink)
{
    struct writer writer = {.packer = packer, .sink = sink, .digest = digest_create(0)};
    bool good = writer.digest &&
                write_start(&writer, plain ? (struct span){0} : buffer_span(&packer->names)) &&
                (plain ? write_plain_segment(&writer)
                       : packer_encode(packer, (struct segment_user){.use = write_segment,
                                                                     .context = &writer})) &&
                check_unchanged(&writer) && write_end(&writer);

    writer_free(&writer);
    return good;
}

/* A file that fits in one segment is also tried as one zstd frame without names. So no small result
 * is larger than zstd's own, but for the framing. */
bool packer_write(const struct packer *packer, struct sink sink)
{
    struct buffer coded = {0}, plain = {0};

    if (!packer->header.size || packer->header.size > SEGMENT_LIMIT || packer->packing->folder)
        return write_file(packer, false, sink);
    bool good = write_file(packer, false, buffer_sink(&coded)) &&
                write_file(packer, true, buffer_sink(&plain));
    const struct buffer *smaller = plain.size < coded.size ? &plain : &coded;
    good = good && sink_write(sink, smaller->data, smaller->size);
    buffer_free(&coded);
    buffer_free(&plain);
    return good;
}

bool wpk_pack(const struct packing *packing, struct sink sink)
{
    struct packer packer;

    progress_expect(packing->source->size);
    bool good = packer_open(&packer, packing) && packer_write(&packer, sink);

    packer_close(&packer);
    return good;
}
