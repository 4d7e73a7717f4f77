/* The view is cut into tiles whose runs of neighbours are long both in the source and in row-major
 * order. Each is read, reordered in memory, and added to a spool; a read of the result finds its
 * runs there. So every byte is read and written once, whatever the strides. */
#include "gather.h"

#include <stdlib.h>

#include "io/progress.h"
#include "io/spool.h"
#include "stats/transpose.h"

enum {
    TILE_BYTES = 4 << 20,
    WINDOW_BYTES = 256 << 10, /* read at once */
    GAP_BYTES = 4 << 10,      /* reading past so many costs about as much as another call */
};

/* Strides count values. */
struct axis {
    uint64_t size, from, to;
};

struct box {
    size_t rank;
    struct axis axes[RANK_LIMIT];
};

struct gathered {
    struct source source;
    struct source *spool;
    size_t width;
    struct box view; /* without `to`; the outermost axis first */
    uint64_t tile[RANK_LIMIT];
    struct buffer starts; /* of the tiles in the spool, in row-major order of the tiles */
};

/* Copies a box from memory to memory. Its last axis is the one whose `to` is least. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by RANK_LIMIT */
static void copy_box(const struct axis *axes, size_t rank, size_t width, const uint8_t *from,
                     uint8_t *to)
{
    if (rank == 0) {
        memcpy(to, from, width);
    } else if (rank == 1 && axes[0].from == 1 && axes[0].to == 1) {
        memcpy(to, from, (size_t)axes[0].size * width);
    } else if (rank == 2 && axes[0].from == 1 && axes[1].to == 1) {
        matrix_transpose((struct matrix_view){.bytes = from,
                                              .rows = (size_t)axes[1].size,
                                              .columns = (size_t)axes[0].size,
                                              .width = width,
                                              .pitch = (size_t)axes[1].from * width},
                         to, (size_t)axes[0].to * width);
    } else {
        for (uint64_t i = 0; i < axes[0].size; i++)
            copy_box(axes + 1, rank - 1, width, from + i * axes[0].from * width,
                     to + i * axes[0].to * width);
    }
}

/* Sets `to` for values without holes, in the order of the axes. Returns their number. */
static uint64_t pack(struct box *box)
{
    uint64_t count = 1;

    for (size_t i = box->rank; i-- > 0; count *= box->axes[i].size)
        box->axes[i].to = count;
    return count;
}

/* The largest stride first. `order` gets the place that each axis had. */
static struct box in_source_order(const struct box *box, size_t order[RANK_LIMIT])
{
    struct box sorted = {.rank = box->rank};

    for (size_t i = 0, j; i < box->rank; order[j] = i++)
        for (j = i; j && box->axes[order[j - 1]].from < box->axes[i].from; j--)
            order[j] = order[j - 1];
    for (size_t i = 0; i < box->rank; i++)
        sorted.axes[i] = box->axes[order[i]];
    return sorted;
}

struct fetch {
    struct source *source;
    size_t width;
    uint8_t *window;
};

static uint64_t span_of(const struct axis *axes, size_t rank)
{
    uint64_t span = 1;

    for (size_t i = 0; i < rank; i++)
        span += (axes[i].size - 1) * axes[i].from;
    return span;
}

/* Copies a box in source order from the source to memory, as many steps of its first axis at a time
 * as are worth reading together. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by RANK_LIMIT */
static bool fetch_box(const struct fetch *fetch, struct axis *axes, size_t rank, uint64_t offset,
                      uint8_t *to)
{
    const size_t width = fetch->width;
    const struct axis first = axes[0];
    uint64_t inner = span_of(axes + 1, rank - 1), room = WINDOW_BYTES / width;
    bool near = first.from <= inner + GAP_BYTES / width;
    bool together = inner <= room && (near || rank == 1);
    uint64_t steps = !together || !near ? 1
                     : first.from       ? (room - inner) / first.from + 1
                                        : first.size;
    bool good = true;

    for (uint64_t i = 0; good && i < first.size; i += steps) {
        uint64_t at = offset + i * first.from * width;
        uint8_t *target = to + i * first.to * width;

        axes[0].size = MIN(steps, first.size - i);
        if (!together)
            good = fetch_box(fetch, axes + 1, rank - 1, at, target);
        else if ((good = source_read_all(fetch->source, at, fetch->window,
                                         (size_t)span_of(axes, rank) * width)))
            copy_box(axes, rank, width, fetch->window, target);
    }
    axes[0] = first;
    return good;
}

/* Reads a tile into `staged` in the source's order, and then reorders it into `tile`. */
static bool gather_tile(const struct fetch *fetch, struct box box, uint64_t offset, uint8_t *staged,
                        uint8_t *tile)
{
    size_t order[RANK_LIMIT], last = box.rank - 1;
    struct box sorted = in_source_order(&box, order);

    pack(&sorted);
    if (!fetch_box(fetch, sorted.axes, sorted.rank, offset, staged))
        return false;
    for (size_t i = 0; i < box.rank; i++)
        box.axes[order[i]].from = sorted.axes[i].to;

    /* The two innermost axes, of the source and of the result, make a transposition. */
    if (box.rank > 1 && order[last] != last) {
        struct axis innermost = box.axes[order[last]];

        box.axes[order[last]] = box.axes[last - 1];
        box.axes[last - 1] = innermost;
    }
    copy_box(box.axes, box.rank, fetch->width, staged, tile);
    return true;
}

