/* Stands in for cuda/ in a build without nvcc. */
#include "backend/backend.h"

const Backend *cuda_backend(void) {
    return NULL;
}
