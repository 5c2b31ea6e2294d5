/* What can be wrong with a pixel event: name, table (-1 refuses just that event), column, text. */
#ifndef HR_PIXEL_FAULTS_H
#define HR_PIXEL_FAULTS_H

#include "pixel/readout.h"

// clang-format off
#define HR_PIXEL_FAULTS(X) \
    X(HR_TOO_MUCH_WORK, -1, NULL, "a stage would test more candidates than max_work allows") \
    HR_READOUT_FAULTS(X) \
    X(HR_BAD_X, HR_PIXEL_HITS, "x", "is not a position within 100 m") \
    X(HR_BAD_Y, HR_PIXEL_HITS, "y", "is not a position within 100 m") \
    X(HR_BAD_Z, HR_PIXEL_HITS, "z", "is not a position within 100 m") \
    X(HR_BAD_LAYER, HR_PIXEL_HITS, "layer", "is not a layer of this detector, whose layers count from 0") \
    X(HR_BAD_MODULE, HR_PIXEL_HITS, "module", "is not a module of this detector") \
    X(HR_WRONG_LAYER, HR_PIXEL_HITS, "module", "is not on the hit's layer in this detector") \
    X(HR_FAR_FROM_LAYER, HR_PIXEL_HITS, "layer", "is far from this hit: is it the right detector, and are the units cm?") \
    X(HR_ON_ANOTHER_LAYER, HR_PIXEL_HITS, "layer", "is not where this hit and many others lie: layers count from 0, in the detector's order") \
    X(HR_ON_THE_OTHER_SIDE, HR_PIXEL_HITS, "layer", "is a disc at the opposite z: the layers are not numbered as in this detector") \
    X(HR_LARGE_VARIANCES, HR_PIXEL_HITS, NULL, "most variances are over 30 times those of their layers' sigma_u and sigma_v: are they in cm^2?") \
    X(HR_SIZES_IN_PIXELS, HR_PIXEL_HITS, "size_y", "and most others are less than one pixel: sizes are in eighths of a pixel") \
    X(HR_BAD_BEAM, HR_PIXEL_HITS, NULL, "beam_x, beam_y and beam_z are not a position within 100 m") \
    X(HR_BAD_VAR_R, HR_PIXEL_HITS, "var_r", "is not a variance") \
    X(HR_BAD_VAR_Z, HR_PIXEL_HITS, "var_z", "is not a variance") \
    X(HR_BAD_VAR_X, HR_PIXEL_HITS, "var_x", "is not a variance") \
    X(HR_BAD_VAR_Y, HR_PIXEL_HITS, "var_y", "is not a variance") \
    X(HR_BAD_COVARIANCE, HR_PIXEL_HITS, NULL, "v_xx to v_zz are not a covariance") \
    X(HR_REPEATED_HIT, HR_PIXEL_HITS, "hit", "appears twice in one event") \
    X(HR_UNKNOWN_INNER, HR_PIXEL_DOUBLETS, "inner", "is not a hit of this event") \
    X(HR_UNKNOWN_OUTER, HR_PIXEL_DOUBLETS, "outer", "is not a hit of this event") \
    X(HR_UNKNOWN_PAIR, HR_PIXEL_DOUBLETS, NULL, "the hits' layers are not a pair of this detector") \
    X(HR_BAD_CONNECTION, HR_PIXEL_CONNECTIONS, NULL, "these are not three hits of this event on two of its layer pairs") \
    X(HR_NO_LAYER, HR_PIXEL_HITS, NULL, "the column 'layer' is missing") \
    X(HR_BAD_TUPLE_NUMBER, HR_PIXEL_TUPLES, "tuple", "is repeated or out of range: an event's tuples count from 0") \
    X(HR_UNKNOWN_TUPLE, HR_PIXEL_FITS, "tuple", "is repeated, or is not a tuple of this event") \
    X(HR_BAD_FIT, HR_PIXEL_FITS, NULL, "all values must be finite, pt not negative, and var_zip positive") \
    X(HR_BAD_TRACK, HR_PIXEL_TRACKS, NULL, "pt, zip and var_zip must be finite, and pt and var_zip not negative") \
    X(HR_BAD_TUPLE, HR_PIXEL_TUPLES, NULL, "a tuple needs 3 to 64 hits, all of this event") \
    /* the end of the list */
// clang-format on

#define HR_FAULT_NAME(name, table, column, text) name,
typedef enum { HR_PIXEL_FAULTS(HR_FAULT_NAME) } hr_pixel_fault;

#endif
