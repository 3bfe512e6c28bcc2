/* The rules between keys. */
#pragma once

#include "params/settings.h"

/* On failure, `culprit` points at the field of the key whose place the message should name. */
bool checks_between_keys(const Settings *settings, const void **culprit, Error *error) MUST_CHECK;
