#include "chain/backend.h"

#include <dlfcn.h>

extern const hr_backend hr_backend_lapack, hr_backend_base, hr_backend_v3, hr_backend_v4;

const hr_backend *hr_cpu_backend(hr_isa isa)
{
#if HR_HAS_V4
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V4) && __builtin_cpu_supports("x86-64-v4"))
        return &hr_backend_v4;
#endif
#if HR_HAS_V3
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V3) && __builtin_cpu_supports("x86-64-v3"))
        return &hr_backend_v3;
#endif
#if HR_HAS_BASE
    if (isa == HR_ISA_AUTO || isa == HR_ISA_BASE)
        return &hr_backend_base;
#endif
    return NULL;
}

hepreco_status hr_choose_cpu_backend(hr_isa isa, bool uses_lapack, const hr_backend **backend, hr_error *error)
{
    static const bool is_built[] = {[HR_ISA_V3] = HR_HAS_V3, [HR_ISA_V4] = HR_HAS_V4};
    int level = isa == HR_ISA_V3 ? 3 : 4;
    *backend = hr_cpu_backend(isa);
    if (!*backend && (isa == HR_ISA_AUTO || isa == HR_ISA_BASE))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build has only the code for the processor that built it: configure without "
                       "--with-isa=native");
    if (!*backend && !is_built[isa])
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build has no code for x86-64-v%d: on x86-64, configure with --with-isa=v%d", level, level);
    if (!*backend)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this processor lacks the instruction set x86-64-v%d", level);
    if (!uses_lapack)
        return HEPRECO_OK;
#if HR_HAS_LAPACK
    *backend = &hr_backend_lapack;
    return HEPRECO_OK;
#else
    return hr_fail(error, HEPRECO_ERR_USAGE, "this build has no LAPACK: configure with --with-lapack");
#endif
}

hepreco_status hr_load_device_backend(const hr_backend **backend, hr_error *error)
{
#ifdef HR_DEVICE_MODULE
    /* The loader's path finds it in a build tree or a moved installation. */
    void *module = dlopen(HR_DEVICE_MODULE, RTLD_NOW | RTLD_NODELETE);
    if (!module) {
        hr_fail(error, HEPRECO_ERR_DEVICE, "cannot load the device code: %s", dlerror());
        module = dlopen(HR_MODULE_DIR "/" HR_DEVICE_MODULE, RTLD_NOW | RTLD_NODELETE);
    }
    if (!module)
        return HEPRECO_ERR_DEVICE;
    *backend = dlsym(module, "hr_backend_device");
    return *backend ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_DEVICE, "%s is not hepreco's", HR_DEVICE_MODULE);
#else
    *backend = NULL;
    return hr_fail(error, HEPRECO_ERR_USAGE,
                   "this build has no device code: configure with --enable-offload=nvptx, amdgcn or host");
#endif
}
