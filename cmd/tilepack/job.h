/* What the command line asks to be done with each input. */
#ifndef TILEPACK_JOB_H
#define TILEPACK_JOB_H

#include "profile.h"

enum action { ACTION_PACK, ACTION_MAP, ACTION_UNPACK, ACTION_TEST, ACTION_STATS };

struct job {
    enum action action;
    struct tpk_options options;
    bool strips, force;

    /* These belong to one output. */
    struct image_output output;
    bool restores_png; /* as for tpk_unpack */
    size_t images_written;
};

static inline bool job_reads_images(const struct job *job)
{
    return job->action == ACTION_PACK || job->action == ACTION_MAP;
}

/* Runs the action on all the images or .tpk files of a stream. */
bool job_run(struct job *job, struct reader *reader);

/* A name that ends in .png or .apng gets PNG in place of Netpbm. */
void job_set_output(struct job *job, const char *path, struct sink sink);

/* Runs the action on each file below a folder, with the results below `output`, and reports any
 * failure. */
void job_run_folder(const struct job *job, const char *folder, const char *output);

#endif
