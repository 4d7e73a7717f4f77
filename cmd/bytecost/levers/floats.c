/* Narrower types for floats: narrow, which loses no bit, and quantize, which does. */
#include <math.h>

#include "base/dtype.h"
#include "rewrite.h"

/* In a large operand, the errors of a large tensor come from an eighth of its rows. */
enum { LARGE_OPERAND = 256 << 20, LARGE_TENSOR = 1 << 20, LEAST_ROWS = 256, SAMPLED_ONE_IN = 8 };

/* One format is preferred to a mixture if it gives this share of the mixture's saving. */
#define AS_GOOD 0.99

#define PICK "pickmin -g name,offset,part"

struct float_jobs {
    struct job *exact, *lossy; /* either may be NULL */
    bool gguf; /* llama.cpp needs its vectors in f32, so even narrowing spares them */
    bool has_f64;
    uint64_t narrowed; /* what narrow saves */
};

static bool is_float(const struct leaf *leaf)
{
    static const char *const types[] = {"f16", "bf16", "f32", "f64"};

    for (size_t i = 0; leaf->role == ROLE_TYPED && leaf->measurable && i < LENGTH(types); i++)
        if (strcmp(leaf->dtype, types[i]) == 0)
            return true;
    return false;
}

static bool is_wide_float(const struct leaf *leaf)
{
    return is_float(leaf) && dtype_bits(leaf->dtype) > 16;
}

/* A table that leaves out only rows which get `keep` is shown as the whole listing. */
static struct rows *rows_for(const struct operand *operand, bool (*test)(const struct leaf *leaf))
{
    struct rows *rows = operand_rows(operand, test);

    rows->command = operand->parts->command;
    return rows;
}

static struct rows *sample_rows(const struct operand *operand, const struct rows *floats)
{
    struct rows *sample = rows_like(floats, "");

    for (size_t i = 0; i < floats->count; i++) {
        const char *shape = cell_name(floats, i, "shape"), *rest = strchr(shape, 'x');
        uint64_t height = cell_size(floats, i, "shape"), bytes = cell_size(floats, i, "bytes");

        rows_copy(sample, floats, i);
        if (operand->bytes <= LARGE_OPERAND || bytes <= LARGE_TENSOR || !rest ||
            height < LEAST_ROWS || cell(floats, i, "strides"))
            continue;
        rows_set(sample, "bytes", count_cell(bytes / height * (height / SAMPLED_ONE_IN)));
        rows_set(sample, "shape", keep_text("%s%s", count_cell(height / SAMPLED_ONE_IN), rest));
    }
    sample->command = operand->bytes <= LARGE_OPERAND ? floats->command : NULL;
    return sample;
}

/* Nobody runs a whole training run or a cache, so they are not quantized. */
static bool is_deployable(const struct operand *operand)
{
    return !operand->is_collection &&
           (operand->file_count < 2 || !operand_rows(operand, leaf_is_optimizer_state)->count);
}

struct float_jobs *floats_start(const struct operand *operand, bool quantizing)
{
    struct float_jobs *jobs = keep_zeroed(1, sizeof *jobs);
    struct rows *floats = rows_for(operand, is_float), *wide = rows_for(operand, is_wide_float);
    const struct format *format = main_model_format(operand);

    jobs->gguf = format && strcmp(format->name, "gguf") == 0;
    for (size_t i = 0; i < wide->count; i++)
        jobs->has_f64 |= cell_is(wide, i, "dtype", "f64");
    if (wide->count)
        jobs->exact =
            job_start(wide, jobs->gguf ? "quantcost --weights -f %s -r -" : "quantcost -f %s -r -",
                      jobs->has_f64 ? "f32,f16,bf16" : "f16,bf16");
    if (floats->count && quantizing && is_deployable(operand))
        jobs->lossy = job_start(sample_rows(operand, floats), "quantcost --weights -f %s -r -",
                                jobs->gguf ? "f16,q8_0,q4_0" : "f16,i8-row,q8_0,q4_0");
    return jobs;
}

