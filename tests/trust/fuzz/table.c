/* Any bytes as a CSV file. What is read must come back the same after it is written. */
#include "fuzz.h"

#include "io/layout.h"
#include "io/reader.h"

#include <string.h>

// clang-format off
#define COLUMNS(X) \
    X(F32, x, HR_REQUIRED) X(I32, layer, HR_OPTIONAL) X(U64, id, HR_OPTIONAL) X(F64, var_x, HR_OPTIONAL) \
    X(U8, quality, HR_OPTIONAL) X(LIST, hits, HR_OPTIONAL)
// clang-format on

static const char *const qualities[] = {"bad", "loose", NULL};
static const hr_schema schema = {"hits", HR_COLUMNS(COLUMNS), .labelled_column = "quality", .labels = qualities};

static char *as_text(const hr_frame *frame, size_t *bytes)
{
    hr_row_block block = {.rows = *frame};
    char *text, *header = hr_csv_layout.header(&frame->table, 0);
    FILE *file = open_memstream(&text, bytes);
    REQUIRE(file && header && fputs(header, file) >= 0 && hr_csv_layout.format(&block, NULL) == 0);
    for (int64_t i = 0; i < block.extents.n; i++) {
        fwrite(block.texts.at[i].at, 1, (size_t)block.extents.at[i].bytes, file);
        free(block.texts.at[i].at);
    }
    fclose(file);
    free(block.texts.at);
    free(block.extents.at);
    free(header);
    return text;
}

static void require_round_trip(const hr_frame *frame)
{
    hr_frame back = {0};
    hr_error error;
    size_t bytes, bytes_again;
    char *text = as_text(frame, &bytes);
    REQUIRE(!hr_read_table(NULL, file_with(text, bytes), &(hr_selection){.schema = &schema, .for_chain = true}, &back,
                           &error));
    char *again = as_text(&back, &bytes_again);
    REQUIRE(back.table.n_rows == frame->table.n_rows && strcmp(text, again) == 0);
    free(text);
    free(again);
    hr_frame_free(&back);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const hr_selection requests[] = {{.schema = &schema, .for_chain = true}, {.other_columns = true}};
    for (int i = 0; i < HR_COUNT(requests); i++) {
        hr_frame frame = {0};
        hr_error error = {0};
        hepreco_status status = hr_read_table(NULL, file_with(data, bytes), &requests[i], &frame, &error);
        require_clear_verdict(status, error.message);
        if (!status && requests[i].for_chain)
            require_round_trip(&frame);
        hr_frame_free(&frame);
    }
    return 0;
}
