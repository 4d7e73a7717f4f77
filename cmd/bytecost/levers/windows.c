/* Levers for parts without a type, from the classes of their windows. Only the program that writes
 * such a file can pull them. */
#include <math.h>

#include "base/dtype.h"
#include "bytecost/entropy.h"
#include "bytecost/run/shell.h"
#include "levers.h"

/* The errors come from about this many windows, at even steps. */
enum { QUANTIZED_WINDOWS = 128 };

/* reshape names this many tensors at most, of those with a hundredth of the padding. */
enum { MOST_NAMED = 3, NAMED_ONE_IN = 100 };

#define RESHAPE_ASSUMES "assumes shapes that fill the compiler's tiles"

/* A known format fixes the layout of its parts, and a compressed stream has made them dense. */
bool has_free_layout(const struct operand *operand)
{
    for (size_t i = 0; operand->entropy && i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (leaf->role == ROLE_OPAQUE && leaf->bytes > operand->entropy->bytes / 20 &&
            strcmp(leaf->name, operand->entropy->source) == 0 &&
            (leaf->stored != leaf->bytes || file_is(leaf->file, "elf") ||
             (leaf->file && leaf->file->format->is_image)))
            return false;
    }
    return operand->entropy;
}

/* A tensor that is stored several times has as many times its bytes that are not zero. */
static uint64_t padding_of(const struct rows *tensors, size_t row)
{
    double bytes = cell_number(tensors, row, "bytes"), dense = cell_number(tensors, row, "dense");
    double zeros = bytes * cell_number(tensors, row, "zero_pct") / 100;
    double nonzero = dense * (1 - cell_number(tensors, row, "source_zero_pct") / 100);

    if (nonzero <= 0)
        return 0;
    double copies = fmax(1, floor((bytes - zeros) / nonzero + 0.25));
    return (uint64_t)fmax(0, fmin(bytes - copies * dense, zeros));
}

static void reshape_tensors(struct operand *operand)
{
    struct rows *padded = rows_create("part shape bytes dense padding");
    const char *worst = NULL, *command = NULL;
    double saving = 0;

    for (const struct leaf *leaf = operand->leaves; leaf < operand->leaves + operand->leaf_count;
         leaf++)
        for (size_t i = 0; leaf->contents && i < leaf->contents->count; i++) {
            uint64_t padding = padding_of(leaf->contents, i);

            rows_copy(padded, leaf->contents, i);
            rows_set(padded, "padding", count_cell(padding));
            /* In a compressed stream, zeros take next to nothing. */
            saving += leaf->stored == leaf->bytes ? (double)padding : 0;
            command = leaf->contents->command;
        }
    const size_t *order = rows_order(padded, "padding", true);
    for (size_t i = 0; i < MIN(padded->count, MOST_NAMED); i++) {
        size_t row = order[i];

        if (!i || cell_number(padded, row, "padding") >= saving / NAMED_ONE_IN)
            worst = join(
                worst, ", ",
                keep_text("%s (%s) takes %.1f times its values", cell_name(padded, row, "part"),
                          cell_name(padded, row, "shape"),
                          cell_number(padded, row, "bytes") / cell_number(padded, row, "dense")));
    }
    levers_add(operand, (struct lever){
                            .kind = "reshape",
                            .detail = "padded tensors",
                            .size = size_after(operand, (uint64_t)saving),
                            .command = command,
                            .caveat = join(worst, "; ", RESHAPE_ASSUMES),
                        });
}

void reshape_find(struct operand *operand)
{
    const struct entropy *entropy = operand->entropy;

    if (operand->has_found_tensors) {
        reshape_tensors(operand);
    } else if (has_free_layout(operand)) {
        size_t row = row_find(rows_index(entropy->classes, "class"), "padded");

        levers_add(
            operand,
            (struct lever){
                .kind = "reshape",
                .detail = "padded windows",
                .size = size_after(operand, cell_size(entropy->classes, row, "saving")),
                .command = keep_text("winclass -s %s", shell_path(entropy->source)),
                .caveat = "these numbers lie in slots that are mostly zeros; " RESHAPE_ASSUMES,
            });
    }
}

void densify_find(struct operand *operand)
{
    if (!has_free_layout(operand))
        return;
    const struct entropy *entropy = operand->entropy;
    const struct rows *classes = entropy->classes;
    const char *detail = NULL;
    uint64_t saving = 0;
    for (size_t i = 0; i < classes->count; i++) {
        uint64_t bytes = cell_size(classes, i, "bytes");

        if (cell_is(classes, i, "class", "descriptor") || cell_is(classes, i, "class", "zero")) {
            saving += bytes - MIN(bytes, cell_size(classes, i, "packed"));
            detail = join(detail, "+", cell(classes, i, "class"));
        }
    }
    levers_add(
        operand,
        (struct lever){
            .kind = "densify",
            .detail = detail,
            .sampled = entropy->sampled,
            .size = size_after(operand, saving),
            .command = keep_text("winclass -s %s", shell_path(entropy->source)),
            .caveat =
                "assumes that the program that writes it packs these fields as well as deflate does",
        });
}

/* A window has one scale. */
void quantize_windows(struct operand *operand)
{
    if (!has_free_layout(operand))
        return;
    const struct entropy *entropy = operand->entropy;
    const struct rows *windows = entropy->windows;
    struct rows *floats = rows_create("name offset bytes dtype phase"),
                *sample = rows_like(floats, "");
    double all = 0, tried = 0;

    for (size_t i = 0; i < windows->count; i++)
        if (cell(windows, i, "opaque") && dtype_bits(cell(windows, i, "dtype")) > 8 &&
            strchr(cell_name(windows, i, "class"), 'f')) {
            rows_copy(floats, windows, i);
            all += cell_number(windows, i, "bytes");
        }
    size_t step = entropy->sampled ? 1 + floats->count / QUANTIZED_WINDOWS : 1;
    for (size_t i = 0; i < floats->count; i += step) {
        rows_copy(sample, floats, i);
        tried += cell_number(floats, i, "bytes");
    }
    if (!floats->count)
        return;
    const struct rows *costs = run(sample, "quantcost -f i8 -r -");
    double errors = 0, converted = 0;
    uint64_t saving = 0;
    for (size_t i = 0; i < costs->count; i++) {
        uint64_t bytes = cell_size(costs, i, "bytes"), packed = cell_size(costs, i, "packed");

        if (!packed || packed >= bytes)
            continue;
        saving += (uint64_t)((double)(bytes - packed) * all / tried);
        converted += (double)packed;
        errors += (double)packed * cell_number(costs, i, "rms_pct");
    }
    levers_add(
        operand,
        (struct lever){
            .kind = "quantize",
            .detail = "i8, by window",
            .lossy = true,
            .sampled = step > 1,
            .size = size_after(operand, saving),
            .rms_pct = converted > 0 ? errors / converted : 0,
            .command = keep_text(
                "winclass %s | quantcost -r - -f keep,i8 | pickmin -g offset | sumby -g format",
                shell_path(entropy->source)),
            .caveat =
                "assumes 8 bits for each float, from a model that is quantized before it is compiled",
        });
}