/* A format for each leaf. */
struct choice {
    struct edit *edits;
    uint64_t saving;
    double rms_pct; /* the mean over the converted tensors, by their numbers of values */
    bool sampled;
};

/* `conditions` are options of pickmin, for the rows of quantcost that may win. */
static struct choice choose(const struct operand *operand, const struct rows *costs,
                            const char *conditions)
{
    const struct rows *won = costs->count ? run(costs, join(PICK, " ", conditions)) : costs;
    struct choice choice = {keep_zeroed(operand->leaf_count, sizeof *choice.edits), 0, 0, false};
    double errors = 0, all_values = 0;

    for (size_t i = 0; i < won->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, won, i);

        if (!leaf || cell_size(won, i, "packed") >= cell_size(won, i, "bytes"))
            continue;
        double scale = (double)leaf->bytes / cell_number(won, i, "bytes");
        uint64_t size = (uint64_t)llround(scale * cell_number(won, i, "packed"));
        double values = 8 * (double)leaf->bytes / dtype_bits(leaf->dtype);
        /* A leaf that is compressed on disk saves only what it takes there beyond its new size. */
        struct edit edit = {leaf->stored - MIN(leaf->stored, size),
                            .format = cell(won, i, "format")};

        choice.edits[leaf - operand->leaves] = edit;
        choice.saving += edit.saving;
        choice.sampled |= scale > 1;
        all_values += values;
        errors += values * cell_number(won, i, "rms_pct");
    }
    choice.rms_pct = all_values > 0 && isfinite(errors) ? errors / all_values : 0;
    return choice;
}

static bool uses(const struct operand *operand, const struct choice *choice, const char *format)
{
    for (size_t i = 0; i < operand->leaf_count; i++)
        if (choice->edits[i].format && strcmp(choice->edits[i].format, format) == 0)
            return true;
    return false;
}

/* Those that it uses, with the separator between. */
static const char *float_types(const struct operand *operand, const struct choice *choice,
                               const char *separator)
{
    static const char *const types[] = {"f32", "f16", "bf16"};
    const char *text = NULL;

    for (size_t i = 0; i < LENGTH(types); i++)
        text = join(text, separator, uses(operand, choice, types[i]) ? types[i] : NULL);
    return text;
}

/* Without a config.json, the type to compute in is the loader's own choice. */
static const char *how_it_computes(const struct operand *operand, const struct float_jobs *jobs)
{
    if (jobs->gguf)
        return "the weights are the same, but llama.cpp computes with fewer bits";
    for (size_t i = 0; i < operand->file_count; i++)
        if (file_is_model(&operand->files[i]) &&
            has_transformers_config(operand, &operand->files[i]))
            return "config.json keeps the type to compute in";
    return "load it into the former type, as load_state_dict does; for transformers, give "
           "bytecost the folder";
}

void narrow_finish(struct operand *operand, struct float_jobs *jobs)
{
    static const char *const single[] = {"f16", "bf16"};

    if (!jobs->exact)
        return;
    const struct rows *costs = job_rows(jobs->exact);
    struct choice choice = choose(operand, costs, "--where exact=yes");
    const char *types = float_types(operand, &choice, ",");

    if (!types)
        return;
    for (size_t i = 0; strchr(types, ',') && i < LENGTH(single); i++) {
        struct choice one =
            choose(operand, costs, keep_text("--where exact=yes --where format=%s", single[i]));

        if ((double)one.saving >= AS_GOOD * (double)choice.saving) {
            choice = one;
            types = single[i];
        }
    }
    struct lever lever = {
        .kind = "narrow",
        .detail = float_types(operand, &choice, "+"),
        .lossy = jobs->gguf,
        .command = listing_through(operand, keep_text("quantcost%s -f keep,%s -r - | " PICK
                                                      " --where exact=yes | sumby -g format",
                                                      jobs->gguf ? " --weights" : "", types)),
        .caveat = how_it_computes(operand, jobs),
    };
    lever_rewrite(
        operand, &lever,
        &(struct rewrite){"narrow", choice.edits, .only = jobs->gguf ? "gguf" : "safetensors",
                          .assumes = "assumes that the weights are stored so, and widened "
                                     "again when they are loaded"});
    jobs->narrowed = levers_add(operand, lever) ? choice.saving : 0;
}

