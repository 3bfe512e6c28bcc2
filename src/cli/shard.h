/* --shard: I/N as typed, or as a launcher's environment gives it. */
#ifndef RECON_CLI_SHARD_H
#define RECON_CLI_SHARD_H

#include "cli/command.h"

bool shard_parse(const char *text, Shard *shard, Error *error) MUST_CHECK;

#endif
