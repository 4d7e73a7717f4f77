/* Writing the headers of a pax tar, and reading those that we wrote. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "tar/tar.h"

struct ustar {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char target[100], magic[8], rest[247];
};
_Static_assert(sizeof(struct ustar) == TAR_BLOCK, "a header is one block");

enum { EXTENDED = 'x', LONGEST_EXTENSION = 1 << 20 };

/* What eleven octal digits hold. */
#define LARGEST_NUMBER INT64_C(077777777777)

/* A number that is too large is in a pax record, and 0 here. */
static void put_octal(char *field, size_t size, int64_t number)
{
    number = number < 0 || number > LARGEST_NUMBER ? 0 : number;
    for (size_t i = size - 1; i-- > 0; number /= 8)
        field[i] = (char)('0' + number % 8);
}

static bool append_ustar(struct buffer *out, struct ustar header, const char *name,
                         const struct tar_member *member)
{
    int sum = 0;

    memcpy(header.name, name, MIN(strlen(name), sizeof header.name));
    put_octal(header.mode, sizeof header.mode, member->mode);
    put_octal(header.owner, sizeof header.owner, 0);
    put_octal(header.group, sizeof header.group, 0);
    put_octal(header.time, sizeof header.time, member->time);
    memcpy(header.magic, "ustar\00000", sizeof header.magic);
    memset(header.checksum, ' ', sizeof header.checksum);
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    header.checksum[6] = '\0';
    put_octal(header.checksum, 7, sum);
    return buffer_append(out, &header, sizeof header);
}

/* "LENGTH key=value\n", where LENGTH counts its own digits too. */
static bool append_record(struct buffer *records, const char *key, const char *value)
{
    size_t rest = strlen(key) + strlen(value) + strlen(" =\n"), length = rest;

    while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
        length++;
    char *record = text_format("%zu %s=%s\n", length, key, value);
    bool good = record && buffer_append(records, record, length);
    free(record);
    return good;
}

static bool append_if_large(struct buffer *records, const char *key, int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, number);
    return (number >= 0 && number <= LARGEST_NUMBER) || append_record(records, key, text);
}

static bool append_extension(struct buffer *out, const struct buffer *records,
                             const struct tar_member *member)
{
    static const uint8_t zeros[TAR_BLOCK];
    struct ustar header = {.type = EXTENDED};

    put_octal(header.size, sizeof header.size, (int64_t)records->size);
    return append_ustar(out, header, "PaxHeader", member) &&
           buffer_append(out, records->data, records->size) &&
           buffer_append(out, zeros, (size_t)tar_padded(records->size) - records->size);
}

bool tar_append_header(struct buffer *out, const struct tar_member *member)
{
    struct ustar header = {.type = (char)member->type};
    char *name = text_format("%s%s", member->name, member->type == TAR_FOLDER ? "/" : "");
    const char *target = member->target ? member->target : "";
    struct buffer records = {0};

    memcpy(header.target, target, MIN(strlen(target), sizeof header.target));
    put_octal(header.size, sizeof header.size, (int64_t)member->size);
    bool good =
        name && (strlen(name) <= sizeof header.name || append_record(&records, "path", name)) &&
        (strlen(target) <= sizeof header.target || append_record(&records, "linkpath", target)) &&
        append_if_large(&records, "size", (int64_t)member->size) &&
        append_if_large(&records, "mtime", member->time) &&
        (!records.size || append_extension(out, &records, member)) &&
        append_ustar(out, header, name, member);
    buffer_free(&records);
    free(name);
    return good;
}

/* The value of a key among pax records that end with a NUL; empty if it is not there. */
static struct span find_record(const char *records, const char *key)
{
    size_t key_size = strlen(key);

    for (size_t left = strlen(records), length; left; records += length, left -= length) {
        char *text;

        length = strtoul(records, &text, 10);
        size_t lead = (size_t)(text - records) + strlen(" =") + key_size;
        if (!length || length > left)
            break;
        if (lead < length && strncmp(text + 1, key, key_size) == 0 && text[1 + key_size] == '=')
            return (struct span){(const uint8_t *)records + lead, length - lead - 1};
    }
    return (struct span){0};
}

/* These two give a pax record's value, or else that of the header's field. */
static int64_t number_of(const char *records, const char *key, char *field, size_t size)
{
    struct span value = find_record(records, key);

    field[size - 1] = '\0';
    return value.size ? strtoll((const char *)value.bytes, NULL, 10) : strtoll(field, NULL, 8);
}

static char *text_of(const char *records, const char *key, const char *field, size_t size)
{
    struct span value = find_record(records, key);

    return value.size ? text_format("%.*s", (int)value.size, (const char *)value.bytes)
                      : text_format("%.*s", (int)size, field);
}

static bool add_member(struct tar_members *members, struct ustar header, const char *records,
                       uint64_t offset)
{
    struct tar_member member = {
        .offset = offset,
        .size = (uint64_t)number_of(records, "size", header.size, sizeof header.size),
        .type = (enum tar_type)header.type,
        .mode = (mode_t)number_of("", "mode", header.mode, sizeof header.mode) & (S_ISVTX | 0777),
        .time = number_of(records, "mtime", header.time, sizeof header.time)};

    if ((member.type == TAR_HARD_LINK || member.type == TAR_SYMBOLIC_LINK) &&
        !(member.target = text_of(records, "linkpath", header.target, sizeof header.target)))
        return false;
    member.name = text_of(records, "path", header.name, sizeof header.name);
    if (member.name && member.type == TAR_FOLDER && ends_with(member.name, "/"))
        member.name[strlen(member.name) - 1] = '\0';
    return tar_add(members, member);
}

/* Reads the member whose headers are at `offset`, and moves that past it. */
static bool read_member(struct source *tar, uint64_t *offset, struct tar_members *members)
{
    struct ustar header;
    char *records = NULL;
    bool good = source_read_all(tar, *offset, &header, sizeof header);

    if (good && header.type == EXTENDED) {
        size_t size = (size_t)MIN((uint64_t)number_of("", "size", header.size, sizeof header.size),
                                  LONGEST_EXTENSION);

        good = (records = allocate(size + 1, 1)) &&
               source_read_all(tar, *offset + TAR_BLOCK, records, size);
        *offset += TAR_BLOCK + tar_padded(size);
        good = good && source_read_all(tar, *offset, &header, sizeof header);
    }
    *offset += TAR_BLOCK;
    good = good && (!header.type || add_member(members, header, records ? records : "", *offset));
    free(records);
    if (!good || !header.type) {
        *offset = tar->size; /* the end marker */
        return good;
    }
    uint64_t size = tar_member(members, tar_count(members) - 1)->size;
    if (size > tar->size - *offset)
        return fail_damaged("a file goes past the end of its folder's tar");
    *offset += tar_padded(size);
    return true;
}

bool tar_list(struct source *tar, struct tar_members *members)
{
    for (uint64_t offset = 0; offset < tar->size;)
        if (!read_member(tar, &offset, members))
            return false;
    return true;
}
