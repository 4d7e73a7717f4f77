/* PBM, PGM and PPM in their plain (P1 to P3) and binary (P4 to P6) forms, and PAM (P7). */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "image/formats.h"

/* A comment runs to the end of its line and counts as that line end. */
static int next_character(struct reader *reader)
{
    int character = reader_byte(reader);

    if (character == '#')
        while (character >= 0 && character != '\n' && character != '\r')
            character = reader_byte(reader);
    return character;
}

static int next_visible(struct reader *reader)
{
    int character;

    do
        character = next_character(reader);
    while (isspace(character));
    return character;
}

static bool unexpected(const struct reader *reader, int character, const char *what)
{
    if (character >= 0)
        return fail_as(ERROR_DAMAGE, "is damaged Netpbm: byte 0x%02x stands in place of %s",
                       (unsigned)character, what);
    return !reader->failed && fail("the image is truncated before %s", what);
}

/* Leaves the reader at the whitespace or the comment that ends the number. */
static bool read_number(struct reader *reader, const char *what, uint32_t *number)
{
    int character = next_visible(reader);

    if (!isdigit(character))
        return unexpected(reader, character, what);
    uint64_t value = (unsigned)(character - '0');
    while (isdigit(character = reader_peek(reader))) {
        value = MIN(10 * value + (unsigned)(character - '0'), UINT32_MAX);
        reader_byte(reader);
    }
    *number = (uint32_t)value;
    return character < 0
               ? !reader->failed
               : isspace(character) || character == '#' || unexpected(reader, character, what);
}

/* One whitespace byte ends the header, and what follows may be a sample. By the specification the
 * line end of a comment is not that byte, though for libnetpbm it is; both are read. */
static void end_header(struct reader *reader, uint64_t raster)
{
    bool comment = reader_peek(reader) == '#';

    while (reader_peek(reader) == '#' && reader_left(reader) > raster)
        next_character(reader);
    if (!comment || (isspace(reader_peek(reader)) && reader_left(reader) > raster))
        reader_byte(reader);
}

static bool read_plain_row(struct image *image, uint16_t *samples)
{
    for (size_t i = 0; i < shape_row_samples(&image->shape); i++) {
        uint32_t sample = 0;

        if (!read_number(image->reader, "a sample", &sample))
            return false;
        if (sample > image->shape.maxval)
            return fail("a sample is larger than the maxval, %u", image->shape.maxval);
        samples[i] = (uint16_t)sample;
    }
    return true;
}

/* PBM alone has 1 for black. Its bits are inverted, so that the picture stays the same. */
static bool read_plain_bits(struct image *image, uint16_t *samples)
{
    for (size_t x = 0; x < image->shape.width; x++) {
        int character = next_visible(image->reader);

        if (character != '0' && character != '1')
            return unexpected(image->reader, character, "a bit");
        samples[x] = character == '0';
    }
    return true;
}

static bool read_packed_bits(struct image *image, uint16_t *samples)
{
    int byte = 0;

    for (size_t x = 0; x < image->shape.width; x++) {
        if (x % 8 == 0 && (byte = reader_byte(image->reader)) < 0)
            return unexpected(image->reader, byte, "its end");
        samples[x] = !(byte >> (7 - x % 8) & 1);
    }
    return true;
}

/* The depth alone says what our channels mean. */
static bool is_usual_type(const char *type, uint32_t depth)
{
    static const char *const usual[][2] = {{"GRAYSCALE", "BLACKANDWHITE"},
                                           {"GRAYSCALE_ALPHA", "BLACKANDWHITE_ALPHA"},
                                           {"RGB", "RGB"},
                                           {"RGB_ALPHA", "RGB_ALPHA"}};

    return !*type || depth < 1 || depth > MOST_CHANNELS || strcmp(type, usual[depth - 1][0]) == 0 ||
           strcmp(type, usual[depth - 1][1]) == 0;
}

