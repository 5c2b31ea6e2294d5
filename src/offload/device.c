/* Device memory through OpenMP. */
#include "offload/device.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>

#ifdef __clang__
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *memory, int device);
#endif

static int count(void) { return omp_get_num_devices(); }

/* On NVIDIA, LLVM's runtime has a thread sleep while it waits for a launch or a copy, and waking it takes longer than
 * most of those do. OpenMP has no switch for that, so this asks the driver, if the runtime has loaded one, to poll. */
static void poll_while_waiting(int device)
{
    enum { YIELD = 2, WAITING_BITS = 7 }; /* the driver's CU_CTX_SCHED_YIELD and CU_CTX_SCHED_MASK */
    const char *policy = getenv("OMP_WAIT_POLICY");
    void *driver = policy && strcasecmp(policy, "passive") == 0 ? NULL : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return;
    int (*get_flags)(int, unsigned *, int *), (*set_flags)(int, unsigned), is_active;
    unsigned flags;
    *(void **)&get_flags = dlsym(driver, "cuDevicePrimaryCtxGetState");
    *(void **)&set_flags = dlsym(driver, "cuDevicePrimaryCtxSetFlags_v2");
    if (get_flags && set_flags && get_flags(device, &flags, &is_active) == 0)
        set_flags(device, (flags & ~(unsigned)WAITING_BITS) | YIELD);
    dlclose(driver);
}

/* With no usable device, OpenMP runs a target region on the host and says nothing. */
static bool works(int device)
{
    int on_host = 1;
    if (device < count()) {
#pragma omp target device(device) map(from : on_host)
        on_host = omp_is_initial_device();
    }
    return !on_host;
}

static void *allocate(void *context, size_t bytes, int device)
{
    (void)context;
    return omp_target_alloc(bytes, device);
}

static void release(void *context, void *memory, int device)
{
    (void)context;
    omp_target_free(memory, device);
}

/* The context is the device's number, since the memory itself is the host's. */
static void *allocate_pinned(void *context, size_t bytes, int host)
{
    (void)host;
#ifdef __clang__
    return llvm_omp_target_alloc_host(bytes, (int)(intptr_t)context);
#else
    (void)context;
    return aligned_alloc(HR_ALIGNMENT, bytes);
#endif
}

static void release_pinned(void *context, void *memory, int host)
{
    (void)host;
#ifdef __clang__
    llvm_omp_target_free_host(memory, (int)(intptr_t)context);
#else
    (void)context;
    free(memory);
#endif
}

static int openmp_number(int device) { return device == HEPRECO_HOST ? omp_get_initial_device() : device; }

static bool copy(void *to, int to_device, const void *from, int from_device, size_t bytes)
{
    return omp_target_memcpy(to, from, bytes, 0, 0, openmp_number(to_device), openmp_number(from_device)) == 0;
}

const hr_device_calls hr_openmp_device = {count,           works,   poll_while_waiting, allocate,
                                          allocate_pinned, release, release_pinned,     copy};
