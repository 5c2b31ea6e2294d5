/* The ids of the CMS ECAL's crystals. All is inline, so it needs no linking and works inside an OpenMP target region.
 * A function that takes an id expects a valid one, unless it says otherwise. */
#ifndef HEPRECO_ECAL_ID_H
#define HEPRECO_ECAL_ID_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HEPRECO_ECAL_BARREL_CRYSTALS = 61200,
    HEPRECO_ECAL_ENDCAP_CRYSTALS = 14648, /**< of both endcaps */
    HEPRECO_ECAL_CRYSTALS = 75848,
    HEPRECO_ECAL_LASER_REGIONS = 92 /**< numbered from 1 */
};

/* Coordinates */

/** These two take any word, and look only at its detector and subdetector. */
static inline bool hepreco_ecal_is_barrel(uint32_t id) { return id >> 25 == 0x19; }
static inline bool hepreco_ecal_is_endcap(uint32_t id) { return id >> 25 == 0x1A; }

/** +1 or -1. */
static inline int hepreco_ecal_zside(uint32_t id) { return id >> (hepreco_ecal_is_barrel(id) ? 16 : 14) & 1 ? 1 : -1; }

/** In the barrel: ieta is -85 to 85 without 0, and iphi is 1 to 360. */
static inline int hepreco_ecal_ieta(uint32_t id) { return hepreco_ecal_zside(id) * (int)(id >> 9 & 0x7F); }
static inline int hepreco_ecal_iphi(uint32_t id) { return (int)(id & 0x1FF); }

/** In an endcap: 1 to 100. */
static inline int hepreco_ecal_ix(uint32_t id) { return (int)(id >> 7 & 0x7F); }
static inline int hepreco_ecal_iy(uint32_t id) { return (int)(id & 0x7F); }

/** How many crystals of one endcap lie in the rows below iy, for iy from 1 to 101. */
static inline int hepreco_ecal_endcap_row_start(int iy)
{
    static const int16_t start[51] = {0,    20,   40,   60,   90,   120,  170,  220,  270,  330,  390,  450,  510,
                                      570,  640,  710,  784,  858,  932,  1006, 1080, 1164, 1248, 1332, 1416, 1500,
                                      1590, 1680, 1770, 1860, 1950, 2040, 2130, 2220, 2310, 2400, 2494, 2588, 2682,
                                      2776, 2860, 2946, 3030, 3112, 3192, 3272, 3350, 3428, 3506, 3584, 3662};
    return iy <= 51 ? start[iy - 1] : 2 * start[50] - start[101 - iy];
}

/** The place of a crystal in its row, from 0; -1 if there is none. Takes any ix and iy. */
static inline int hepreco_ecal_endcap_place(int ix, int iy)
{
    static const uint8_t first_ix[50] = {41, 41, 41, 36, 36, 26, 26, 26, 21, 21, 21, 21, 21, 16, 16, 14, 14,
                                         14, 14, 14, 9,  9,  9,  9,  9,  6,  6,  6,  6,  6,  6,  6,  6,  6,
                                         6,  4,  4,  4,  4,  4,  1,  1,  1,  1,  1,  1,  1,  1,  1,  1};
    if (ix < 1 || ix > 100 || iy < 1 || iy > 100)
        return -1;
    int x = ix <= 50 ? ix : 101 - ix, y = iy <= 50 ? iy : 101 - iy; /* the disc has two mirror planes */
    int length = hepreco_ecal_endcap_row_start(y + 1) - hepreco_ecal_endcap_row_start(y), place = x - first_ix[y - 1];
    return place < 0 || 2 * place >= length ? -1 : ix <= 50 ? place : length - 1 - place;
}

/** These two return 0, which is no id, if there is no such crystal. */
static inline uint32_t hepreco_ecal_barrel_id(int ieta, int iphi)
{
    if (ieta < -85 || ieta > 85 || ieta == 0 || iphi < 1 || iphi > 360)
        return 0;
    return (uint32_t)(0x32000000 | (ieta > 0 ? 0x10000 | ieta << 9 : -ieta << 9) | iphi);
}

static inline uint32_t hepreco_ecal_endcap_id(int ix, int iy, int zside)
{
    if (hepreco_ecal_endcap_place(ix, iy) < 0 || (zside != 1 && zside != -1))
        return 0;
    return (uint32_t)(0x34000000 | (zside > 0 ? 0x4000 : 0) | ix << 7 | iy);
}

/* Dense indices */

