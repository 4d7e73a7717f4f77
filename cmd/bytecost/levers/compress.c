/* Compressing the operand: the best of weightpack, tilepack, xz and deflate. */
#include <math.h>

#include "bytecost/entropy.h"
#include "bytecost/run/shell.h"
#include "bytecost/summary.h"
#include "io/address.h"
#include "levers.h"

/* A sample misses the far matches that xz finds, so it is only ever measured whole. It packs a few
 * megabytes per second, and is worth that only where much of the operand is not weights. */
enum { XZ_LIMIT = 12 << 20 };
#define XZ_UNTYPED_SHARE 0.3

/* What packs to less than this share is code or text, not floats without a declared type. */
#define XZ_LIKELY_RATIO 0.5

/* Of a zip, up to this many members are packed one by one; of more, as many are measured. */
enum { MOST_PIECES = 64 };

enum { GZIP_FRAME = 18 };

#define NEEDS_WEIGHTPACK "needs weightpack to unpack"

/* What gets compressed: one thing, or several pieces with a common start to their addresses. */
struct target {
    const char *prefix;
    struct strings *names, *addresses;
    uint64_t left_alone; /* the stored bytes of a zip's members that are not among them */
    const char *member;  /* the one part of a compressed operand, or NULL */
};

struct compress_jobs {
    struct target target;
    const struct operand *base;
    struct job *packed, *update, *xz; /* each may be NULL */
};

static void add_piece(struct target *target, const char *name)
{
    list_add(target->names, name);
    list_add(target->addresses, keep_text("%s%s", target->prefix, name));
}

static struct target create_target(const char *prefix)
{
    return (struct target){.prefix = prefix, .names = list_create(), .addresses = list_create()};
}

/* A zip whose members are compressed has to be packed from their contents. */
static struct target zip_members(const struct operand *operand)
{
    struct target target = create_target(keep_text("%s" ADDRESS_SEPARATOR, operand->name));
    const struct rows *members = run(NULL, "partls -- %a", operand->name);
    const size_t *order = rows_order(members, "bytes", true);

    for (size_t i = 0; i < members->count; i++) {
        const char *name = cell_name(members, order[i], "part");

        if (ends_with(name, "/"))
            continue;
        if (target.names->count < MOST_PIECES && strings_find(target.names, name) < 0)
            add_piece(&target, name);
        else
            target.left_alone += cell_size(members, order[i], "bytes") + 2 * strlen(name);
    }
    return target;
}

/* A model may have shards or data files beside it. Returns whether it has. */
static bool files_beside(const struct operand *operand, struct target *target)
{
    const char *slash = strrchr(operand->name, '/');

    *target = create_target(
        keep_text("%.*s", slash ? (int)(slash + 1 - operand->name) : 0, operand->name));
    for (size_t i = 0; i < operand->leaf_count; i++) {
        const char *name = operand->leaves[i].name;

        if (i && strcmp(name, operand->leaves[i - 1].name) == 0)
            continue;
        name = keep_text("%.*s", (int)address_root(name), name);
        if (starts_with(name, target->prefix) && strings_find(target->addresses, name) < 0)
            add_piece(target, name + strlen(target->prefix));
    }
    return target->names->count > 1;
}

static bool has_faults(const struct operand *operand)
{
    for (size_t i = 0; i < operand->leaf_count; i++)
        if (!operand->leaves[i].measurable)
            return true;
    return false;
}

static struct target target_of(const struct operand *operand)
{
    struct target target;
    bool is_compressed =
        operand->bytes > operand->stored + operand->stored / 100 && !has_faults(operand);
    const char *inner = operand->leaf_count ? operand->leaves[0].name : "";

    if (!operand->is_folder && !operand->name[address_root(operand->name)] &&
        files_beside(operand, &target))
        return target;
    if (is_compressed && (operand->format == FORMAT_ZIP || operand->format == FORMAT_NUMPY))
        return zip_members(operand);
    target = create_target("");
    if (operand->format == FORMAT_COMPRESSED && !has_faults(operand) &&
        strlen(inner) > strlen(operand->name)) {
        inner += strlen(operand->name) + strlen(ADDRESS_SEPARATOR);
        const char *end = strstr(inner, ADDRESS_SEPARATOR);
        target.member = end ? keep_text("%.*s", (int)(end - inner), inner) : inner;
    }
    add_piece(&target, join(operand->name, ADDRESS_SEPARATOR, target.member));
    return target;
}

