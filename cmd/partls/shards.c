/* The index of a sharded model: {"weight_map": {"TENSOR": "FILE", ...}} */
#include "cli/process.h"
#include "io/address.h"
#include "partls.h"
#include "parts/encoding/json.h"

#define MAP "weight_map"

/* NAME.index.json, or as transformers names a variant's, NAME.index.fp16.json. */
bool shards_may_be_index(const char *address)
{
    static const char infix[] = ".index.";
    struct span name = address_last_name(address);

    return address_ends_with(address, ".json") &&
           memmem(name.bytes, name.size, infix, strlen(infix));
}

/* The map comes first, or after a few lines of metadata. */
static bool mentions_map(struct span head)
{
    return head.size && memmem(head.bytes, head.size, "\"" MAP "\"", strlen(MAP) + 2);
}

bool shards_note(struct source *index, struct externals *externals, bool *is_index)
{
    struct container container;
    json_t *root = NULL, *file;
    const char *tensor;

    if (container_open(&container, index)) {
        container.kind = "JSON";
        root = json_at(&container, 0, container.size, "it");
    }
    *is_index = root ? json_is_object(json_object_get(root, MAP))
                     : !container.malformed || mentions_map(container_head(&container));
    bool good = root || !*is_index;
    json_object_foreach(json_object_get(root, MAP), tensor, file)
    {
        if (json_is_string(file) &&
            !externals_add(externals, index->path, json_string_value(file), NULL))
            complain(index->path);
    }
    json_decref(root);
    container_close(&container);
    return good;
}
