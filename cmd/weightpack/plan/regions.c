#include "regions.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "base/text.h"
#include "parts/leaves.h"

/* Smaller leaves are not worth a command and a name, and join their neighbours. */
enum { LEAST_TYPED = 256, LEAST_UNTYPED = 64 << 10, LONGEST_NAME = 1024 };

struct finder {
    struct regions *regions;
    uint64_t covered;
    bool failed;
    struct externals externals; /* the tensors that models keep in other files of the folder */

    /* The file that is being listed. `name` is NULL unless it lies in a folder. */
    uint64_t start, size;
    const char *name;
};

/* Of a long name the end is kept. */
static bool intern_name(struct regions *regions, const char *name, size_t *number)
{
    name = name ? name + MAX(strlen(name), LONGEST_NAME) - LONGEST_NAME : "";
    return intern(&regions->names, name, strlen(name) + 1, number);
}

static bool add_region(struct finder *finder, struct region region, const char *within,
                       const char *name)
{
    struct regions *regions = finder->regions;

    finder->covered = region.offset + region.size;
    finder->failed |= !intern_name(regions, within, &region.within) ||
                      !intern_name(regions, name, &region.name) ||
                      !buffer_append(&regions->items, &region, sizeof region);
    regions->count += !finder->failed;
    return !finder->failed;
}

static bool add_nameless(struct finder *finder, uint64_t end, bool is_contents)
{
    struct region region = {.offset = finder->covered,
                            .size = end - finder->covered,
                            .type = UNTYPED,
                            .is_contents = is_contents};

    return !region.size || add_region(finder, region, is_contents ? finder->name : NULL, NULL);
}

/* In memory, the rows of a transposed view are as long as its largest stride. */
static uint64_t row_of(const struct leaf *leaf, uint64_t count)
{
    uint64_t row = 0;

    if (shape_values(leaf->shape) != count || shape_row(leaf->shape) == UINT64_MAX)
        return 0;
    for (const char *stride = leaf->strides; stride; stride = strchr(stride, 'x')) {
        stride += *stride == 'x';
        row = MAX(row, strtoull(stride, NULL, 10));
    }
    return row && count % row == 0 ? row : shape_row(leaf->shape);
}

static bool add_leaf(void *context, const struct leaf *leaf)
{
    struct finder *finder = context;
    bool is_whole = leaf->bytes == finder->size && !leaf->dtype;
    struct region region = {.offset = finder->start + leaf->offset,
                            .size = leaf->bytes,
                            .type = strcmp(leaf->method, "store") == 0 ? number_type_of(leaf->dtype)
                                                                       : UNTYPED,
                            .is_contents = true};

    region.size -= region.size % region_unit(&region);
    if (region.offset < finder->covered || !region.size ||
        (is_whole ? !finder->name
                  : region.size < (region.type == UNTYPED ? LEAST_UNTYPED : LEAST_TYPED)))
        return true;
    region.row = region.type == UNTYPED ? 0 : row_of(leaf, region_count(&region));
    return add_nameless(finder, region.offset, true) &&
           add_region(finder, region, leaf->within, leaf->name);
}

static void note_fault(void *context, const char *address, bool is_fault)
{
    (void)address;
    ((struct finder *)context)->failed |= is_fault && error_is(ERROR_MEMORY);
}

static bool add_file(struct finder *finder, struct source *file)
{
    struct walk walk = {.visit = add_leaf,
                        .report = note_fault,
                        .context = finder,
                        .levels = -1,
                        .stored_only = true};

    finder->size = file->size;
    walk.externals = finder->externals;
    leaves_walk(&walk, file, finder->name, 0);
    finder->externals = walk.externals;
    return finder->failed ? fail_memory() : add_nameless(finder, finder->start + file->size, true);
}

static struct source *open_file(const struct regions *regions, size_t number, const char *top)
{
    const struct listed_file *file = files_at(regions->files, number);

    if (!*file->name)
        return source_share(file->source);
    char *path = text_format("%s%s%s", top ? top : "", top ? "/" : "", file->name);
    struct source *slice =
        path ? source_slice(regions->source, file->offset, file->size, path) : NULL;
    free(path);
    return slice;
}

/* A model that cannot be listed, or names a file outside its folder, only leaves bytes untyped. */
static bool note_data_files(struct finder *finder, size_t number, const char *top)
{
    struct source *model = open_file(finder->regions, number, top);
    struct listing listing = {0};
    bool good = model && listing_open(&listing, model, -1, true);

    for (size_t i = 0; good && i < listing.count; i++) {
        const struct part *part = listing_part(&listing, i);

        good = !part->file || externals_add(&finder->externals, model->path, part->file, part);
    }
    listing_close(&listing);
    source_close(model);
    return good || !error_is(ERROR_MEMORY);
}

bool regions_list(struct regions *regions, struct source *source, const struct buffer *files,
                  const char *top)
{
    struct finder finder = {.regions = regions};
    bool good = true;

    regions->source = source;
    regions->files = files;
    for (size_t i = 0; good && i < files_count(files); i++)
        good = !may_name_other_files(files_at(files, i)->name) || note_data_files(&finder, i, top);
    for (size_t i = 0; good && i < files_count(files); i++) {
        struct source *file = open_file(regions, i, top);

        finder.start = files_at(files, i)->offset;
        finder.name = file && *files_at(files, i)->name ? file->path : NULL;
        good = file && (!file->size ||
                        (add_nameless(&finder, finder.start, false) && add_file(&finder, file)));
        source_close(file);
    }
    externals_free(&finder.externals);
    return good && add_nameless(&finder, source->size, false);
}

void regions_free(struct regions *regions)
{
    buffer_free(&regions->items);
    intern_free(&regions->names);
}
