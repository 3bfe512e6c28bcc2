#include "run/kept_examination.h"

#include <string.h>

static const double SAME_CENTER = 0.1; /* pixels, which no overlay shows */

static const void *copy_to(Heap *heap, const void *from, size_t bytes, Error *error) {
    void *copy = heap_allocate(heap, 1, bytes, error);
    return copy && bytes ? memcpy(copy, from, bytes) : copy;
}

bool kept_examination_note(KeptExamination *kept, Examination *examination, const Input *input, uint64_t digest,
                           int first_finding, Error *error) {
    Heap *heap = &examination->heap;
    *kept = (KeptExamination){.digest = digest,
                              .center = given_or(input->settings->geometry.center, examination->center.center),
                              .finding_count = finding_count() - first_finding};
    kept->findings = heap_allocate(heap, kept->finding_count, sizeof *kept->findings, error);
    for (int i = 0; kept->findings && i < kept->finding_count; i++) {
        Finding *copy = &kept->findings[i];
        *copy = *finding_at(first_finding + i);
        copy->message = copy_to(heap, copy->message, strlen(copy->message) + 1, error);
        copy->views = copy_to(heap, copy->views, (size_t)copy->view_count * sizeof *copy->views, error);
        if (!copy->message || !copy->views) return false;
    }
    return kept->findings != NULL;
}

/* Only where its own search has failed does an examination rest on the given centre. */
Examination *kept_examination_take(KeptExamination *kept, const Input *input, uint64_t digest) {
    Examination *examination = kept->examination;
    if (!examination || !examination->has_center || digest != kept->digest ||
        !(fabs(input->settings->geometry.center - kept->center) <= SAME_CENTER))
        return NULL;
    for (int i = 0; i < kept->finding_count; i++) finding_report(kept->findings[i], "%s", kept->findings[i].message);
    kept->examination = NULL;
    return examination;
}
