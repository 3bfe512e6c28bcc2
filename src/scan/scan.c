#include "scan/scan.h"

#include "base/log.h"
#include "scan/survey.h"

/* One message for all the keys that are needed. */
static bool check_needs(const Survey *survey, Error *error) {
    if (survey->need_count == 0) return true;
    *error = survey->needs[0].reason;
    for (int i = 1; i < survey->need_count; i++) {
        const Error earlier = *error;
        error_set(error, earlier.status, "%s. Also, %s", earlier.message, survey->needs[i].reason.message);
    }
    return false;
}

Scan *scan_open(const InputSettings *input, Pool *pool, Error *error) {
    Survey *survey = survey_create(input, pool, error);
    Scan *scan = NULL;
    if (survey && survey_run(survey, error) && check_needs(survey, error) &&
        sources_fingerprint(survey->scan, pool, error)) {
        log_info("Scan %s", input->path);
        for (int i = 0; i < survey->note_count; i++) log_info("  %s", survey->notes[i]);
        scan = survey->scan;
        survey->scan = NULL;
    }
    survey_destroy(survey);
    return scan;
}

void scan_close(Scan *scan) {
    if (!scan) return;
    ScanSources *sources = scan->sources;
    for (int kind = 0; kind < FRAME_KINDS; kind++)
        for (int i = 0; i < sources->run_counts[kind]; i++) free(sources->runs[kind][i].indices);
    for (int i = 0; i < sources->stack_count; i++) stack_destroy(sources->stacks[i]);
    decoder_shelf_release(&sources->shelf);
    free((void *)sources->has_signal);
    free(sources);
    free(scan->angles);
    free(scan->views_before_flat);
    free(scan);
}