static bool is_one_file(const struct operand *operand, const struct target *target)
{
    return !operand->is_folder && !*target->prefix && target->names->count == 1;
}

static bool suits_xz(const struct operand *operand)
{
    return (double)operand->summary->untyped >= XZ_UNTYPED_SHARE * (double)operand->stored;
}

struct compress_jobs *compress_start(struct operand *operand, const struct operand *base)
{
    struct compress_jobs *jobs = keep_zeroed(1, sizeof *jobs);
    const struct target *target = &jobs->target;

    jobs->target = target_of(operand);
    if (!target->names->count)
        return jobs;
    if (is_one_file(operand, target) && operand->bytes <= XZ_LIMIT && suits_xz(operand))
        jobs->xz = job_start(NULL, "becost -b xz-6 -- %l", target->addresses);
    if (!operand_can_use(operand, "weightpack", "the best compression of weights"))
        return jobs;
    jobs->packed = job_start(NULL, "weightpack -e -- %l", target->addresses);
    /* An update is of the whole operand, so that of a zip is of the zip as it is. */
    if (base && !base->is_remote && base->stored) {
        struct target beside;

        jobs->base = base;
        if (operand->is_folder || !files_beside(operand, &beside))
            jobs->update =
                job_start(NULL, "weightpack -e --base %a -- %a", base->name, operand->name);
    }
    return jobs;
}

/* A file that cannot be read has had its message. Returns false if the interval includes no saving.
 */
static bool read_estimate(const struct operand *operand, struct job *job, struct lever *lever)
{
    double error = 0;

    if (!job || !(has_faults(operand) ? job_try(job) : job_check(job)))
        return false;
    const struct rows *rows = job_printed(job);
    for (size_t i = 0; i < rows->count; i++) {
        lever->size += cell_size(rows, i, "packed");
        error =
            hypot(error, cell_number(rows, i, "error_pct") / 100 * cell_number(rows, i, "bytes"));
    }
    lever->sampled = error > 0;
    lever->command = job->command;
    return rows->count &&
           (!lever->sampled || (double)lever->size + error < (double)operand->stored);
}

/* A member's name is used as a path only if it stays below the output. */
static bool is_safe_path(const char *name)
{
    return *name != '/' && !strstr(keep_text("/%s/", name), "/../") && !ends_with(name, "\n");
}

static void pack_pieces(const struct operand *operand, const struct target *target,
                        struct lever *lever)
{
    bool safe = !target->left_alone && !operand->is_pipe, nested = false;

    for (size_t i = 0; i < target->names->count; i++) {
        safe &= is_safe_path(target->names->items[i]);
        nested |= strchr(target->names->items[i], '/') != NULL;
    }
    lever->size += target->left_alone;
    lever->command = join(lever->command, " | ", "sumby");
    if (!safe) {
        lever->sampled = true;
        lever->caveat = "unzip it and pack the folder, which may save more; " NEEDS_WEIGHTPACK;
        return;
    }
    lever->output = output_name(operand, false, ".packed");
    const char *folder = shell_path(lever->output), *file = keep_text("%s/\"$f\".wpk", folder);
    const char *body = keep_text("weightpack -o %s %s\"$f\"", file,
                                 *target->prefix ? shell_path(target->prefix) : "./");
    lever->apply = keep_text(
        "mkdir %s && %s", folder,
        shell_loop(target->names,
                   nested ? keep_text("mkdir -p \"$(dirname %s)\" && %s", file, body) : body));
    lever->caveat = "one .wpk file for each file; " NEEDS_WEIGHTPACK;
}

/* A command that prints the operand, or a compressed one's contents, to go before a compressor. */
static const char *contents_to(const struct operand *operand, const struct target *target,
                               const char *compressor)
{
    const char *path = operand->is_pipe ? "-" : shell_path(operand->name);

    if (target->member)
        return keep_text("partls -x - %s | %s", path, compressor);
    if (operand->name[address_root(operand->name)])
        return NULL;
    return operand->is_pipe ? compressor : keep_text("%s < %s", compressor, path);
}

