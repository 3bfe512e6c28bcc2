/* Those of nabu's keys that count views, rows or columns, and so may need the scan. */
#pragma once

#include "migration/translation.h"

/* After translation_open_scan(). */
void carry_nabu_geometry(Translation *translation);
