/* Backprojects all views, a chunk at a time. */
#pragma once

#include "backend/backend.h"

/* The jobs lack only their slots, and `sum` its input. */
bool filter_and_backproject(Device *device, FilterJob filter, BackprojectJob sum, Error *error) MUST_CHECK;
