/* Tells a binding what a chain's tables are called, and which columns it reads. */
#include "chain/chain.h"
#include "core/event_column.h"
#include "hepreco/bindings.h"

int hepreco_rate_event_name(const char *name) { return name ? (int)hr_rate_event_name(name) : 0; }

const char *hepreco_stage_name(const hepreco_chain *chain, int index)
{
    return chain && index >= 0 && index < chain->kind->n_tables ? chain->kind->tables[index].name : NULL;
}

const char *hepreco_conditions_name(const hepreco_chain *chain, int index)
{
    return chain && index >= 0 && index < chain->kind->n_conditions ? chain->kind->conditions[index].name : NULL;
}

static hepreco_status add_read_columns(hepreco_table *table, const hr_schema *schema)
{
    static const int64_t no_lists[] = {0};
    for (const hr_column_spec *spec = schema->columns; spec < schema->columns + schema->n_columns; spec++) {
        if (spec->role == HR_WRITTEN)
            continue;
        HR_TRY(spec->is_list ? hepreco_table_add_list(table, spec->name, spec->type, NULL, no_lists, HEPRECO_HOST)
                             : hepreco_table_add_column(table, spec->name, spec->type, NULL, 0, HEPRECO_HOST));
        hepreco_column *column = &table->columns[table->n_columns - 1];
        if (hepreco_table_column(table, schema->labelled_column) == column)
            column->labels = schema->labels;
    }
    return HEPRECO_OK;
}

hepreco_status hepreco_input_columns(hepreco_chain *chain, const char *name, hepreco_table **table)
{
    if (!chain || !table)
        return HEPRECO_ERR_USAGE;
    *table = NULL;
    const hr_kind *kind = chain->kind;
    int stage = hr_find_schema(kind->tables, kind->n_tables, name);
    int conditions = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (stage < 0 && conditions < 0)
        return hr_unknown_table(&chain->error, "stage", name, kind->tables, kind->n_tables);
    const hr_schema *schema = stage < 0 ? &kind->conditions[conditions] : &kind->tables[stage];
    if (hepreco_table_create(table, 0) == HEPRECO_OK && add_read_columns(*table, schema) == HEPRECO_OK)
        return HEPRECO_OK;
    hepreco_table_destroy(*table);
    *table = NULL;
    return hr_out_of_memory(&chain->error);
}
