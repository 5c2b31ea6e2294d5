/* A few ideal tracks from one vertex through the barrel of the Phase-1 detector, for the examples. */
#ifndef TOY_EVENT_H
#define TOY_EVENT_H

#include <hepreco.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_TRACKS = 6, N_LAYERS = 4, N_HITS = N_TRACKS * N_LAYERS };

#define VERTEX_Z 1.5F /* cm */

/* Hit number N_LAYERS * track + layer. */
typedef struct {
    float x, y, z;
    int32_t layer;
} toy_hit;

static inline float toy_pt(int track) { return 1.0F + (float)track; } /* GeV */

static inline void make_toy_hits(toy_hit hits[N_HITS])
{
    static const float radii[N_LAYERS] = {2.9F, 6.8F, 10.9F, 16.0F};
    for (int i = 0; i < N_HITS; i++) {
        int track = i / N_LAYERS, layer = i % N_LAYERS;
        float bending_radius = toy_pt(track) / 0.0114257F, half_turn = asinf(radii[layer] / (2 * bending_radius));
        float phi = (float)track - half_turn, cot_theta = 0.3F * (float)track - 0.7F;
        hits[i] = (toy_hit){radii[layer] * cosf(phi), radii[layer] * sinf(phi),
                            VERTEX_Z + cot_theta * 2 * half_turn * bending_radius, layer};
    }
}

/* The table borrows the members of the structs where they are. */
static inline hepreco_table *toy_hit_table(const toy_hit *hits)
{
    hepreco_table *table;
    if (hepreco_table_create(&table, N_HITS) ||
        hepreco_table_add_column(table, "x", HEPRECO_F32, &hits->x, sizeof *hits, HEPRECO_HOST) ||
        hepreco_table_add_column(table, "y", HEPRECO_F32, &hits->y, sizeof *hits, HEPRECO_HOST) ||
        hepreco_table_add_column(table, "z", HEPRECO_F32, &hits->z, sizeof *hits, HEPRECO_HOST) ||
        hepreco_table_add_column(table, "layer", HEPRECO_I32, &hits->layer, sizeof *hits, HEPRECO_HOST)) {
        fprintf(stderr, "%s\n", hepreco_table_message(table));
        exit(EXIT_FAILURE);
    }
    return table;
}

static inline void check(hepreco_status status, const hepreco_chain *chain)
{
    if (status != HEPRECO_OK) {
        fprintf(stderr, "%s\n", hepreco_message(chain));
        exit(EXIT_FAILURE);
    }
}

#endif
