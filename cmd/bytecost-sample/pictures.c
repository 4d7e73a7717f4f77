/* Ten kinds of RGB image that favour different predictors and backends. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/process.h"
#include "sample.h"

struct point {
    int64_t x, y, width, height;
};

static uint64_t salt;

static uint32_t random_at(int64_t a, int64_t b, int64_t c)
{
    return (uint32_t)splitmix64(salt + ((uint64_t)a << 40) + ((uint64_t)b << 16) + (uint64_t)c);
}

static uint32_t rgb(int64_t red, int64_t green, int64_t blue)
{
    return (uint32_t)((red & 255) << 16 | (green & 255) << 8 | (blue & 255));
}

/* Lines of words in an alphabet of 26 random glyphs, 5 by 7 pixels in cells of 6 by 12. */
static bool is_ink(int64_t x, int64_t y, int64_t columns)
{
    int64_t column = x / 6, line = y / 12;

    if (x < 0 || y < 0 || x % 6 == 5 || y % 12 >= 7 || random_at(column, line, 1) % 6 == 0 ||
        column >= columns - random_at(0, line, 2) % (columns / 3 + 1))
        return false;
    return random_at(random_at(column, line, 3) % 26, y % 12, 4) >> x % 6 & 1;
}

static uint32_t gradient(struct point at)
{
    return rgb(at.x * 255 / MAX(at.width - 1, 1), at.y * 255 / MAX(at.height - 1, 1), at.x + at.y);
}

static uint32_t noise(struct point at)
{
    return random_at(at.x, at.y, 0);
}

static uint32_t repeat(struct point at)
{
    return random_at(at.x % 16, at.y % 16, 0);
}

static uint32_t solid(struct point at)
{
    (void)at;
    return rgb(40, 90, 200);
}

static uint32_t screenshot(struct point at)
{
    int64_t side = at.width / 4;

    if (at.y < 28)
        return is_ink(at.x - 12, at.y - 10, 24) && at.y < 22 ? 0xffffff : 0x2d3e50;
    if (at.x < side)
        return is_ink(at.x - 10, at.y - 40, side / 9) && at.y / 12 % 2 ? 0x30343a : 0xe8eaed;
    if (at.y > at.height - 48 && at.y < at.height - 20 && (at.x - side) % 120 > 24)
        return 0x1a73e8;
    return is_ink(at.x - side - 16, at.y - 48, side / 3) && at.y < at.height / 2 ? 0x202124
                                                                                 : 0xffffff;
}

static uint32_t blob(struct point at)
{
    int64_t dx = (2 * at.x - at.width) * 256 / at.width,
            dy = (2 * at.y - at.height) * 256 / at.height;
    int64_t light = MAX(255 - (dx * dx + dy * dy) / 200, 0);

    return rgb(30 + light * 7 / 8, 20 + light * light / 400, 90 - light / 4);
}

static uint32_t blocks(struct point at)
{
    return random_at(at.x / 12, at.y / 8, 0);
}

static uint32_t document(struct point at)
{
    return at.y < at.height - 20 && is_ink(at.x - 16, at.y - 20, MAX(at.width - 32, 0) / 6)
               ? 0x181818
               : 0xfcfcf8;
}

static int64_t wave(int64_t position, int64_t period)
{
    int64_t phase = position % period;

    return 4 * 127 * phase * (period - phase) / (period * period);
}

static uint32_t plaid(struct point at)
{
    return rgb(wave(at.x, 37) + wave(at.y, 53), wave(at.x, 23) * wave(at.y, 29) / 64,
               wave(at.x + at.y, 71) + wave(at.y, 17));
}

static uint32_t poster(struct point at)
{
    uint32_t color = at.y < at.height * 2 / 3 ? 0xf2d398 : 0x355c7d;

    for (int disc = 0; disc < 7; disc++) {
        int64_t dx = at.x - random_at(disc, 0, 0) % at.width,
                dy = at.y - random_at(disc, 1, 0) % at.height;
        int64_t radius = at.height / 10 + random_at(disc, 2, 0) % (at.height / 5 + 1);

        if (dx * dx + dy * dy < radius * radius)
            color = random_at(disc, 3, 0);
    }
    return color;
}

/* In the order of PICTURE_NAMES. */
static const struct {
    uint32_t (*pixel)(struct point at);
    int width, height;
} kinds[] = {
    {gradient, 320, 240},   {noise, 256, 256},  {repeat, 256, 256}, {solid, 256, 256},
    {screenshot, 640, 400}, {blob, 224, 160},   {blocks, 192, 128}, {document, 200, 280},
    {plaid, 192, 192},      {poster, 208, 144},
};

bool picture_write(int kind, int width, int height, uint64_t seed)
{
    struct point at = {0, 0, width ? width : kinds[kind].width,
                       width ? height : kinds[kind].height};

    salt = splitmix64(seed);
    printf("P6\n%d %d\n255\n", (int)at.width, (int)at.height);
    for (at.y = 0; at.y < at.height && output_check(); at.y++)
        for (at.x = 0; at.x < at.width; at.x++) {
            uint32_t color = kinds[kind].pixel(at);

            for (int shift = 16; shift >= 0; shift -= 8)
                putchar_unlocked((int)(color >> shift & 255));
        }
    return output_check();
}
