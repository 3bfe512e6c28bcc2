/* Lends the built-in codecs to the HDF5 library, so that what it reads itself (angles, image keys, odd types) needs
 * no plug-in for them either. Callers hold h5_lock(). */
#pragma once

#include <stdbool.h>

/* Whether the library can undo that filter: by itself, with a codec that this call lends it, or with a plug-in. */
bool h5_provide_filter(int id);
