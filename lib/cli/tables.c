#include "cli/tables.h"

#include "cli/options.h"
#include "cli/process.h"

bool tables_read(struct table *table, const struct strings *needed, table_use *use, void *context)
{
    bool first = true;

    for (size_t i = 0; i < options.operands.count; i++) {
        bool opened = table_open(table, options.operands.items[i], needed);

        if (opened && use(context, table, first)) {
            first = false;
            continue;
        }
        complain(options.operands.items[i]);
        if (opened)
            return false;
    }
    return !first;
}
