#include "commands/annotate/assembly.h"

#include "profile/observed_calls.h"

void assembly_destroy(struct assembly *assembly)
{
	if (!assembly)
		return;
	disassembly_deinit(&assembly->disassembly);
	arena_deinit(&assembly->arena);
	free(assembly);
}

DEFINE_AUTO(assembly_destroy, struct assembly)

// A processor stops only between instructions. EventPipe's addresses prove nothing.
static struct clrtrace_error *add_self_samples(struct assembly *assembly, const struct trace *trace,
					       const struct annotated_version *annotated)
{
	size_t astray = 0;
	vec_each(sampled, &annotated->instructions) {
		uint32_t index =
			disassembly_find(&assembly->disassembly, sampled->cold, sampled->offset);
		struct assembly_row *row = index == ID_NONE ? NULL : &assembly->rows[index];
		if (row)
			tally_add(&row->place.self, sampled->self);
		astray += !row || row->machine->offset != sampled->offset ||
			  row->machine->flow == FLOW_DATA;
	}
	if (astray > 1 && 4 * astray > annotated->instructions.count &&
	    !trace_samples_all_threads(trace))
		return error_new(
			CLRTRACE_ERROR_INPUT,
			"%zu of its %zu sampled offsets are at no instruction, so these are "
			"not the bytes that ran",
			astray, annotated->instructions.count);
	return NULL;
}

// An image lists its funclets. In an IL map, each has a prolog of its own. And the method calls its
// finally blocks.
static void mark_funclets(struct assembly *assembly, const struct version_code *code)
{
	bool goes_on = true;
	for (size_t i = 1; i < assembly->count; i++) {
		struct assembly_row *row = &assembly->rows[i];
		const struct machine_instruction *machine = row->machine;
		if (machine[-1].flow != FLOW_PADDING)
			goes_on = flow_goes_on(machine[-1].flow);
		row->funclet |= !goes_on && row->place.il_offset == IL_PROLOG &&
				row[-1].place.il_offset != IL_PROLOG;
		if (machine->flow == FLOW_CALL && machine->target_kind == TARGET_INSIDE)
			assembly->rows[machine->target].funclet = code->source != CODE_FROM_ELF;
		// A cold part starts with a function, whatever it holds.
		if (!code->body || !machine->offset)
			continue;
		uint32_t rva =
			(machine->cold ? code->body->cold : code->body->hot).rva + machine->offset;
		const struct image_function *function = image_function_at(code->image, rva);
		row->funclet |= function && function->begin == rva;
	}
}

struct assembly_inputs {
	const struct trace *trace;
	struct sources *sources;
	struct callees *callees;
	const struct process *process;
};

static struct clrtrace_error *fill_rows(struct assembly *assembly, const struct assembly_inputs *in,
					const struct version *version,
					const struct version_code *code)
{
	const struct disassembly *disassembly = &assembly->disassembly;
	size_t count = assembly->count = disassembly->instructions.count;
	const uint8_t *bytes = arena_copy(&assembly->arena, code->machine.bytes,
					  (size_t)code->machine.size + code->machine.cold_size);
	assembly->rows = arena_array(&assembly->arena, count + 1, sizeof(*assembly->rows));
	AUTO(free) struct callee *names = new_array(count, sizeof(*names));
	AUTO(free) struct loop_place *loops = new_array(count, sizeof(*loops));
	TRY_ALLOC(bytes && assembly->rows && names && loops);
	TRY(callees_name(in->callees, in->process, version, code, disassembly, names));
	TRY(find_loops(disassembly, loops));
	const struct source_map *map;
	TRY(sources_map(in->sources, in->process, version, &map));
	for (size_t i = 0; i < count; i++) {
		const struct machine_instruction *machine = &disassembly->instructions.items[i];
		assembly->rows[i] = (struct assembly_row){
			.machine = machine,
			.bytes = bytes,
			.place = {.cold = machine->cold, .offset = machine->offset},
			.callee = names[i],
			.loop = loops[i]};
		instruction_locate(&assembly->rows[i].place, version, map);
		bytes += machine->size;
	}
	mark_funclets(assembly, code);
	return NULL;
}

static struct clrtrace_error *list_version(struct annotated_version *annotated,
					   const struct assembly_inputs *in)
{
	struct version_code code;
	TRY(sources_version_code(in->sources, in->process, annotated->version, &code));
	if (!code.source)
		return NULL;
	AUTO(assembly_destroy) struct assembly *assembly = calloc(1, sizeof(*assembly));
	TRY_ALLOC(assembly);
	assembly->source = code.source;
	TRY(disassemble(&code.machine, &assembly->disassembly));
	TRY(fill_rows(assembly, in, annotated->version, &code));
	TRY(add_self_samples(assembly, in->trace, annotated));
	annotated->assembly = TAKE(assembly);
	return NULL;
}

static struct clrtrace_error *count_in_callees(void *context, const struct sampled_stack *stack)
{
	struct annotated_version *const *versions = context;
	for (uint32_t i = 1; i < stack->depth; i++) {
		const struct annotated_version *annotated = versions[stack->locations[i]];
		if (!annotated || !stack->addresses[i].is_return)
			continue;
		struct assembly *assembly = annotated->assembly;
		uint32_t index = instruction_at(&assembly->disassembly, annotated->version,
						stack->addresses[i].lookup);
		struct assembly_row *row = index == ID_NONE ? NULL : &assembly->rows[index];
		// A recursion has one call in a stack many times.
		if (!row || row->machine->flow != FLOW_CALL || row->last_stack == stack->number)
			continue;
		row->last_stack = stack->number;
		tally_add(&row->in_callee, stack->tally);
	}
	return NULL;
}

struct clrtrace_error *annotation_add_assembly(struct annotation *annotation,
					       const struct analysis *analysis,
					       struct sources *sources, struct callees *callees)
{
	const struct trace *trace = analysis->trace;
	AUTO(free)
	struct annotated_version **versions = new_array(trace->locations.count, sizeof(*versions));
	TRY_ALLOC(versions);
	bool any = false;
	vec_each(method, &annotation->methods) {
		struct assembly_inputs in = {trace, sources, callees, method->process};
		vec_each(annotated, &method->versions) {
			const struct version *version = annotated->version;
			AUTO(clrtrace_error_free)
			struct clrtrace_error *error = list_version(annotated, &in);
			if (error && error_is_fatal(error))
				return TAKE(error);
			if (error)
				TRY_ALLOC(annotated->unreadable = strdup(error->message));
			if (annotated->assembly &&
			    trace->locations.items[version->location].version == version)
				versions[version->location] = annotated;
			any |= annotated->assembly != NULL;
			if (!annotated->assembly &&
			    (error || annotated->self.samples || !annotation->sampled))
				TRY(sources_raise_no_code(sources, method->process, version,
							  error));
		}
	}
	return any && trace->counter ? replay_sampled_stacks(trace, &analysis->selection.filter,
							     count_in_callees, versions)
				     : NULL;
}
