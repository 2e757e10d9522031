// SPDX-License-Identifier: MIT
/* The recorder's view of ITT's structures, against ITT's own headers. */
#include <ittnotify_config.h>
#include <ittnotify.h>

#include "same.h"
#include "trace/record/itt.h"

SAME(sizeof(struct handle), sizeof(__itt_string_handle));
SAME_FIELD(struct handle, text, __itt_string_handle, strA);
SAME_FIELD(struct handle, number, __itt_string_handle, extra2);
SAME_FIELD(struct handle, next, __itt_string_handle, next);

SAME(sizeof(struct domain), sizeof(__itt_domain));
SAME_FIELD(struct domain, enabled, __itt_domain, flags);
SAME_FIELD(struct domain, name.text, __itt_domain, nameA);
SAME_FIELD(struct domain, name.number, __itt_domain, extra2);
SAME_FIELD(struct domain, name.next, __itt_domain, next);

SAME(sizeof(struct span_id), sizeof(__itt_id));

SAME(sizeof(struct table_entry), sizeof(__itt_api_info));
SAME_FIELD(struct table_entry, name, __itt_api_info, name);
SAME_FIELD(struct table_entry, pointer, __itt_api_info, func_ptr);
SAME_FIELD(struct table_entry, absent, __itt_api_info, null_func);

SAME_FIELD(struct stub, table, __itt_global, api_list_ptr);
SAME_FIELD(struct stub, domains, __itt_global, domain_list);
SAME_FIELD(struct stub, handles, __itt_global, string_list);
