// What the sampled stacks show that a call reached, for calls whose code does not say: jitted code
// calls through cells, and a jitdump does not hold those.
//
// Two neighbours in a stack are not always caller and callee. docs/reference/assembly.md has the
// rules by which a pair counts.
#pragma once

#include "model/replay.h"
#include "symbolize/source/version_code.h"

struct finder;
struct observed_calls;

// Goes through all samples, and decodes each version on their stacks. All arguments are borrowed.
MUST_USE struct clrtrace_error *observed_calls_create(const struct trace *trace,
						      struct sources *sources,
						      struct finder *finder,
						      struct observed_calls **calls);
void observed_calls_destroy(struct observed_calls *calls);
DEFINE_AUTO(observed_calls_destroy, struct observed_calls)

// The method that instruction `index` of the version reached most, or NULL. `*others` is how many
// more it reached.
const struct method *observed_callee(const struct observed_calls *calls,
				     const struct process *process, const struct version *version,
				     const struct disassembly *disassembly, uint32_t index,
				     uint32_t *others);

// One resolved stack, leaf first, with all of its samples.
struct sampled_stack {
	const struct process *process;
	const location_id *locations;
	const struct address *addresses;
	uint32_t depth;
	uint32_t number; // from 1
	struct sample_tally tally;
};

// As replay_stacks(), with the addresses.
MUST_USE struct clrtrace_error *replay_sampled_stacks(
	const struct trace *trace, const struct sample_filter *filter,
	struct clrtrace_error *(*visit)(void *context, const struct sampled_stack *stack),
	void *context);

// The instruction of the version that holds `address`, or ID_NONE.
static inline uint32_t instruction_at(const struct disassembly *disassembly,
				      const struct version *version, uint64_t address)
{
	bool cold = address - version->cold_address < version->cold_size;
	return disassembly_find(disassembly, cold,
				address - (cold ? version->cold_address : version->address));
}
