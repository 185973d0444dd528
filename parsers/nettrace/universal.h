// The Universal providers, in which `dotnet-trace collect-linux` writes what it gets from the
// kernel: processes, mappings, symbols and samples. Their events are known by name, as their ids
// vary.
#pragma once

#include "base/text.h"
#include "parsers/nettrace/file.h"
#include "parsers/nettrace/identity.h"
#include "parsers/nettrace/mapped.h"

// All zero is the state at the start of a file.
struct universal {
	struct identities identities;
	struct mapped_table mapped;
	struct idmap exited; // by pid: 1 from an exit until the id is used again
	bool maps_end_late;
	struct symbol_fact held_symbol; // unless its size is 0
	struct text held_name, text;
	struct {
		bool known;
		counter_id id;
	} counters[2];
};

// A row with its ids looked up.
struct universal_event {
	struct origin at;
	stack_id stack;
	struct cursor payload;
};

// Tells the facts of one event. A bad payload fails its cursor.
typedef struct clrtrace_error *universal_decoder(struct universal *universal,
						 const struct nettrace_file *file,
						 struct universal_event *event);

void universal_deinit(struct universal *universal);

bool universal_provides(const char *provider);

// NULL for an event that is of no use.
universal_decoder *universal_decoder_for(const char *provider, const char *name);

// Tells what was held back. Call it after the last event.
void universal_finish(struct universal *universal, struct facts *facts);
