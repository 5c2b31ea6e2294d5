/* Any bytes as the description of a detector, for each chain. Its "settings" reach the parser of the options. */
#include "fuzz.h"

#include "chain/kinds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const char *path = file_with(data, bytes);
    for (int k = 0; k < HR_N_KINDS; k++) {
        hepreco_chain *chain;
        REQUIRE(!hepreco_chain_create(&chain, hr_kinds[k]->name) && !hepreco_set(chain, "detector", path));
        require_clear_verdict(hepreco_prepare(chain), hepreco_message(chain));
        hepreco_chain_destroy(chain);
    }
    return 0;
}
