/* A scratch working directory, files in it, seeded numbers, and checks on errors. */
#pragma once

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/sizes.h"

static char scratch[MAX_PATH_BYTES];

static inline int enter_scratch(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/recon-test-XXXXXX", temporary ? temporary : "/tmp");
    return mkdtemp(scratch) && chdir(scratch) == 0 && getcwd(scratch, sizeof scratch) ? 0 : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int leave_scratch(void **state) {
    (void)state;
    return chdir("/") == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

static inline const char *write_bytes(const char *path, const void *bytes, size_t length) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path;
}

static inline const char *write_text(const char *path, const char *text) {
    return write_bytes(path, text, strlen(text));
}

static inline void assert_in_scratch(const char *actual, const char *relative) {
    char expected[2 * MAX_PATH_BYTES];
    snprintf(expected, sizeof expected, "%s/%s", scratch, relative);
    assert_string_equal(actual, expected);
}

static inline void assert_accepted(bool succeeded, const Error *error) {
    if (!succeeded) fail_msg("refused: %s", error->message);
}

static inline void assert_refused(bool succeeded, const Error *error, Status status, const char *words) {
    if (succeeded) fail_msg("accepted, where '%s' was expected", words);
    if (!strstr(error->message, words)) fail_msg("'%s' lacks '%s'", error->message, words);
    assert_int_equal(error->status, status);
}

static inline int random_below(unsigned short seed[3], int limit) {
    return (int)(nrand48(seed) % limit);
}
