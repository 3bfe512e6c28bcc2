/* Messages to standard error, from any thread. Each call prints one line. */
#pragma once

#include "base/error.h"

typedef enum { LOG_QUIET, LOG_NORMAL, LOG_VERBOSE } LogLevel;

void log_set_level(LogLevel level);
LogLevel log_level(void);

/* Until the next call, each warning is printed after this name, which must last as long. NULL for none. */
void log_set_subject(const char *name);

/* Until log_end_part(), this thread works on a part of the run, such as a time step. Its lines start with `name`, which
 * must last as long; without a name they are not printed. It has its own list of warnings, which starts as the run's.
 */
bool log_begin_part(const char *name, Error *error) MUST_CHECK;
void log_end_part(void);

void log_error(const Error *error);
void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_verbose(const char *format, ...) PRINTF_LIKE(1);

/* Printed at every level and kept for the run's record. A repeated text is dropped. */
void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* The warnings since the last reset. The texts last until the next reset. */
int log_warning_count(void);
const char *log_warning_text(int index);
void log_reset_warnings(void);

/* A line on a terminal that the next message, or the next call, replaces. "" removes it. */
void log_transient(const char *text);
