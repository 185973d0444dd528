#include "parsers/machine/control_flow.h"

#include "base/sort.h"

enum {
	STEPS_PER_INSTRUCTION =
		64, // garbled code has many loops; those after so much work stay unmarked
	SWITCH_INSTRUCTIONS = 8, // from the load of a jump table to the jump
};

// The JIT's jump tables hold distances from the start of the body.
static bool is_switch(const struct disassembly *disassembly, uint32_t index)
{
	const struct machine_instruction *all = disassembly->instructions.items;
	if (all[index].flow != FLOW_JUMP || all[index].target_kind)
		return false;
	for (uint32_t i = index; i && index - i < SWITCH_INSTRUCTIONS; i--) {
		if (all[i - 1].flow != FLOW_NEXT)
			break;
		if (all[i - 1].target_kind == TARGET_INSIDE)
			return true;
	}
	return false;
}

bool is_call_or_tail_call(const struct disassembly *disassembly, uint32_t index)
{
	const struct machine_instruction *instruction = &disassembly->instructions.items[index];
	if (instruction->target_kind == TARGET_INSIDE)
		return false;
	return instruction->flow == FLOW_CALL ||
	       (instruction->flow == FLOW_BRANCH && instruction->target_kind) ||
	       (instruction->flow == FLOW_JUMP && !is_switch(disassembly, index));
}

// ---- Loops ----

typedef VEC(struct keyed) edge_list; // from `key` to `index`, sorted

struct loop_node {
	uint32_t entered, left; // the clock of the depth-first search; 0 before
	uint32_t next_edge;
	uint32_t loop_plus_one; // the head of the last loop that it was found in
};

struct loop_search {
	edge_list forward, backward;
	struct loop_node *nodes;
	VEC(uint32_t) stack;
	uint32_t clock;
	uint64_t steps_left;
};

static void loop_search_deinit(struct loop_search *search)
{
	vec_free(&search->forward);
	vec_free(&search->backward);
	vec_free(&search->stack);
	free(search->nodes);
}

static struct clrtrace_error *add_edge(struct loop_search *search, uint32_t from, uint32_t to)
{
	TRY(vec_push(&search->forward, (struct keyed){from, to}));
	return vec_push(&search->backward, (struct keyed){to, from});
}

// The cases of a switch are not in the code. What nothing else leads to is taken for one.
static struct clrtrace_error *list_edges(struct loop_search *search,
					 const struct disassembly *disassembly)
{
	const struct machine_instruction *all = disassembly->instructions.items;
	uint32_t last_switch = ID_NONE;
	for (uint32_t i = 0; i < disassembly->instructions.count; i++) {
		if (i && flow_goes_on(all[i - 1].flow) && all[i - 1].cold == all[i].cold)
			TRY(add_edge(search, i - 1, i));
		else if (!all[i].labelled && last_switch != ID_NONE && all[i].flow != FLOW_PADDING)
			TRY(add_edge(search, last_switch, i));
		if (all[i].target_kind == TARGET_INSIDE &&
		    (all[i].flow == FLOW_BRANCH || all[i].flow == FLOW_JUMP))
			TRY(add_edge(search, i, (uint32_t)all[i].target));
		last_switch = is_switch(disassembly, i) ? i : last_switch;
	}
	TRY(sort_keyed(search->forward.items, search->forward.count));
	return sort_keyed(search->backward.items, search->backward.count);
}

static uint32_t first_edge(const edge_list *edges, uint32_t node)
{
	return (uint32_t)vec_partition(edges, edge, edge->key < node);
}

static struct clrtrace_error *enter(struct loop_search *search, uint32_t node)
{
	if (search->nodes[node].entered)
		return NULL;
	search->nodes[node].entered = ++search->clock;
	search->nodes[node].next_edge = first_edge(&search->forward, node);
	return vec_push(&search->stack, node);
}

