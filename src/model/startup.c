#include "model/startup.h"

struct clrtrace_error *version_callers(const struct trace *trace, const struct process *process,
				       const struct version *version, struct stack_reader *reader,
				       caller_list *callers)
{
	callers->count = 0;
	if (!version->details || version->details->caller_stack == STACK_NONE)
		return NULL;
	const struct stack *stack = &trace->stacks->all.items[version->details->caller_stack];
	const uint32_t *ids;
	TRY(stack_read(reader, stack, &ids));
	for (size_t i = 0; i < stack->depth; i++) {
		// The top frame of an event's stack is a return address too.
		const struct address *address = &trace->stacks->addresses.items[ids[i]];
		TRY(vec_push(callers, process_find(process, address->lookup - !address->is_return,
						   version->load_ns - version->jit_ns, NULL)));
	}
	return NULL;
}
