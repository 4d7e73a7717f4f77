#include "parts/signatures.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "io/file.h"

bool refuse_lfs_or_html(struct span head)
{
    static const char *const tags[] = {"<!doctype html", "<html", "<head", "<body", "<title"};

    if (!refuse_lfs_pointer(head))
        return false;
    if (span_starts_with(head, "\xef\xbb\xbf", 3))
        span_skip(&head, 3);
    while (head.size && isspace(*head.bytes))
        span_skip(&head, 1);
    if (!span_starts_with(head, "<", 1))
        return true;
    for (size_t at = 0; at < MIN(head.size, 1024); at++)
        for (size_t i = 0; i < LENGTH(tags); i++)
            if (head.size - at >= strlen(tags[i]) &&
                strncasecmp((const char *)head.bytes + at, tags[i], strlen(tags[i])) == 0)
                return fail(
                    "is an HTML page, not the file itself; it may be an error or a login page, "
                    "or the page about the file");
    return true;
}

/* A protobuf that starts with its version, and then the description of an input or an output. */
static bool is_coreml_model(struct span head)
{
    uint64_t size;

    if (head.size < 5 || head.bytes[0] != 0x08 || head.bytes[1] >= 32 || head.bytes[2] != 0x12)
        return false;
    span_skip(&head, 3);
    return varint_take(&head, &size) && head.size &&
           memchr((const uint8_t[]){0x0a, 0x52, 0xa2}, *head.bytes, 3);
}

static bool is_pe(struct span head)
{
    uint64_t at = head.size >= 64 ? load_le(head.bytes + 60, 4) : head.size;

    return span_starts_with(head, "MZ", 2) && at + 4 <= head.size &&
           memcmp(head.bytes + at, "PE\0\0", 4) == 0;
}

const char *signature_title(struct span head)
{
    static const struct {
        size_t at;
        const char *signature, *title;
    } signatures[] = {
        {0, "7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it with `7z x`"},
        {0, "Rar!\x1a\x07", "a RAR archive; unpack it first"},
        {0, "BZh", "a bzip2 stream; pipe it in through `bzip2 -dc`"},
        {0, "\x04\x22\x4d\x18", "an LZ4 stream; pipe it in through `lz4 -dc`"},
        {0, "!<thin>\n", "a thin ar archive, which only names its members"},
        {0, "\xcf\xfa\xed\xfe", "a Mach-O file"},
        {0, "\xce\xfa\xed\xfe", "a Mach-O file"},
        {0, "\xfe\xed\xfa\xce", "a Mach-O file"},
        {0, "\xfe\xed\xfa\xcf", "a Mach-O file"},
        {0, "\xca\xfe\xba\xbe", "a universal Mach-O file, or a Java class"},
        {0, "\x89HDF\r\n\x1a\n", "an HDF5 file"},
        {512, "\x89HDF\r\n\x1a\n", "an HDF5 file"},
        {4, "ORTM", "an ONNX Runtime model (.ort)"},
    };

    for (size_t i = 0; i < LENGTH(signatures); i++)
        if (span_has_at(head, signatures[i].at, signatures[i].signature,
                        strlen(signatures[i].signature)))
            return signatures[i].title;
    return is_pe(head)             ? "a Windows PE file"
           : is_coreml_model(head) ? "a Core ML model (.mlmodel)"
                                   : NULL;
}
