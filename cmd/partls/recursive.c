/* -R: the leaves of an operand, and of the files that belong to it. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/folder.h"
#include "io/spool.h"
#include "partls.h"

enum { PIPE_MEMORY = 2 << 20 };

struct operand {
    struct resolver *resolver;
    struct walk walk;
    const char *address, *shown_as;
    bool is_long;
    struct intern_table files; /* the device and inode of each that has been listed */
};

/* -n takes the operand's place in an address. */
static bool print_leaf(void *context, const struct leaf *leaf)
{
    const struct operand *operand = context;
    size_t length = operand->shown_as ? strlen(operand->address) : 0;
    bool renamed = operand->shown_as && strncmp(leaf->address, operand->address, length) == 0;
    char *shown = renamed ? text_format("%s%s", operand->shown_as, leaf->address + length) : NULL;

    if (renamed && !shown) {
        complain(NULL);
        return false;
    }
    print_leaf_columns(renamed ? shown : leaf->address, leaf);
    if (operand->is_long)
        print_long_columns(leaf);
    row_end();
    free(shown);
    return !output_failed();
}

static void report(void *context, const char *address, bool is_fault)
{
    (void)context;
    if (is_fault)
        complain(address);
    else
        notice(address, error_cause());
}

/* Several names may lead to one file. `size` is that of a local file, or else UNKNOWN. */
static bool is_new(struct operand *operand, const char *address, uint64_t *size)
{
    size_t known = operand->files.count, number;
    struct stat status;

    *size = UNKNOWN;
    if (is_url(address) || stat(address, &status) != 0)
        return true;
    *size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : UNKNOWN;
    uint64_t identity[] = {(uint64_t)status.st_dev, (uint64_t)status.st_ino};
    if (intern(&operand->files, identity, sizeof identity, &number))
        return number == known;
    complain(address);
    return false;
}

/* A pipe is spooled. */
static struct source *open_seekable(struct operand *operand, const char *address, int *depth)
{
    struct source *source = resolver_open(operand->resolver, address, depth);

    if (!source || source->seekable)
        return source;
    struct source *spool = spool_if_pipe(source, PIPE_MEMORY);
    source_close(source);
    return spool;
}

static struct source *open_companion(void *context, const char *address)
{
    int depth;

    return open_seekable(context, address, &depth);
}

/* Returns false if it is only named like one. */
static bool list_index(struct operand *operand, struct source *index)
{
    bool is_index;

    if (!shards_note(index, &operand->walk.externals, &is_index))
        complain(index->path);
    else if (is_index)
        print_leaf(operand, &(struct leaf){index->path, NULL, filler_header, "store",
                                           .bytes = index->size, .unpacked = index->size,
                                           .stored = index->size, .container = "index"});
    return is_index;
}

/* The hub's cache keeps a repository's files as blobs/HASH, with links to them in snapshots/. */
static bool is_blob(const char *path)
{
    static const char folder[] = "/blobs/";
    size_t length = (size_t)(strrchr(path, '/') + 1 - path);
    struct stat status;

    if (length < strlen(folder) ||
        strncmp(path + length - strlen(folder), folder, strlen(folder)) != 0)
        return false;
    char *snapshots = text_format("%.*s/snapshots", (int)(length - strlen(folder)), path);
    bool found = snapshots && stat(snapshots, &status) == 0;
    free(snapshots);
    return found;
}

/* Snapshots may share a model's graph and not its data, so it names the data files of each. */
static void note_again(struct operand *operand, const char *address, const char *name)
{
    struct source *source = open_companion(operand, address);

    operand->walk.visit = NULL;
    if (source)
        leaves_walk(&operand->walk, source, name, 0);
    operand->walk.visit = print_leaf;
    source_close(source);
}

/* One of the operand's files that cannot be opened is still a leaf, if it has a size. Returns false
 * if it has none. */
