#include "base/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/error.h"

static void (*cleanups[8])(void);
static atomic_size_t count;
static pid_t owner; /* a forked child leaves the cleaning to its parent */

static void clean_up_and_die(int number)
{
    static atomic_flag dying = ATOMIC_FLAG_INIT;

    /* A second signal, on another thread, must not cut the first one's work short. */
    while (atomic_flag_test_and_set(&dying))
        pause();
    for (size_t i = getpid() == owner ? count : 0; i-- > 0;)
        cleanups[i]();
    signal(number, SIG_DFL);
    raise(number);
}

static void set_handlers(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = clean_up_and_die}, old;

    owner = getpid();
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < LENGTH(fatal); i++)
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
}

void on_fatal_signal(void (*cleanup)(void))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t place = 0;

    pthread_mutex_lock(&lock);
    if (!count)
        set_handlers();
    while (place < count && cleanups[place] != cleanup)
        place++;
    if (place == count && place < LENGTH(cleanups)) {
        cleanups[place] = cleanup;
        count++;
    }
    pthread_mutex_unlock(&lock);
}