/** The index over the whole detector, barrel first, from 0 to 75847. Takes any word, and gives -1 if it is no id. */
static inline int32_t hepreco_ecal_index(uint32_t id)
{
    if (id >> 17 == 0x32000000 >> 17) {
        int ieta = hepreco_ecal_ieta(id), iphi = hepreco_ecal_iphi(id);
        return hepreco_ecal_barrel_id(ieta, iphi) ? 360 * (ieta + (ieta < 0 ? 85 : 84)) + iphi - 1 : -1;
    }
    int place = hepreco_ecal_endcap_place(hepreco_ecal_ix(id), hepreco_ecal_iy(id));
    if (id >> 15 != 0x34000000 >> 15 || place < 0)
        return -1;
    return HEPRECO_ECAL_BARREL_CRYSTALS + (hepreco_ecal_zside(id) > 0 ? HEPRECO_ECAL_ENDCAP_CRYSTALS / 2 : 0) +
           hepreco_ecal_endcap_row_start(hepreco_ecal_iy(id)) + place;
}

/** Takes any word. */
static inline bool hepreco_ecal_is_valid(uint32_t id) { return hepreco_ecal_index(id) >= 0; }

/** The inverse of hepreco_ecal_index; 0 for an index out of range. */
static inline uint32_t hepreco_ecal_id_at(int32_t index)
{
    if (index < 0 || index >= HEPRECO_ECAL_CRYSTALS)
        return 0;
    if (index < HEPRECO_ECAL_BARREL_CRYSTALS)
        return hepreco_ecal_barrel_id(index / 360 - (index < 360 * 85 ? 85 : 84), index % 360 + 1);
    int side = (index - HEPRECO_ECAL_BARREL_CRYSTALS) / (HEPRECO_ECAL_ENDCAP_CRYSTALS / 2), iy = 1, ix = 1;
    int rank = (index - HEPRECO_ECAL_BARREL_CRYSTALS) % (HEPRECO_ECAL_ENDCAP_CRYSTALS / 2);
    for (int step = 64; step; step /= 2)
        if (iy + step <= 100 && hepreco_ecal_endcap_row_start(iy + step) <= rank)
            iy += step;
    while (hepreco_ecal_endcap_place(ix, iy) != rank - hepreco_ecal_endcap_row_start(iy))
        ix++;
    return hepreco_ecal_endcap_id(ix, iy, side ? 1 : -1);
}

/** CMSSW's hashed index, which starts again at 0 in the endcaps. Takes any word, and gives -1 if it is no id. */
static inline int32_t hepreco_ecal_hashed_index(uint32_t id)
{
    int32_t index = hepreco_ecal_index(id);
    return index < HEPRECO_ECAL_BARREL_CRYSTALS ? index : index - HEPRECO_ECAL_BARREL_CRYSTALS;
}

/** Its inverse; 0 for an index out of range. */
static inline uint32_t hepreco_ecal_unhash(bool in_endcap, int32_t hashed_index)
{
    if (hashed_index < 0 || hashed_index >= (in_endcap ? HEPRECO_ECAL_ENDCAP_CRYSTALS : HEPRECO_ECAL_BARREL_CRYSTALS))
        return 0;
    return hepreco_ecal_id_at(hashed_index + (in_endcap ? HEPRECO_ECAL_BARREL_CRYSTALS : 0));
}

/* Laser monitoring */

/** 1 to 72 in the barrel, 73 to 92 in the endcaps. Takes any word, and gives -1 if it is no id. */
static inline int hepreco_ecal_laser_region(uint32_t id)
{
    /* An endcap's ten regions, by supercrystal of 5 x 5 crystals. The first row is the lowest in y. */
    static const char regions[20][21] = {
        ".......777888.......", "....666777888999....", "...66667778889999...", "..6666667788999999..",
        ".666666677889999999.", ".566666677889999990.", ".555666667899999000.", "55555566678999000000",
        "555555566..990000000", "55555555....00000000", "55555554....10000000", "554444444..111111100",
        "44444444332211111111", ".444444333222111111.", ".444443333222211111.", ".444433333222221111.",
        "..4443333322222111..", "...43333332222221...", "....333333222222....", ".......333222......."};
    if (!hepreco_ecal_is_valid(id))
        return -1;
    bool is_plus = hepreco_ecal_zside(id) > 0;
    if (hepreco_ecal_is_endcap(id))
        return (is_plus ? 73 : 83) + regions[(hepreco_ecal_iy(id) - 1) / 5][(hepreco_ecal_ix(id) - 1) / 5] - '0';
    int ieta = hepreco_ecal_ieta(id), phi = hepreco_ecal_iphi(id) - 1;
    bool second_half = (ieta > 5 || ieta < -5) && (phi % 20 >= 10) == is_plus;
    return 2 * (phi / 20 + (is_plus ? 18 : 0)) + (second_half ? 2 : 1);
}

#endif
