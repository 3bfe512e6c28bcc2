#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

enum { BAR_WIDTH = 24 };

void progress_begin(Progress *progress, bool shown, int slices, int tiles) {
    const double now = clock_seconds();
    *progress = (Progress){.shown = shown && log_level() > LOG_QUIET,
                           .on_terminal = isatty(STDERR_FILENO),
                           .slices = slices,
                           .tiles = tiles,
                           .started = now};
    progress->last_shown = progress->on_terminal ? 0 : now;
    pthread_mutex_init(&progress->lock, NULL);
}

static void show(const Progress *progress, double fraction, double now) {
    const double elapsed = now - progress->started;
    const long left = (long)(elapsed * (1 - fraction) / fraction + 0.5);
    char figures[96], line[160];
    snprintf(figures, sizeof figures, "%lld of %d slices, %.1f a second, %ld:%02ld left",
             (long long)(progress->done / progress->tiles), progress->slices, fraction * progress->slices / elapsed,
             left / 60, left % 60);
    if (!progress->on_terminal) {
        log_info("%3.0f%%: %s", 100 * fraction, figures);
        return;
    }
    snprintf(line, sizeof line, "[%-*.*s] %s", BAR_WIDTH, (int)(fraction * BAR_WIDTH), "########################",
             figures);
    log_transient(line);
}

static void add(Progress *progress, int finished, double computed) {
    if (!progress->shown) return;
    pthread_mutex_lock(&progress->lock);
    progress->done += finished;
    progress->computed += computed;
    const double now = clock_seconds(), part = fmax((double)progress->done, progress->computed);
    const double fraction = fmin(part / progress->slices / progress->tiles, 1);
    const int tenth = (int)(10 * fraction);
    if (progress->on_terminal ? now - progress->last_shown >= 0.1
                              : now - progress->last_shown >= 5 && tenth > progress->last_tenth) {
        show(progress, fraction, now);
        progress->last_shown = now;
        progress->last_tenth = tenth;
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_advance(Progress *progress, int slices) {
    add(progress, slices, 0);
}

void progress_compute(Progress *progress, double slices) {
    if (slices > 0) add(progress, 0, slices);
}

void progress_end(Progress *progress) {
    if (progress->shown && progress->on_terminal) log_transient("");
    pthread_mutex_destroy(&progress->lock);
}
