#include "steps.h"

#include "cli/outfile.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/file.h"
#include "io/reader.h"

void steps_add(struct steps *steps, struct step step)
{
    if (steps->count == steps->capacity) {
        struct step *more = keep_zeroed(steps->capacity = 2 * steps->count + 1, sizeof step);

        steps->items = steps->count ? memcpy(more, steps->items, steps->count * sizeof step) : more;
    }
    steps->items[steps->count++] = step;
}

const struct strings *tensor_names(const char *part, const char *aliases)
{
    struct strings *names = list_create();

    need(strings_split(names, keep_text("%s", join(part, ",", aliases)), ','));
    return names;
}

/* Returns false. */
static bool complain_of_check(void)
{
    error_set("the output failed its check, and was not kept: %s", error_cause());
    complain(NULL);
    return false;
}

/* partcat names an array as its file, without ".npy". */
static bool has_tensors(const struct step *step, const struct rows *written)
{
    struct intern_table *found = set_create();

    for (size_t i = 0; i < written->count; i++) {
        const struct strings *names =
            tensor_names(cell_name(written, i, "part"), cell(written, i, "aliases"));

        for (size_t j = 0; j < names->count; j++) {
            set_add(found, names->items[j]);
            set_add(found, keep_text("%s.npy", names->items[j]));
        }
    }
    for (size_t i = 0; i < step->rows->count; i++) {
        const struct strings *names =
            tensor_names(cell_name(step->rows, i, "part"), cell(step->rows, i, "aliases"));

        for (size_t j = 0; cell(step->rows, i, "dtype") && j < names->count; j++) {
            const char *name = names->items[j];

            if (!set_has(found, name + (starts_with(name, step->text) ? strlen(step->text) : 0)))
                return fail("it lacks the tensor %.300s", name);
        }
    }
    return true;
}

bool write_model(const struct step *step, const char *path)
{
    if (!job_check(job_start(step->rows, "partcat %l -o %s", step->words, path)))
        return false;
    struct job *listing = job_start(NULL, "partls -R -- %s", path);
    return job_check(listing) && (has_tensors(step, job_printed(listing)) || complain_of_check());
}

/* Listing a gzip or xz file unpacks all of it, and checks its CRC. */
static bool holds_bytes(const struct step *step, const char *path)
{
    struct job *listing = job_start(NULL, "partls -- %s", path);

    if (!job_check(listing))
        return false;
    return cell_size(job_printed(listing), 0, "unpacked") >= step->bytes ||
           fail("it holds fewer bytes than its input") || complain_of_check();
}

bool write_wpk(const struct step *step, const char *path)
{
    struct strings *base = list_create();

    if (step->text) {
        list_add(base, "--base");
        list_add(base, step->text);
    }
    return job_check(job_start(NULL, "weightpack %l %l -o %s -- %a", step->words, base, path,
                               step->input)) &&
           job_check(job_start(NULL, "weightpack -t %l -- %s", base, path)) &&
           holds_bytes(step, path);
}

bool write_tpk(const struct step *step, const char *path)
{
    return job_check(job_start(NULL, "tilepack --metadata -o %s -- %a", path, step->input)) &&
           job_check(job_start(NULL, "tilepack -t -- %s", path));
}

/* The file gets the permissions of the step's input, and `fill` writes to it. */
static bool write_file(const struct step *step, const char *path,
                       bool (*fill)(const struct step *step, struct sink sink))
{
    struct watch watch = {.output = path};
    struct outfile file;
    size_t failures = job_failures();
    bool good = watch_add(&watch, step->input) && outfile_open(&file, path, false);

    if (good) {
        file.permissions = watch.permissions;
        good = outfile_close(&file, fill(step, file.sink));
    }
    if (!good && job_failures() == failures)
        complain(step->input);
    watch_free(&watch);
    return good;
}

static bool compress_into(const struct step *step, struct sink sink)
{
    size_t root = address_root(step->input);

    if (!step->input[root])
        return job_check(
            job_start_into(sink, keep_text("cat -- %%a | %s", step->text), step->input));
    return job_check(job_start_into(sink, keep_text("partls -x %%s -- %%a | %s", step->text),
                                    step->input + root + strlen(ADDRESS_SEPARATOR),
                                    keep_text("%.*s", (int)root, step->input)));
}

bool write_compressed(const struct step *step, const char *path)
{
    return write_file(step, path, compress_into) && holds_bytes(step, path);
}

static bool copy_into(const struct step *step, struct sink sink)
{
    struct source *source = file_open(step->input);
    bool good =
        source && reader_drain(&(struct reader){source, .end = source->size, .exact = true}, sink);

    source_close(source);
    return good;
}

bool write_copy(const struct step *step, const char *path)
{
    return write_file(step, path, copy_into);
}

static bool print_into(const struct step *step, struct sink sink)
{
    return sink_write(sink, step->text, strlen(step->text));
}

bool write_text(const struct step *step, const char *path)
{
    return write_file(step, path, print_into);
}