/* Skip a format that is beaten on size and error. */
static bool is_beaten(const struct operand *operand, const struct lever *lever)
{
    const struct levers *levers = operand->levers;

    for (const struct lever *other = levers->items; other < levers->items + levers->count; other++)
        if (strcmp(other->kind, "quantize") == 0 && other->size <= lever->size &&
            other->rms_pct <= lever->rms_pct)
            return true;
    return false;
}

static const char *assumption(const char *format)
{
    if (strcmp(format, "f16") == 0)
        return "assumes that the weights are cast before the model is exported";
    return strcmp(format, "q4_0") == 0
               ? "assumes 4.5 bits for each matrix, and 8.5 for embeddings and the output matrix; a "
                 "tool that converts only linear layers saves less"
               : "assumes 8 bits for each matrix, embeddings too; a tool that converts only linear "
                 "layers saves less";
}

/* `costs` are from quantcost with these `flags`. Under q4_0, embeddings and the output matrix get
 * q8_0. Returns whether the format would save enough, if narrowing did not do so already. */
static bool quantize(struct operand *operand, const struct float_jobs *jobs,
                     const struct rows *costs, const char *flags, const char *format)
{
    bool is_f16 = strcmp(format, "f16") == 0, is_q4 = strcmp(format, "q4_0") == 0;
    struct choice choice = choose(operand, costs,
                                  is_q4 ? "--where format!=f16 --where format!=i8-row"
                                        : keep_text("--where format=%s", format));
    struct lever lever = {
        .kind = "quantize",
        .detail = format,
        .lossy = true,
        .sampled = choice.sampled,
        .rms_pct = choice.rms_pct,
        .size = size_after(operand, choice.saving),
        .command = listing_through(operand, keep_text("quantcost%s -f keep,%s -r - | " PICK
                                                      " | sumby -g format",
                                                      flags, is_q4 ? "q8_0,q4_0" : format)),
    };

    if (!uses(operand, &choice, format) || !lever_is_worthwhile(operand, &lever) ||
        is_beaten(operand, &lever))
        return false;
    lever.size += is_f16 ? jobs->narrowed : 0;
    if (!lever_is_worthwhile(operand, &lever))
        return true;
    if (is_q4 && uses(operand, &choice, "q8_0"))
        lever.caveat = "embeddings and the output matrix get 8 bits";
    if (is_f16 || jobs->gguf)
        lever_rewrite(operand, &lever,
                      &(struct rewrite){format, choice.edits,
                                        .only = jobs->gguf ? "gguf" : "safetensors",
                                        .assumes = assumption(format)});
    else
        lever.caveat = assumption(format);
    levers_add(operand, lever);
    return true;
}

/* Weights may be stored flat, without their shapes. f16 does not need those. */
static bool may_be_flat(const struct operand *operand, const struct float_jobs *jobs)
{
    return jobs->exact && !jobs->gguf && !operand_rows(operand, leaf_is_optimizer_state)->count;
}

void quantize_finish(struct operand *operand, const struct float_jobs *jobs)
{
    if (!jobs->lossy)
        return;
    const struct rows *costs = job_rows(jobs->lossy);
    if (!quantize(operand, jobs, costs, " --weights", "f16") && may_be_flat(operand, jobs))
        quantize(operand, jobs, run(rows_for(operand, is_wide_float), "quantcost -f f16 -r -"), "",
                 "f16");
    quantize(operand, jobs, costs, " --weights", jobs->gguf ? "q8_0" : "i8-row");
    quantize(operand, jobs, costs, " --weights", "q4_0");
}
