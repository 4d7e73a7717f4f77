/* bytecost-sample: synthetic inputs for the demo, the examples, the tests and the benchmark. */
#include <string.h>

#include "cli/options.h"
#include "cli/process.h"
#include "sample.h"

enum { SIDE_LIMIT = 1 << 20 };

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
    .purpose = "Write a synthetic model artifact, or a synthetic image as PPM.",
    .example = "bytecost-sample artifact --size 64M | winent -s",
    .operands = "artifact|" PICTURE_NAMES,
    .flags = flags,
    .common = FLAGS_NO_INPUT,
};

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    int kind =
        options.operands.count == 1 ? options_choice(tool.operands, options.operands.items[0]) : -1;

    if (kind < 0)
        usage_error("name one of %s", tool.operands);
    if (!width != !height)
        usage_error("--width and --height go together");
    if (kind ? options_given("size") : options_given("width"))
        usage_error("--size is for the artifact, and --width and --height for an image");
    options_refuse_terminal("pipe them to winent for a table");
    if (kind ? !picture_write(kind - 1, width, height, (uint64_t)seed)
             : !artifact_write(size, (uint64_t)seed))
        complain(NULL);
    return process_finish();
}
