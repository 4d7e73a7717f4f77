#include "results.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/row.h"

static struct buffer waiting;
static struct result next; /* what is known of the row that has not been added yet */

static void print(const struct result *result)
{
    uint64_t duplicate = result->copy_of ? result->extent.bytes : result->duplicate;
    char hash[2 * sizeof result->hash + 1];

    for (size_t i = 0; i < sizeof result->hash; i++)
        sprintf(hash + 2 * i, "%02x", result->hash.digest[i]);
    extent_begin_row(&result->extent);
    row_count(duplicate);
    row_percent(duplicate, result->extent.bytes);
    row_text(hash);
    row_text(result->copy_of);
    if (result->transposed)
        row_text(result->transposed);
    row_end();
    free(result->copy_of);
}

bool results_add(struct result result)
{
    result.judged = next.judged;
    result.duplicate = next.duplicate;
    next = (struct result){0};
    if (buffer_append(&waiting, &result, sizeof result))
        return true;
    free(result.copy_of);
    return false;
}

void results_judge(uint64_t bytes, bool duplicate)
{
    struct result *results = waiting.data;
    size_t count = waiting.size / sizeof *results, done = 0;

    for (; done < count; done++) {
        struct result *result = &results[done];
        uint64_t own = MIN(bytes, result->extent.bytes - result->judged);

        result->judged += own;
        result->duplicate += duplicate ? own : 0;
        bytes -= own;
        if (result->judged < result->extent.bytes)
            break;
        print(result);
    }
    next.judged += bytes;
    next.duplicate += duplicate ? bytes : 0;
    waiting.size = (count - done) * sizeof *results;
    if (done)
        memmove(results, results + done, waiting.size);
}

void results_end(void)
{
    results_judge(0, false);
    for (struct result *left = waiting.data; waiting.size; waiting.size -= sizeof *left)
        free(left++->copy_of);
    next = (struct result){0};
}
