#include "formulas/list.h"

#define NUMBER(name, Job) FORMULA_##name,
enum { FORMULAS(NUMBER) };

#define APPLY(name, Job)                                                                                               \
    _Static_assert(offsetof(Job, extent) == 0, "a job starts with its extent");                                        \
    bool apply_##name(Device *device, const Job *job, Error *error) {                                                  \
        return device->backend->pointwise(device, FORMULA_##name, job, error);                                         \
    }
FORMULAS(APPLY)
