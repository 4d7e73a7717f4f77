/* The squarified layout of Bruls, Huizing and van Wijk. */
#include "treemap.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/label.h"
#include "shapes.h"

#define PIECE_ENDS "./: "
#define WORD_ENDS PIECE_ENDS "_-"

/* In pixels. Nodes under the least area are drawn as one, which bounds the size of the file. */
enum { HEIGHT = 480, BAND = 17, BORDER = 2, LEAST_AREA = 200, TIP_LETTERS = 100 };

enum { SHOWN_SIZE = 1024, LEAST_LETTERS = 4 };

struct node {
    size_t number, parent; /* the root is its own parent */
    double sum;
    size_t first, children; /* once the nodes are sorted; by number */
};

struct box {
    double x, y, width, height;
};

struct drawing {
    const struct treemap *map;
    const struct node *sorted; /* by parent, the largest first */
    struct axis unit;
};

static struct node *node_at(const struct treemap *map, size_t number)
{
    return (struct node *)map->nodes.data + number;
}

static bool add_to_child(struct treemap *map, size_t *node, const char *label, double area)
{
    size_t known = map->keys.count, parent = *node;

    map->key.size = 0;
    if (!buffer_append(&map->key, &parent, sizeof parent) ||
        !buffer_append(&map->key, label, strlen(label) + 1) ||
        !intern(&map->keys, map->key.data, map->key.size, node) ||
        (*node == known &&
         !buffer_append(&map->nodes, &(struct node){known, .parent = parent}, sizeof(struct node))))
        return false;
    node_at(map, *node)->sum += area;
    return true;
}

/* A level is skipped where its cell is missing, or repeats the one above. */
static bool add_row(struct treemap *map, const struct table *table, double area)
{
    const char *above = "";
    size_t node = 0;

    if (!add_to_child(map, &node, "", area))
        return false;
    for (size_t i = 0; i < map->groups.count; i++) {
        const char *cell = table->row.items[table_column(table, map->groups.items[i])];
        bool missing = !*cell || strcmp(cell, "NA") == 0, last = i + 1 == map->groups.count;

        if (missing ? !last || node : strcmp(cell, above) == 0)
            continue;
        if (!add_to_child(map, &node, above = missing ? "NA" : cell, area))
            return false;
    }
    return true;
}

bool treemap_read(void *context, struct table *table, bool first)
{
    struct treemap *map = context;
    struct number area;

    if (first && !map->area)
        map->area = table_column(table, "stored") >= 0 ? "stored" : "bytes";
    int column = table_column(table, map->area);
    if (column < 0)
        return fail("has no column stored or bytes; -y names the area");
    while (table_next(table)) {
        if (!table_number(table, column, &area))
            return false;
        if (area.value < 0 || area.value > 1e100)
            return fail("line %" PRIu64 ", column %s: an area cannot be %g", table->line, map->area,
                        area.value);
        if (area.value > 0 && !add_row(map, table, area.value))
            return false;
    }
    return !table->failed;
}

static int by_parent_and_sum(const void *first, const void *second)
{
    const struct node *a = first, *b = second;

    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    return a->sum != b->sum        ? (a->sum < b->sum) - (a->sum > b->sum)
           : a->number < b->number ? -1
                                   : 1;
}

static bool fits(const char *text, int letters)
{
    return label_width(text, INT_MAX, LABEL_XML) <= letters;
}

/* Shortens a label between its words, and returns NULL if too little would be left. Tensors differ
 * in their last pieces, of which two must stay. A file whose own name is too long keeps its start.
 */
static const char *shorten(const char *label, int letters, char shown[static SHOWN_SIZE])
{
    const char *slash = strrchr(label, '/'), *own = slash ? slash + 1 : label;

    if (fits(label, letters))
        return label;
    for (const char *at = label; *label != '(' && *at;) {
        at += strcspn(at, PIECE_ENDS);
        at += strspn(at, PIECE_ENDS);
        if (at > own && (slash || !strpbrk(at, PIECE_ENDS)))
            break;
        if (*at && snprintf(shown, SHOWN_SIZE, "..%s", at) < SHOWN_SIZE && fits(shown, letters))
            return shown;
    }
    if (*label == '(' || (!slash && strchr(own, '.') != strrchr(own, '.')))
        return NULL;
    for (int length = (int)MIN(strlen(own), SHOWN_SIZE - sizeof ".."); length >= LEAST_LETTERS;
         length--)
        if (own[length] && strchr(WORD_ENDS, own[length]) && !strchr(WORD_ENDS, own[length - 1]) &&
            snprintf(shown, SHOWN_SIZE, "%.*s..", length, own) && fits(shown, letters))
            return shown;
    return NULL;
}

