/* One round trip through a pair of commands, in a folder of its own. */
#ifndef BECOST_MONITOR_H
#define BECOST_MONITOR_H

#include "commands.h"

/* Runs in a process of its own, which outlives becost: if the socket closes, it ends the command
 * and still removes the folder. It gets the input, and replies with the time and size of encoding
 * and the time and memory of decoding. */
void monitor_run(int socket, const struct command *command, double timeout);

#endif
