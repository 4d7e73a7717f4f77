/* Compressing the operand: the best of weightpack, tilepack, xz and deflate. */
#include <math.h>

#include "bytecost/entropy.h"
#include "bytecost/run/shell.h"
#include "bytecost/summary.h"
#include "io/address.h"
#include "io/folder.h"
#include "levers.h"

/* A sample misses the far matches that xz finds, so it is only ever measured whole. It packs a few
 * megabytes per second, and is worth that only where much of the operand is not weights. */
enum { XZ_LIMIT = 12 << 20 };
#define XZ_UNTYPED_SHARE 0.3

/* What packs to less than this share is code or text, not floats without a declared type. */
#define XZ_LIKELY_RATIO 0.5

/* A command that gives this share of a bound's saving is listed in its place. */
#define NEARLY_ALL 0.9

enum { GZIP_FRAME = 18 };

#define NEEDS_WEIGHTPACK "needs weightpack to unpack"

/* What gets compressed: one address, or a model's several files, which lie in one folder. */
struct target {
    struct strings *addresses;
    const char *member;          /* the one part of a compressed operand, or NULL */
    const struct strings *flags; /* for weightpack */
};

struct compress_jobs {
    struct target target;
    const struct operand *base;
    struct job *packed, *update, *xz; /* each may be NULL */
};

/* A model may have shards or data files beside it. */
static struct strings *files_beside(const struct operand *operand)
{
    struct strings *addresses = list_create();
    struct intern_table *seen = set_create();

    for (size_t i = 0; i < operand->leaf_count && !operand->is_folder; i++) {
        const char *name = operand->leaves[i].name;

        if (i && strcmp(name, operand->leaves[i - 1].name) == 0)
            continue;
        name = keep_text("%.*s", (int)address_root(name), name);
        if (starts_with(name, path_beside(operand->name, "")) &&
            set_add(seen, name) == addresses->count)
            list_add(addresses, name);
    }
    return addresses;
}

/* The packer must get the files that the report has counted: none of .git, and what links lead to.
 * Most folders need no flag for that. */
static const struct strings *folder_flags(const struct operand *operand)
{
    struct strings *flags = list_create();
    struct folder folder = {0};
    bool has_git = false, has_links = false;

    if (operand->is_folder && folder_read(&folder, operand->name, (struct folder_settings){0}))
        for (const struct folder_entry *entry = folder.entries;
             entry < folder.entries + folder.count; entry++) {
            has_git |= strcmp(path_name(entry->name), ".git") == 0;
            has_links |= entry->is_symbolic_link && entry->kind == ENTRY_FILE && !entry->original;
        }
    folder_free(&folder);
    if (has_git)
        list_add(flags, "--exclude=.git");
    if (has_links)
        list_add(flags, "--links=follow");
    return flags;
}

static bool has_faults(const struct operand *operand)
{
    for (size_t i = 0; i < operand->leaf_count; i++)
        if (!operand->leaves[i].measurable)
            return true;
    return false;
}

/* Some of its members are compressed, and nothing gains on those as they are. */
static bool is_packed_by_member(const struct operand *operand)
{
    return (operand->format->is_zip || operand->has_compressed_layers) && !has_faults(operand) &&
           operand->bytes > operand->stored + operand->stored / 100;
}

static struct target target_of(const struct operand *operand)
{
    struct target target = {files_beside(operand), .flags = folder_flags(operand)};

    if (target.addresses->count > 1)
        return target;
    target.member = operand->format->is_stream && !has_faults(operand) ? operand->member : NULL;
    target.addresses->count = 0;
    list_add(target.addresses, join(operand->name, ADDRESS_SEPARATOR, target.member));
    return target;
}

static bool is_one_file(const struct operand *operand, const struct target *target)
{
    return !operand->is_folder && target->addresses->count == 1;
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
    bool as_it_is = !is_packed_by_member(operand);
    if (as_it_is && is_one_file(operand, target) && operand->bytes <= XZ_LIMIT && suits_xz(operand))
        jobs->xz = job_start(NULL, "becost -b xz-6 -- %l", target->addresses);
    if (!operand_can_use(operand, "weightpack", "the best compression of weights"))
        return jobs;
    if (as_it_is || !operand->layers)
        jobs->packed = job_start(NULL, "weightpack -e %l -- %l", target->flags, target->addresses);
    /* An update is of the whole operand, so that of a zip is of the zip as it is. */
    if (base && operand_has_bytes(base) && base->stored && target->addresses->count == 1) {
        jobs->base = base;
        jobs->update = job_start(NULL, "weightpack -e %l --base %a -- %a", target->flags,
                                 base->name, operand->name);
    }
    return jobs;
}