static bool list_file(struct operand *operand, const char *address, const char *name)
{
    uint64_t size;
    int depth;

    if (!is_new(operand, address, &size)) {
        if (name && may_name_other_files(name) && strstr(address, "/snapshots/"))
            note_again(operand, address, name);
        return true;
    }
    struct source *source = open_seekable(operand, address, &depth);
    if (!source)
        complain(address);
    if (source && (name || !shards_may_be_index(address) || !list_index(operand, source)))
        leaves_walk(&operand->walk, source, name, depth);
    if (!source && name && size != UNKNOWN)
        print_leaf(operand,
                   &(struct leaf){address, NULL, name, "store", .bytes = size, .unpacked = size,
                                  .stored = size, .error = leaf_unreadable});
    bool is_there = source || size != UNKNOWN;
    source_close(source);
    return is_there;
}

/* A file that another names. Listing it may move `external`, but not its texts. */
static void list_external(struct operand *operand, const struct external *external)
{
    struct leaf missing = leaf_of_missing(external->named_by, external->file);

    if (!list_file(operand, external->address, external->file))
        print_leaf(operand, &missing);
}

/* An index in a folder is an ordinary file, but tells whether a shard is missing. If all are, the
 * folder has the model in another format, as after a download of *.json and *.safetensors. */
static void check_shards(struct operand *operand, const char *address)
{
    struct source *index = open_companion(operand, address);
    struct externals shards = {0};
    bool is_index, has_some = false;

    if (index && !shards_note(index, &shards, &is_index) && error_is(ERROR_MEMORY))
        complain(address);
    for (size_t i = 0; i < shards.addresses.count; i++)
        has_some |= access(externals_at(&shards, i)->address, F_OK) == 0;
    for (size_t i = 0; has_some && i < shards.addresses.count; i++)
        if (access(externals_at(&shards, i)->address, F_OK) != 0)
            list_external(operand, externals_at(&shards, i));
    externals_free(&shards);
    source_close(index);
}

static void list_entry(struct operand *operand, const struct folder_entry *entry)
{
    if (entry->kind == ENTRY_FILE) {
        list_file(operand, entry->path, entry->name);
        if (shards_may_be_index(entry->path))
            check_shards(operand, entry->path);
    } else if (entry->error) {
        error_set("%s", entry->kind == ENTRY_BROKEN_LINK ? "is a link that leads nowhere"
                                                         : strerror(entry->error));
        complain(entry->path);
    }
}

/* Models go first, so that their data files are known when those come. In the hub's cache, blobs go
 * last, so that a file is listed under the name that a snapshot links to it. */
enum pass { MODELS, OTHERS, BLOBS };

static enum pass pass_of(const struct folder_entry *entry)
{
    return may_name_other_files(entry->name) ? MODELS : is_blob(entry->path) ? BLOBS : OTHERS;
}

static void list_folder(struct operand *operand)
{
    struct folder folder;

    if (!folder_read(&folder, operand->address, (struct folder_settings){.left_out = ".git"}))
        complain(operand->address);
    for (enum pass pass = MODELS; pass <= BLOBS; pass++)
        for (size_t i = 0; i < folder.count && !output_failed(); i++)
            if (pass_of(&folder.entries[i]) == pass)
                list_entry(operand, &folder.entries[i]);
    folder_free(&folder);
}

bool list_leaves(struct resolver *resolver, const char *address, struct recursive_settings settings)
{
    struct operand operand = {resolver,
                              {print_leaf, report, &operand, .levels = settings.levels,
                               .always_leaf = settings.is_long, .tee = settings.tee,
                               .open = open_companion, .operands = &options.operands},
                              address,
                              .shown_as = settings.shown_as,
                              .is_long = settings.is_long};
    struct externals *externals = &operand.walk.externals;
    bool found = true;

    if (is_folder(address))
        list_folder(&operand);
    else
        found = list_file(&operand, address, NULL);
    for (size_t i = 0; i < externals->addresses.count && !output_failed(); i++)
        if (!externals_at(externals, i)->listed)
            list_external(&operand, externals_at(externals, i));
    leaves_free(&operand.walk);
    intern_free(&operand.files);
    return found && !operand.walk.error;
}
