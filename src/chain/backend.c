#include "chain/backend.h"

#include <dlfcn.h>
#include <stdio.h>

extern const hr_backend hr_backend_base, hr_backend_v3, hr_backend_v4, hr_backend_neon;

/* Feature by feature, since gcc 11 does not know the levels by name. */
#define HAS(feature) __builtin_cpu_supports(feature)
#define RUNS_V3 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
#define RUNS_V4 (RUNS_V3 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl"))

const hr_backend *hr_cpu_backend(hr_isa isa)
{
#if HR_HAS_V4
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V4) && RUNS_V4)
        return &hr_backend_v4;
#endif
#if HR_HAS_V3
    if ((isa == HR_ISA_AUTO || isa == HR_ISA_V3) && RUNS_V3)
        return &hr_backend_v3;
#endif
#if HR_HAS_NEON
    if (isa == HR_ISA_AUTO || isa == HR_ISA_NEON)
        return &hr_backend_neon;
#endif
#if HR_HAS_BASE
    if (isa == HR_ISA_AUTO || isa == HR_ISA_BASE)
        return &hr_backend_base;
#endif
    return NULL;
}

#if HR_HAS_LAPACK || HR_HAS_DEVICE
static hepreco_status load_module(const char *variant, const hr_backend **backend, hr_error *error)
{
    char path[sizeof HR_MODULE_DIR + 64], symbol[32];
    snprintf(path, sizeof path, "%s/hepreco-%s-%s.so", HR_MODULE_DIR, variant, PACKAGE_VERSION);
    snprintf(symbol, sizeof symbol, "hr_backend_%s", variant);
    const char *name = path + sizeof HR_MODULE_DIR;
    /* The loader's path finds it in a build tree or a moved installation. */
    void *module = dlopen(name, RTLD_NOW | RTLD_NODELETE);
    if (!module) {
        hr_fail(error, HEPRECO_ERR_DEVICE, "cannot load the %s code: %s", variant, dlerror());
        module = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    }
    if (!module)
        return HEPRECO_ERR_DEVICE;
    *backend = dlsym(module, symbol);
    return *backend ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_DEVICE, "%s is not hepreco's", name);
}
#endif

hepreco_status hr_choose_cpu_backend(hr_isa isa, bool uses_lapack, const hr_backend **backend, hr_error *error)
{
    static const bool is_built[] = {[HR_ISA_V3] = HR_HAS_V3, [HR_ISA_V4] = HR_HAS_V4};
    int level = isa == HR_ISA_V3 ? 3 : 4;
    *backend = hr_cpu_backend(isa);
    if (!*backend && (isa == HR_ISA_AUTO || isa == HR_ISA_BASE))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build has only the code for the processor that built it: configure without "
                       "--with-isa=native");
    if (!*backend && isa == HR_ISA_NEON)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build has no code for NEON: on aarch64, configure with --with-isa=neon");
    if (!*backend && !is_built[isa])
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "this build has no code for x86-64-v%d: on x86-64, configure with --with-isa=v%d", level, level);
    if (!*backend)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this processor lacks the instruction set x86-64-v%d", level);
    if (!uses_lapack)
        return HEPRECO_OK;
#if HR_HAS_LAPACK
    return load_module("lapack", backend, error);
#else
    return hr_fail(error, HEPRECO_ERR_USAGE, "this build has no LAPACK: configure with --with-lapack");
#endif
}

hepreco_status hr_load_device_backend(const hr_backend **backend, hr_error *error)
{
#if HR_HAS_DEVICE
    return load_module("device", backend, error);
#else
    *backend = NULL;
    return hr_fail(error, HEPRECO_ERR_USAGE,
                   "this build has no device code: configure with --enable-offload=nvptx, amdgcn or host");
#endif
}
