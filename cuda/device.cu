#include "device.cuh"

bool succeeded(const CudaDevice *device, cudaError_t result, const char *what, Error *error) {
    if (result == cudaSuccess) return true;
    cudaGetLastError();
    return FAIL(error, STATUS_FAILED, "GPU %d: %s (in %s); %s", device->number, cudaGetErrorString(result), what,
                result == cudaErrorMemoryAllocation ? "lower run.gpu_memory or choose other run.devices"
                                                    : "check the card with nvidia-smi, or choose other run.devices");
}

bool launched(const CudaDevice *device, const char *kernel, Error *error) {
    return succeeded(device, cudaGetLastError(), kernel, error) &&
           (!device->debug || succeeded(device, cudaStreamSynchronize(device->stream()), kernel, error));
}

bool select(const CudaDevice *device, Error *error) {
    CUDA_TRY(cudaSetDevice(device->number));
    return true;
}
