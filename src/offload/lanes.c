/* The table behind hr_compress on AVX2, and the one for NEON. */
#include <stdint.h>

/* Lane i, if it is kept, goes to the byte after those of the kept lanes below it. */
#define LANE(mask, i) ((uint64_t)((mask) >> (i) & 1) * (i) << 8 * __builtin_popcount((mask) & ((1U << (i)) - 1)))
#define KEPT(m) (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define ENTRY(m) KEPT(m),
#define ENTRIES_4(m) ENTRY(m) ENTRY((m) + 1) ENTRY((m) + 2) ENTRY((m) + 3)
#define ENTRIES_16(m) ENTRIES_4(m) ENTRIES_4((m) + 4) ENTRIES_4((m) + 8) ENTRIES_4((m) + 12)
#define ENTRIES_64(m) ENTRIES_16(m) ENTRIES_16((m) + 16) ENTRIES_16((m) + 32) ENTRIES_16((m) + 48)

const uint64_t hr_kept_lanes[256] = {ENTRIES_64(0U) ENTRIES_64(64U) ENTRIES_64(128U) ENTRIES_64(192U)};

/* NEON moves bytes, so each lane's number becomes those of its four. */
#define BYTES(bits, k) ((uint32_t)(KEPT(bits) >> 8 * (k) & 3) * 0x04040404 + 0x03020100)
#define ROW(bits) {BYTES(bits, 0), BYTES(bits, 1), BYTES(bits, 2), BYTES(bits, 3)}
#define FOUR_ROWS(bits) ROW(bits), ROW((bits) + 1), ROW((bits) + 2), ROW((bits) + 3)

const uint32_t hr_kept_bytes[16][4] = {FOUR_ROWS(0U), FOUR_ROWS(4U), FOUR_ROWS(8U), FOUR_ROWS(12U)};
