/* Criterion shares memory with its workers at 0x200000000000 + (rand_r() << 24), which TSan mostly reserves. */
#include <stdlib.h>

#if defined(__has_feature) && defined(__x86_64__)
#if __has_feature(thread_sanitizer)

/* Gives addresses from 0x570000000000, which TSan leaves to the program. */
__attribute__((visibility("default"))) int rand_r(unsigned *seed) { return 0x370000 + (int)(++*seed & 0xffff); }

#endif
#endif
