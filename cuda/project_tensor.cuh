// The forward projector on tensor cores.
#pragma once

#include "device.cuh"

Projector reserve_project_tensor(const ProjectorTable *table, Arena *arena);
[[nodiscard]] bool project_tensor(CudaDevice *device, const ProjectJob &job, Error *error);
