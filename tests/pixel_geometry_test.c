#include "support.h"

#include "chain/chain.h"
#include "io/reader.h"
#include "pixel/config.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const hr_geometry *geometry_of(hepreco_chain *chain)
{
    assert_ok(chain, hepreco_prepare(chain));
    return ((const hr_pixel_config *)chain->config)->host_geometry;
}

Test(pixel_geometry, phase1_has_the_pairs_of_patatrack_in_order)
{
    const int32_t layers[][2] = {{0, 1}, {0, 4}, {0, 7}, {1, 2}, {1, 4}, {1, 7}, {4, 5}, {7, 8}, {2, 3}, {2, 4},
                                 {2, 7}, {5, 6}, {8, 9}, {0, 2}, {1, 3}, {0, 5}, {0, 8}, {4, 6}, {7, 9}};
    hepreco_chain *chain = new_chain("pixel", "");
    const hr_geometry *geometry = geometry_of(chain);
    cr_assert_eq(geometry->n_pairs, HR_COUNT(layers));
    for (int p = 0; p < HR_COUNT(layers); p++) {
        const hr_layer_pair *pair = &geometry->pairs[p];
        cr_assert(pair->inner == layers[p][0] && pair->outer == layers[p][1], "pair %d", p);
        cr_assert_eq(pair->starts_up_to >= 4, p <= 2, "pair %d", p);
        cr_assert_eq(pair->starts_up_to >= 3, p <= 7 || p >= 13, "pair %d", p);
        cr_assert_eq(pair->jump, p < 13 ? HR_JUMP_NONE : p < 15 ? HR_JUMP_BARREL : HR_JUMP_FORWARD, "pair %d", p);
        cr_assert_eq((float)(pair->min_pt / (float)0.0114256972711507), 43.89F);
    }
    cr_assert(geometry->pairs[5].min_inner_z == -30 && geometry->pairs[5].max_inner_z == -10);
    hepreco_chain_destroy(chain);
}

Test(pixel_geometry, every_built_in_detector_has_its_counts)
{
    const struct {
        const char *options;
        int32_t layers, pairs, modules;
    } detectors[] = {
        {"detector=phase1", 10, 19, 1856}, {"detector=hion", 10, 19, 1856}, {"detector=phase2", 28, 57, 3892}};
    for (int i = 0; i < HR_COUNT(detectors); i++) {
        hepreco_chain *chain = new_chain("pixel", detectors[i].options);
        const hr_geometry *geometry = geometry_of(chain);
        cr_assert(geometry->n_layers == detectors[i].layers && geometry->n_pairs == detectors[i].pairs &&
                      geometry->n_modules == detectors[i].modules,
                  "%s", detectors[i].options);
        hepreco_chain_destroy(chain);
    }
}

Test(pixel_geometry, nominal_modules_are_near_those_of_cms, .description = "and a table replaces them")
{
    static const char *const columns[] = {"x", "y", "z", "ux", "uy", "uz", "vx", "vy", "vz"};
    hr_frame given = {0};
    hr_error error = {0};
    hr_selection request = {.other_columns = true};
    cr_assert_eq(hr_read_table(NULL, shared_data("pixel/modules.csv.gz"), &request, &given, &error), HEPRECO_OK);
    hepreco_chain *chain = new_chain("pixel", "");
    for (int is_given = 0; is_given < 2; is_given++) {
        const hr_geometry *geometry = geometry_of(chain);
        cr_assert_eq(geometry->n_modules, given.table.n_rows);
        int n_far = 0;
        for (int32_t m = 0; m < geometry->n_modules; m++) {
            const hr_module *module = &geometry->modules[m];
            const float *vectors[] = {module->centre, module->u, module->v};
            n_far += module->layer != cell(&given.table, "layer", m) || module->half_u != 0.81F;
            for (int c = 0; c < HR_COUNT(columns); c++)
                n_far += fabsf(vectors[c / 3][c % 3] - (float)cell(&given.table, columns[c], m)) > (is_given ? 0
                                                                                                    : c < 3  ? 0.005
                                                                                                             : 2e-4);
        }
        cr_assert_eq(n_far, 0);
        assert_ok(chain, hepreco_conditions(chain, "modules", &given.table));
    }
    hepreco_chain_destroy(chain);
    hr_frame_free(&given);
}

