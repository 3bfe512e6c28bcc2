/* Adds image files to a scan, for the formats that choose the files. */
#pragma once

#include "scan/formats/format.h"
#include "scan/formats/images/listing.h"

/* In the order of `files`. `layout` is NULL for a series with no layout of its own, whose order may be any. */
bool images_add_views(ScanBuilder *builder, const FileList *files, const char *layout, Error *error) MUST_CHECK;

/* Each image is the sum of `summed` frames. Flats with ESRF's names are put in order, and at their places among the
 * views. */
bool images_add_references(ScanBuilder *builder, FrameKind kind, const char *where, FileList *files, int summed,
                           Error *error) MUST_CHECK;

/* The rotation motor's position in the header of each view, if it moves from each view to the next and turns the
 * sample. Gives the motor's name, or NULL and no angles. */
const char *images_read_angles(const Scan *scan, double *angles_deg);

/* Those angles as a ScanFormat's own. */
bool images_list_angles(ScanBuilder *builder, AngleList *list, Error *error) MUST_CHECK;
