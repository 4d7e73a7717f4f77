/* The progress line. It appears on standard error after a second, if that is a terminal. */
#ifndef IO_PROGRESS_H
#define IO_PROGRESS_H

#include <stdint.h>

void progress_start(const char *tool);
void progress_stop(void);

/* Announces bytes to come. After UINT64_MAX, an unknown amount, the line shows no total. */
void progress_expect(uint64_t bytes);
void progress_add(uint64_t bytes);

/* Between these two calls the line is erased and stays away, so that other text can be written. */
void progress_hide(void);
void progress_allow(void);

#endif
