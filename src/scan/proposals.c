#include "scan/proposals.h"

#include <stdlib.h>

#include "base/findings.h"
#include "base/text.h"
#include "params/params.h"
#include "params/values.h"

static bool assign(const Option *option, const char *value, Settings *settings, Error *error) {
    const bool adds = option->type == KEY_RANGES && ((const RangeList *)option_field(option, settings))->count > 0;
    char *given = adds ? params_key_value(settings, (int)(option - OPTIONS), error) : NULL;
    char *both = given ? text_printf(error, "%s, %s", given, value) : NULL;
    const void *culprit;
    const bool ok = (both || !adds) && value_parse(option, adds ? both : value, NULL, settings, error) &&
                    checks_between_keys(settings, &culprit, error);
    free(given);
    free(both);
    return ok;
}

void propose(Proposals *proposals, const char *assignment, const char *reason) {
    if (proposals->count == MAX_PROPOSALS) return;
    Error ignored;
    Settings changed = *proposals->settings;
    const char *value;
    const Option *option = option_of_assignment(assignment, &value, &ignored);
    const bool adopted = option && assign(option, value, &changed, &ignored);
    if (adopted) *proposals->settings = changed;
    proposals->list[proposals->count++] = (Proposal){adopted ? option : NULL, reason};
}

void propose_remedies(Proposals *proposals) {
    for (const Finding *finding; (finding = finding_at(proposals->findings_seen)); proposals->findings_seen++)
        if (finding_is_warning(finding->code)) propose(proposals, finding->remedy, finding->message);
}
