#include "wpk/bases/original.h"

#include "io/progress.h"
#include "io/spool.h"
#include "wpk/contents.h"
#include "wpk/unpack/unpack.h"
#include "wpk/unpack/view.h"

enum { SPOOL_MEMORY = 1 << 20 };

/* Each view stays open, and a read goes down through them all. So deeper bases are unpacked. */
enum { MOST_VIEWS = 64 };

static struct source *without_lost(struct source *spool, const struct buffer *lost)
{
    const struct lost_range *ranges = lost->data;
    size_t count = lost->size / sizeof *ranges;
    struct buffer kept = {0};
    bool good = true;

    for (size_t i = 0; good && i <= count; i++) {
        uint64_t start = i ? ranges[i - 1].end : 0,
                 end = i < count ? ranges[i].offset : spool->size;

        good = files_add(
            &kept,
            (struct listed_file){
                .offset = start, .size = end - start, .name = "", .source = spool, .place = start});
    }
    struct source *contents = good ? contents_create(&kept, spool->size) : NULL;
    files_free(&kept);
    return contents;
}

struct source *original_open(struct wpk_reader *reader, struct source *base,
                             const struct base_settings *settings, size_t level)
{
    if (settings->on_demand && reader->version > 1 && level <= MOST_VIEWS)
        return view_open(reader->packed, base, level);
    struct source *spool = spool_create(SPOOL_MEMORY), *original = NULL;
    struct unpacking unpacking = {
        .base = base, .budget = settings->budget, .sink = spool_sink(spool)};

    progress_expect(reader->packed->size);
    if (spool && wpk_unpack(reader, &unpacking))
        original = unpacking.lost.size ? without_lost(spool, &unpacking.lost) : source_share(spool);
    buffer_free(&unpacking.lost);
    source_close(spool);
    return original;
}

/* A base that is looked for at its first read. Its view reads it from one thread at a time. */
struct lazy_base {
    struct source source;
    struct source *packed, *contents;
    struct base_settings settings;
    struct error failure; /* of the search, if it has a cause */
};

static bool read_lazily(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    struct lazy_base *lazy = (struct lazy_base *)source;

    if (!lazy->contents && !*lazy->failure.cause) {
        struct wpk_reader reader;

        if (!wpk_reader_open(&reader, lazy->packed, false) ||
            !(lazy->contents = base_find(&reader, lazy->settings)))
            lazy->failure = *error_latest();
        wpk_reader_close(&reader);
    }
    return lazy->contents ? source_read_all(lazy->contents, offset, bytes, size)
                          : error_restore(&lazy->failure);
}

static void close_lazy(struct source *source)
{
    source_close(((struct lazy_base *)source)->packed);
    source_close(((struct lazy_base *)source)->contents);
}

static struct source *find_lazily(struct wpk_reader *reader, struct base_settings settings)
{
    static const struct source_ops ops = {.read = read_lazily, .close = close_lazy};
    struct lazy_base *lazy = source_create(&ops, sizeof *lazy, "base");

    if (!lazy)
        return NULL;
    lazy->source.size = reader->header.base_size;
    lazy->packed = source_share(reader->packed);
    lazy->settings = settings;
    return &lazy->source;
}

struct source *base_open_original(struct wpk_reader *reader, struct base_settings settings)
{
    struct source *base = NULL;

    if (reader->header.has_base &&
        !(base = (settings.on_demand ? find_lazily : base_find)(reader, settings)))
        return NULL;
    struct source *original = original_open(reader, base, &settings, 0);
    source_close(base);
    return original;
}
