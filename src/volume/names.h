/* The names of the files in an output folder. */
#pragma once

#include "volume/volume.h"

#define RECORD_NAME "recon.json"
#define PARAMETERS_NAME "recon.ini"
#define PREVIEW_NAME "preview.png"
#define ANGLES_NAME "angles.txt"
#define JOURNAL_NAME "volume.journal"
#define COUNTS_NAME ".recon-counts.journal"
#define LOCK_NAME ".recon.lock"
#define PARTIAL_ENDING ".partial"

/* Near the start of report.html, it tells recon's page from a user's. */
#define REPORT_SIGNATURE "<meta name=generator content=recon>"

typedef struct {
    char text[288];
} FileName;

/* Names such as slice_00012.tif. With no digits there is one name, whatever the number. */
typedef struct {
    char stem[32];
    int digits;
    const char *extension;
} NamePattern;

FileName numbered_name(const NamePattern *pattern, int number);

/* The number of a name, whole or partial, that follows the pattern; else -1. */
int number_in_name(const NamePattern *pattern, const char *name);

/* What a volume's file, or the stem of one, is called with this content: sinograms.h5 for volume.h5, say. */
FileName content_name(Content content, const char *name);

/* What a file is called until it is whole. */
FileName partial_name(const char *name);
bool name_ends_with(const char *name, const char *ending);
bool name_is_whole_or_partial(const char *name, const char *whole);
