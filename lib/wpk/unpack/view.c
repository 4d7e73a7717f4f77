#include "wpk/unpack/view.h"

#include <stdlib.h>

#include "base/search.h"
#include "wpk/decode.h"
#include "wpk/unpack/cache.h"

enum { CACHE_MEMORY = 32 << 20 };

/* A segment whose record has been read. Its commands stay until the view is closed. */
struct open_segment {
    const struct index_entry *entry;
    struct segment segment;
    struct cached frame, body, literals;
    struct cached blocks[]; /* for each command */
};

struct view {
    struct source source;
    pthread_mutex_t lock; /* guards all below */
    struct source *packed, *base;
    struct index index;
    struct open_segment **segments;
    size_t level;

    struct cache cache;
    struct panels panels;
    struct decode_space space;
};

/* The view as a command sees it that lies so many references deep. */
struct nested {
    struct source source;
    struct view *view;
    int depth;
};

static bool read_nested(struct source *source, uint64_t offset, void *bytes, size_t size);

static struct nested nested_in(struct view *view, int depth)
{
    static const struct source_ops ops = {.read = read_nested};

    return (struct nested){{.ops = &ops, .size = view->source.size}, view, depth};
}

/* Parses a record, and gives a copy of its frame. */
static uint8_t *read_record(struct view *view, const struct index_entry *entry,
                            struct segment *segment)
{
    struct record record = {0};
    uint8_t *frame = NULL;

    if (index_read_segment(&view->index, entry, view->packed, &record, segment) &&
        (frame = allocate_aligned(segment->frame.size + 1)))
        memcpy(frame, segment->frame.bytes, segment->frame.size);
    segment->frame.bytes = NULL;
    buffer_free(&record.bytes);
    return frame;
}

static struct open_segment *segment_at(struct view *view, uint64_t offset)
{
    const struct index_entry *entry = index_entry_at(&view->index, offset);
    size_t number = (size_t)(entry - (struct index_entry *)view->index.entries.data);
    struct open_segment *open = view->segments[number];
    struct segment segment = {0};

    if (open)
        return open;
    uint8_t *frame = read_record(view, entry, &segment);
    if (!frame ||
        !(open = allocate(1, sizeof *open + segment_count(&segment) * sizeof *open->blocks))) {
        buffer_free(&segment.commands);
        free(frame);
        return NULL;
    }
    open->entry = entry;
    open->segment = segment;
    view->segments[number] = open;
    return cache_put(&view->cache, &open->frame, frame, segment.frame.size) ? open : NULL;
}

static size_t command_at(const struct segment *segment, uint64_t offset)
{
    return count_up_to(offset, segment->commands.data, segment_count(segment),
                       sizeof(struct command)) -
           1;
}

/* Takes over the bytes, which may be NULL, and keeps them if they are `good`. */
static bool keep_if(bool good, struct view *view, struct cached *block, uint8_t *bytes, size_t size)
{
    if (good)
        return cache_put(&view->cache, block, bytes, size);
    free(bytes);
    return false;
}

static bool load_frame(struct view *view, struct open_segment *open)
{
    struct segment again = {0};

    if (cached_is_there(&open->frame))
        return true;
    uint8_t *frame = read_record(view, open->entry, &again);
    buffer_free(&again.commands);
    return keep_if(frame && (again.frame.size == open->segment.frame.size ||
                             fail("changed while it was being read")),
                   view, &open->frame, frame, again.frame.size);
}

static bool load_body(struct view *view, struct open_segment *open)
{
    if (cached_is_there(&open->body))
        return true;
    uint8_t *body = allocate_aligned(open->segment.body_size + 1);
    return keep_if(body &&
                       segment_read_body(&open->segment, view->packed,
                                         open->entry->position + open->entry->record_size, body),
                   view, &open->body, body, open->segment.body_size);
}

/* Copies packed bytes out of the cache. The copy lasts until the next one. */
static const uint8_t *take_packed(struct view *view, const struct cached *block, size_t start,
                                  size_t size)
{
    struct buffer *copy = &view->space.literals;

    return buffer_reserve(copy, size + BODY_SLACK) &&
                   cache_read(&view->cache, block, start, copy->data, size)
               ? copy->data
               : NULL;
}

/* The panels are locked while they are filled, so only the outermost command has them. */
static bool read_referred(const struct nested *from, const struct command *command,
                          struct reference reference, size_t count, uint8_t *values)
{
    struct view *view = from->view;
    struct nested deeper = nested_in(view, from->depth + 1);

    return reference_read(
        (struct referents){.original = &deeper.source,
                           .base = view->base,
                           .panels = from->depth || view->level ? NULL : &view->panels},
        reference, command->type, count, values);
}

/* In these two, what is referred to is read first, since that may push anything out of the cache.
 */
static bool make_literals(const struct nested *from, struct open_segment *open)
{
    struct view *view = from->view;
    const struct segment *segment = &open->segment;
    struct nested deeper = nested_in(view, from->depth + 1);
    uint8_t *dictionary = allocate_aligned(segment->dictionary + 1), *literals = NULL;
    const uint8_t *frame;
    bool good =
        dictionary &&
        source_read_all(&deeper.source, segment->offset - segment->dictionary, dictionary,
                        segment->dictionary) &&
        load_frame(view, open) &&
        (frame = take_packed(view, &open->frame, 0, segment->frame.size)) &&
        (literals = allocate_aligned(segment->literals)) &&
        decode_frame(&view->space.zstd, (struct span){frame, segment->frame.size},
                     (struct span){dictionary, segment->dictionary}, literals, segment->literals);

    free(dictionary);
    return keep_if(good, view, &open->literals, literals, segment->literals);
}