/* A file that cannot be read was already reported. Returns false if the interval includes no
 * saving.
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

/* The bytes that a packer gets at this address; of a folder, those of its files. */
static uint64_t input_size(const struct operand *operand, const struct target *target,
                           const char *address)
{
    struct stat status;

    if (target->addresses->count > 1)
        return stat(address, &status) == 0 ? (uint64_t)status.st_size : 0;
    uint64_t end = target->member ? 0 : operand->stored;
    for (size_t i = 0; target->member && i < operand->leaf_count; i++)
        if (strcmp(operand->leaves[i].name, address) == 0)
            end = MAX(end, operand->leaves[i].offset + operand->leaves[i].bytes);
    return end;
}

/* The contents of a.tgz are a.tar, and those of a.bin.gz are a.bin. */
static void name_output(const struct operand *operand, const struct target *target,
                        struct lever *lever, const char *suffix)
{
    bool adds_tar =
        target->member && ends_with(target->member, ".tar") && !strstr(operand->name, ".tar.");

    lever->suffix = adds_tar ? keep_text(".tar%s", suffix) : suffix;
    lever->replaces_suffix = target->member;
}

static struct lever by_compressor(const struct operand *operand, const struct target *target,
                                  const char *detail, const char *compressor, const char *suffix)
{
    const char *input = target->addresses->items[0];
    struct lever lever = {
        .kind = "compress",
        .detail = detail,
        .caveat = keep_text("needs %.*s to unpack", (int)strcspn(compressor, " "), compressor),
    };

    name_output(operand, target, &lever, suffix);
    steps_add(&lever.steps, (struct step){write_compressed, .input = input, .text = compressor,
                                          .bytes = input_size(operand, target, input)});
    if (!input[address_root(input)])
        lever.call[0] = operand->is_pipe ? keep_text("%s >", compressor)
                                         : keep_text("%s < %s >", compressor, shell_path(input));
    return lever;
}

static void call_weightpack(const struct operand *operand, const struct target *target,
                            struct lever *lever, const char *base, const char *member)
{
    const char *call = join("weightpack", " ", list_join(target->flags, " "));

    lever->call[0] =
        keep_text("%s -o", base ? keep_text("%s --base %s", call, shell_path(base)) : call);
    lever->call[1] = !operand->is_pipe ? shell_path(join(operand->name, ADDRESS_SEPARATOR, member))
                     : member          ? "-- -" ADDRESS_SEPARATOR "-"
                                       : "-";
}

static struct lever by_weightpack(const struct operand *operand, const struct target *target)
{
    struct lever lever = {.kind = "compress", .detail = "weightpack", .caveat = NEEDS_WEIGHTPACK};
    size_t folder = strlen(path_beside(operand->name, ""));

    lever.steps.is_folder = target->addresses->count > 1;
    for (size_t i = 0; i < target->addresses->count; i++) {
        const char *input = target->addresses->items[i];

        steps_add(&lever.steps, (struct step){write_wpk, keep_text("%s.wpk", input + folder),
                                              .input = input, .words = target->flags,
                                              .bytes = input_size(operand, target, input)});
    }
    name_output(operand, target, &lever, lever.steps.is_folder ? ".packed" : ".wpk");
    if (lever.steps.is_folder)
        lever.caveat = "one .wpk file for each file; " NEEDS_WEIGHTPACK;
    else
        call_weightpack(operand, target, &lever, NULL, target->member);
    return lever;
}

static bool by_member(const struct operand *operand, struct lever *lever)
{
    return operand->layers ? layers_measure(operand, lever)
                           : child_find("weightpack") && members_measure(operand, lever);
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
    if (jobs->base->is_pipe) {
        lever.caveat = "assumes that the old version is a file, for weightpack --base";
    } else {
        lever.suffix = ".update.wpk";
        call_weightpack(operand, &jobs->target, &lever, jobs->base->name, NULL);
        steps_add(&lever.steps,
                  (struct step){write_wpk, .input = operand->name, .words = jobs->target.flags,
                                .text = jobs->base->name, .bytes = operand->stored});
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
    struct lever best = {.kind = "compress", .size = operand->stored}, lever;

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
        lever.command = join(lever.command, " | ", lever.steps.is_folder ? "sumby" : NULL);
        keep_better(&best, lever);
    }
    if (!jobs->xz && suits_xz(operand) && best.caveat &&
        (double)best.size < XZ_LIKELY_RATIO * (double)operand->bytes)
        best.caveat = join(best.caveat, "; ", "xz was not tried, and may save more");
    if (images_measure(operand, &lever))
        keep_better(&best, lever);
    if (is_packed_by_member(operand) && by_member(operand, &lever) &&
        (double)(operand->stored - best.size) <
            NEARLY_ALL * ((double)operand->stored - (double)lever.size))
        best = lever;
    levers_add(operand, best);
    add_update(operand, jobs, best.size);
}
