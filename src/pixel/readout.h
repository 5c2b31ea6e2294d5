/* From raw data to hits: the tables, options, constants and state. docs/pixel-raw.md describes them. */
#ifndef HR_PIXEL_READOUT_H
#define HR_PIXEL_READOUT_H

#include "pixel/geometry.h"

// clang-format off
#define HR_RAW_COLUMNS(X) X(I32, fed, HR_REQUIRED) X(WORDS, words, HR_REQUIRED)

#define HR_ERROR_COLUMNS(X) \
    X(I32, fed, HR_WRITTEN) X(I32, cause, HR_WRITTEN) X(I32, code, HR_WRITTEN) X(I32, word, HR_WRITTEN) \
    X(U32, data, HR_WRITTEN) X(U32, det_id, HR_WRITTEN)

#define HR_DIGI_COLUMNS(X) \
    X(I32, word, HR_OPTIONAL) X(I32, module, HR_REQUIRED) X(I32, row, HR_REQUIRED) X(I32, col, HR_REQUIRED) \
    X(I32, adc, HR_OPTIONAL) X(I32, charge, HR_OPTIONAL)

/* All that the position estimator reads of a cluster. */
#define HR_CLUSTER_VALUES(X) \
    X(I32, module, HR_REQUIRED) X(I32, charge, HR_REQUIRED) \
    X(I32, min_row, HR_REQUIRED) X(I32, max_row, HR_REQUIRED) X(I32, min_col, HR_REQUIRED) X(I32, max_col, HR_REQUIRED) \
    X(I32, q_min_row, HR_REQUIRED) X(I32, q_max_row, HR_REQUIRED) \
    X(I32, q_min_col, HR_REQUIRED) X(I32, q_max_col, HR_REQUIRED)

#define HR_CLUSTER_COLUMNS(X) \
    X(I32, cluster, HR_OPTIONAL) HR_CLUSTER_VALUES(X) X(I32, n_digis, HR_WRITTEN) X(LIST, digis, HR_WRITTEN)

#define HR_FED_COLUMNS(X) X(I32, fed, HR_REQUIRED)

#define HR_CABLING_COLUMNS(X) \
    X(I32, fed, HR_REQUIRED) X(I32, link, HR_REQUIRED) X(I32, roc, HR_REQUIRED) X(U32, det_id, HR_REQUIRED) \
    X(I32, module, HR_REQUIRED) X(I32, chip, HR_REQUIRED) X(I32, masked, HR_OPTIONAL)

#define HR_GAIN_COLUMNS(X) X(I32, module, HR_REQUIRED) X(WORDS, columns, HR_REQUIRED)

#define HR_GAIN_SCALE_COLUMNS(X) \
    X(F32, min_gain, HR_REQUIRED) X(F32, gain_step, HR_REQUIRED) X(F32, min_pedestal, HR_REQUIRED) \
    X(F32, pedestal_step, HR_REQUIRED) X(I32, dead, HR_REQUIRED) X(I32, noisy, HR_REQUIRED)

#define HR_ESTIMATOR_VALUES(X) \
    X(F32, thickness, HR_REQUIRED) X(F32, pitch_x, HR_REQUIRED) X(F32, pitch_y, HR_REQUIRED) \
    X(F32, shift_x, HR_REQUIRED) X(F32, shift_y, HR_REQUIRED) X(F32, width_x, HR_REQUIRED) X(F32, width_y, HR_REQUIRED) \
    X(F32, x0, HR_REQUIRED) X(F32, y0, HR_REQUIRED) X(F32, z0, HR_REQUIRED) \
    X(F32, sigma_x, HR_REQUIRED) X(F32, sigma_x_one, HR_REQUIRED) X(F32, sigma_x_big, HR_REQUIRED) \
    X(F32, sigma_y, HR_REQUIRED) X(F32, sigma_y_one, HR_REQUIRED) X(F32, sigma_y_big, HR_REQUIRED)

#define HR_ESTIMATOR_COLUMNS(X) \
    X(I32, module, HR_REQUIRED) HR_ESTIMATOR_VALUES(X) X(I32, n_pixels_x, HR_OPTIONAL) X(I32, n_pixels_y, HR_OPTIONAL)

#define HR_BEAM_SPOT_COLUMNS(X) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED)

/* Name, label and code. Codes below 100 are those of CMS. From HR_CRC_ERROR on they are about a whole fragment. */
#define HR_RAW_CAUSES(X) \
    X(HR_INVALID_ROC, "invalid_roc", 25) X(HR_GAP_WORD, "gap_word", 26) X(HR_DUMMY_WORD, "dummy_word", 27) \
    X(HR_FIFO_NEARLY_FULL, "fifo_nearly_full", 28) X(HR_TIME_OUT, "time_out", 29) X(HR_TBM_TRAILER, "tbm_trailer", 30) \
    X(HR_EVENT_MISMATCH, "event_mismatch", 31) X(HR_TBM_OVERFLOW, "tbm_overflow", 40) \
    X(HR_UNKNOWN_LINK, "unknown_link", 35) X(HR_UNKNOWN_ROC, "unknown_roc", 36) X(HR_BAD_ADDRESS, "bad_address", 37) \
    X(HR_CRC_ERROR, "crc_error", 39) X(HR_WRONG_FED, "wrong_fed", 32) X(HR_NO_TRAILER, "no_trailer", 33) \
    X(HR_WRONG_LENGTH, "wrong_length", 34) X(HR_NO_HEADER, "no_header", 100) X(HR_TRUNCATED, "truncated", 101) \
    X(HR_UNLISTED_FED, "unlisted_fed", 102) X(HR_REPEATED_FED, "repeated_fed", 103)

