#include "volume/journal.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#define MAGIC "recon journal "

/* An entry never straddles a sector, so it is written whole or not at all. */
enum { JOURNAL_VERSION = 1, HEADER_BYTES = 32, PIECES = 8, PIECE_BYTES = 512 };

bool journal_make_entry(SliceSource source, int64_t slice_bytes, int slice, int64_t clipped, JournalEntry *entry) {
    uint64_t digest = XXH3_64bits_withSeed(&clipped, sizeof clipped, (uint64_t)slice);
    const int64_t bytes = min_int64(PIECE_BYTES, slice_bytes);
    for (int i = 0; i < PIECES; i++) {
        /* Steps of the golden ratio fall on different columns, where even steps might all hit the mask's zeros. */
        const double place = fmod((i + 1) * 0.6180339887498949, 1);
        char piece[PIECE_BYTES];
        if (!slice_source_read(source, piece, bytes, (int64_t)(place * (double)(slice_bytes - bytes)))) return false;
        digest = XXH3_64bits_withSeed(piece, (size_t)bytes, digest);
    }
    *entry = (JournalEntry){.clipped = clipped, .digest = digest | 1};
    return true;
}

static int64_t entry_offset(int slice) {
    return HEADER_BYTES + slice * (int64_t)sizeof(JournalEntry);
}

bool journal_open(Journal *journal, const Folder *folder, int slices, Error *error) {
    *journal = (Journal){
        .folder = folder, .slices = slices, .entries = allocate(slices, sizeof(JournalEntry), error), .file = -1};
    return journal->entries != NULL;
}

static bool end_writing(Journal *journal, Error *error) {
    const int file = journal->file;
    journal->file = -1;
    return file < 0 || folder_close_file(journal->folder, JOURNAL_NAME, file, true, error);
}

bool journal_load(Journal *journal, Error *error) {
    const size_t entry_bytes = (size_t)journal->slices * sizeof(JournalEntry);
    Bytes content;
    if (!end_writing(journal, error) || !folder_read(journal->folder, JOURNAL_NAME, &content, error)) return false;
    const char *text = content.data;
    const long version = text && strncmp(text, MAGIC, strlen(MAGIC)) == 0 ? strtol(text + strlen(MAGIC), NULL, 10) : 0;
    journal->sound = version == JOURNAL_VERSION && content.size == entry_offset(journal->slices);
    if (journal->sound)
        memcpy(journal->entries, text + HEADER_BYTES, entry_bytes);
    else
        memset(journal->entries, 0, entry_bytes);
    free(content.data);
    if (version <= JOURNAL_VERSION) return true;
    return FAIL(error, STATUS_USAGE,
                "%s/" JOURNAL_NAME " has format version %ld, and this recon knows only version %d; use the newer recon "
                "that wrote it, or --restart",
                journal->folder->path, version, JOURNAL_VERSION);
}

bool journal_start(Journal *journal, int first, int end, Error *error) {
    char header[HEADER_BYTES] = {0};
    snprintf(header, sizeof header, MAGIC "%d\n", JOURNAL_VERSION);
    const Bytes entries = {journal->entries, entry_offset(journal->slices) - HEADER_BYTES};
    if (!journal->sound &&
        !folder_put_both(journal->folder, JOURNAL_NAME, (Bytes){header, sizeof header}, entries, error))
        return false;
    journal->file = openat(journal->folder->handle, JOURNAL_NAME, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (journal->file < 0) return FOLDER_FAIL(journal->folder, "open", JOURNAL_NAME, error);
    /* The slices are this process's already. But only under a lock on part of a file does an NFS client send just
     * the bytes that were written, and not their whole page with its stale copy of other shards' entries. */
    struct flock range = {.l_type = F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = entry_offset(first),
                          .l_len = entry_offset(end) - entry_offset(first)};
    fcntl(journal->file, F_SETLK, &range);
    return true;
}

bool journal_write(const Journal *journal, int slice, JournalEntry entry, Error *error) {
    if (!write_at(journal->file, &entry, sizeof entry, entry_offset(slice)))
        return FOLDER_FAIL(journal->folder, "write", JOURNAL_NAME, error);
    return !journal->folder->sync || fsync(journal->file) == 0 ||
           FOLDER_FAIL(journal->folder, "flush", JOURNAL_NAME, error);
}

void journal_close(Journal *journal) {
    if (journal->file >= 0) close(journal->file);
    free(journal->entries);
}
