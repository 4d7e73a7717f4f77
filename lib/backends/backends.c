#include "backends/backends.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static const struct codec *const codecs[] = {&codec_zlib, &codec_zstd,   &codec_brotli, &codec_xz,
                                             &codec_rice, &codec_order0, &codec_order1, &codec_mix};

static const struct set {
    const char *name, *members[11];
} sets[] = {
    {"study",
     {"zlib-9", "zstd-3", "zstd-9", "zstd-19", "zstd-22-ldm", "brotli-5", "brotli-9", "brotli-11",
      "xz-6", "xz-9e"}},
    {"fast", {"zlib-6", "zstd-3", "brotli-5"}},
    {"balanced", {"zlib-9", "zstd-19"}},
    {"maximum", {"zlib-9", "zstd-19", "brotli-9", "brotli-11"}},
};

const struct backend *backends_find(const struct backends *backends, const char *name)
{
    for (size_t i = 0; i < backends->count; i++)
        if (strcmp(backends->items[i].name, name) == 0)
            return &backends->items[i];
    return NULL;
}

void backends_add_one(struct backends *backends, const struct backend *backend)
{
    assert(backend);
    if (!backends_find(backends, backend->name)) {
        assert(backends->count < MOST_BACKENDS);
        backends->items[backends->count++] = *backend;
    }
}

void backends_add_all(struct backends *backends)
{
    for (size_t i = 0; i < LENGTH(codecs); i++)
        for (int variant = 0; variant <= (codecs[i]->variant != NULL); variant++)
            for (int level = codecs[i]->min_level; level <= MAX(codecs[i]->max_level, 0); level++) {
                struct backend backend = {.codec = codecs[i], .level = level, .variant = variant};

                snprintf(backend.name, sizeof backend.name,
                         codecs[i]->max_level == NO_LEVELS ? "%s" : "%s-%d%s", codecs[i]->name,
                         level, variant ? codecs[i]->variant : "");
                backends_add_one(backends, &backend);
            }
}

static bool explain(const char *name)
{
    error_set("'%s' is not a backend or a set; there are", name);
    for (size_t i = 0; i < LENGTH(codecs); i++) {
        const struct codec *codec = codecs[i];

        error_reword(codec->max_level == NO_LEVELS ? "%s %s" : "%s %s-%d to %s-%d", error_cause(),
                     codec->name, codec->min_level, codec->name, codec->max_level);
        error_reword(codec->variant ? "%s[%s]," : "%s,", error_cause(), codec->variant);
    }
    error_reword("%s and the sets", error_cause());
    for (size_t i = 0; i < LENGTH(sets); i++)
        error_reword("%s%s %s", error_cause(), i ? "," : "", sets[i].name);
    return false;
}

bool backends_add(struct backends *backends, const char *name)
{
    struct backends all = {.count = 0};

    backends_add_all(&all);
    for (const struct set *set = sets; set < sets + LENGTH(sets); set++)
        if (strcmp(set->name, name) == 0) {
            for (const char *const *member = set->members; *member; member++)
                backends_add_one(backends, backends_find(&all, *member));
            return true;
        }
    const struct backend *backend = backends_find(&all, name);
    if (!backend)
        return explain(name);
    backends_add_one(backends, backend);
    return true;
}

bool backends_add_each(struct backends *backends, const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!backends_add(backends, names->items[i]))
            return false;
    return true;
}

bool backend_named(const char *name, struct backend *backend)
{
    struct backends named = {.count = 0};

    if (!backends_add(&named, name))
        return false;
    *backend = named.items[0];
    return named.count == 1 || fail("--backend takes one backend, not a set");
}

void backend_sets(const struct backend *backend, char *text, size_t size)
{
    text[0] = '\0';
    for (const struct set *set = sets; set < sets + LENGTH(sets); set++)
        for (const char *const *member = set->members; *member; member++)
            if (strcmp(*member, backend->name) == 0)
                snprintf(text + strlen(text), size - strlen(text), "%s%s", *text ? "," : "",
                         set->name);
}