#define HR_READOUT_FAULTS(X) \
    X(HR_BAD_DIGI_MODULE, HR_PIXEL_DIGIS, "module", "is not a module of this detector") \
    X(HR_BAD_ROW, HR_PIXEL_DIGIS, "row", "is not a row of its module") \
    X(HR_BAD_COL, HR_PIXEL_DIGIS, "col", "is not a column of its module") \
    X(HR_BAD_ADC, HR_PIXEL_DIGIS, "adc", "is not within 0 to 1023") \
    X(HR_BAD_DIGI_CHARGE, HR_PIXEL_DIGIS, "charge", "is not within 0 to 65535 electrons") \
    X(HR_CHARGES_IN_COUNTS, HR_PIXEL_DIGIS, "charge", "and all others are below 1024 electrons: ADC counts go in the column 'adc'") \
    X(HR_BAD_CLUSTER_MODULE, HR_PIXEL_CLUSTERS, "module", "is not a module of this detector") \
    X(HR_BAD_CLUSTER_BOX, HR_PIXEL_CLUSTERS, NULL, "min_row to max_row and min_col to max_col are not on its module") \
    X(HR_BAD_CLUSTER_CHARGE, HR_PIXEL_CLUSTERS, NULL, "a charge is negative, or that of an end is above 2^30")

/* The defaults that the preset "reference" changes: those of pixeltrack-standalone. */
#define HR_READOUT_REFERENCE "\"time_out_link\": \"blocks\", \"charge_overflow\": \"wrap\", \"repeated_pixels\": \"keep\","
// clang-format on

HR_DECLARE_TABLE(hr_raw_rows, HR_RAW_COLUMNS)
HR_DECLARE_TABLE(hr_error_rows, HR_ERROR_COLUMNS)
HR_DECLARE_TABLE(hr_digi_rows, HR_DIGI_COLUMNS)
HR_DECLARE_TABLE(hr_cluster_rows, HR_CLUSTER_COLUMNS)
HR_DECLARE_TABLE(hr_fed_rows, HR_FED_COLUMNS)
HR_DECLARE_TABLE(hr_cabling_rows, HR_CABLING_COLUMNS)
HR_DECLARE_TABLE(hr_gain_rows, HR_GAIN_COLUMNS)
HR_DECLARE_TABLE(hr_gain_scale_rows, HR_GAIN_SCALE_COLUMNS)
HR_DECLARE_TABLE(hr_estimator_rows, HR_ESTIMATOR_COLUMNS)
HR_DECLARE_TABLE(hr_beam_spot_rows, HR_BEAM_SPOT_COLUMNS)

#define HR_CAUSE_NAME(name, label, code) name,
typedef enum { HR_RAW_CAUSES(HR_CAUSE_NAME) HR_N_CAUSES } hr_raw_cause;

/* The read-out of Phase-1 */
enum {
    HR_FIRST_FED = 1200,
    HR_N_FEDS = 150,
    HR_LINKS = 48,
    HR_ROCS = 8, /* on a link */
    HR_N_SLOTS = HR_N_FEDS * HR_LINKS * HR_ROCS,
    HR_ROC_ROWS = 80,
    HR_ROC_COLS = 52,
    HR_MODULE_ROWS = 160,
    HR_MODULE_COLS = 416,
    HR_CMS_NO_MODULE = 9999
};

static inline int32_t hr_cabling_slot(int32_t fed, int32_t link, int32_t roc)
{
    return ((fed - HR_FIRST_FED) * HR_LINKS + link - 1) * HR_ROCS + roc - 1;
}

static inline bool hr_is_in_barrel(uint32_t det_id) { return (det_id >> 25 & 7) == 1; }
static inline bool hr_has_row_and_col_words(uint32_t det_id)
{
    return hr_is_in_barrel(det_id) && (det_id >> 20 & 15) == 1;
}

/* Whether the module's chips count from its other end. */
static inline bool hr_is_turned(uint32_t det_id)
{
    return hr_has_row_and_col_words(det_id) || (hr_is_in_barrel(det_id) && (det_id >> 2 & 1023) > 4);
}

/* In place of a module: a word with no digi, and below that, one with the error HR_FIRST_ERROR - cause. */
enum { HR_NO_DIGI = -1, HR_FIRST_ERROR = -2 };

/* A slot of the cabling holds the module, or one of those, times HR_SLOT_MODULE, and these bits. */
enum {
    HR_SLOT_FIRST_COL = 511, /* the module's column of the chip's column 0 */
    HR_SLOT_COLS_FALL = 512, /* else the rows do */
    HR_SLOT_ROW_AND_COL = 1024,
    HR_SLOT_LAYER0 = 2048,
    HR_SLOT_MODULE = 4096
};

