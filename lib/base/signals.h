/* Cleaning up when a signal ends the process. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

/* Has `cleanup` called, as part of a signal handler, before the process dies of a signal that it
 * does not ignore. A function is called once however often it is given, the latest first. */
void on_fatal_signal(void (*cleanup)(void));

#endif
