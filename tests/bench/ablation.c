/* Linked with lib/mix as MIX_ABLATION compiles it, this makes a tilepack that leaves out the
 * technique whose number is in LEFT_OUT. Its files are only good for their sizes. */
#include <stdlib.h>

#include "mix/ablation.h"

enum technique left_out;

__attribute__((constructor)) static void choose_idea(void)
{
    const char *number = getenv("LEFT_OUT");

    left_out = number ? (enum technique)strtol(number, NULL, 10) : NO_TECHNIQUE;
}
