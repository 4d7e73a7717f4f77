/* Levers for parts without a type, from the classes of their windows. Only the program that writes
 * such a file can pull them. */
#include <math.h>

#include "bytecost/entropy.h"
#include "bytecost/run/shell.h"
#include "levers.h"

/* Of a larger source, only every eighth window is quantized. */
enum { LARGE_SOURCE = 256 << 20, SAMPLED_ONE_IN = 8 };

/* A known format fixes the layout of its parts, and a compressed stream has made them dense. */
static bool has_free_layout(const struct operand *operand)
{
    for (size_t i = 0; operand->entropy && i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (leaf->role == ROLE_OPAQUE && leaf->bytes > operand->entropy->bytes / 20 &&
            strcmp(leaf->name, operand->entropy->source) == 0 &&
            (leaf->stored != leaf->bytes ||
             (leaf->file && leaf->file->format && !file_is_model(leaf->file))))
            return false;
    }
    return operand->entropy;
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
    levers_add(operand, (struct lever){
                            .kind = "densify",
                            .detail = detail,
                            .sampled = entropy->sampled,
                            .size = size_after(operand, saving),
                            .command = keep_text("winclass -s %s", shell_path(entropy->source)),
                            .caveat = "the program that writes it must pack these fields",
                        });
}

/* A window has one scale. */
void quantize_windows(struct operand *operand)
{
    if (!has_free_layout(operand))
        return;
    const struct entropy *entropy = operand->entropy;
    struct rows *floats = rows_create("name offset bytes dtype phase");
    size_t step = entropy->bytes > LARGE_SOURCE ? SAMPLED_ONE_IN : 1;
    for (size_t i = 0; i < entropy->windows->count; i += step)
        if (cell(entropy->windows, i, "opaque") && cell(entropy->windows, i, "dtype"))
            rows_copy(floats, entropy->windows, i);
    if (!floats->count)
        return;
    const struct rows *costs = run(floats, "quantcost -f i8 -r -");
    double errors = 0, squares = 0;
    uint64_t saving = 0;
    for (size_t i = 0; i < costs->count; i++) {
        uint64_t bytes = cell_size(costs, i, "bytes"), packed = cell_size(costs, i, "packed");

        if (!packed || packed >= bytes)
            continue;
        /* One odd value can give a window any norm, so here each counts by its size. */
        saving += step * (bytes - packed);
        squares += (double)bytes;
        errors += (double)bytes * pow(cell_number(costs, i, "rms_pct"), 2);
    }
    levers_add(
        operand,
        (struct lever){
            .kind = "quantize",
            .detail = "i8, by window",
            .lossy = true,
            .sampled = step > 1,
            .size = size_after(operand, saving),
            .rms_pct = squares > 0 ? sqrt(errors / squares) : 0,
            .command = keep_text(
                "winclass %s | quantcost -r - -f keep,i8 | pickmin -g offset | sumby -g format",
                shell_path(entropy->source)),
            .caveat = "quantize the model before it is compiled into this file",
        });
}
