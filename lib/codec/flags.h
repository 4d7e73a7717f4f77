/* The flags of the tools that can estimate: -e, --sample and --seed; and for deflate, --split. */
#ifndef CODEC_FLAGS_H
#define CODEC_FLAGS_H

#include "cli/options.h"
#include "codec/estimate.h"

extern const struct flag deflate_flags[];
#define ESTIMATE_FLAGS (deflate_flags + 1) /* those without --split */

/* Call after options_parse, to fill in the settings. */
void estimate_flags_check(void);
extern struct estimate_settings estimate_settings;

#endif