/* The contents of a.tgz are a.tar, and those of a.bin.gz are a.bin. */
static const char *packed_name(const struct operand *operand, const struct target *target,
                               const char *suffix)
{
    bool adds_tar =
        target->member && ends_with(target->member, ".tar") && !strstr(operand->name, ".tar.");

    return output_name(operand, target->member, adds_tar ? keep_text(".tar%s", suffix) : suffix);
}

static struct lever by_compressor(const struct operand *operand, const struct target *target,
                                  const char *detail, const char *compressor, const char *suffix)
{
    const char *command = contents_to(operand, target, compressor);
    struct lever lever = {
        .kind = "compress", .detail = detail, .size = command ? 0 : operand->stored};

    if (command) {
        lever.output = packed_name(operand, target, suffix);
        lever.apply = keep_text("%s > %s", command, shell_path(lever.output));
    }
    lever.caveat = keep_text("needs %.*s to unpack", (int)strcspn(compressor, " "), compressor);
    return lever;
}

static struct lever by_weightpack(const struct operand *operand, const struct target *target)
{
    struct lever lever = {.kind = "compress", .detail = "weightpack", .caveat = NEEDS_WEIGHTPACK};

    if (target->names->count == 1 && !*target->prefix) {
        const char *source = !operand->is_pipe ? shell_path(target->addresses->items[0])
                             : target->member  ? "-- -" ADDRESS_SEPARATOR "-"
                                               : "-";

        lever.output = packed_name(operand, target, ".wpk");
        lever.apply = keep_text("weightpack -o %s %s", shell_path(lever.output), source);
    }
    return lever;
}

static void keep_better(struct lever *best, struct lever other)
{
    if (other.size < best->size)
        *best = other;
}

static void add_update(struct operand *operand, const struct compress_jobs *jobs, uint64_t alone)
{
    struct lever lever = {
        .kind = "compress",
        .detail = "weightpack --base",
        .caveat = "needs weightpack and the old version to unpack",
    };

    read_estimate(operand, jobs->update, &lever);
    if (!lever.command)
        return;
    lever.output = output_name(operand, false, ".update.wpk");
    lever.apply =
        keep_text("weightpack --base %s -o %s %s", shell_path(jobs->base->name),
                  shell_path(lever.output), operand->is_pipe ? "-" : shell_path(operand->name));
    if (jobs->base->is_pipe) {
        lever.apply = lever.output = NULL;
        lever.caveat = "save the old version as a file, for weightpack --base";
    }
    operand->levers->has_update = true;
    operand->levers->update = lever;
    if (lever.size + operand->stored / 100 < alone)
        levers_add(operand, lever);
}

void compress_finish(struct operand *operand, struct compress_jobs *jobs)
{
    const struct target *target = &jobs->target;
    const struct entropy *entropy = operand->entropy;
    struct lever best = {.size = operand->stored}, lever;

    if (entropy && !entropy->sampled && is_one_file(operand, target) &&
        strcmp(entropy->source, target->addresses->items[0]) == 0) {
        lever = by_compressor(operand, target, "deflate", "gzip -6 -n", ".gz");
        lever.size += entropy->deflated + GZIP_FRAME;
        lever.command = keep_text("deflratio %s", shell_path(entropy->source));
        keep_better(&best, lever);
    }
    if (jobs->xz) {
        lever = by_compressor(operand, target, "xz-6", "xz -6 -T1", ".xz");
        if (read_estimate(operand, jobs->xz, &lever))
            keep_better(&best, lever);
    }
    lever = by_weightpack(operand, target);
    if (read_estimate(operand, jobs->packed, &lever)) {
        if (!lever.apply)
            pack_pieces(operand, target, &lever);
        keep_better(&best, lever);
    }
    if (!jobs->xz && suits_xz(operand) && best.caveat &&
        (double)best.size < XZ_LIKELY_RATIO * (double)operand->bytes)
        best.caveat = join(best.caveat, "; ", "xz was not tried, and may save more");
    if (images_measure(operand, &lever))
        keep_better(&best, lever);
    levers_add(operand, best);
    add_update(operand, jobs, best.size);
}
