/* The ancillary PNG chunks that change how a picture looks. We keep only the samples, so each such
 * chunk gets a notice, unless it says what a viewer assumes anyway: sRGB, upright, square pixels.
 */
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/formats.h"

static bool is_animated(struct span data)
{
    return data.size >= 4;
}

/* In hundred-thousandths, as are the chromaticities. */
static bool is_near(struct span data, size_t place, long usual)
{
    return data.size < 4 * place + 4 ||
           labs((long)load_be(data.bytes + 4 * place, 4) - usual) <= 1000;
}

static bool has_other_gamma(struct span data)
{
    return !is_near(data, 0, 45455);
}

static bool has_other_primaries(struct span data)
{
    static const long srgb[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};

    for (size_t i = 0; i < LENGTH(srgb); i++)
        if (!is_near(data, i, srgb[i]))
            return true;
    return false;
}

/* A profile starts with its name. */
static bool has_other_profile(struct span data)
{
    return !span_starts_with(data, "sRGB", 4);
}

static bool has_other_code_points(struct span data)
{
    return !span_starts_with(data, "\1\15\0\1", 4);
}

static bool has_oblong_pixels(struct span data)
{
    uint64_t across = data.size < 8 ? 0 : load_be(data.bytes, 4);
    uint64_t down = data.size < 8 ? 0 : load_be(data.bytes + 4, 4);

    return 100 * MAX(across, down) > 101 * MIN(across, down);
}

/* Exif is a TIFF header, and a directory of 12-byte entries: a tag, a type, a count and a value. */
static bool is_turned(struct span data)
{
    enum { ORIENTATION = 0x112, ENTRY = 12 };
    uint64_t (*load)(const void *, size_t) = span_starts_with(data, "MM", 2) ? load_be : load_le;
    uint64_t at = data.size < 8 ? data.size : load(data.bytes + 4, 4);
    uint64_t count = at + 2 <= data.size ? load(data.bytes + at, 2) : 0;

    for (at += 2; count && at + ENTRY <= data.size; count--, at += ENTRY)
        if (load(data.bytes + at, 2) == ORIENTATION)
            return load(data.bytes + at + 8, 2) > 1;
    return false;
}

void png_inspect_chunk(struct image *image, uint32_t type, struct span data)
{
    static const struct {
        char type[5];
        bool (*matters)(struct span data);
        const char *notice;
    } chunks[] = {
        {"acTL", is_animated,
         "is an animated PNG; only its default image is read, and not its frames"},
        {"gAMA", has_other_gamma,
         "its gamma (gAMA) is left out, so the samples may look lighter or darker"},
        {"cHRM", has_other_primaries,
         "its primaries (cHRM) are left out, so the colours may shift"},
        {"iCCP", has_other_profile,
         "its colour profile (iCCP) is left out, so the colours may shift"},
        {"cICP", has_other_code_points,
         "its colour space (cICP) is left out, so the colours may shift"},
        {"pHYs", has_oblong_pixels, "its pixels are not square (pHYs), and that is left out"},
        {"eXIf", is_turned,
         "its Exif orientation is left out, so the picture will be turned or flipped"},
    };

    for (size_t i = 0; i < LENGTH(chunks); i++)
        if (load_be(chunks[i].type, 4) == type && chunks[i].matters(data))
            image_notice(image, chunks[i].notice);
}
