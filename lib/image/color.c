/* A colour difference is stored with half the modulus added. Most differences are near zero, and
 * would otherwise lie at both ends of the range, where a predictor sees an edge. */
#include "image/color.h"

#include "base/machine.h"

/* For a value within one modulus of the range. */
KERNEL_BODY int wrap(int value, int modulus)
{
    return value + (value < 0 ? modulus : 0) - (value >= modulus ? modulus : 0);
}

/* Half of a stored difference, as the lifting steps of YCoCg-R add it. */
KERNEL_BODY int half_of(int difference, int modulus)
{
    return (difference >> 1) - (modulus >> 2);
}

KERNEL_BODY void apply(enum color color, uint16_t *row, size_t width, size_t step, int modulus)
{
    int middle = modulus / 2;

    if (color == COLOR_SUBGREEN) {
#pragma omp simd
        for (size_t x = 0; x < width; x++) {
            uint16_t *pixel = row + x * step;
            int red = pixel[0], green = pixel[1], blue = pixel[2];

            pixel[0] = (uint16_t)wrap(red - green + middle, modulus);
            pixel[1] = (uint16_t)green;
            pixel[2] = (uint16_t)wrap(blue - green + middle, modulus);
        }
        return;
    }
#pragma omp simd
    for (size_t x = 0; x < width; x++) {
        uint16_t *pixel = row + x * step;
        int orange = wrap(pixel[0] - pixel[2] + middle, modulus);
        int base = wrap(pixel[2] + half_of(orange, modulus), modulus);
        int green = wrap(pixel[1] - base + middle, modulus);

        pixel[0] = (uint16_t)wrap(base + half_of(green, modulus), modulus);
        pixel[1] = (uint16_t)orange;
        pixel[2] = (uint16_t)green;
    }
}

FOR_AVX2 static void apply_rgb_avx2(enum color color, uint16_t *row, size_t width, int modulus)
{
    apply(color, row, width, 3, modulus);
}

void color_apply(enum color color, const struct shape *shape, uint16_t *row)
{
    if (color == COLOR_NONE || shape->channels < 3)
        return;
    if (shape->channels == 3 && machine_has_avx2())
        apply_rgb_avx2(color, row, shape->width, (int)shape->maxval + 1);
    else
        apply(color, row, shape->width, shape->channels, (int)shape->maxval + 1);
}

void color_undo(enum color color, const struct shape *shape, uint16_t *row)
{
    int modulus = (int)shape->maxval + 1, middle = modulus / 2;

    if (color == COLOR_NONE || shape->channels < 3)
        return;
    for (uint16_t *pixel = row; pixel < row + shape_row_samples(shape); pixel += shape->channels) {
        if (color == COLOR_SUBGREEN) {
            pixel[0] = (uint16_t)wrap(pixel[0] + pixel[1] - middle, modulus);
            pixel[2] = (uint16_t)wrap(pixel[2] + pixel[1] - middle, modulus);
        } else {
            int orange = pixel[1], green = pixel[2];
            int base = wrap(pixel[0] - half_of(green, modulus), modulus);
            int blue = wrap(base - half_of(orange, modulus), modulus);

            pixel[0] = (uint16_t)wrap(orange + blue - middle, modulus);
            pixel[1] = (uint16_t)wrap(green + base - middle, modulus);
            pixel[2] = (uint16_t)blue;
        }
    }
}
