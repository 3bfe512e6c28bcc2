#include "scan/scan.h"

#include <math.h>

#include "scan/sources.h"

Scan *scan_create(Error *error) {
    Scan *scan = allocate(1, sizeof *scan, error);
    ScanSources *sources = allocate(1, sizeof *sources, error);
    if (!scan || !sources) {
        free(scan);
        free(sources);
        return NULL;
    }
    decoder_shelf_init(&sources->shelf);
    *scan = (Scan){.pixel_size_um = NAN, .energy_kev = NAN, .propagation_distance_mm = NAN, .sources = sources};
    for (int kind = 0; kind < FRAME_KINDS; kind++) scan->frames[kind].rows_decoded_together = 1;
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
