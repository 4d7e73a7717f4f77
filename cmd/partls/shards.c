/* The index of a sharded model: {"weight_map": {"TENSOR": "FILE", ...}} */
#include "cli/process.h"
#include "partls.h"
#include "parts/encoding/json.h"

bool shards_note(struct source *index, struct externals *externals)
{
    struct container container;
    json_t *root = NULL, *file;
    const char *tensor;

    if (container_open(&container, index)) {
        container.kind = "JSON";
        root = json_at(&container, 0, container.size, "it");
    }
    bool good = root && (json_is_object(json_object_get(root, "weight_map")) ||
                         fail("has no weight_map to name its shards"));
    json_object_foreach(json_object_get(root, "weight_map"), tensor, file)
    {
        if (json_is_string(file) &&
            !externals_add(externals, index->path, json_string_value(file), NULL))
            complain(index->path);
    }
    json_decref(root);
    container_close(&container);
    return good;
}