static struct clrtrace_error *search_from(struct loop_search *search, uint32_t root)
{
	TRY(enter(search, root));
	while (search->stack.count) {
		uint32_t top = *vec_last(&search->stack);
		uint32_t edge = search->nodes[top].next_edge++;
		if (edge < search->forward.count && search->forward.items[edge].key == top) {
			TRY(enter(search, search->forward.items[edge].index));
		} else {
			search->nodes[top].left = ++search->clock;
			search->stack.count--;
		}
	}
	return NULL;
}

// The loop is all that the search reached from `head`, and that leads back to it.
static struct clrtrace_error *mark_loop(struct loop_search *search, uint32_t head,
					struct loop_place *places)
{
	const struct loop_node outer = search->nodes[head];
	TRY(vec_push(&search->stack, head));
	while (search->stack.count) {
		uint32_t to = search->stack.items[--search->stack.count];
		for (size_t i = first_edge(&search->backward, to);
		     i < search->backward.count && search->backward.items[i].key == to; i++) {
			uint32_t from = search->backward.items[i].index;
			struct loop_node *node = &search->nodes[from];
			search->steps_left -= search->steps_left != 0;
			if (node->entered < outer.entered || node->left > outer.left ||
			    node->loop_plus_one == head + 1)
				continue;
			node->loop_plus_one = head + 1;
			if (places[from].depth < UINT8_MAX)
				places[from].depth++;
			places[head].head = true;
			TRY(vec_push(&search->stack, from));
		}
	}
	return NULL;
}

struct clrtrace_error *find_loops(const struct disassembly *disassembly, struct loop_place *places)
{
	uint32_t count = (uint32_t)disassembly->instructions.count;
	SCOPED(loop_search_deinit)
	struct loop_search search = {.nodes = new_array(count, sizeof(*search.nodes)),
				     .steps_left = (uint64_t)count * STEPS_PER_INSTRUCTION};
	TRY_ALLOC(search.nodes);
	memset(places, 0, count * sizeof(*places));
	TRY(list_edges(&search, disassembly));
	for (uint32_t i = 0; i < count; i++)
		TRY(search_from(&search, i));
	for (uint32_t i = 0; i < count && search.steps_left; i++)
		TRY(mark_loop(&search, i, places));
	return NULL;
}

// ---- Frames ----

struct frame_idiom {
	const char *saves;    // the caller's frame pointer
	const char *sets[2];  // the body's own
	const char *drops[2]; // it again
};

static bool starts_with_either(const char *text, const char *const prefixes[2])
{
	return starts_with(text, prefixes[0]) || starts_with(text, prefixes[1]);
}

// Only a prolog that saves the frame pointer and then sets it counts. An OSR body's does not: it
// borrows the frame of the body that it replaces.
void find_frames(const struct disassembly *disassembly, enum image_cpu cpu, bool *framed)
{
	static const struct frame_idiom idioms[CPU_ARM + 1] = {
		[CPU_X64] = {"push rbp", {"mov rbp, rsp", "lea rbp, [rsp"}, {"pop rbp", "leave"}},
		[CPU_X86] = {"push ebp", {"mov ebp, esp", "lea ebp, [esp"}, {"pop ebp", "leave"}},
		[CPU_ARM64] = {"stp x29, x30,",
			       {"mov x29, sp", "add x29, sp,"},
			       {"ldp x29, x30,", "ldr x29,"}},
	};
	const struct frame_idiom *idiom = &idioms[cpu];
	bool in_prolog = idiom->saves, saved = false, set = false, dropped = false;
	vec_each(instruction, &disassembly->instructions) {
		*framed++ = set && !dropped;
		if (in_prolog) {
			set = saved && starts_with_either(instruction->text, idiom->sets);
			saved |= starts_with(instruction->text, idiom->saves);
			in_prolog = !set && (instruction->flow == FLOW_NEXT ||
					     instruction->flow == FLOW_PADDING);
		} else if (set) {
			dropped = flow_goes_on(instruction->flow) &&
				  (dropped || starts_with_either(instruction->text, idiom->drops));
		}
	}
}