static bool make_block(const struct nested *from, struct open_segment *open, size_t number)
{
    struct view *view = from->view;
    const struct command *command = segment_command(&open->segment, number);
    const struct command_facts *facts = &command_facts[command->kind];
    uint8_t *old = NULL, *bytes = NULL;
    const uint8_t *coded;
    bool good = !facts->refers ||
                ((old = allocate_aligned(command_old_size(command) + 1)) &&
                 read_referred(from, command, command->from, command_old_count(command), old));

    if (!facts->has_body)
        return keep_if(good, view, &open->blocks[number], old, command->size);
    good = good && load_body(view, open) &&
           (coded = take_packed(view, &open->body, command->start, command->coded)) &&
           (bytes = allocate_aligned(command->size)) &&
           decode_block(&view->space, command, coded, old, bytes);
    free(old);
    return keep_if(good, view, &open->blocks[number], bytes, command->size);
}

/* Reads `size` bytes of one command, from its byte `at` on. */
static bool read_command(const struct nested *from, struct open_segment *open, size_t number,
                         size_t at, uint8_t *bytes, size_t size)
{
    const struct command *command = segment_command(&open->segment, number);
    const struct cache *cache = &from->view->cache;

    switch (command->kind) {
    case ZEROS:
        return memset(bytes, 0, size);
    case COPY:
        return read_referred(from, command, reference_after(command->from, at), size, bytes);
    case LITERAL:
        return (cached_is_there(&open->literals) || make_literals(from, open)) &&
               cache_read(cache, &open->literals, command->start + at, bytes, size);
    default:
        return (cached_is_there(&open->blocks[number]) || make_block(from, open, number)) &&
               cache_read(cache, &open->blocks[number], at, bytes, size);
    }
}

static bool read_nested(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct nested *from = (struct nested *)source;

    if (from->depth > DEPTH_LIMIT)
        return fail_damaged("its references are more than %d deep", DEPTH_LIMIT);
    for (size_t done = 0, piece; done < size; done += piece, offset += piece) {
        struct open_segment *open = segment_at(from->view, offset);

        if (!open)
            return false;
        size_t number = command_at(&open->segment, offset);
        const struct command *command = segment_command(&open->segment, number);
        size_t at = (size_t)(offset - command->offset);
        piece = MIN(size - done, command->size - at);
        if (!read_command(from, open, number, at, (uint8_t *)bytes + done, piece))
            return false;
    }
    return true;
}

static bool read_view(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    struct view *view = (struct view *)source;
    struct nested top = nested_in(view, 0);

    pthread_mutex_lock(&view->lock);
    bool good = read_nested(&top.source, offset, bytes, size);
    pthread_mutex_unlock(&view->lock);
    return good;
}

/* A block is a command. If that cannot be found, reading the byte will tell why. */
static struct source_block block_of_view(struct source *source, uint64_t offset)
{
    struct view *view = (struct view *)source;
    struct source_block block = {.offset = offset, .end = offset + 1};

    pthread_mutex_lock(&view->lock);
    const struct open_segment *open = segment_at(view, offset);
    if (open) {
        const struct command *command =
            segment_command(&open->segment, command_at(&open->segment, offset));

        block = (struct source_block){command->offset, command->offset + command->size};
    }
    pthread_mutex_unlock(&view->lock);
    return block;
}

const struct index *view_index(const struct source *view)
{
    return &((const struct view *)view)->index;
}

static void close_view(struct source *source)
{
    struct view *view = (struct view *)source;

    cache_free(&view->cache);
    for (size_t i = 0; view->segments && i < index_count(&view->index); i++) {
        if (view->segments[i])
            buffer_free(&view->segments[i]->segment.commands);
        free(view->segments[i]);
    }
    free(view->segments);
    index_free(&view->index);
    panels_free(&view->panels);
    decode_space_free(&view->space);
    source_close(view->base);
    source_close(view->packed);
}

struct source *view_open(struct source *packed, struct source *base, size_t level)
{
    static const struct source_ops ops = {
        .read = read_view, .close = close_view, .block = block_of_view};
    struct view *view = source_create(&ops, sizeof *view, packed->path);

    if (!view)
        return NULL;
    view->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    view->panels = PANELS_EMPTY;
    view->cache.limit = CACHE_MEMORY / (level + 1);
    view->base = base ? source_share(base) : NULL;
    view->level = level;
    view->packed = source_share(packed);
    if (!index_read(&view->index, packed) ||
        (view->index.header.has_base && !base && !fail_damaged("its two headers differ")) ||
        !(view->segments =
              allocate(index_count(&view->index) + 1, sizeof(struct open_segment *)))) {
        source_close(&view->source);
        return NULL;
    }
    view->source.size = view->index.header.size;
    view->source.seekable = view->source.in_blocks = true;
    view->source.remote = packed->remote;
    return &view->source;
}
