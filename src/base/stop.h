/* SIGINT and SIGTERM set a flag that long loops poll, so that finished work is kept. */
#pragma once

#include "base/error.h"

/* Also ignores SIGXFSZ and SIGPIPE, which turns them into ordinary write errors. */
void stop_install_handlers(void);

/* The signal that arrived, or 0. */
int stop_signal(void);

/* False, with STATUS_STOPPED, once a signal has arrived. */
bool keep_running(Error *error) MUST_CHECK;