enum { HR_MAX_PIXELS_ACROSS = 16000, HR_MAX_END_CHARGE = (1 << 30) - 1 };

typedef enum { HR_CALIBRATE_BY_GAINS, HR_CALIBRATE_BY_CURVE } hr_calibration;
typedef enum { HR_ESTIMATOR_CONDITIONS, HR_ESTIMATOR_NOMINAL } hr_estimator_source;
typedef enum { HR_LINK_IN_WORD, HR_LINK_BY_BLOCKS } hr_time_out_link;
typedef enum { HR_CHARGE_SATURATES, HR_CHARGE_WRAPS } hr_charge_overflow;
typedef enum { HR_DROP_REPEATS, HR_KEEP_REPEATS } hr_repeated_pixels;
typedef enum { HR_BEAM_OF_CONDITIONS, HR_BEAM_OF_OPTIONS } hr_beam_source;
typedef enum { HR_FROM_DETECTOR, HR_FROM_BEAM } hr_hit_origin;

typedef struct {
    hr_time_out_link time_out_link;
    hr_calibration calibration;
    hr_charge_overflow charge_overflow;
    hr_repeated_pixels repeated_pixels;
    float vcal_factor_layer0, vcal_offset_layer0, vcal_factor, vcal_offset;
    int32_t adc_threshold, adc_kink;
    float adc_gain, adc_slope;
    int32_t cluster_charge_layer0, cluster_charge;
    hr_estimator_source estimator;
    int32_t sensor_rows, sensor_cols, max_cluster_size;
    bool big_pixels;
    float pitch_x, pitch_y, sensor_thickness, edge_sigma_x, edge_sigma_y;
    hr_beam_source beam;
    float beam_x, beam_y, beam_z;
    hr_hit_origin hit_origin;
} hr_readout_settings;

typedef enum { HR_SEVERAL_PIXELS, HR_ONE_PIXEL, HR_ONE_BIG_PIXEL, HR_AT_THE_EDGE, HR_N_SHAPES } hr_cluster_shape;

typedef struct {
    float pitch, shift, width, origin;
    float variance[HR_N_SHAPES];
    float direction[3], n_pixels;
} hr_sensor_axis;

/* A multiple of four floats, as lanes fetch them. */
typedef struct {
    hr_sensor_axis x, y;
    float centre[3], layer;
    float thickness, slope_per_cm, unused[2]; /* the slope of the line from the origin, by the distance from x0 or y0 */
} hr_sensor;

/* Its pointers are the processor's, and NULL where the conditions are missing. */
typedef struct {
    const int32_t *fed_place; /* by FED from HR_FIRST_FED: its place in the order of unpacking, or -1 */
    const int32_t *slots;     /* one more at the end, for addresses that are out of range */
    const uint32_t *det_ids;  /* by slot */
    const int32_t *gains;     /* by module and column: the bytes gain, pedestal of the lower chip, then of the upper */
    float min_gain, gain_step, min_pedestal, pedestal_step;
    int32_t dead, noisy;
    const hr_sensor *sensors;
    const int32_t *charge_cut; /* by module */
    bool has_estimator, has_beam_spot;
    float beam_spot[3];
} hr_readout;

static inline bool hr_is_beam_displaced(const hr_readout *readout)
{
    return readout->beam_spot[0] != 0 || readout->beam_spot[1] != 0 || readout->beam_spot[2] != 0;
}

/* A module's rows and columns, where the estimator does not give them. */
void hr_count_pixels(const hr_readout_settings *settings, const hr_module *module, int32_t *n_rows, int32_t *n_cols);

/* The detector's origin along a module's u, v and u x v, from its centre. */
void hr_local_origin(const hr_module *module, double origin[3]);

hepreco_status hr_prepare_readout(hr_setup *setup, const hr_readout_settings *settings, const hr_geometry *geometry,
                                  hr_readout *readout, hr_error *error);

/* One for each payload word or input row. Padded. */
typedef struct {
    int32_t n;
    int32_t *module;       /* negative for no digi */
    int32_t *pixel;        /* col << 16 | row */
    int32_t *signal;       /* adc << 16 | charge */
    const int32_t *number; /* NULL for 0, 1, ... */
    bool has_order;        /* by their numbers; an input without them has none */
} hr_digis;

typedef struct {
    int32_t fed, cause, word;
    uint32_t data, det_id;
} hr_raw_error;

typedef struct {
    int32_t n;
    hr_raw_error *at;
} hr_raw_errors;

/* Those that pass the charge cut, in the order of their hits. Their last lanes are padded with valid ones. */
typedef struct {
    int32_t n;
    HR_CLUSTER_VALUES(HR_COLUMN_POINTER)
    int32_t *size_x; /* from the position estimator */

    /* For the lists of digis. A component is a cluster before the cut. */
    int32_t n_sorted, n_components;
    const int32_t *digi, *inverted_component; /* by place in the order of the pixels */
    const int32_t *component;                 /* by cluster */
} hr_clusters;

#endif
