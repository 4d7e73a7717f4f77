#include "profile.h"

#include "base/error.h"

bool tpk_check_options(struct tpk_options *options)
{
    struct backends *backends = &options->backends;
    bool maximum = options->profile == PROFILE_MAXIMUM, tiles = false;

    options->tries_fast = options->profile != PROFILE_BALANCED && !backends->count &&
                          options->planar <= 0 && options->color <= COLOR_NONE;

    /* The likely winner goes first, so that the others can give up early. */
    if (!backends->count) {
        backends_add(backends, "zstd-19");
        backends_add(backends, maximum ? "maximum" : "balanced");
        if (maximum)
            backends_add(backends, "mix");
    }
    if (backends->count > MOST_TPK_BACKENDS)
        return fail("--backends takes at most %d", MOST_TPK_BACKENDS);
    for (const struct backend *one = backends->items; one < backends->items + backends->count;
         one++) {
        if (tpk_backend_id(one) == TPK_BACKENDS || one->variant)
            return fail("a .tpk file cannot hold %s; there are zlib-N, zstd-N, brotli-N and mix",
                        one->name);
        tiles |= tpk_backend_id(one) != TPK_MIX;
    }
    return tiles || (options->planar <= 0 && options->color <= COLOR_NONE) ||
           fail("mix has its own layout and colour transform");
}

bool tpk_tries_mix(const struct tpk_options *options)
{
    const struct backends *backends = &options->backends;

    for (size_t i = 0; i < backends->count; i++)
        if (tpk_backend_id(&backends->items[i]) == TPK_MIX)
            return true;
    return false;
}
