/* A run that ends with its automatic values, which others are to share. It changes no folder. */
#include "run/destination.h"

/* The values may be in the folder already. One that refuses the run does so again when that is made. */
static bool open_folder(Run *run, Span *slices, Error *error) {
    if (!TO_VOLUME.open(run, slices, error)) {
        TO_VOLUME.close(run);
        run->state = NULL;
    }
    *slices = (Span){0, 0};
    return true;
}

static bool open_no_folder(Run *run, Span *slices, Error *error) {
    (void)run, (void)error;
    *slices = (Span){0, 0};
    return true;
}

static bool published(Run *run, AutoValues *values) {
    return run->state && TO_VOLUME.published(run, values);
}

/* So that no earlier result is removed for runs that do not fit the memory. */
static bool check_memory(Run *run, AutoValues *values, Error *error) {
    (void)values;
    return !run->state || run->resumed || volume_fits_memory(run, error);
}

static bool begin(Run *run, Span slices, Work *work, Error *error) {
    (void)slices, (void)error;
    *work = (Work){.plan = run->plan};
    return true;
}

static bool finish(Run *run, Error *error) {
    (void)run, (void)error;
    return true;
}

static void close_folder(Run *run) {
    TO_VOLUME.close(run);
}

const Destination TO_VALUES = {.open = open_folder,
                               .published = published,
                               .publish = check_memory,
                               .begin = begin,
                               .finish = finish,
                               .close = close_folder};

const Destination TO_AXIS = {
    .ends_with_axis = true, .open = open_no_folder, .begin = begin, .finish = finish, .close = close_folder};
