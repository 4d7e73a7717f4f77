/* What the command line asks to be done with each input. */
#ifndef TILEPACK_JOB_H
#define TILEPACK_JOB_H

#include "profile.h"

enum action { ACTION_PACK, ACTION_MAP, ACTION_UNPACK, ACTION_TEST, ACTION_STATS };

struct job {
    enum action action;
    struct tpk_options options;
    bool keeps_metadata, force;

    /* These belong to one output. */
    struct image_output output;
    size_t images_written;

    /* If this is set, the chunks that are dropped are added to it, and get no notice. */
    struct chunk_types *dropped;
};

static inline bool job_reads_images(const struct job *job)
{
    return job->action == ACTION_PACK || job->action == ACTION_MAP;
}

/* Does it with all the images or .tpk files of a stream. */
bool job_run(struct job *job, struct reader *reader);

/* A name that ends in .png gets PNG in place of Netpbm. */
void job_set_output(struct job *job, const char *path, struct sink sink);

/* Names the dropped chunks, if there are any. `whose` is "its", or says more. */
void job_notice_dropped(const char *path, const char *whose, const struct chunk_types *dropped);

/* Does it with each file below a folder, with the results below `output`. It complains itself. */
void job_run_folder(const struct job *job, const char *folder, const char *output);

#endif
