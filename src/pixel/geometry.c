#include "pixel/geometry.h"

hepreco_status hr_read_geometry(hr_setup *setup, hr_geometry *geometry, hr_error *error)
{
    (void)geometry;
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s: pixel detectors cannot be read yet", setup->origin);
}
