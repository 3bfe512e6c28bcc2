/* The keys that --inspect sets for a scan, each with its reason. */
#pragma once

#include "params/options.h"

enum { MAX_PROPOSALS = 32 };

typedef struct {
    const Option *option; /* NULL where no key is set, so that the reason is only a remark */
    const char *reason;
} Proposal;

typedef struct {
    Settings *settings; /* gets the values */
    int count, findings_seen;
    Proposal list[MAX_PROPOSALS];
} Proposals;

/* `assignment` is "section.key = value", or "". It is dropped if it does not go with the other keys, and adds to a list
 * of ranges. The reason must outlive the proposals. */
void propose(Proposals *proposals, const char *assignment, const char *reason);

/* Proposes the remedy of each warning among the findings since the last call. */
void propose_remedies(Proposals *proposals);
