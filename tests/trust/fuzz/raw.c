/* Any bytes as raw.bin, through the unpacker to the hits, with simulated conditions. */
#include "fuzz.h"

#include "pixel/tools/simulation/raw.h"
#include "pixel/tools/standalone.h"

static hepreco_chain *calibrated_chain(void)
{
    hepreco_chain *chain;
    hr_dataset conditions = {0};
    hr_error error;
    hr_arena memory = {0};
    void *state = hr_arena_zeros(&memory, 1, hr_raw_simulator.state_bytes);
    void *settings = calloc(1, hr_raw_simulator.settings_bytes);
    REQUIRE(!hepreco_chain_create(&chain, "pixel") && !hepreco_set(chain, "threads", "1") && !hepreco_prepare(chain));
    REQUIRE(state && settings && !hr_default_options(hr_raw_simulator.options, settings, &error));
    REQUIRE(!hr_raw_simulator.create(state, &memory, chain, settings, &conditions, &error));
    for (int i = 0; i < conditions.n; i++)
        REQUIRE(!hepreco_conditions(chain, conditions.names[i], &conditions.frames[i].table));
    hr_arena_free(&memory);
    hr_dataset_free(&conditions);
    free(settings);
    return chain;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static hepreco_chain *chain;
    chain = chain ? chain : calibrated_chain();
    hr_dataset events = {0};
    hr_error error = {0};
    hr_raw_file file = {.most_bytes = SIZE_MAX};
    hr_frame *raw = hr_pixel_frame(&events, "raw", &error);
    hepreco_status status = hr_input_open(&file.input, file_with(data, bytes), &error);
    for (bool ended = false; !status && !ended && raw->table.n_events < 4;)
        status = hr_read_raw_event(&file, raw, &ended, &error);
    require_clear_verdict(status, error.message);
    /* A damaged fragment costs that fragment, and never the run. */
    if (!status)
        REQUIRE(!hepreco_input(chain, "raw", &raw->table) && !hepreco_run(chain, "hits"));
    hr_input_close(&file.input);
    hr_dataset_free(&events);
    return 0;
}
