/* A peer for the benchmark: the program that anyone would write first, with one table. */
#include <math.h>
#include <stdio.h>

enum { WINDOW = 64 << 10 };

int main(int argc, char **argv)
{
    static unsigned char window[WINDOW];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;

    if (!file) {
        fputs("usage: onetable readable-file\n", stderr);
        return 2;
    }
    for (size_t size; (size = fread(window, 1, WINDOW, file));) {
        unsigned counts[256] = {0};
        double entropy = 0;

        for (size_t i = 0; i < size; i++)
            counts[window[i]]++;
        for (int byte = 0; byte < 256; byte++)
            if (counts[byte])
                entropy -= counts[byte] / (double)size * log2(counts[byte] / (double)size);
        printf("%.4f\n", entropy);
    }
    return fclose(file) != 0;
}
