#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { MAX_WARNINGS = 128, MAX_LINE = 2048 };

typedef struct {
    const char *name;
    int warning_count;
    char warnings[MAX_WARNINGS][MAX_LINE];
} Part;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LogLevel current_level = LOG_NORMAL;
static const char *subject;
static bool transient_shown;
static Part whole_run;
static _Thread_local Part *part = &whole_run;

#define FORMAT_LINE(line, format)                                                                                      \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(line, sizeof(line), format, arguments);                                                              \
        va_end(arguments);                                                                                             \
    } while (0)

static void print_line(const char *label, bool with_subject, const char *text) {
    if (part != &whole_run && !part->name) return;
    pthread_mutex_lock(&lock);
    const char *name = with_subject ? subject : NULL;
    fprintf(stderr, "%s%s%s%s%s%s%s\n", transient_shown ? "\r\033[K" : "", label, name ? name : "", name ? ": " : "",
            part->name ? part->name : "", part->name ? ": " : "", text);
    transient_shown = false;
    pthread_mutex_unlock(&lock);
}

void log_set_level(LogLevel level) {
    current_level = level;
}

LogLevel log_level(void) {
    return current_level;
}

void log_set_subject(const char *name) {
    pthread_mutex_lock(&lock);
    subject = name;
    pthread_mutex_unlock(&lock);
}

bool log_begin_part(const char *name, Error *error) {
    Part *begun = allocate(1, sizeof *begun, error);
    if (!begun) return false;
    pthread_mutex_lock(&lock);
    begun->name = name;
    begun->warning_count = whole_run.warning_count;
    memcpy(begun->warnings, whole_run.warnings, (size_t)whole_run.warning_count * MAX_LINE);
    pthread_mutex_unlock(&lock);
    part = begun;
    return true;
}

void log_end_part(void) {
    if (part != &whole_run) free(part);
    part = &whole_run;
}

void log_error(const Error *error) {
    print_line("recon: error: ", false, error->message);
}

void log_info(const char *format, ...) {
    if (current_level < LOG_NORMAL) return;
    char line[MAX_LINE];
    FORMAT_LINE(line, format);
    print_line("", false, line);
}

void log_verbose(const char *format, ...) {
    if (current_level < LOG_VERBOSE) return;
    char line[MAX_LINE];
    FORMAT_LINE(line, format);
    print_line("", false, line);
}

void log_warning(const char *format, ...) {
    char line[MAX_LINE];
    FORMAT_LINE(line, format);
    pthread_mutex_lock(&lock);
    bool repeated = false;
    for (int i = 0; i < part->warning_count; i++) repeated = repeated || strcmp(part->warnings[i], line) == 0;
    if (!repeated && part->warning_count < MAX_WARNINGS)
        memcpy(part->warnings[part->warning_count++], line, sizeof line);
    pthread_mutex_unlock(&lock);
    if (!repeated) print_line("recon: warning: ", true, line);
}

int log_warning_count(void) {
    pthread_mutex_lock(&lock);
    const int count = part->warning_count;
    pthread_mutex_unlock(&lock);
    return count;
}

const char *log_warning_text(int index) {
    return part->warnings[index];
}

void log_reset_warnings(void) {
    pthread_mutex_lock(&lock);
    part->warning_count = 0;
    pthread_mutex_unlock(&lock);
}

void log_transient(const char *text) {
    pthread_mutex_lock(&lock);
    fprintf(stderr, "\r%s\033[K", text);
    transient_shown = text[0] != '\0';
    pthread_mutex_unlock(&lock);
}
