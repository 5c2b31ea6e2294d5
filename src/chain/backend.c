#include "chain/backend.h"

#include <dlfcn.h>

extern const hr_backend hr_backend_base, hr_backend_v3, hr_backend_v4;

const hr_backend *hr_cpu_backend(hr_isa isa)
{
#ifdef __x86_64__
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V4) && __builtin_cpu_supports("x86-64-v4"))
        return &hr_backend_v4;
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V3) && __builtin_cpu_supports("x86-64-v3"))
        return &hr_backend_v3;
#endif
    return isa == HR_ISA_AUTO || isa == HR_ISA_BASE ? &hr_backend_base : NULL;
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
