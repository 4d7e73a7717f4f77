/* bytecost-sample: synthetic inputs for the demo, the examples, the tests and the benchmark. */
#include <string.h>

#include "cli/options.h"
#include "cli/process.h"
#include "sample.h"

enum { SIDE_LIMIT = 1 << 20 };
enum { ARTIFACT, MODEL, COMPILED, FIRST_PICTURE };

static uint64_t size = 8 << 20;
static int width, height, seed;

static const struct flag flags[] = {
    {"--size SIZE", "length of the artifact (8M)", .size = &size},
    {"--width N", "of the image, in pixels; needs --height", .integer = &width, .min = 1,
     .max = SIDE_LIMIT},
    {"--height N", "of the image, in pixels; needs --width", .integer = &height, .min = 1,
     .max = SIDE_LIMIT},
    {"--seed N", "choose other random content (0)", .integer = &seed, .max = INT32_MAX},
    {0},
};

static const struct tool tool = {
    .name = "bytecost-sample",
    .purpose =
        "Write a synthetic artifact, a model or its compiled form, or a synthetic image as PPM.",
    .example = "bytecost-sample artifact --size 64M | winent -s",
    .operands = "artifact|model|compiled|" PICTURE_NAMES,
    .flags = flags,
    .common = FLAGS_NO_INPUT,
};

static bool write_sample(int kind)
{
    switch (kind) {
    case ARTIFACT:
        return artifact_write(size, (uint64_t)seed);
    case MODEL:
        return model_write((uint64_t)seed);
    case COMPILED:
        return compiled_write((uint64_t)seed);
    default:
        return picture_write(kind - FIRST_PICTURE, width, height, (uint64_t)seed);
    }
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    int kind =
        options.operands.count == 1 ? options_choice(tool.operands, options.operands.items[0]) : -1;

    if (kind < 0)
        usage_error("name one of %s", tool.operands);
    if (!width != !height)
        usage_error("--width and --height go together");
    if ((kind != ARTIFACT && options_given("size")) || (kind < FIRST_PICTURE && width))
        usage_error("--size is for the artifact, and --width and --height for an image");
    options_refuse_terminal("pipe them to winent for a table");
    if (!write_sample(kind))
        complain(NULL);
    return process_finish();
}
