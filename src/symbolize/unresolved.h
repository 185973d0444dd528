// The sampled addresses that no version covers yet.
#pragma once

#include "symbolize/symbolize.h"

// An address, for a span of time in which one mapping held it.
struct unresolved_span {
	const struct observed_address *observed;
	const struct mapping *mapping; // or NULL
	struct span live;
};

// A limit for the spans of one address. On Linux, the JIT's heap is mapped anew each time it grows.
enum {
	SPANS_VISITED = 256
};

typedef struct clrtrace_error *unresolved_visitor(void *context,
						  const struct unresolved_span *span);

// Versions that the visitor adds are not seen until the process is refreshed.
MUST_USE struct clrtrace_error *visit_unresolved(const struct symbolizer *symbolizer,
						 const struct process *process, unsigned limit,
						 unresolved_visitor *visit, void *context);

// Since when its file has lain at the address as it does now, through any number of mappings. It
// tells two loads of a file apart, between which another may have been there. TIME_DAWN without a
// file.
int64_t file_loaded_ns(const struct process *process, const struct unresolved_span *span);

// How many sampled addresses stay unresolved in each module. All zero is empty.
struct module_tally {
	VEC(struct module_count {
		const struct module *module;
		size_t addresses;
	}) counts;
	struct idmap by_module;
};

void module_tally_deinit(struct module_tally *tally);
MUST_USE struct clrtrace_error *module_tally_add(struct module_tally *tally,
						 const struct module *module);

// Adds " A, B and 3 more" for the modules with at least `fewest` addresses, the most first. Nothing
// may be added to the tally afterwards.
void text_add_modules(struct text *text, struct module_tally *tally, size_t fewest, size_t listed);
