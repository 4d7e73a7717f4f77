/* Preloaded, this makes zlib's decoder give a wrong byte without noticing. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <zlib.h>

int inflate(z_streamp strm, int flush)
{
    int (*real)(z_streamp, int) = (int (*)(z_streamp, int))dlsym(RTLD_NEXT, "inflate");
    Bytef *start = strm->next_out;
    int result = real(strm, flush);

    if (strm->next_out > start)
        strm->next_out[-1] ^= 1;
    return result;
}
