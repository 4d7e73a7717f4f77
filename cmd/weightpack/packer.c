#include "packer.h"

#include <stdio.h>
#include <stdlib.h>

#include "frames.h"
#include "io/progress.h"
#include "wpk/unpack/unpack.h"

/* A thread has a segment as it is read and as it is coded, its relative, its keys, its literals
 * with their dictionary, and zstd's tables. */
enum { THREAD_MEMORY = 10 * SEGMENT_LIMIT, FIXED_MEMORY = 128 << 20, WAITING_TASKS = 6 };

/* A patch has its prefix, and larger tables. */
enum { PATCH_MEMORY = 2 * PREFIX_LIMIT };

static bool list_regions(struct packer *packer)
{
    const struct packing *packing = packer->packing;
    const struct base *base = packing->base;
    struct plan *plan = &packer->plan;

    plan->repeats.is_folder = packing->folder;
    return (packing->folder ? files_of_tar(&packer->files, packing->source, false)
                            : files_of_source(&packer->files, packing->source)) &&
           regions_list(&plan->regions, packing->source, &packer->files, packing->folder) &&
           (!base || regions_list(&plan->base, base->contents, &base->files, NULL));
}

static bool add_name(struct buffer *parts, const struct regions *regions, size_t number)
{
    const struct region *region = region_at(regions, number);
    struct named_part part = {.offset = region->offset,
                              .size = region->size,
                              .within = region_text(regions, region->within),
                              .name = region_text(regions, region->name)};

    return (!*part.within && !*part.name) || buffer_append(parts, &part, sizeof part);
}

/* Of the base, only the tensors that are referred to. The header names its files. */
static bool gather_names(const struct plan *plan, struct names *names)
{
    bool *is_used = allocate(plan->base.count + 1, sizeof *is_used), good = is_used;

    for (size_t i = 0; good && i < plan_piece_count(plan); i++) {
        const struct planned_piece *piece = plan_piece(plan, i);

        if (piece_refers(piece) && piece->command.from.in_base && piece->command.type != UNTYPED)
            is_used[region_find(&plan->base, piece->command.from.source)] = true;
    }
    for (size_t i = 0; good && i < plan->regions.count; i++)
        good = add_name(&names->parts[false], &plan->regions, i);
    for (size_t i = 0; good && i < plan->base.count; i++)
        good = !is_used[i] || add_name(&names->parts[true], &plan->base, i);
    free(is_used);
    return good;
}

/* A table that is over the limit is left out, since nothing needs it. */
static bool compress_names(struct packer *packer)
{
    struct names names = {0};
    struct buffer table = {0};
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    bool good = (zstd || fail_memory()) && gather_names(&packer->plan, &names) &&
                names_append(&table, &names);

    if (good && (names.parts[false].size || names.parts[true].size) &&
        table.size <= RECORD_LIMIT / 2)
        good =
            frame_compress(zstd, THOROUGH, (struct span){0}, buffer_span(&table), &packer->names);
    ZSTD_freeCCtx(zstd);
    buffer_free(&table);
    names_free(&names);
    return good;
}

/* A name that a header cannot have is left out. */
static void copy_name(char own[FILE_NAME_LIMIT + 1], const char *name)
{
    if (name && is_plain_name((struct span){(const uint8_t *)name, strlen(name)}))
        snprintf(own, FILE_NAME_LIMIT + 1, "%s", name);
}

bool packer_open(struct packer *packer, const struct packing *packing)
{
    const struct base *base = packing->base;
    uint64_t base_size = base ? base->contents->size : 0;
    struct plan *plan = &packer->plan;

    *packer = (struct packer){.packing = packing,
                              .threads = threads_within(packing->budget, FIXED_MEMORY,
                                                        THREAD_MEMORY + (base ? PATCH_MEMORY : 0))};
    progress_expect(packing->source->size + base_size);
    if (!list_regions(packer) ||
        !repeats_find(&plan->repeats, &plan->regions, &plan->base, packer->threads) ||
        !plan_segments(plan) || (base && !packer_choose_needs(packer)) || !compress_names(packer))
        return false;
    packer->header.size = packing->source->size;
    packer->header.digest = plan->repeats.digest;
    packer->header.folder_digest = plan->repeats.folder_digest;
    packer->header.has_base = packer->header.base_files.size;
    packer->header.base_digest = base ? base->folder_digest : 0;
    copy_name(packer->header.folder, packing->folder);
    copy_name(packer->header.base_name, base ? base->name : NULL);
    return !packing->folder || *packer->header.folder || fail("has too long a name");
}

void packer_close(struct packer *packer)
{
    plan_free(&packer->plan);
    files_free(&packer->files);
    files_free(&packer->header.base_files);
    buffer_free(&packer->names);
}

struct second_pass {
    const struct plan *plan;
    struct segment_user user;
    struct panels panels;
    size_t next;
};

static bool take_segment(void *context, void *item, void *scratch, bool *more)
{
    struct second_pass *pass = context;
    struct encoded *encoded = item;

    (void)scratch;
    while ((*more = pass->next < plan_segment_count(pass->plan))) {
        encoded->planned = plan_segment(pass->plan, pass->next++);
        progress_add(pass->user.wants ? 0 : encoded->planned->size);
        if (!pass->user.wants || pass->user.wants(pass->user.context, encoded->planned))
            break;
    }
    return true;
}

static bool run_segment(void *context, void *encoded, void *space)
{
    struct second_pass *pass = context;

    return encode_segment(&(struct encoding){
        .plan = pass->plan, .panels = &pass->panels, .encoded = encoded, .space = space});
}

static bool give_segment(void *context, void *encoded)
{
    const struct second_pass *pass = context;

    return pass->user.use(pass->user.context, encoded);
}

bool packer_encode(const struct packer *packer, struct segment_user user)
{
    struct second_pass pass = {.plan = &packer->plan, .user = user, .panels = PANELS_EMPTY};
    struct work work = {
        .take = take_segment,
        .run = run_segment,
        .give = give_segment,
        .release_task = encoded_free,
        .release_scratch = encode_space_free,
        .context = &pass,
        .task_size = sizeof(struct encoded),
        .scratch_size = sizeof(struct encode_space),
        .backlog = (size_t)packer->threads + WAITING_TASKS,
    };
    bool good = workers_run(&work, packer->threads);

    panels_free(&pass.panels);
    return good;
}
