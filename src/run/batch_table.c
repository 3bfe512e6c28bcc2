#include "run/batch_table.h"

#include <stdio.h>
#include <string.h>

#include "volume/report.h"

/* A longer list of findings pushes the rest of its own line to the right. */
enum { WIDEST_FINDINGS_COLUMN = 48 };

static const char *const RESULTS[] = {
    [STATUS_OK] = "done",
    [STATUS_FAILED] = "failed (exit 1)",
    [STATUS_USAGE] = "bad parameters (exit 2)",
    [STATUS_INPUT] = "bad input (exit 3)",
    [STATUS_DOUBTFUL] = "doubtful (exit 4)",
    [STATUS_STOPPED] = "stopped",
};

typedef struct {
    char text[32 * (FINDING_CODES + 1)];
} FindingsText;

void batch_table_note_findings(BatchEntry *entry) {
    for (int i = 0; finding_at(i); i++) entry->found[finding_at(i)->code] = true;
    for (int i = 0; i < log_warning_count(); i++) entry->other_warnings += !finding_in(log_warning_text(i));
}

static void append(FindingsText *list, const char *before, const char *item, const char *after) {
    const size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s%s%s%s", length ? ", " : "", before, item, after);
}

/* "views_repeated, (zingers), 1 other warning" */
static FindingsText list_findings(const BatchEntry *entry) {
    FindingsText list = {""};
    for (FindingCode code = 0; code < FINDING_CODES; code++) {
        const bool note = !finding_is_warning(code);
        if (entry->found[code]) append(&list, note ? "(" : "", finding_name(code), note ? ")" : "");
    }
    char count[16];
    snprintf(count, sizeof count, "%d", entry->other_warnings);
    if (entry->other_warnings) append(&list, count, " other warning", entry->other_warnings == 1 ? "" : "s");
    return *list.text ? list : (FindingsText){"-"};
}

void batch_table_log(const Command *command, const BatchEntry *entries) {
    int width = (int)strlen("findings");
    for (int run = 0; run < command->run_count; run++)
        width = clamp_int((int)strlen(list_findings(&entries[run]).text), width, WIDEST_FINDINGS_COLUMN);
    log_info("\n%-24s %9s  %-*s  %s", "result", "seconds", width, "findings", "run");
    for (int run = 0; run < command->run_count; run++) {
        const BatchEntry *entry = &entries[run];
        log_info("%-24s %9.2f  %-*s  %s%s%s%s", entry->attempted ? RESULTS[entry->status] : "not started",
                 entry->seconds, width, list_findings(entry).text, command_run_name(command, run),
                 entry->output ? " -> " : "", entry->output ? entry->output : "",
                 entry->has_report ? "/" REPORT_NAME : "");
    }
}

static const char *step_result(const TimeStep *step, bool dry_run) {
    if (step->failure != STATUS_OK) return RESULTS[step->failure];
    if (step->left_out) return "left out";
    return !step->complete ? "still to do" : dry_run ? "checked" : RESULTS[STATUS_OK];
}

void batch_table_log_steps(const TimeStep *steps, int count, bool dry_run) {
    log_info("\n%-16s %-18s %-24s %s", "time steps", "views", "result", "findings");
    for (int first = 0, end; first < count; first = end) {
        const char *result = step_result(&steps[first], dry_run);
        BatchEntry entry = {0};
        memcpy(entry.found, steps[first].found, sizeof entry.found);
        for (end = first + 1; end < count; end++)
            if (strcmp(step_result(&steps[end], dry_run), result) != 0 ||
                memcmp(steps[end].found, entry.found, sizeof entry.found) != 0)
                break;
        TimeStep all = steps[first];
        all.views.stop = steps[end - 1].views.stop;
        char names[32];
        snprintf(names, sizeof names, "%.8s%s%.8s", time_step_name(first).text, end > first + 1 ? " to " : "",
                 end > first + 1 ? time_step_name(end - 1).text : "");
        log_info("%-16s %-18s %-24s %s", names, time_step_views(&all).text, result, list_findings(&entry).text);
    }
}
