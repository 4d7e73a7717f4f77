/* A peer for the benchmark: decodes a PNG with libpng, a row at a time, to standard output. */
#include <png.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    static char buffer[64 << 10];

    if (!file || !info) {
        fputs("usage: libpng readable-file\n", stderr);
        return 2;
    }
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    png_init_io(png, file);
    png_read_info(png, info);
    size_t size = png_get_rowbytes(png, info);
    png_bytep row = malloc(size);
    for (png_uint_32 y = 0; row && y < png_get_image_height(png, info); y++) {
        png_read_row(png, row, NULL);
        fwrite(row, 1, size, stdout);
    }
    png_read_end(png, NULL);
    free(row);
    return fclose(file) != 0 || fclose(stdout) != 0;
}
