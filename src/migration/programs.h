/* The keys of each program, from a file that is already read. */
#pragma once

#include "migration/translation.h"

void translate_pyhst(Translation *translation);
void translate_nabu(Translation *translation);
