/* Leaving out what is not needed. */
#include "base/dtype.h"
#include "rewrite.h"
#include "stats/roles.h"

bool leaf_is_optimizer_state(const struct leaf *leaf)
{
    return leaf->role == ROLE_TYPED && role_is_optimizer_state(leaf->part);
}

static bool is_weight(const struct leaf *leaf)
{
    return leaf->role == ROLE_TYPED && !leaf_is_optimizer_state(leaf);
}

static bool is_debug_section(const struct leaf *leaf)
{
    return file_is(leaf->file, "elf") &&
           (starts_with(leaf->part, ".debug_") || starts_with(leaf->part, ".zdebug_") ||
            starts_with(leaf->part, ".rela.debug_") || starts_with(leaf->part, ".rel.debug_"));
}

/* The linker needs the symbols of an object file, which relocations of its code or data show. */
static bool is_symbol_table(const struct leaf *leaf)
{
    const struct file *file = leaf->file;

    if (!file_is(file, "elf") ||
        (strcmp(leaf->part, ".symtab") != 0 && strcmp(leaf->part, ".strtab") != 0))
        return false;
    for (const struct leaf *other = file->first; other < file->end; other++)
        if (starts_with(other->part, ".rel") &&
            (strstr(other->part, ".text") || strstr(other->part, ".data") ||
             strstr(other->part, ".eh_frame")))
            return false;
    const char *name = *file->path ? file->path : leaf->name;
    return !ends_with(name, ".o") && !ends_with(name, ".ko");
}

static bool is_stripped(const struct leaf *leaf)
{
    return is_debug_section(leaf) || is_symbol_table(leaf);
}

static bool is_deleted(const struct leaf *leaf)
{
    return leaf->deleted;
}

/* These chunks change how the picture looks; Exif may turn it. */
static bool is_image_metadata(const struct leaf *leaf)
{
    static const char needed[] = "iCCP sRGB gAMA cHRM cICP sBIT mDCV cLLI eXIf pHYs bKGD";

    return file_is(leaf->file, "png") && starts_with(leaf->part, "(metadata ") &&
           !strstr(needed, keep_text("%.4s", leaf->part + strlen("(metadata ")));
}

static uint64_t size_without(const struct operand *operand, bool (*test)(const struct leaf *leaf))
{
    uint64_t saving = 0;

    for (size_t i = 0; i < operand->leaf_count; i++)
        saving += test(&operand->leaves[i]) ? operand->leaves[i].stored : 0;
    return size_after(operand, saving);
}

static void drop_optimizer_state(struct operand *operand)
{
    struct edit *edits = keep_zeroed(operand->leaf_count, sizeof *edits);
    struct lever lever = {
        .kind = "drop",
        .detail = "optimizer state",
        .lossy = true,
        .command = listing_through(operand, "sumby --fold"),
        .caveat = "cannot resume training",
    };
    struct rewrite rewrite = {
        .tag = "weights",
        .edits = edits,
        .drops_state = true,
        .assumes = size_without(operand, is_weight) < operand->stored
                       ? "assumes that the model is saved without it; cannot resume training"
                       : "it holds no weights, so delete it; cannot resume training",
    };

    for (size_t i = 0; i < operand->leaf_count; i++)
        if (leaf_is_optimizer_state(&operand->leaves[i]))
            edits[i] = (struct edit){operand->leaves[i].stored, .dropped = true};
    lever_rewrite(operand, &lever, &rewrite);
    levers_add(operand, lever);
}

/* A view with holes, such as every second column, has fewer values than its bytes would hold. */
static uint64_t unused_bytes(const struct operand *operand, size_t number)
{
    const struct leaf *leaf = &operand->leaves[number];
    uint64_t used = cell_size(operand->parts, number, "values") * dtype_bits(leaf->dtype) / 8;

    if (leaf->role == ROLE_UNUSED)
        return leaf->stored;
    return cell(operand->parts, number, "strides") && used && used < leaf->bytes
               ? (uint64_t)((double)leaf->stored * (double)(leaf->bytes - used) /
                            (double)leaf->bytes)
               : 0;
}

static void drop_unused(struct operand *operand)
{
    struct edit *edits = keep_zeroed(operand->leaf_count, sizeof *edits);
    struct lever lever = {
        .kind = "drop",
        .detail = "unused storage",
        .command = listing_through(operand, "sumby --match '^[(]unused'"),
    };
    struct rewrite rewrite = {
        .tag = "compact",
        .edits = edits,
        .assumes = "assumes that each view is cloned before it is saved",
    };

    for (size_t i = 0; i < operand->leaf_count; i++)
        edits[i].saving = unused_bytes(operand, i);
    lever_rewrite(operand, &lever, &rewrite);
    levers_add(operand, lever);
}

void drop_find(struct operand *operand)
{
    static const struct {
        bool (*test)(const struct leaf *leaf);
        bool (*needs)(const struct leaf *leaf); /* what must be worth dropping alone */
        bool lossy;
        const char *detail, *shown_by, *caveat;
    } bounds[] = {
        {is_debug_section, is_debug_section, true, "debug sections", "sumby --match '^[.]z?debug_'",
         "assumes strip --strip-debug on each ELF file; keep the originals for debugging"},
        {is_stripped, is_symbol_table, true, "symbols, with any debug sections",
         "sumby --match '^[.](z?debug_|symtab|strtab)'",
         "assumes strip --strip-unneeded on each program and shared library; backtraces lose their names"},
        {is_deleted, is_deleted, false, "deleted files", "sumby -g within",
         "a later layer deletes or replaces them; assumes that the step that makes them deletes them too"},
        {is_image_metadata, is_image_metadata, true, "image metadata",
         "sumby --match '^[(]metadata.*'",
         "assumes that text and provenance chunks go, and that colour profiles and Exif stay"},
    };

    drop_optimizer_state(operand);
    drop_unused(operand);
    drop_other_formats(operand);
    for (size_t i = 0; i < LENGTH(bounds); i++) {
        struct lever lever = {
            .kind = "drop",
            .detail = bounds[i].detail,
            .lossy = bounds[i].lossy,
            .size = size_without(operand, bounds[i].needs),
            .command = listing_through(operand, bounds[i].shown_by),
            .caveat = bounds[i].caveat,
        };

        if (lever_is_worthwhile(operand, &lever)) {
            lever.size = size_without(operand, bounds[i].test);
            levers_add(operand, lever);
        }
    }
}
