#include "tools/samples.h"

// clang-format off
#define SAMPLE_COLUMNS(X) \
    X(I32, key, 0) X(I32, unit, 0) X(F64, value, 0) X(F64, error, 0) X(F64, size, 0) X(F64, eta, 0) X(I32, rof, 0) \
    X(U8, is_below_cut, 0)
// clang-format on
static const hr_schema schema = {"samples", HR_COLUMNS(SAMPLE_COLUMNS)};
static const hr_column_spec match_columns[] = {{"row", HR_KIND_I64, 0}, {"particle", HR_KIND_I64, 0}};
enum { KEY, UNIT };

static hepreco_status begin_event(hr_samples *samples, const hr_dataset *truth, hr_error *error)
{
    hr_sample_table *table = (hr_sample_table *)samples;
    int64_t number = hepreco_table_event_number(&truth->frames[0].table, 0);
    HR_TRY(hr_frame_begin_event(table->matches, number, error));
    return hr_frame_begin_event(table->rows, number, error);
}

static void add_row(hr_samples *samples, const hr_sample *sample)
{
    hr_sample_table *table = (hr_sample_table *)samples;
    hr_error *error = &table->error;
    int64_t key, unit;
    if (!error->status && !hr_frame_label(table->rows, KEY, sample->key, &key, error) &&
        !hr_frame_label(table->rows, UNIT, sample->unit, &unit, error))
        HR_FRAME_ROW(table->rows, error, key, unit, sample->value, sample->error, sample->size, sample->eta,
                     sample->part, sample->is_below_cut);
}

static void add_match(hr_samples *samples, int64_t row, int64_t particle)
{
    hr_sample_table *table = (hr_sample_table *)samples;
    if (!table->error.status)
        HR_FRAME_ROW(table->matches, &table->error, row, particle);
}

hepreco_status hr_start_sample_table(hr_sample_table *table, hr_dataset *tables, hr_error *error)
{
    *table = (hr_sample_table){{begin_event, add_row, add_match},
                               .rows = hr_dataset_frame(tables, "samples"),
                               .matches = hr_dataset_frame(tables, "matches")};
    HR_TRY(hr_frame_add_columns(table->matches, match_columns, HR_COUNT(match_columns), error));
    return hr_frame_add_columns(table->rows, schema.columns, schema.n_columns, error);
}
