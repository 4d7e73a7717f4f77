/* Writing the headers of a pax tar, and reading those that we wrote. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "wpk/tar.h"

struct ustar {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char target[100], magic[8], rest[247];
};
_Static_assert(sizeof(struct ustar) == TAR_BLOCK, "a header is one block");

enum { REGULAR = '0', LINK = '2', FOLDER = '5', EXTENDED = 'x', LONGEST_EXTENSION = 1 << 20 };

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
                         const struct stat *status)
{
    int sum = 0;

    memcpy(header.name, name, MIN(strlen(name), sizeof header.name));
    put_octal(header.mode, sizeof header.mode, status->st_mode & 07777);
    put_octal(header.owner, sizeof header.owner, 0);
    put_octal(header.group, sizeof header.group, 0);
    put_octal(header.time, sizeof header.time, status->st_mtime);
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
                             const struct stat *status)
{
    static const uint8_t zeros[TAR_BLOCK];
    struct ustar header = {.type = EXTENDED};

    put_octal(header.size, sizeof header.size, (int64_t)records->size);
    return append_ustar(out, header, "PaxHeader", status) &&
           buffer_append(out, records->data, records->size) &&
           buffer_append(out, zeros, (size_t)tar_padded(records->size) - records->size);
}

bool tar_append_header(struct buffer *out, const char *name, const struct stat *status,
                       const char *target)
{
    struct ustar header = {.type = target ? LINK : S_ISDIR(status->st_mode) ? FOLDER : REGULAR};
    int64_t size = header.type == REGULAR ? status->st_size : 0;
    struct buffer records = {0};

    target = target ? target : "";
    memcpy(header.target, target, MIN(strlen(target), sizeof header.target));
    put_octal(header.size, sizeof header.size, size);
    bool good =
        (strlen(name) <= sizeof header.name || append_record(&records, "path", name)) &&
        (strlen(target) <= sizeof header.target || append_record(&records, "linkpath", target)) &&
        append_if_large(&records, "size", size) &&
        append_if_large(&records, "mtime", status->st_mtime) &&
        (!records.size || append_extension(out, &records, status)) &&
        append_ustar(out, header, name, status);
    buffer_free(&records);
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

static uint64_t size_in(struct ustar header)
{
    header.size[sizeof header.size - 1] = '\0';
    return strtoull(header.size, NULL, 8);
}

/* Reads the headers at `file->offset`, and moves that past them. The name is set if they are those
 * of a regular file. */
static bool read_entry(struct source *tar, struct tar_file *file)
{
    struct ustar header;
    char *records = NULL;
    bool good = source_read_all(tar, file->offset, &header, sizeof header);

    if (good && header.type == EXTENDED) {
        size_t size = (size_t)MIN(size_in(header), LONGEST_EXTENSION);

        good = (records = allocate(size + 1, 1)) &&
               source_read_all(tar, file->offset + TAR_BLOCK, records, size);
        file->offset += TAR_BLOCK + tar_padded(size);
        good = good && source_read_all(tar, file->offset, &header, sizeof header);
    }
    file->offset += TAR_BLOCK;
    if (good && header.type == REGULAR) {
        struct span path = find_record(records ? records : "", "path");
        struct span size = find_record(records ? records : "", "size");

        file->size = size.size ? strtoull((const char *)size.bytes, NULL, 10) : size_in(header);
        file->name = path.size ? text_format("%.*s", (int)path.size, (const char *)path.bytes)
                               : text_format("%.*s", (int)sizeof header.name, header.name);
        good = file->name;
    }
    free(records);
    return good;
}

bool tar_list_files(struct source *tar, struct buffer *files)
{
    for (uint64_t offset = 0; offset < tar->size;) {
        struct tar_file file = {.offset = offset};

        if (!read_entry(tar, &file))
            return false;
        if (file.name && !((file.size <= tar->size - file.offset ||
                            fail_damaged("a file goes past the end of its folder's tar")) &&
                           buffer_append(files, &file, sizeof file))) {
            free(file.name);
            return false;
        }
        offset = file.offset + tar_padded(file.size);
    }
    return true;
}

void tar_files_free(struct buffer *files)
{
    for (size_t i = 0; i < files->size / sizeof(struct tar_file); i++)
        free(((struct tar_file *)files->data)[i].name);
    buffer_free(files);
}
