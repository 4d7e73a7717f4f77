/* One round trip through a pair of commands, in a folder of its own. */
#ifndef BECOST_MONITOR_H
#define BECOST_MONITOR_H

#include "commands.h"

/* Runs in a process of its own, which outlives becost: if the socket closes, it ends the command
 * and still removes the folder. It gets three messages: the encoder, the decoder and the input.
 * A struct cost follows its reply, if that is no failure. */
void monitor_run(int socket, double timeout);

#endif
