#include "run/batch_table.h"

#include <stdio.h>
#include <string.h>

#include "volume/report.h"

/* A longer list of findings pushes the rest of its own line to the right. */
enum { WIDEST_FINDINGS_COLUMN = 48 };

typedef struct {
    char text[32 * (FINDING_CODES + 1)];
} FindingsText;

static bool is_finding(const char *warning) {
    for (int i = 0; finding_at(i); i++)
        if (strstr(warning, finding_at(i)->message)) return true;
    return false;
}

void batch_table_note_findings(BatchEntry *entry) {
    for (int i = 0; finding_at(i); i++) entry->found[finding_at(i)->code] = true;
    for (int i = 0; i < log_warning_count(); i++) entry->other_warnings += !is_finding(log_warning_text(i));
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
    static const char *const results[] = {
        [STATUS_OK] = "done",
        [STATUS_FAILED] = "failed (exit 1)",
        [STATUS_USAGE] = "bad parameters (exit 2)",
        [STATUS_INPUT] = "bad input (exit 3)",
        [STATUS_DOUBTFUL] = "doubtful (exit 4)",
        [STATUS_STOPPED] = "stopped",
    };
    int width = (int)strlen("findings");
    for (int run = 0; run < command->run_count; run++)
        width = clamp_int((int)strlen(list_findings(&entries[run]).text), width, WIDEST_FINDINGS_COLUMN);
    log_info("\n%-24s %9s  %-*s  %s", "result", "seconds", width, "findings", "run");
    for (int run = 0; run < command->run_count; run++) {
        const BatchEntry *entry = &entries[run];
        log_info("%-24s %9.2f  %-*s  %s%s%s%s", entry->attempted ? results[entry->status] : "not started",
                 entry->seconds, width, list_findings(entry).text, command_run_name(command, run),
                 entry->output ? " -> " : "", entry->output ? entry->output : "",
                 entry->has_report ? "/" REPORT_NAME : "");
    }
}
