#include "fft.cuh"

#include <dlfcn.h>
#include <future>
#include <string>

extern "C" {
#include "base/log.h"
}

namespace {

struct Library {
    decltype(&cufftPlanMany) plan_many;
    decltype(&cufftSetStream) set_stream;
    decltype(&cufftDestroy) destroy;
    decltype(&cufftExecC2C) complex_to_complex;
    decltype(&cufftExecR2C) real_to_complex;
    decltype(&cufftExecC2R) complex_to_real;
    std::string failure;
};

template <class Function> bool find(void *handle, const char *name, Function *function) {
    *function = reinterpret_cast<Function>(dlsym(handle, name));
    return *function != nullptr;
}

Library load() {
    Library library = {};
    void *handle = dlopen(("libcufft.so." + std::to_string(CUFFT_VER_MAJOR)).c_str(), RTLD_LAZY);
    const bool found = handle && find(handle, "cufftPlanMany", &library.plan_many) &&
                       find(handle, "cufftSetStream", &library.set_stream) &&
                       find(handle, "cufftDestroy", &library.destroy) &&
                       find(handle, "cufftExecC2C", &library.complex_to_complex) &&
                       find(handle, "cufftExecR2C", &library.real_to_complex) &&
                       find(handle, "cufftExecC2R", &library.complex_to_real);
    if (!found) library.failure = dlerror();
    return library;
}

const std::shared_future<Library> &loading() {
    static const std::shared_future<Library> future = std::async(std::launch::async | std::launch::deferred, load);
    return future;
}

bool fft_succeeded(const CudaDevice *device, cufftResult result, const char *what, Error *error) {
    if (result == CUFFT_SUCCESS) return true;
    return FAIL(error, STATUS_FAILED, "GPU %d: cuFFT failed with code %d while %s; %s", device->number, (int)result,
                what, result == CUFFT_ALLOC_FAILED ? "lower run.gpu_memory" : "check the card with nvidia-smi");
}

} // namespace

void fft_load_in_background() {
    loading();
}

bool fft_load(Error *error) {
    const std::string &failure = loading().get().failure;
    return failure.empty() || FAIL(error, STATUS_FAILED,
                                   "cuFFT cannot be loaded (%s); add its folder to LD_LIBRARY_PATH", failure.c_str());
}

void fft_destroy(FftPlan *plan) {
    if (plan->made && loading().get().destroy(plan->handle) != CUFFT_SUCCESS)
        log_verbose("a cuFFT plan could not be destroyed");
    plan->made = false;
}

bool fft_run(CudaDevice *device, FftPlan *plan, cufftType type, int height, int width, int batch, void *in, void *out,
             int direction, Error *error) {
    const Library &library = loading().get();
    if (!plan->made || plan->type != type || plan->height != height || plan->width != width || plan->batch != batch) {
        fft_destroy(plan);
        int sizes[2] = {height, width};
        const int rank = height > 1 ? 2 : 1;
        cufftHandle handle;
        const cufftResult result =
            library.plan_many(&handle, rank, sizes + 2 - rank, nullptr, 1, 0, nullptr, 1, 0, type, batch);
        if (!fft_succeeded(device, result, "planning", error)) return false;
        *plan = {true, handle, type, height, width, batch};
        if (!fft_succeeded(device, library.set_stream(handle, device->stream()), "choosing a stream", error))
            return false;
    }
    const cufftResult result =
        type == CUFFT_R2C ? library.real_to_complex(plan->handle, (cufftReal *)in, (cufftComplex *)out)
        : type == CUFFT_C2R
            ? library.complex_to_real(plan->handle, (cufftComplex *)in, (cufftReal *)out)
            : library.complex_to_complex(plan->handle, (cufftComplex *)in, (cufftComplex *)out, direction);
    return fft_succeeded(device, result, "transforming", error) && launched(device, "cuFFT", error);
}
