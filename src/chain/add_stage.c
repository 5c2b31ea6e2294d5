/* Checks a user's stage, and enters it in the chain's list of tables. */
#include "chain/chain.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Names become those of files and of their columns. */
static hepreco_status check_name(const char *name, hr_error *error)
{
    size_t length = name ? strlen(name) : 0;
    if (length == 0 || length > 40 || strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != length)
        return hr_fail(error, HEPRECO_ERR_USAGE, "'%s' is not a name of up to 40 small letters, digits and _",
                       name ? name : "");
    if (strcmp(name, "event") == 0 || strcmp(name, "events") == 0 || strcmp(name, "all") == 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the name '%s' is reserved", name);
    return HEPRECO_OK;
}

static hepreco_status read_needs(const hr_kind *kind, const hepreco_stage *stage, int place, uint32_t *needs,
                                 hr_error *error)
{
    *needs = 0;
    for (const char *const *name = stage->needs; name && *name; name++) {
        int table = hr_find_schema(kind->tables, place, *name);
        if (table < 0)
            return hr_unknown_table(error, "earlier table", *name, kind->tables, place);
        *needs |= HR_BIT(table);
    }
    return *needs ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_USAGE, "it must need at least one table");
}

static hepreco_status read_columns(const hepreco_stage_column *columns, hr_column_spec *specs, int *n, hr_error *error)
{
    int n_lists = 0;
    for (*n = 0; columns && columns[*n].name; ++*n) {
        const hepreco_stage_column *column = &columns[*n];
        HR_TRY(check_name(column->name, error));
        n_lists += column->is_list;
        if (*n == HR_MAX_COLUMNS || n_lists > 1)
            return hr_fail(error, HEPRECO_ERR_USAGE, "a table has up to %d columns, and one of lists at most",
                           HR_MAX_COLUMNS);
        if ((unsigned)column->type > HEPRECO_F64)
            return hr_fail(error, HEPRECO_ERR_USAGE, "the column '%s' has no valid type", column->name);
        for (int c = 0; c < *n; c++)
            if (strcmp(specs[c].name, column->name) == 0)
                return hr_fail(error, HEPRECO_ERR_USAGE, "the column '%s' is named twice", column->name);
        specs[*n] = (hr_column_spec){column->name, column->type, column->is_list, HR_REQUIRED};
    }
    return *n ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_USAGE, "a new stage must have columns");
}

/* The kind's own stages leave some columns of an input unread, but a user's stage may want any. */
static void offer_all_columns(hr_own_stages *own, int table)
{
    hr_schema *schema = &own->tables[table];
    for (int c = 0; c < schema->n_columns; c++) {
        hr_column_spec column = schema->columns[c];
        column.role = column.role == HR_WRITTEN ? HR_OPTIONAL : column.role;
        own->columns[table][c] = column;
    }
    schema->columns = own->columns[table];
}

static hepreco_status enter_stage(hr_own_stages *own, const hepreco_stage *stage, hr_error *error)
{
    hr_kind *kind = &own->kind;
    int place = hr_find_schema(kind->tables, kind->n_tables, stage->name);
    bool is_new = place < 0;
    place = is_new ? kind->n_tables : place;
    if (place == HR_MAX_TABLES)
        return hr_fail(error, HEPRECO_ERR_USAGE, "a chain has room for %d tables", HR_MAX_TABLES);
    if (hr_find_schema(kind->conditions, kind->n_conditions, stage->name) >= 0 ||
        (!is_new && !own->tables[place].needs))
        return hr_fail(error, HEPRECO_ERR_USAGE, "that is the name of a table that no stage makes");
    if (!is_new && stage->columns)
        return hr_fail(error, HEPRECO_ERR_USAGE, "it replaces a stage, and keeps its columns: give none");
    if (!stage->run)
        return hr_fail(error, HEPRECO_ERR_USAGE, "it has no function");

    hr_schema schema = own->tables[place];
    HR_TRY(read_needs(kind, stage, place, &schema.needs, error));
    schema.uses = schema.brings = 0;
    if (is_new) {
        HR_TRY(read_columns(stage->columns, own->columns[place], &schema.n_columns, error));
        schema.name = stage->name;
        schema.columns = own->columns[place];
        schema.is_result = true;
        own->added |= HR_BIT(place);
        kind->n_tables++;
    }
    for (int table = 0; table < place; table++)
        if (schema.needs & HR_BIT(table))
            offer_all_columns(own, table);
    kind->rows_are_independent = false; /* a user's stage sees whole events */
    own->tables[place] = schema;
    own->stages[place] = *stage;
    own->own |= HR_BIT(place);
    return HEPRECO_OK;
}

hepreco_status hepreco_add_stage(hepreco_chain *chain, const hepreco_stage *stage)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    HR_TRY(check_name(stage ? stage->name : NULL, &chain->error));
    if (!chain->own_stages) {
        hr_own_stages *own = chain->own_stages = calloc(1, sizeof *own);
        if (!own)
            return hr_out_of_memory(&chain->error);
        own->kind = *chain->kind;
        own->kind.tables = memcpy(own->tables, own->kind.tables, sizeof(hr_schema) * (size_t)own->kind.n_tables);
        chain->kind = &own->kind;
    }
    hr_unprepare(chain);
    if (enter_stage(chain->own_stages, stage, &chain->error))
        return hr_locate(&chain->error, "the stage '%s'", stage->name);
    return HEPRECO_OK;
}

hepreco_status hepreco_load_plugin(hepreco_chain *chain, const char *path)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    char whole[PATH_MAX]; /* dlopen would look for a bare name anywhere but in the current folder */
    if (!path || !realpath(path, whole))
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "cannot find the plug-in '%s'", path ? path : "");
    void *library = dlopen(whole, RTLD_NOW | RTLD_NODELETE);
    __typeof__(&hepreco_plugin) add_stages =
        library ? (__typeof__(&hepreco_plugin))dlsym(library, "hepreco_plugin") : NULL;
    if (!add_stages)
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "cannot load the plug-in: %s", dlerror());
    hr_fail(&chain->error, HEPRECO_ERR_USAGE, "it failed to add its stages");
    chain->error.status = add_stages(chain);
    return chain->error.status ? hr_locate(&chain->error, "%s", path) : HEPRECO_OK;
}
