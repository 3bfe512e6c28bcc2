/* --shard: I/N as typed, or as a launcher's environment gives it. */
#pragma once

#include "base/error.h"

typedef struct {
    bool given;
    int index, count;             /* 0 of 1 without --shard */
    int local_index, local_count; /* among the ranks that a launcher started on this node; else 0 of 1 */
} Shard;

bool shard_parse(const char *text, Shard *shard, Error *error) MUST_CHECK;
