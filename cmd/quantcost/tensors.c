/* A first pass finds the largest magnitudes, where a format needs them, and a second the errors.
 * Blocks have a fixed size and are added up in order. */
#include "tensors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"
#include "cli/process.h"
#include "io/progress.h"

/* In values. A block is read with the rest of any short row at its ends. */
enum { BLOCK = 64 << 10, LONG_ROW = 16 << 10, WIDEST = 8, MOST_THREADS = 32 };

struct task {
    struct tensor *tensor;
    uint64_t first, count;
    double largest, in_rows[BLOCK / LONG_ROW + 2];
    struct outcome outcomes[FORMATS];
    bool failed;
    struct error error;
};

struct scratch {
    struct errors errors[FORMATS];
    struct strip strip;
    uint8_t bytes[(BLOCK + 2 * LONG_ROW) * WIDEST];
};

struct pass {
    struct tensor *tensor, *end;
    uint64_t next;
    bool finding_largest;
};

static bool has_long_rows(const struct tensor *tensor)
{
    return tensor->wanted[I8_ROW] && tensor->row > LONG_ROW;
}

static bool needs_largest(const struct tensor *tensor)
{
    return tensor->wanted[I8] || tensor->wanted[F8_E4M3] || has_long_rows(tensor) ||
           tensor->type->width == WIDEST;
}

static bool needs_reading(const struct tensor *tensor)
{
    bool wanted = tensor->wants_norm;

    for (enum format format = F32; format < FORMATS; format++)
        wanted |= tensor->wanted[format];
    return wanted;
}

static bool take(void *context, void *item, void *scratch, bool *more)
{
    struct pass *pass = context;
    struct task *task = item;

    (void)scratch;
    while (pass->tensor < pass->end &&
           (!needs_reading(pass->tensor) || pass->next == pass->tensor->count ||
            (pass->finding_largest && !needs_largest(pass->tensor)))) {
        pass->tensor++;
        pass->next = 0;
    }
    if (!(*more = pass->tensor < pass->end))
        return true;
    task->tensor = pass->tensor;
    task->first = pass->next;
    pass->next += task->count = MIN(BLOCK, pass->tensor->count - pass->next);
    return true;
}

/* A failure ends only the task's tensor, so it is kept in the task. */
static bool read_values(struct task *task, uint64_t first, uint64_t end, uint8_t *bytes)
{
    const struct tensor *tensor = task->tensor;
    size_t width = tensor->type->width, got;

    task->failed = !source_read(tensor->source, tensor->offset + first * width, bytes,
                                (size_t)(end - first) * width, &got);
    if (task->failed)
        task->error = *error_latest();
    progress_add(task->count * width);
    return !task->failed;
}

