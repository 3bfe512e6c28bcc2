/* Which slices of the partial containers are whole: a line of text, then one entry per slice at a fixed place. */
#pragma once

#include "volume/folder.h"
#include "volume/slice_source.h"

/* All zero until the slice is written. */
typedef struct {
    int64_t clipped;
    uint64_t digest;
} JournalEntry;

typedef struct {
    const Folder *folder;
    int slices;
    JournalEntry *entries; /* as of the last load; all zero without a sound journal */
    bool sound;
    int file; /* -1 unless open for writing */
} Journal;

/* The entry for a slice. Its digest covers pieces from all over the slice, which exposes voxels that a dying node
 * never wrote out although the entry got there. False leaves the cause in errno. */
bool journal_make_entry(SliceSource source, int64_t slice_bytes, int slice, int64_t clipped,
                        JournalEntry *entry) MUST_CHECK;

/* Touches no file. Call journal_close() either way. */
bool journal_open(Journal *journal, const Folder *folder, int slices, Error *error) MUST_CHECK;

/* Ends any writing, and reads the entries. Refuses a journal of a newer version. */
bool journal_load(Journal *journal, Error *error) MUST_CHECK;

/* Opens the journal to write entries first to end - 1, making a new one unless it was sound. */
bool journal_start(Journal *journal, int first, int end, Error *error) MUST_CHECK;

/* From any thread. */
bool journal_write(const Journal *journal, int slice, JournalEntry entry, Error *error) MUST_CHECK;

void journal_close(Journal *journal);
