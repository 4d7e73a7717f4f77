/* What a report says, and in which order. */
#ifndef BYTECOST_SECTIONS_H
#define BYTECOST_SECTIONS_H

#include "bytecost/operand.h"
#include "render.h"

/* sections.c: the whole report. `given` counts the operands that failed too. */
void say_report(struct operand *const *operands, size_t count, size_t given);

/* lead.c: the verdict, and the three lines that answer the question. */
void say_lead(const struct operand *operand);

/* Why there is no lossless lever. */
const char *no_lever_reason(const struct operand *operand);

/* "+1.2 KiB (+0.30%)" */
const char *change_text(uint64_t old, uint64_t new);

/* study.c */
void say_entropy(const struct operand *operand);

/* A blank line, in plain text. */
void say_gap(void);

#endif