static void put_node(const struct drawing *drawing, const char *label, double sum, struct box box,
                     size_t color, bool is_group)
{
    int letters = (int)((box.width - 8) / LETTER);
    char size[TICK_SIZE], figure[2 * TICK_SIZE], room[SHOWN_SIZE];

    snprintf(figure, sizeof figure, " %s, %.1f%%", axis_value(&drawing->unit, sum, size),
             100 * sum / node_at(drawing->map, 0)->sum);
    printf(
        "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" fill-opacity=\".3\" stroke=\"#ffffff\"><title>",
        box.x, box.y, box.width, box.height, svg_colors[color]);
    label_write(label, TIP_LETTERS, LABEL_XML);
    printf(":%s</title></rect>\n", figure);
    const char *shown = shorten(label, letters - is_group * letters / 8, room);
    if (!shown || box.height < BAND)
        return;
    bool one_line = label_width(label, TIP_LETTERS, LABEL_XML) + (int)strlen(figure) <= letters;
    svg_text(box.x + 4, box.y + 13, is_group ? "font-weight=\"bold\"" : "", shown, letters,
             one_line ? figure : "");
    if (!one_line && !is_group && box.height >= 2 * BAND && (int)strlen(size) <= letters)
        svg_text(box.x + 4, box.y + 28, "", (int)strlen(figure) <= letters ? figure + 1 : size,
                 letters, "");
}

static void put_children(const struct drawing *drawing, const struct node *parent, struct box box,
                         size_t color);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_TREE_LEVELS */
static void put_child(const struct drawing *drawing, size_t number, struct box box, size_t color)
{
    const struct node *node = node_at(drawing->map, number);
    bool opens = node->children && box.width > 3 * BAND && box.height > 2 * BAND;

    put_node(drawing, (const char *)interned(&drawing->map->keys, number).bytes + sizeof number,
             node->sum, box, color, opens);
    if (opens)
        put_children(drawing, node,
                     (struct box){box.x + BORDER, box.y + BAND, box.width - 2 * BORDER,
                                  box.height - BAND - BORDER},
                     color);
}

/* How far from square the worst rectangle of a strip is, given areas and the strip's length. */
static double oblongness(double largest, double least, double sum, double length)
{
    return fmax(length * length * largest / (sum * sum), sum * sum / (length * length * least));
}

/* Takes a stretch off the longer side of a box. */
static struct box cut_off(struct box *box, double area, bool across)
{
    struct box cut = *box;

    if (across) {
        box->x += cut.width = fmin(area / box->height, box->width);
        box->width -= cut.width;
    } else {
        box->y += cut.height = fmin(area / box->width, box->height);
        box->height -= cut.height;
    }
    return cut;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_TREE_LEVELS */
static void put_children(const struct drawing *drawing, const struct node *parent, struct box box,
                         size_t color)
{
    const struct node *children = drawing->sorted + parent->first;
    double scale = box.width * box.height / parent->sum, left = parent->sum;
    size_t count = 0, done = 0;
    char label[48];

    while (count < parent->children && children[count].sum * scale >= LEAST_AREA)
        count++;
    if (!count && parent->number)
        return;
    while (done < count) {
        bool wide = box.width >= box.height;
        double length = fmin(box.width, box.height), largest = children[done].sum * scale,
               sum = largest;
        size_t end = done + 1;

        for (double next; end < count; sum += next, end++) {
            next = children[end].sum * scale;
            if (oblongness(largest, next, sum + next, length) >
                oblongness(largest, children[end - 1].sum * scale, sum, length))
                break;
        }
        for (struct box strip = cut_off(&box, sum, wide); done < end; done++) {
            put_child(drawing, children[done].number,
                      cut_off(&strip, children[done].sum * scale, !wide),
                      parent->number ? color : done % (MOST_SERIES - 1));
            left -= children[done].sum;
        }
    }
    snprintf(label, sizeof label, "(%zu more)", parent->children - count);
    if (count < parent->children && box.width * box.height >= 1)
        put_node(drawing, label, left, box, parent->number ? color : MOST_SERIES - 1, false);
}

bool treemap_draw(struct treemap *map)
{
    size_t count = map->keys.count ? map->keys.count - 1 : 0;
    int top = map->title ? EDGE + LINE : 0;

    if (!count)
        return fail("there is nothing to draw: no row has an area");
    struct node *sorted = allocate(count, sizeof *sorted);
    if (!sorted)
        return false;
    memcpy(sorted, node_at(map, 1), count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_parent_and_sum);
    while (count--) {
        node_at(map, sorted[count].parent)->first = count;
        node_at(map, sorted[count].parent)->children++;
    }
    svg_begin(top + HEIGHT, map->title, 4);
    put_children(&(struct drawing){map, sorted, axis_make("", map->area, 0, 1 << 20, 1, false)},
                 node_at(map, 0), (struct box){0, top, WIDTH, HEIGHT}, 0);
    free(sorted);
    return svg_end();
}

void treemap_free(struct treemap *map)
{
    intern_free(&map->keys);
    buffer_free(&map->nodes);
    buffer_free(&map->key);
}
