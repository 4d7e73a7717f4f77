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

/* A universal Mach-O file has the same magic, and then a small count where a class has its version.
 */
static bool is_java_class(struct span head)
{
    enum { FIRST_VERSION = 45 };

    return span_starts_with(head, "\xca\xfe\xba\xbe", 4) && head.size >= 8 &&
           head.bytes[7] >= FIRST_VERSION;
}

/* P1 to P7, and then a comment, the width, or a keyword of PAM. */
static bool is_netpbm(struct span head)
{
    size_t at = 2;

    if (head.size < 4 || head.bytes[0] != 'P' || head.bytes[1] < '1' || head.bytes[1] > '7')
        return false;
    while (at + 1 < head.size && isspace(head.bytes[at]))
        at++;
    return head.bytes[at] == '#' ||
           (at > 2 && (head.bytes[1] == '7' ? isupper(head.bytes[at]) : isdigit(head.bytes[at])));
}

const struct signature *signature_find(struct span head)
{
    static const struct signature signatures[] = {
        {"7z", "a 7z archive; unpack it with `7z x`", .magic = "7z\xbc\xaf\x27\x1c"},
        {"rar", "a RAR archive; unpack it first", .magic = "Rar!\x1a\x07"},
        {"bzip2", "a bzip2 stream; pipe it in through `bzip2 -dc`", .magic = "BZh"},
        {"lz4", "an LZ4 stream; pipe it in through `lz4 -dc`", .magic = "\x04\x22\x4d\x18"},
        {"thin-ar", "a thin ar archive, which only names its members", .magic = "!<thin>\n"},
        {"macho", "a Mach-O file", .magic = "\xcf\xfa\xed\xfe"},
        {"macho", "a Mach-O file", .magic = "\xce\xfa\xed\xfe"},
        {"macho", "a Mach-O file", .magic = "\xfe\xed\xfa\xce"},
        {"macho", "a Mach-O file", .magic = "\xfe\xed\xfa\xcf"},
        {"class", "a Java class", .matches = is_java_class},
        {"macho", "a universal Mach-O file", .magic = "\xca\xfe\xba\xbe"},
        {"hdf5", "an HDF5 file", .magic = "\x89HDF\r\n\x1a\n"},
        {"hdf5", "an HDF5 file", .magic = "\x89HDF\r\n\x1a\n", .at = 512},
        {"ort", "an ONNX Runtime model (.ort)", .magic = "ORTM", .at = 4},
        {"pe", "a Windows PE file", .matches = is_pe},
        {"mlmodel", "a Core ML model (.mlmodel)", .matches = is_coreml_model},
        {"netpbm", "a Netpbm image", .matches = is_netpbm},
    };

    for (const struct signature *one = signatures; one < signatures + LENGTH(signatures); one++)
        if (one->magic ? span_has_at(head, one->at, one->magic, strlen(one->magic))
                       : one->matches(head))
            return one;
    return NULL;
}
