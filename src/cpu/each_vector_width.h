/* Compiles the file that KERNEL_FILE names once for each of Vectors, with KERNEL (the name of its function), TARGET and
 * VECTOR_FLOATS defined, and lists the functions in KERNELS. There is no FMA, so all of them round alike. */

#define KERNEL kernel_portable
#define TARGET
#define VECTOR_FLOATS 4
#include KERNEL_FILE

#ifdef __x86_64__
#define KERNEL kernel_avx2
#define TARGET __attribute__((target("avx2")))
#define VECTOR_FLOATS 8
#include KERNEL_FILE

#define KERNEL kernel_avx512
#define TARGET __attribute__((target("avx512f")))
#define VECTOR_FLOATS 16
#include KERNEL_FILE

static Kernel *const KERNELS[] = {kernel_portable, kernel_avx2, kernel_avx512};
#else
static Kernel *const KERNELS[] = {kernel_portable};
#endif