/* NaN wins. */
static double larger(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static bool find_largest(void *context, void *item, void *room)
{
    struct task *task = item;
    const struct tensor *tensor = task->tensor;
    uint8_t *bytes = ((struct scratch *)room)->bytes;
    uint64_t row = has_long_rows(tensor) ? tensor->row : tensor->count,
             end = task->first + task->count;

    (void)context;
    task->largest = 0;
    if (!read_values(task, task->first, end, bytes))
        return true;
    for (uint64_t at = task->first, i = 0, count; at < end; at += count, i++) {
        count = MIN(row - at % row, end - at);
        task->in_rows[i] = values_largest(
            tensor->type, bytes + (at - task->first) * tensor->type->width, (size_t)count);
        task->largest = larger(task->largest, task->in_rows[i]);
    }
    return true;
}

static bool check(struct task *task)
{
    if (task->failed && !task->tensor->failed) {
        error_restore(&task->error);
        complain(task->tensor->input->source->path);
        task->tensor->failed = true;
    }
    return !task->failed;
}

static bool merge_largest(void *context, void *item)
{
    struct task *task = item;
    struct tensor *tensor = task->tensor;

    (void)context;
    if (!check(task))
        return true;
    tensor->largest = larger(tensor->largest, task->largest);
    for (uint64_t i = 0; has_long_rows(tensor) &&
                         (task->first / tensor->row + i) * tensor->row < task->first + task->count;
         i++) {
        double *own = &tensor->largest_in_rows[task->first / tensor->row + i];

        *own = larger(*own, task->in_rows[i]);
    }
    return true;
}

/* The row that the latest value lay in. `bytes` start at the value `first`. */
struct row_finder {
    const struct tensor *tensor;
    const uint8_t *bytes;
    uint64_t first, end;
    double largest;
};

static void fill_rows(struct row_finder *rows, uint64_t at, struct strip *strip)
{
    const struct tensor *tensor = rows->tensor;

    for (size_t i = 0; i < strip->count;) {
        if (at + i >= rows->end) {
            uint64_t row = (at + i) / tensor->row, start = row * tensor->row;

            rows->end = start + tensor->row;
            rows->largest =
                has_long_rows(tensor)
                    ? tensor->largest_in_rows[row]
                    : values_largest(tensor->type,
                                     rows->bytes + (start - rows->first) * tensor->type->width,
                                     (size_t)tensor->row);
        }
        size_t end = (size_t)MIN(strip->count, rows->end - at);
        double largest = rows->largest;
#pragma omp simd
        for (size_t j = i; j < end; j++)
            strip->in_row[j] = largest;
        i = end;
    }
}

static struct outcome outcome_of(const struct errors *errors, size_t places)
{
    struct outcome outcome = {.changed = errors->changed_bits};

    for (size_t i = 0; i < places; i++) {
        outcome.squares += errors->squares[i];
        outcome.worst = MAX(outcome.worst, errors->worst[i]);
    }
    return outcome;
}

/* Only the squares of an f64 can leave the range of a double. */
static double unit_of(const struct tensor *tensor)
{
    return tensor->type->width == WIDEST && isnormal(tensor->largest)
               ? ldexp(1, -ilogb(tensor->largest))
           : tensor->type->width == WIDEST && tensor->largest < 1 ? 0x1p1000
                                                                  : 1;
}

static bool find_errors(void *context, void *item, void *room)
{
    struct task *task = item;
    struct scratch *scratch = room;
    struct strip *strip = &scratch->strip;
    const struct tensor *tensor = task->tensor;
    uint64_t row = tensor->wanted[I8_ROW] && !has_long_rows(tensor) ? tensor->row : 1,
             end = task->first + task->count;
    struct row_finder rows = {tensor, scratch->bytes, .first = task->first / row * row};
    size_t width = tensor->type->width;

    (void)context;
    if (!read_values(task, rows.first, (end + row - 1) / row * row, scratch->bytes))
        return true;
    const uint8_t *bytes = scratch->bytes + (task->first - rows.first) * width;
    task->largest = values_largest(tensor->type, bytes, (size_t)task->count);
    *strip = (struct strip){tensor->type, .nearby = task->largest, .unit = unit_of(tensor),
                            .largest = tensor->largest};
    for (enum format format = 0; format < FORMATS; format++)
        if (format == KEEP || tensor->wanted[format])
            scratch->errors[format] = (struct errors){0};
    for (uint64_t at = task->first; at < end; at += STRIP) {
        strip->bytes = bytes + (at - task->first) * width;
        strip->count = (size_t)MIN(STRIP, end - at);
        if (tensor->wanted[I8_ROW])
            fill_rows(&rows, at, strip);
        strip_measure(strip, tensor->wanted, scratch->errors);
    }
    for (enum format format = 0; format < FORMATS; format++)
        task->outcomes[format] = outcome_of(
            &scratch->errors[format],
            format == KEEP || tensor->wanted[format] ? (size_t)MIN(STRIP, task->count) : 0);
    return true;
}

static bool merge_errors(void *context, void *item)
{
    struct task *task = item;
    struct tensor *tensor = task->tensor;

    (void)context;
    if (!check(task))
        return true;
    tensor->has_specials |= !isfinite(task->largest);
    for (enum format format = 0; format < FORMATS; format++) {
        struct outcome *sum = &tensor->outcomes[format], own = task->outcomes[format];

        *sum = (struct outcome){sum->squares + own.squares, MAX(sum->worst, own.worst),
                                sum->changed || own.changed};
    }
    return true;
}

static bool prepare(struct tensor *tensor)
{
    if (!needs_reading(tensor))
        progress_add(tensor->count * tensor->type->width);
    else if (needs_largest(tensor))
        progress_expect(tensor->count * tensor->type->width);
    return !has_long_rows(tensor) || (tensor->largest_in_rows = allocate(
                                          (size_t)(tensor->count / tensor->row), sizeof(double)));
}

void tensors_measure(struct tensor *tensors, size_t count, int threads)
{
    struct pass first = {tensors, tensors + count, .finding_largest = true},
                second = {tensors, .end = tensors + count};
    struct work work = {
        .take = take,
        .run = find_largest,
        .give = merge_largest,
        .context = &first,
        .task_size = sizeof(struct task),
        .scratch_size = sizeof(struct scratch),
        .backlog = 256,
    };
    bool good = true;

    for (size_t i = 0; i < count; i++)
        good = good && (!tensors[i].type || prepare(&tensors[i]));
    good = good && workers_run(&work, MIN(threads, MOST_THREADS));
    work.run = find_errors;
    work.give = merge_errors;
    work.context = &second;
    good = good && workers_run(&work, MIN(threads, MOST_THREADS));
    if (!good)
        complain(NULL);
    for (size_t i = 0; i < count; i++) {
        tensors[i].failed |= !good;
        if (tensors[i].type)
            tensors[i].norm = sqrt(tensors[i].outcomes[KEEP].squares) / unit_of(&tensors[i]);
        free(tensors[i].largest_in_rows);
    }
}
