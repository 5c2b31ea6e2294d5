#include "support.h"

#include <string.h>

Test(options, a_misspelt_key_gets_the_nearest)
{
    hepreco_chain *chain = new_chain("pixel", "");
    cr_assert_eq(hepreco_set(chain, "min_hist", "4"), HEPRECO_ERR_USAGE);
    cr_assert(strstr(hepreco_message(chain), "'min_hits'"));
    hepreco_chain_destroy(chain);
}
