/* Memory that lasts until the end. A report is small and of no use in part, so a lack of memory
 * ends the program. */
#ifndef BYTECOST_MEMORY_H
#define BYTECOST_MEMORY_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/intern.h"

/* Gives the latest error, and exits. */
_Noreturn void exit_with_error(void);

static inline void need(bool good)
{
    if (!good)
        exit_with_error();
}

/* Takes over what `allocate` or the like has returned. */
void *keep(void *memory);
void *keep_zeroed(size_t count, size_t size);
char *keep_text(const char *format, ...) PRINTF_LIKE(1);

struct strings *list_create(void);
void list_add(struct strings *list, const char *text);
char *list_join(const struct strings *list, const char *separator);

/* Sets of texts. Adding returns the text's number, which is the former count if it is new. */
struct intern_table *set_create(void);
size_t set_add(struct intern_table *set, const char *text);
bool set_has(const struct intern_table *set, const char *text);

/* The two with the separator between; or one alone, if the other is NULL or empty. */
const char *join(const char *first, const char *separator, const char *second);

#endif
