/* Rather than transform every earlier tile, the search turns this one back by each transform. */
#include "search.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/machine.h"

/* Samples between looks at the sum, to give up on a hopeless tile. */
enum { RUN = 128 };

struct shortlist {
    struct choice *choices;
    uint64_t distances[SHORTLIST_LIMIT];
    size_t count, capacity;
};

void search_prepare(struct tile *tile)
{
    for (size_t base = 0; base < BASES; base++)
        tile->hashes[base] = hash_bytes(tile->values[base], tile_samples(tile) * sizeof(uint16_t));
}

/* The shorter way round the modulus, which is 0 for 65536. */
KERNEL_BODY uint16_t gap(uint16_t a, uint16_t b, uint16_t modulus)
{
    uint16_t high = a > b ? a : b, low = a > b ? b : a;
    uint16_t direct = (uint16_t)(high - low), around = (uint16_t)(modulus - direct);

    return direct < around ? direct : around;
}

/* A run of gaps of up to 256 sums within 16 bits, which doubles the samples in a vector. */
KERNEL_BODY uint32_t run_distance(const uint16_t *a, const uint16_t *b, uint16_t modulus)
{
    uint32_t sum = 0;
    uint16_t short_sum = 0;

    if (modulus && modulus <= 512) {
        for (size_t i = 0; i < RUN; i++)
            short_sum = (uint16_t)(short_sum + gap(a[i], b[i], modulus));
        return short_sum;
    }
    for (size_t i = 0; i < RUN; i++)
        sum += gap(a[i], b[i], modulus);
    return sum;
}

/* The summed difference, or anything from `limit` up if it comes to that. */
KERNEL_BODY uint64_t distance(const uint16_t *a, const uint16_t *b, size_t count, uint16_t modulus,
                              uint64_t limit)
{
    uint64_t total = 0;
    size_t done = 0;

    for (; done + RUN <= count && total < limit; done += RUN)
        total += run_distance(a + done, b + done, modulus);
    for (; done < count && total < limit; done++)
        total += gap(a[done], b[done], modulus);
    return total;
}

FOR_AVX2 static uint64_t distance_avx2(const uint16_t *a, const uint16_t *b, size_t count,
                                       uint16_t modulus, uint64_t limit)
{
    return distance(a, b, count, modulus, limit);
}

static struct choice choice_of(const struct search *search, uint64_t index, unsigned base,
                               unsigned transform)
{
    unsigned mode = (transform || !search->refs ? TILE_GEOM : TILE_REF) + base;

    return (struct choice){(uint8_t)mode, (uint8_t)transform, (uint32_t)index};
}

/* Of several exact repeats it takes the one whose index has the most trailing zeros. That one stays
 * the same for many tiles in a row, and so its selector repeats too. */
static bool find_repeat(const struct search *search, uint64_t index, unsigned base,
                        unsigned transform, const uint16_t *turned, struct choice *choice)
{
    const struct tile *tile = ring_at(search->ring, index);
    size_t size = tile_samples(tile) * sizeof *turned;
    uint64_t hash = hash_bytes(turned, size);
    int most_zeros = -1;

    for (uint64_t other = index - MIN(index, search->reach); other < index; other++) {
        const struct tile *earlier = ring_at(search->ring, other);
        int zeros = other ? __builtin_ctzll(other) : 64;

        if (earlier->hashes[base] == hash && zeros > most_zeros &&
            tile_fits(earlier, transform, tile) &&
            memcmp(earlier->values[base], turned, size) == 0) {
            most_zeros = zeros;
            *choice = choice_of(search, other, base, transform);
        }
    }
    return most_zeros >= 0;
}

static void shortlist_insert(struct shortlist *list, struct choice choice, uint64_t distance)
{
    size_t at = MIN(list->count, list->capacity - 1);

    for (; at > 0 && list->distances[at - 1] > distance; at--) {
        list->choices[at] = list->choices[at - 1];
        list->distances[at] = list->distances[at - 1];
    }
    list->choices[at] = choice;
    list->distances[at] = distance;
    list->count = MIN(list->count + 1, list->capacity);
}

static void rank(const struct search *search, uint64_t index, unsigned base, unsigned transform,
                 const uint16_t *turned, struct shortlist *list)
{
    const struct tile *tile = ring_at(search->ring, index);
    uint16_t modulus = (uint16_t)(search->maxval + 1);
    bool avx2 = machine_has_avx2();

    for (uint64_t other = index; other-- > index - MIN(index, search->reach);) {
        const struct tile *earlier = ring_at(search->ring, other);
        uint64_t limit =
            list->count < list->capacity ? UINT64_MAX : list->distances[list->count - 1];

        if (!tile_fits(earlier, transform, tile))
            continue;
        uint64_t found =
            avx2 ? distance_avx2(earlier->values[base], turned, tile_samples(tile), modulus, limit)
                 : distance(earlier->values[base], turned, tile_samples(tile), modulus, limit);
        /* Equally distant candidates are nearly always copies of one another. */
        bool twin = false;
        for (size_t i = 0; found < limit && i < list->count; i++)
            twin |= list->distances[i] == found &&
                    ring_at(search->ring, list->choices[i].index)->hashes[base] ==
                        earlier->hashes[base];
        if (found < limit && !twin)
            shortlist_insert(list, choice_of(search, other, base, transform), found);
    }
}

bool search_tile(const struct search *search, uint64_t index, struct choice *choices, size_t *count)
{
    const struct tile *tile = ring_at(search->ring, index);
    size_t samples = tile_samples(tile),
           forms = (search->geoms ? TRANSFORMS : search->refs) * (size_t)BASES;
    struct shortlist list = {choices, .capacity = search->shortlist};
    uint16_t *turned = allocate(forms * samples, sizeof *turned);
    bool repeated = false;

    if (!turned)
        return false;
    /* A selector has 32 bits. */
    forms = index > UINT32_MAX ? 0 : forms;
    for (unsigned form = 0; form < forms && !repeated; form++) {
        tile_transform(tile, form % BASES, transform_inverse(form / BASES),
                       turned + form * samples);
        repeated = find_repeat(search, index, form % BASES, form / BASES, turned + form * samples,
                               choices);
    }
    for (unsigned form = 0; form < forms && !repeated; form++)
        rank(search, index, form % BASES, form / BASES, turned + form * samples, &list);
    *count = repeated ? 1 : list.count;
    free(turned);
    return true;
}
