#include "io/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/signals.h"

enum {
    QUIET_TICKS = 4,
    RATE_TICKS = 80 /* over which the rate is averaged */,
    TICK_NS = 250 * 1000 * 1000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *tool_name;
static atomic_bool running, stopped, shown, endless;
static _Atomic uint64_t done, total;

/* The cursor is left at the start of the line, where the next stage's output overwrites it. */
static void draw(const char *text)
{
    shown = write(STDERR_FILENO, text, strlen(text)) > 0;
}

static void erase(void)
{
    if (shown) {
        draw("\033[K");
        shown = false;
    }
}

/* The rate is in bytes per tick. */
static void draw_count(uint64_t bytes, double rate)
{
    double mebibytes = (double)bytes / (1 << 20), all = (double)total / (1 << 20);
    double seconds = fmin(ceil((double)(total - bytes) / rate * TICK_NS / 1e9), 359999);
    char line[160];

    if (endless || bytes > total)
        snprintf(line, sizeof line, "%s: %.1f MiB\033[K\r", tool_name, mebibytes);
    else
        snprintf(line, sizeof line, "%s: %.1f of %.1f MiB (%d%%), %d:%02d left\033[K\r", tool_name,
                 mebibytes, all, (int)(100 * mebibytes / all), (int)seconds / 60,
                 (int)seconds % 60);
    draw(line);
}

static void *tick(void *unused)
{
    uint64_t drawn = 0, last = 0;
    double rate = 0;

    for (unsigned ticks = 1;; ticks++) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        pthread_mutex_lock(&lock);
        uint64_t now = done;
        rate += ((double)(now - last) - rate) / MIN(ticks, RATE_TICKS);
        last = now;

        /* A tool that only waits for its input, or runs in the background, keeps quiet. */
        pid_t foreground = tcgetpgrp(STDERR_FILENO);
        if (!stopped && ticks >= QUIET_TICKS && now != drawn &&
            (foreground < 0 || foreground == getpgrp()))
            draw_count(drawn = now, rate);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void progress_start(const char *tool)
{
    pthread_t thread;

    tool_name = tool;
    running = isatty(STDERR_FILENO) && pthread_create(&thread, NULL, tick, NULL) == 0;
    if (!running)
        return;
    pthread_detach(thread);
    on_fatal_signal(erase);
}

void progress_stop(void)
{
    progress_hide();
    stopped = true;
    progress_allow();
}

void progress_expect(uint64_t bytes)
{
    if (bytes == UINT64_MAX)
        endless = true;
    else
        total += bytes;
}

void progress_add(uint64_t bytes)
{
    if (running)
        done += bytes;
}

void progress_hide(void)
{
    if (running) {
        pthread_mutex_lock(&lock);
        erase();
    }
}

void progress_allow(void)
{
    if (running)
        pthread_mutex_unlock(&lock);
}