/* `changes` are laid over Phase-1, with ' for ". */
static void assert_refused(const char *changes, const char *message)
{
    char path[] = "/tmp/hepreco-detector-XXXXXX";
    cr_assert_geq(close(mkstemp(path)), 0);
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file);
    fputs("{\"based_on\": \"phase1\", ", file);
    for (const char *c = changes; *c; c++)
        fputc(*c == '\'' ? '"' : *c, file);
    fputc('}', file);
    fclose(file);
    hepreco_chain *chain = new_chain("pixel", "");
    assert_ok(chain, hepreco_set(chain, "detector", path));
    hepreco_status status = hepreco_prepare(chain);
    unlink(path);
    cr_expect_eq(status, HEPRECO_ERR_INPUT, "%s", changes);
    cr_expect(strstr(hepreco_message(chain), path) && strstr(hepreco_message(chain), message), "%s",
              hepreco_message(chain));
    hepreco_chain_destroy(chain);
}

Test(pixel_geometry, a_fault_is_named_with_its_place)
{
    static const char *const faults[][2] = {
        {"'layer': []", "unknown key 'layer'; did you mean 'layers'?"},
        {"'layers': {}", "layers must be a list"},
        {"'layers': [{'position': 1}, {'position': 2}, {}]", "layers[2]: the key 'position' is missing"},
        {"'layers': [{'position': 1}, {'kind': 'barrel', 'position': -2}, {}]", "layers[1]: position is -2"},
        {"'layer_defaults': {'kind': 'endcap'}", "layer_defaults: kind must be one of disc|barrel"},
        {"'pair_defaults': {'max_dphi': 20000}", "pair_defaults: max_dphi must be from 0 to 16383"},
        {"'pairs': []", "pairs must be a list"},
        {"'pairs': [[0, 1]]", "pairs[0]: expected an object"},
        {"'pairs': [{'inner': 0, 'outer': 10}]", "pairs[0]: there is no layer 10"},
        {"'pairs': [{'inner': 1, 'outer': 1}]", "pairs[0]: going from layer 1 to 1 closes a cycle"},
        {"'pairs': [{'inner': 1, 'outer': 2}, {'inner': 0, 'outer': 1}, {'inner': 2, 'outer': 0}]",
         "pairs[2]: going from"},
        {"'pairs': [{'inner': 0, 'outer': 4, 'mirrored': true}, {'inner': 0, 'outer': 7}]",
         "pairs[1]: the pair of layers 0 and 7 is repeated"},
        {"'pairs': [{'inner': 0, 'outer': 1, 'mirrored': true}]", "pairs[0]: only a pair with a disc"},
        {"'pairs': [{'inner': 0, 'outer': 1, 'min_dz': 3, 'max_dz': 2}]", "pairs[0]: min_dz (3) is above max_dz (2)"},
        {"'modules': {'rings': [{'layers': [0], 'around': 4, 'radii': [3]}]}", "modules: no ring lies on layer 1"},
        {"'modules': {'rings': [{'layers': [0], 'around': 4, 'radii': 3}]}", "rings[0]: radii must be a list"},
        {"'modules': {'rings': [{'layers': [0], 'around': 4, 'radii': [3], 'u': [0, 0, 1]}]}", "rings[0]: the axes"},
    };
    for (int i = 0; i < HR_COUNT(faults); i++)
        assert_refused(faults[i][0], faults[i][1]);
}

Test(pixel_geometry, a_fault_in_a_table_of_modules_names_its_row)
{
    static const char *const names[] = {"module", "layer", "x", "y", "z", "ux", "uy", "uz", "vx", "vy", "vz"};
    const struct {
        int column;
        float value;
        const char *message;
    } faults[] = {{0, 0, "module 0 is repeated"}, {0, 2, "without gaps"}, {1, 10, "layer 10"}, {6, 2, "unit vectors"}};
    for (int i = 0; i < HR_COUNT(faults); i++) {
        float rows[2][11] = {{0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 1}, {1, 0, 3, 0, 7, 0, 1, 0, 0, 0, 1}};
        rows[1][faults[i].column] = faults[i].value;
        hepreco_table *table;
        cr_assert_eq(hepreco_table_create(&table, 2), HEPRECO_OK);
        for (int c = 0; c < HR_COUNT(names); c++)
            hepreco_table_add_column(table, names[c], HEPRECO_F32, &rows[0][c], sizeof rows[0], HEPRECO_HOST);
        hepreco_chain *chain = new_chain("pixel", "");
        assert_ok(chain, hepreco_conditions(chain, "modules", table));
        cr_assert_eq(hepreco_prepare(chain), HEPRECO_ERR_INPUT);
        cr_assert(strstr(hepreco_message(chain), faults[i].message), "%s", hepreco_message(chain));
        cr_assert_eq(hepreco_bad_row(chain, NULL), 1);
        hepreco_chain_destroy(chain);
        hepreco_table_destroy(table);
    }
}
