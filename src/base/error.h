/* Failures travel up as `false` plus one message. Only main() prints them and exits. */
#pragma once

#include <stdbool.h>

/* The first five are the exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,   /* write error, device error, not enough memory */
    STATUS_USAGE = 2,    /* bad usage or parameters, or an output that belongs to another run */
    STATUS_INPUT = 3,    /* the input is missing, damaged or ambiguous */
    STATUS_DOUBTFUL = 4, /* no failure: under --strict, a finding of severity warning */
    STATUS_STOPPED,      /* SIGINT or SIGTERM arrived */
} Status;

typedef struct {
    Status status;
    char message[4096]; /* the place, the cause and the remedy */
} Error;

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))

void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);

/* Puts "context: " before the message. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);

void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_is_failure(void) {
    return false;
}

/* `return FAIL(error, STATUS_INPUT, "...")`. A macro, so that analysers see that the value is false. */
#define FAIL(...) (error_set(__VA_ARGS__), error_is_failure())
