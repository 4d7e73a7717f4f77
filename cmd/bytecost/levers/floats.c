/* Narrower types for floats: narrow, which loses no bit, and quantize, which does. */
#include <math.h>

#include "base/dtype.h"
#include "levers.h"

/* In a large operand, the errors of a large tensor come from an eighth of its rows. */
enum { LARGE_OPERAND = 256 << 20, LARGE_TENSOR = 1 << 20, LEAST_ROWS = 256, SAMPLED_ONE_IN = 8 };

/* One format is preferred to a mixture if it gives this share of the mixture's saving. */
#define AS_GOOD 0.99

#define PICK "pickmin -g name,offset,part"

struct float_jobs {
    struct job *exact, *lossy; /* either may be NULL */
    bool gguf;          /* llama.cpp needs its vectors in f32, so even narrowing spares them */
    const char *widest; /* f32, or f64 if there is any */
    uint64_t narrowed;  /* what narrow saves */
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

struct float_jobs *floats_start(const struct operand *operand)
{
    struct float_jobs *jobs = keep_zeroed(1, sizeof *jobs);
    struct rows *floats = rows_for(operand, is_float), *wide = rows_for(operand, is_wide_float);

    jobs->gguf = main_model_format(operand) == FORMAT_GGUF;
    jobs->widest = "f32";
    for (size_t i = 0; i < wide->count; i++)
        jobs->widest = cell_is(wide, i, "dtype", "f64") ? "f64" : jobs->widest;
    if (wide->count)
        jobs->exact =
            job_start(wide, jobs->gguf ? "quantcost --weights -f %s -r -" : "quantcost -f %s -r -",
                      strcmp(jobs->widest, "f64") == 0 ? "f32,f16,bf16" : "f16,bf16");
    if (floats->count)
        jobs->lossy =
            job_start(sample_rows(operand, floats), "quantcost --weights --norm -f %s -r -",
                      jobs->gguf ? "f16,q8_0,q4_0" : "f16,i8-row,q8_0,q4_0");
    return jobs;
}

/* The smallest of some formats for each leaf, as pickmin chooses it. */
struct choice {
    const char **formats; /* NULL for keep */
    uint64_t *savings, saving;
    double rms_pct;
    bool sampled;
};

static bool is_among(const char *format, const char *formats)
{
    return strstr(keep_text(",%s,", formats), keep_text(",%s,", format));
}

static struct choice choose(const struct operand *operand, const struct rows *costs,
                            const char *formats, bool only_exact)
{
    size_t count = operand->leaf_count, *rows = keep_zeroed(count, sizeof *rows);
    double *sizes = keep_zeroed(count, sizeof *sizes), errors = 0, squares = 0;
    struct choice choice = {keep_zeroed(count, sizeof(char *)),
                            .savings = keep_zeroed(count, sizeof(uint64_t))};

    for (size_t i = 0; i < costs->count; i++) {
        const char *format = cell_name(costs, i, "format");
        bool usable =
            cell(costs, i, "packed") && (!only_exact || cell_is(costs, i, "exact", "yes"));
        const struct leaf *leaf =
            usable && is_among(format, formats) ? operand_leaf(operand, costs, i) : NULL;

        if (!leaf || !leaf->bytes)
            continue;
        size_t at = (size_t)(leaf - operand->leaves);
        double size =
            cell_number(costs, i, "packed") * (double)leaf->bytes / cell_number(costs, i, "bytes");
        if (size < (choice.formats[at] ? sizes[at] : (double)leaf->bytes)) {
            choice.formats[at] = format;
            sizes[at] = size;
            rows[at] = i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (!choice.formats[i])
            continue;
        double scale = (double)leaf->bytes / cell_number(costs, rows[i], "bytes");
        double own = scale * pow(cell_number(costs, rows[i], "norm"), 2);
        /* A leaf that is compressed on disk saves only what it takes there beyond its new size. */
        choice.saving += choice.savings[i] =
            leaf->stored - MIN(leaf->stored, (uint64_t)llround(sizes[i]));
        choice.sampled |= scale > 1;
        squares += own;
        errors += own * pow(cell_number(costs, rows[i], "rms_pct"), 2);
    }
    choice.rms_pct = squares > 0 && isfinite(errors) ? sqrt(errors / squares) : 0;
    return choice;
}

static struct rows *plan_of(const struct operand *operand, const struct choice *choice,
                            const char *filter)
{
    struct rows *plan = rows_like(operand->parts, "format");

    for (size_t i = 0; i < operand->leaf_count; i++) {
        rows_copy(plan, operand->parts, i);
        rows_set(plan, "format", choice->formats[i] ? choice->formats[i] : "keep");
    }
    plan->command = listing_through(operand, filter);
    return plan;
}

static const char *own_tool_for_f16(const struct operand *operand)
{
    enum format format = main_model_format(operand);

    return format == FORMAT_ONNX ? "convert it with onnxconverter-common's float16"
           : format == FORMAT_TFLITE
               ? "convert it again, with float16 as the TFLite converter's type"
               : "cast the weights before exporting the model";
}

void narrow_finish(struct operand *operand, struct float_jobs *jobs)
{
    if (!jobs->exact)
        return;
    const struct rows *costs = job_rows(jobs->exact);
    const char *const sets[] = {"f16", "bf16", "f32", "f16,bf16", "f32,f16,bf16"}, *formats = NULL;
    uint64_t most = choose(operand, costs, sets[LENGTH(sets) - 1], true).saving;
    struct choice choice = {0};

    for (size_t i = 0; most && (double)choice.saving < AS_GOOD * (double)most; i++)
        choice = choose(operand, costs, formats = sets[i], true);
    if (!formats)
        return;
    const char *filter = keep_text("quantcost%s -f keep,%s -r - | " PICK " --where exact=yes",
                                   jobs->gguf ? " --weights" : "", formats);
    char *detail = keep_text("%s", formats);
    for (char *comma; (comma = strchr(detail, ','));)
        *comma = '+';
    struct lever lever = {
        .kind = "narrow",
        .detail = detail,
        .command = listing_through(operand, join(filter, " | ", "sumby -g format")),
        .caveat = jobs->gguf ? "the weights are the same, but llama.cpp may compute with fewer bits"
                             : keep_text("load with dtype=float%s, or the results change",
                                         jobs->widest + 1),
    };
    lever_rewrite(operand, &lever,
                  &(struct rewrite){.filter = filter,
                                    .tag = "narrow",
                                    .plan = plan_of(operand, &choice, filter),
                                    .savings = choice.savings,
                                    .gguf = jobs->gguf,
                                    .own_tool = own_tool_for_f16(operand)});
    jobs->narrowed = levers_add(operand, lever) ? choice.saving : 0;
}

static const char *own_quantizer(const struct operand *operand, const char *format)
{
    enum format model = main_model_format(operand);
    bool four_bits = strcmp(format, "q4_0") == 0;

    if (strcmp(format, "f16") == 0)
        return own_tool_for_f16(operand);
    if (model == FORMAT_ONNX)
        return four_bits ? "use onnxruntime's MatMulNBitsQuantizer"
                         : "use onnxruntime's quantize_dynamic";
    if (model == FORMAT_TFLITE)
        return four_bits ? "use ai-edge-quantizer" : "use the TFLite converter's quantization";
    if (model == FORMAT_GGUF)
        return "use llama-quantize";
    return four_bits ? "convert it to GGUF and use llama-quantize, or use torchao"
                     : "use torchao or bitsandbytes";
}

static bool uses(const struct operand *operand, const struct choice *choice, const char *format)
{
    for (size_t i = 0; i < operand->leaf_count; i++)
        if (choice->formats[i] && strcmp(choice->formats[i], format) == 0)
            return true;
    return false;
}

/* Fewer bits are no lever where they fit so few tensors that more bits give a smaller file. */
static bool is_beaten(const struct operand *operand, const struct lever *lever)
{
    const struct levers *levers = operand->levers;

    for (const struct lever *other = levers->items; other < levers->items + levers->count; other++)
        if (other->lossy && other->size <= lever->size && other->rms_pct <= lever->rms_pct)
            return true;
    return false;
}

/* `costs` are from quantcost with these `flags`. Under q4_0, embeddings and the output matrix get
 * q8_0. Returns whether the format would save enough, if narrowing did not do so already. */
static bool quantize(struct operand *operand, const struct float_jobs *jobs,
                     const struct rows *costs, const char *flags, const char *format)
{
    const char *formats = strcmp(format, "q4_0") == 0 ? "q8_0,q4_0" : format;
    const char *filter = keep_text("quantcost%s -f keep,%s -r - | " PICK, flags, formats);
    struct choice choice = choose(operand, costs, formats, false);
    bool is_f16 = strcmp(format, "f16") == 0;
    struct lever lever = {
        .kind = "quantize",
        .detail = format,
        .lossy = true,
        .sampled = choice.sampled,
        .rms_pct = choice.rms_pct,
        .size = size_after(operand, choice.saving),
        .command = listing_through(operand, join(filter, " | ", "sumby -g format")),
    };

    if (!uses(operand, &choice, format) || !lever_is_worthwhile(operand, &lever) ||
        is_beaten(operand, &lever))
        return false;
    lever.size += is_f16 ? jobs->narrowed : 0;
    if (!lever_is_worthwhile(operand, &lever))
        return true;
    if (formats != format && uses(operand, &choice, "q8_0"))
        lever.caveat = "embeddings and the output matrix get 8 bits";
    struct rewrite rewrite = {
        .filter = filter,
        .tag = format,
        .plan = is_f16 || jobs->gguf ? plan_of(operand, &choice, filter) : NULL,
        .savings = choice.savings,
        .gguf = *flags,
        .only_gguf = !is_f16,
        .own_tool = own_quantizer(operand, format),
    };
    lever_rewrite(operand, &lever, &rewrite);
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
        quantize(operand, jobs,
                 run(rows_for(operand, is_wide_float), "quantcost --norm -f f16 -r -"), "", "f16");
    quantize(operand, jobs, costs, " --weights", jobs->gguf ? "q8_0" : "i8-row");
    quantize(operand, jobs, costs, " --weights", "q4_0");
}