/* Doubles in turn the innermost axis that is not yet whole in each of the two orders. Returns the
 * values in a tile. */
static size_t choose_tile(struct gathered *self)
{
    const struct box *view = &self->view;
    size_t order[RANK_LIMIT], count = 1;

    in_source_order(view, order);
    for (size_t i = 0; i < view->rank; i++)
        self->tile[i] = 1;
    for (size_t turn = 0; 2 * count * self->width <= TILE_BYTES; turn++) {
        size_t left = view->rank, axis;

        do
            axis = turn % 2 ? order[--left] : --left;
        while (left && self->tile[axis] == view->axes[axis].size);
        if (self->tile[axis] == view->axes[axis].size)
            break;
        count /= (size_t)self->tile[axis];
        self->tile[axis] = MIN(2 * self->tile[axis], view->axes[axis].size);
        count *= (size_t)self->tile[axis];
    }
    return count;
}

/* Moves to the next tile's corner, and returns false after the last. */
static bool next_corner(const struct gathered *self, uint64_t *corner)
{
    for (size_t i = self->view.rank; i-- > 0; corner[i] = 0)
        if ((corner[i] += self->tile[i]) < self->view.axes[i].size)
            return true;
    return false;
}

static bool gather_tiles(struct gathered *self, struct source *source, uint64_t offset)
{
    size_t size = choose_tile(self) * self->width;
    uint8_t *staged = allocate_aligned(size), *tile = allocate_aligned(size);
    struct fetch fetch = {
        .source = source, .width = self->width, .window = allocate_aligned(WINDOW_BYTES)};
    uint64_t corner[RANK_LIMIT] = {0};
    bool good = staged && tile && fetch.window;

    for (bool more = true; good && more; more = next_corner(self, corner)) {
        struct box box = self->view;
        uint64_t first = 0;

        for (size_t i = 0; i < box.rank; i++) {
            box.axes[i].size = MIN(self->tile[i], box.axes[i].size - corner[i]);
            first += corner[i] * box.axes[i].from;
        }
        size = (size_t)pack(&box) * self->width;
        good = gather_tile(&fetch, box, offset + first * self->width, staged, tile) &&
               buffer_append(&self->starts, &self->spool->size, sizeof(uint64_t)) &&
               spool_append(self->spool, tile, size);
        progress_add(size);
    }
    free(staged);
    free(tile);
    free(fetch.window);
    return good;
}

/* Where a value lies in the spool, and how many bytes follow it there in row-major order. */
static uint64_t locate(const struct gathered *self, uint64_t index, uint64_t *run)
{
    uint64_t tile = 0, tiles = 1, place = 0, places = 1;
    bool whole = true; /* in all the axes so far */

    for (size_t i = self->view.rank; i-- > 0; index /= self->view.axes[i].size) {
        uint64_t size = self->view.axes[i].size, side = self->tile[i], at = index % size;

        tile += at / side * tiles;
        tiles *= (size + side - 1) / side;
        place += at % side * places;
        places *= MIN(side, size - at / side * side);
        *run = whole ? (places - place) * self->width : *run;
        whole &= side == size;
    }
    return ((const uint64_t *)self->starts.data)[tile] + place * self->width;
}

static bool read_gathered(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct gathered *self = (struct gathered *)source;

    for (size_t done = 0, piece; done < size; done += piece) {
        uint64_t run = 0, skip = (offset + done) % self->width;
        uint64_t start = locate(self, (offset + done) / self->width, &run);

        piece = (size_t)MIN(run - skip, size - done);
        if (!source_read_all(self->spool, start + skip, (char *)bytes + done, piece))
            return false;
    }
    return true;
}

static void close_gathered(struct source *source)
{
    struct gathered *self = (struct gathered *)source;

    source_close(self->spool);
    buffer_free(&self->starts);
}

/* Without the axes of size 1, and with neighbours joined where one continues the other. */
static struct box simplify(const struct layout *layout)
{
    struct box box = {.axes = {{.size = 1}}};

    for (size_t i = 0; i < layout->shape.rank; i++) {
        struct axis axis = {.size = layout->shape.sizes[i], .from = layout->strides.sizes[i]};

        if (axis.size == 1)
            continue;
        if (box.rank && box.axes[box.rank - 1].from == axis.size * axis.from)
            axis.size *= box.axes[--box.rank].size;
        box.axes[box.rank++] = axis;
    }
    box.rank = MAX(box.rank, 1);
    return box;
}

struct source *gather(struct source *source, uint64_t offset, const struct layout *layout,
                      size_t width)
{
    static const struct source_ops ops = {.read = read_gathered, .close = close_gathered};
    struct gathered *self = source_create(&ops, sizeof *self, source->path);

    if (!self)
        return NULL;
    self->width = width;
    self->view = simplify(layout);
    self->source.seekable = true;
    self->source.size = pack(&self->view) * width;
    if ((self->spool = spool_create(TILE_BYTES)) && gather_tiles(self, source, offset))
        return &self->source;
    source_close(&self->source);
    return NULL;
}
