/* The tables that close a batch and a time series: what became of each run or step. */
#pragma once

#include "base/findings.h"
#include "cli/command.h"
#include "volume/time_step.h"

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

/* Neighbouring steps that ended alike share a line. */
void batch_table_log_steps(const TimeStep *steps, int count, bool dry_run);
