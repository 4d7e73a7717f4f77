/* The flags for reading URLs: -H and --timeout. */
#ifndef PARTS_FLAGS_H
#define PARTS_FLAGS_H

#include "cli/options.h"
#include "parts/http.h"

extern const struct flag http_flags[];

/* Call after options_parse, to fill in the options. */
void http_flags_check(void);
extern struct http_options http_options;

#endif