static bool read_pam_header(struct image *image)
{
    struct reader *reader = image->reader;
    struct shape *shape = &image->shape;
    char type[32] = "";
    static const char *const keys[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint32_t *fields[] = {&shape->width, &shape->height, &shape->channels, &shape->maxval};

    for (;;) {
        int character = next_visible(reader);
        char word[16] = "";
        size_t key = 0;

        for (size_t i = 0; i + 1 < sizeof word && isgraph(character);
             character = reader_byte(reader))
            word[i++] = (char)character;
        while (key < LENGTH(keys) && strcmp(word, keys[key]) != 0)
            key++;
        if (key < LENGTH(keys)) {
            if (!read_number(reader, keys[key], fields[key]))
                return false;
            continue;
        }
        bool last = strcmp(word, "ENDHDR") == 0;
        if (!last && strcmp(word, "TUPLTYPE") != 0)
            return *word
                       ? fail_as(ERROR_DAMAGE, "is damaged PAM: its header has the word '%s'", word)
                       : unexpected(reader, character, "ENDHDR");
        for (size_t used = strlen(type); character >= 0 && character != '\n';)
            if (isgraph(character = reader_byte(reader)) && !last && used + 1 < sizeof type)
                type[used++] = (char)character;
        if (last && !is_usual_type(type, shape->channels))
            image_notice(image, "its TUPLTYPE is left out; by their number, the channels are taken "
                                "for grey or RGB, and alpha");
        if (last)
            return !reader->failed;
    }
}

/* Leaves the reader at the next image, if the stream has one. */
static bool finish(struct image *image)
{
    struct reader *reader = image->reader;

    while (isspace(reader_peek(reader)) || reader_peek(reader) == '#')
        next_character(reader);
    if (reader_peek(reader) >= 0 && reader_peek(reader) != 'P')
        return fail("has more bytes than its header describes");
    return !reader->failed;
}

/* Anything may follow a plain bitmap, after whitespace. */
static bool finish_plain_bits(struct image *image)
{
    bool spaced = isspace(reader_peek(image->reader));
    struct span ignored;

    if (finish(image) && (reader_peek(image->reader) < 0 || netpbm_is_next(image->reader)))
        return true;
    while (spaced && reader_next(image->reader, &ignored))
        image_notice(image, "the text after the bitmap is left out");
    return !image->reader->failed && (spaced || fail("has more bytes than its header describes"));
}

/* A header saved with CRLF breaks the rule of one whitespace byte. Other readers take the LF as
 * the first sample, and so do we; that leaves one byte over, which the user should know of. */
static bool finish_after_crlf(struct image *image)
{
    if (reader_byte(image->reader) >= 0)
        image_notice(image, "the header ends in CRLF; by Netpbm's rule the LF is the first byte of "
                            "the samples, and the last byte is left over");
    return finish(image);
}

bool netpbm_is_next(struct reader *reader)
{
    if (reader_peek(reader) != 'P' || reader_starts_with(reader, "P7 332", 6))
        return false;
    struct span ahead = reader->ahead;
    return (ahead.size < 2 || (ahead.bytes[1] >= '1' && ahead.bytes[1] <= '7')) &&
           (ahead.size < 3 || isspace(ahead.bytes[2]) || isdigit(ahead.bytes[2]) ||
            ahead.bytes[2] == '#');
}

bool netpbm_open(struct image *image)
{
    static bool (*const row_readers[])(struct image *, uint16_t *) = {
        read_plain_bits, read_plain_row, read_plain_row, read_packed_bits,
        bare_read_row,   bare_read_row,  bare_read_row,
    };
    struct reader *reader = image->reader;
    struct shape *shape = &image->shape;

    reader_byte(reader);
    int digit = reader_byte(reader), kind = digit - '0';
    if (kind < 1 || kind > 7)
        return unexpected(reader, digit, "the format's number");
    bool crlf = reader_peek(reader) == '\r';
    if (kind != 7)
        *shape = (struct shape){.channels = kind % 3 == 0 ? 3 : 1, .maxval = 1};
    if (kind == 7 ? !read_pam_header(image)
                  : !read_number(reader, "the width", &shape->width) ||
                        !read_number(reader, "the height", &shape->height) ||
                        (kind % 3 != 1 && !read_number(reader, "the maxval", &shape->maxval)))
        return false;
    if (!shape_check(shape))
        return false;
    if (kind >= 4 && kind <= 6)
        end_header(reader, kind == 4 ? (shape->width + 7) / 8 * (uint64_t)shape->height
                                     : shape_bytes(shape));
    if (kind >= 5 && reader_left(reader) < shape_bytes(shape))
        return fail("the image is truncated: %u by %u pixels need %" PRIu64
                    " bytes, and it has %" PRIu64,
                    shape->width, shape->height, shape_bytes(shape), reader_left(reader));
    image->read_row = row_readers[kind - 1];
    image->finish = kind == 1 ? finish_plain_bits
                    : crlf && kind >= 4 && kind <= 6 && reader_peek(reader) == '\n'
                        ? finish_after_crlf
                        : finish;
    return true;
}

size_t netpbm_header(char text[NETPBM_HEADER_SIZE], const struct shape *shape)
{
    if (shape->channels % 2)
        return (size_t)snprintf(text, NETPBM_HEADER_SIZE, "P%d\n%u %u\n%u\n",
                                shape->channels == 1 ? 5 : 6, shape->width, shape->height,
                                shape->maxval);
    return (size_t)snprintf(
        text, NETPBM_HEADER_SIZE,
        "P7\nWIDTH %u\nHEIGHT %u\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s_ALPHA\nENDHDR\n", shape->width,
        shape->height, shape->channels, shape->maxval, shape->channels == 2 ? "GRAYSCALE" : "RGB");
}
