/* Where the bytes go: the leaves added up by file, by kind and by type. */
#ifndef BYTECOST_SUMMARY_H
#define BYTECOST_SUMMARY_H

#include "operand.h"

/* The tables are as sumby prints them. Each is NULL where it would say nothing. */
struct summary {
    struct rows *files, *kinds, *types;
    const struct file *kinds_of; /* if the kinds are those of one file among several */

    uint64_t values, tensors;
    uint64_t untyped;   /* the stored bytes of payload with no declared type */
    const char *packed; /* a tensor whose integers hold several weights each, or NULL */
};

void summary_make(struct operand *operand);

/* The whole tables of --tables. */
struct rows *summary_all_kinds(const struct operand *operand);
struct rows *summary_all_types(const struct operand *operand);

#endif
