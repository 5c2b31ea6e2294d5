/* The choice among the compiled variants of the stages. */
#ifndef HR_BACKEND_H
#define HR_BACKEND_H

#include "chain/kinds.h"

typedef struct {
    const char *name;
    const char *build; /* the compiler and its flags */
    hr_run_fn *run[HR_N_KINDS];
    const hr_device_calls *calls; /* NULL on the CPU */
} hr_backend;

/* What the LAPACK module exports. Only dlsym may name it. */
extern HEPRECO_API const hr_backend hr_backend_lapack;

typedef enum { HR_ISA_AUTO, HR_ISA_BASE, HR_ISA_V3, HR_ISA_V4, HR_ISA_NEON } hr_isa;

/* NULL if this processor or this build lacks the instruction set. */
const hr_backend *hr_cpu_backend(hr_isa isa);

/* The same with a message, or LAPACK's variant if `uses_lapack`. That is a module, since a BLAS starts threads. */
hepreco_status hr_choose_cpu_backend(hr_isa isa, bool uses_lapack, const hr_backend **backend, hr_error *error);

/* Loads the device module, whose name is "gpu" or "host". That starts the GPU's driver, so only do it on request. */
hepreco_status hr_load_device_backend(const hr_backend **backend, hr_error *error);

#endif
