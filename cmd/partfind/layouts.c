#include "layouts.h"

#include "base/error.h"
#include "stats/dims.h"

void axes_parse(struct axes *axes, const char *shape, const char *strides, uint64_t span)
{
    struct dims lengths, steps;
    bool has_strides = dims_parse(strides, &steps);
    uint64_t row_major = 1;

    axes->count = 0;
    if (!dims_parse(shape, &lengths) || (has_strides && steps.rank != lengths.rank))
        lengths.rank = 0;
    for (size_t i = lengths.rank; i-- > 0 && axes->count < MOST_AXES;
         row_major *= lengths.sizes[i]) {
        uint64_t stride = has_strides ? steps.sizes[i] : row_major;

        if (lengths.sizes[i] > 1 && stride && stride <= LONGEST_REACH)
            axes->items[axes->count++] = (struct axis){(size_t)lengths.sizes[i], (size_t)stride};
    }
    if (!axes->count)
        axes->items[axes->count++] = (struct axis){(size_t)span, 1};
}

size_t layout_reach(const struct layout *layout, size_t count)
{
    size_t reach = 0;

    for (size_t i = 0; i < count; i++)
        reach = MAX(reach, layout->at[i]);
    return reach;
}

/* Appends the layout, unless it reaches too far or has the keys of an earlier one. */
static size_t append(struct layout *layouts, size_t count, struct layout layout, size_t key_length)
{
    for (size_t i = 0; i < 2 * key_length; i++)
        layout.at[i] = i % layout.run * layout.inner.stride + i / layout.run * layout.outer.stride;
    for (size_t i = 0; i < count; i++)
        if (memcmp(layouts[i].at, layout.at, key_length * sizeof *layout.at) == 0)
            return count;
    if (layout_reach(&layout, 2 * key_length) <= LONGEST_REACH)
        layouts[count++] = layout;
    return count;
}

size_t layouts_list(const struct axes *axes, size_t key_length, struct layout *layouts)
{
    const struct axis *first = axes->items, *end = first + axes->count;
    size_t count = 0;

    for (const struct axis *axis = first; axis < end; axis++) {
        struct axis onwards = {axis->length, axis->stride * key_length};

        count =
            append(layouts, count, (struct layout){*axis, onwards, .run = key_length}, key_length);
    }

    /* Hardware multiplies two or four neighbours at once, or all that a short axis has. A run
     * along the innermost axis may go on into the next. */
    for (const struct axis *inner = first; inner < end; inner++)
        for (const struct axis *outer = first; outer < end; outer++)
            for (size_t run = 2; outer != inner && run < key_length; run++)
                if (run == inner->length ||
                    ((run == 2 || run == 4) && (run < inner->length || inner == first)))
                    count = append(layouts, count, (struct layout){*inner, *outer, .run = run},
                                   key_length);
    return count;
}
