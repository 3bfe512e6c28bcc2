/* The rules between keys. */
#ifndef RECON_PARAMS_CHECKS_H
#define RECON_PARAMS_CHECKS_H

#include "params/settings.h"

/* On failure, `culprit` points at the field of the key whose place the message should name. */
bool checks_between_keys(const Settings *settings, const void **culprit, Error *error) MUST_CHECK;

#endif
