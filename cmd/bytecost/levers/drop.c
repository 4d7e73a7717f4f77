/* Leaving out what is not needed. */
#include <regex.h>

#include "base/dtype.h"
#include "bytecost/run/shell.h"
#include "levers.h"
#include "stats/roles.h"

/* A word of a tensor's name, within a row of a table. */
#define BEFORE_WORD "[./[:blank:]]("
#define AFTER_WORD ")[./[:blank:]]"

bool leaf_is_optimizer_state(const struct leaf *leaf)
{
    return leaf->role == ROLE_TYPED && role_optimizer_state(leaf->part);
}

static bool is_weight(const struct leaf *leaf)
{
    return leaf->role == ROLE_TYPED && !leaf_is_optimizer_state(leaf);
}

static bool is_debug_section(const struct leaf *leaf)
{
    return leaf->file && leaf->file->format == FORMAT_ELF &&
           (starts_with(leaf->part, ".debug_") || starts_with(leaf->part, ".zdebug_") ||
            starts_with(leaf->part, ".rela.debug_") || starts_with(leaf->part, ".rel.debug_"));
}

static bool is_deleted(const struct leaf *leaf)
{
    return leaf->deleted;
}

/* These chunks change how the picture looks. */
static bool is_image_metadata(const struct leaf *leaf)
{
    static const char needed[] = "iCCP sRGB gAMA cHRM cICP sBIT mDCV cLLI";

    return leaf->file && leaf->file->format == FORMAT_PNG &&
           starts_with(leaf->part, "(metadata ") &&
           !strstr(needed, keep_text("%.4s", leaf->part + strlen("(metadata ")));
}

/* Returns the saving of each leaf, and in `lever` the size that is left. */
static uint64_t *drop(const struct operand *operand, struct lever *lever,
                      bool (*test)(const struct leaf *leaf))
{
    uint64_t *savings = keep_zeroed(operand->leaf_count, sizeof *savings), all = 0;

    for (size_t i = 0; i < operand->leaf_count; i++)
        all += savings[i] = test(&operand->leaves[i]) ? operand->leaves[i].stored : 0;
    lever->kind = "drop";
    lever->size = size_after(operand, all);
    return savings;
}

/* The rows that `grep -vE` leaves, or NULL if it takes out one that is not optimizer state. */
static struct rows *without_words(const struct operand *operand, const char *pattern)
{
    struct rows *left = rows_like(operand->parts, "");
    regex_t regex;

    need(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) == 0 || fail_memory());
    for (size_t i = 0; left && i < operand->leaf_count; i++) {
        struct strings row = {.items = rows_cells(operand->parts, i), .count = left->columns.count};

        if (regexec(&regex, list_join(&row, "\t"), 0, NULL, 0) != 0)
            rows_copy(left, operand->parts, i);
        else if (is_weight(&operand->leaves[i]))
            left = NULL;
    }
    regfree(&regex);
    return left;
}

/* The pattern has each word that names optimizer state here, unless it is in another tensor's row
 * too, as "step" may be. */
static const char *state_pattern(const struct operand *operand)
{
    struct strings *tried = list_create(), *words = list_create();

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const char *word = role_optimizer_state(operand->leaves[i].part);

        if (!word || strings_find(tried, word) >= 0)
            continue;
        list_add(tried, word);
        if (without_words(operand, keep_text(BEFORE_WORD "%s" AFTER_WORD, word)))
            list_add(words, word);
    }
    return words->count ? keep_text(BEFORE_WORD "%s" AFTER_WORD, list_join(words, "|")) : NULL;
}

static void drop_optimizer_state(struct operand *operand)
{
    struct lever lever = {.detail = "optimizer state", .caveat = "cannot resume training"};
    struct rewrite rewrite = {
        .tag = "weights",
        .savings = drop(operand, &lever, leaf_is_optimizer_state),
        .drops_state = true,
        .own_tool = operand_rows(operand, is_weight)->count ? "save the model without its optimizer"
                                                            : "it holds no weights, so delete it",
    };

    if (!lever_is_worthwhile(operand, &lever))
        return;
    const char *pattern = state_pattern(operand);
    if (pattern) {
        struct rows *plan = without_words(operand, pattern);

        rewrite.filter = keep_text("grep -vE %s", shell_word(pattern));
        plan->command = listing_through(operand, rewrite.filter);
        rewrite.plan = plan;
    }
    lever.command = listing_through(operand, join(rewrite.filter, " | ", "sumby"));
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
    uint64_t *savings = keep_zeroed(operand->leaf_count, sizeof *savings);
    struct lever lever = {
        .kind = "drop",
        .detail = "unused storage",
        .command = listing_through(operand, "sumby --match '^[(]unused'"),
    };
    struct rewrite rewrite = {
        .tag = "compact",
        .plan = operand->parts,
        .savings = savings,
        .own_tool = "clone() each view before saving it",
    };

    for (size_t i = 0; i < operand->leaf_count; i++)
        savings[i] = unused_bytes(operand, i);
    lever_rewrite(operand, &lever, &rewrite);
    levers_add(operand, lever);
}

void drop_find(struct operand *operand)
{
    static const struct {
        bool (*test)(const struct leaf *leaf);
        const char *detail, *shown_by, *caveat;
    } by_own_tools[] = {
        {is_debug_section, "debug sections", "sumby --match '^[.]z?debug_'",
         "run strip --strip-debug, and keep the originals for debugging"},
        {is_deleted, "deleted files", "sumby -g within",
         "a later layer deletes or replaces them; delete them in the step that makes them, or squash the layers"},
        {is_image_metadata, "image metadata", "sumby --match '^[(]metadata.*'",
         "run oxipng --strip safe or exiftool -all=; loses text, Exif and provenance"},
    };

    drop_optimizer_state(operand);
    drop_unused(operand);
    for (size_t i = 0; i < LENGTH(by_own_tools); i++) {
        struct lever lever = {
            .detail = by_own_tools[i].detail,
            .command = listing_through(operand, by_own_tools[i].shown_by),
            .caveat = by_own_tools[i].caveat,
        };

        drop(operand, &lever, by_own_tools[i].test);
        levers_add(operand, lever);
    }
}
