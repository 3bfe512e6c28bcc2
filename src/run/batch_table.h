/* The table that closes a batch: what became of each run. */
#pragma once

#include "base/findings.h"
#include "cli/command.h"

typedef struct {
    char *output; /* NULL when the run's parameters are faulty */
    bool attempted, has_report;
    Status status;
    double seconds;
    bool found[FINDING_CODES];
    int other_warnings; /* those that are not findings */
} BatchEntry;

/* Keeps what base/findings.h and base/log.h hold for the run that has just ended. */
void batch_table_note_findings(BatchEntry *entry);

/* An entry for each of the command's runs. */
void batch_table_log(const Command *command, const BatchEntry *entries);
