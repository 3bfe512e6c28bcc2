#include "base/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/heap.h"
#include "base/log.h"

static _Thread_local Finding *findings;
static _Thread_local int count, capacity;
static _Thread_local Heap copies;

const char *finding_name(FindingCode code) {
    static const char *const names[FINDING_CODES] = {
        [FINDING_VIEWS_WITHOUT_BEAM] = "views_without_beam",
        [FINDING_VIEWS_SATURATED] = "views_saturated",
        [FINDING_VIEWS_REPEATED] = "views_repeated",
        [FINDING_FLATS_SATURATED] = "flats_saturated",
        [FINDING_FLATS_NOT_EMPTY] = "flats_not_empty",
        [FINDING_EXPOSURE_MISMATCH] = "exposure_mismatch",
        [FINDING_ANGLES_DOUBTFUL] = "angles_doubtful",
        [FINDING_MISSING_WEDGE] = "missing_wedge",
        [FINDING_CENTER_DOUBTFUL] = "center_doubtful",
        [FINDING_SAMPLE_MOVED] = "sample_moved",
        [FINDING_AXIS_TILTED] = "axis_tilted",
        [FINDING_TILT_DOUBTFUL] = "tilt_doubtful",
        [FINDING_GEOMETRY_IGNORED] = "geometry_ignored",
        [FINDING_INPUT_TOUCHED] = "input_touched",
        [FINDING_SAMPLE_WIDER_THAN_FIELD] = "sample_wider_than_field",
        [FINDING_OPAQUE_PIXELS] = "opaque_pixels",
        [FINDING_BAD_PIXELS] = "bad_pixels",
        [FINDING_ZINGERS] = "zingers",
        [FINDING_CLIPPED_VOXELS] = "clipped_voxels",
        [FINDING_VIEWS_LEFT_OUT] = "views_left_out",
    };
    return names[code];
}

static const void *keep_copy(const void *from, size_t bytes, Error *error) {
    void *copy = heap_allocate(&copies, 1, bytes, error);
    return copy && bytes ? memcpy(copy, from, bytes) : copy;
}

void finding_report(Finding finding, const char *format, ...) {
    char message[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (int i = 0; i < count; i++)
        if (findings[i].code == finding.code && strcmp(findings[i].message, message) == 0) return;
    if (finding.plain_warning)
        log_warning("%s", message);
    else if (finding_is_warning(finding.code))
        log_warning("%s [%s]", message, finding_name(finding.code));
    else
        log_info("note: %s [%s]", message, finding_name(finding.code));
    Error ignored;
    finding.message = keep_copy(message, strlen(message) + 1, &ignored);
    finding.views = keep_copy(finding.views, (size_t)finding.view_count * sizeof(int), &ignored);
    if (finding.message && finding.views && MAKE_ROOM(findings, count, capacity, &ignored)) findings[count++] = finding;
}

int finding_count(void) {
    return count;
}

const Finding *finding_at(int index) {
    return index < count ? &findings[index] : NULL;
}

void findings_reset(void) {
    heap_free(&copies);
    free(findings);
    findings = NULL;
    count = capacity = 0;
}

const Finding *finding_in(const char *warning) {
    for (int i = 0; finding_at(i); i++)
        if (strstr(warning, finding_at(i)->message)) return finding_at(i);
    return NULL;
}
