#include "wpk/unpack/kept.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/search.h"
#include "io/file.h"
#include "io/spool.h"

enum { PAGE = 64 << 10, MEMORY_PAGES = KEPT_MEMORY / PAGE };

/* To look for segments to drop takes as long as there are segments, so that waits for this share of
 * their number to pass. */
enum { SWEEP_SHARE = 64 };

struct kept_segment {
    uint64_t offset, last_use;
    size_t size;
    uint32_t pages[SEGMENT_LIMIT / PAGE];
};

struct kept {
    pthread_mutex_t lock; /* guards `segments` */
    struct buffer segments;
    size_t passed; /* segments since the last sweep */

    uint32_t page_count;
    struct buffer free_pages[2]; /* their numbers: those in memory, and those in the file */
    uint8_t *memory[MEMORY_PAGES];
    int fd;
};

struct kept *kept_create(void)
{
    struct kept *kept = allocate(1, sizeof *kept);

    if (kept)
        *kept = (struct kept){.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    return kept;
}

void kept_free(struct kept *kept)
{
    if (!kept)
        return;
    for (size_t i = 0; i < MEMORY_PAGES; i++)
        free(kept->memory[i]);
    if (kept->fd >= 0)
        close(kept->fd);
    buffer_free(&kept->segments);
    buffer_free(&kept->free_pages[false]);
    buffer_free(&kept->free_pages[true]);
    free(kept);
}

static size_t segments_kept(const struct kept *kept)
{
    return kept->segments.size / sizeof(struct kept_segment);
}

static uint64_t place_in_file(uint32_t page)
{
    return (uint64_t)(page - MEMORY_PAGES) * PAGE;
}

static uint32_t take_page(struct kept *kept)
{
    struct buffer *list = &kept->free_pages[!kept->free_pages[false].size];

    if (!list->size)
        return kept->page_count++;
    list->size -= sizeof(uint32_t);
    return ((uint32_t *)list->data)[list->size / sizeof(uint32_t)];
}

static bool write_page(struct kept *kept, uint32_t page, struct span bytes)
{
    if (page >= MEMORY_PAGES)
        return temporary_write(&kept->fd, place_in_file(page), bytes);
    if (!kept->memory[page] && !(kept->memory[page] = allocate_aligned(PAGE)))
        return false;
    memcpy(kept->memory[page], bytes.bytes, bytes.size);
    return true;
}

static bool keep(struct kept *kept, const struct segment *segment, const uint8_t *bytes)
{
    struct kept_segment entry = {
        .offset = segment->offset, .last_use = segment->last_use, .size = segment->size};

    for (size_t at = 0; at < entry.size; at += PAGE)
        if (!write_page(kept, entry.pages[at / PAGE] = take_page(kept),
                        (struct span){bytes + at, MIN(PAGE, entry.size - at)}))
            return false;
    pthread_mutex_lock(&kept->lock);
    bool good = buffer_append(&kept->segments, &entry, sizeof entry);
    pthread_mutex_unlock(&kept->lock);
    return good;
}

/* Drops the segments whose last use is at `offset` or before. */
static bool sweep(struct kept *kept, uint64_t offset)
{
    struct kept_segment *segments = kept->segments.data;
    size_t left = 0;
    bool good = true;

    pthread_mutex_lock(&kept->lock);
    for (size_t i = 0; i < segments_kept(kept); i++) {
        const uint32_t *page = segments[i].pages;

        if (segments[i].last_use > offset)
            segments[left++] = segments[i];
        else
            for (size_t at = 0; good && at < segments[i].size; at += PAGE, page++)
                good = buffer_append(&kept->free_pages[*page >= MEMORY_PAGES], page, sizeof *page);
    }
    kept->segments.size = left * sizeof *segments;
    pthread_mutex_unlock(&kept->lock);
    kept->passed = 0;
    return good;
}

bool kept_pass(struct kept *kept, const struct segment *segment, const uint8_t *bytes)
{
    return (++kept->passed < segments_kept(kept) / SWEEP_SHARE || sweep(kept, segment->offset)) &&
           (segment->last_use == segment->offset || keep(kept, segment, bytes));
}

/* Finds the page with this byte, and lowers `size` to what follows in it. Until `user` has passed,
 * that page stays as it is. */
static bool find_page(struct kept *kept, uint64_t user, uint64_t offset, uint32_t *page, size_t *at,
                      size_t *size)
{
    pthread_mutex_lock(&kept->lock);
    const struct kept_segment *segments = kept->segments.data;
    size_t next = count_up_to(offset, segments, segments_kept(kept), sizeof *segments);
    const struct kept_segment *segment = next ? &segments[next - 1] : NULL;
    bool found = segment && offset - segment->offset < segment->size && segment->last_use >= user;
    if (found) {
        size_t within = (size_t)(offset - segment->offset);

        *page = segment->pages[within / PAGE];
        *at = within % PAGE;
        *size = MIN(*size, MIN(PAGE - *at, segment->size - within));
    }
    pthread_mutex_unlock(&kept->lock);
    return found || fail_damaged("it refers to a segment after that one's last use");
}

bool kept_read(struct kept *kept, uint64_t user, uint64_t offset, uint8_t *bytes, size_t size)
{
    for (size_t done = 0, at, piece; done < size; done += piece) {
        uint32_t page;

        piece = size - done;
        if (!find_page(kept, user, offset + done, &page, &at, &piece))
            return false;
        if (page < MEMORY_PAGES)
            memcpy(bytes + done, kept->memory[page] + at, piece);
        else if (!read_fully(kept->fd, place_in_file(page) + at, bytes + done, piece))
            return false;
    }
    return true;
}
