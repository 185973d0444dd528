#include "parsers/etl/sampling.h"

#include "base/hash.h"
#include "base/limits.h"

#define IDLE_THREADS 0xfffe0000U // plus the processor
#define PART_ROW UINT64_MAX	 // as a row's kind; a sample's is its source

enum {
	RECENT_STACKS = 250000,
	WAITING_SAMPLES = 1 << 16,
	SYSTEM_PID = 4, // its threads never leave the kernel, like those of process 0
};

// What the sweep last saw of one thread.
struct thread_parts {
	int64_t time_ns; // of the event that owns the next three
	uint32_t pid;
	union part kernel, user;
	union part last_user;
	int64_t last_user_written_ns;
	uint32_t last_waiting; // a list in the sweep's `waiting`, or ID_NONE
};

struct stack_recipe {
	uint64_t address;
	union part kernel, user;
};

struct recent_stack {
	struct stack_recipe recipe;
	stack_id stack;
	enum stack_fate fate;
};

// A sample in the kernel whose user part may yet come with a later sample.
struct waiting_sample {
	struct joined_sample sample;
	struct stack_recipe recipe;
	uint32_t earlier; // of its thread, or the next free entry; or ID_NONE
};

struct stack_sweep {
	struct join *join;
	struct facts *facts;
	joined_visitor *visit;
	void *context;
	struct idmap thread_index;
	VEC(struct thread_parts) threads;
	VEC(struct recent_stack) recent;
	struct idmap recent_by_hash;
	VEC(struct waiting_sample) waiting;
	uint32_t first_free;
	uint64_t present_order;
	struct idmap present; // the samples of that time, to their files
	uint64_t frames[2 * LIMIT_STACK_DEPTH];
};

uint32_t join_thread(uint32_t tid, uint16_t processor)
{
	return tid ? tid : IDLE_THREADS + processor;
}

bool join_thread_is_idle(uint32_t thread)
{
	return thread - IDLE_THREADS <= UINT16_MAX;
}

void join_deinit(struct join *join)
{
	parts_deinit(&join->parts);
	sorter_deinit(&join->timeline);
}

// At one time, parts come before samples.
static uint64_t order_of(int64_t time_ns, bool sample)
{
	return (uint64_t)(time_ns + TIME_MAX) * 2 + sample;
}

static int64_t time_of(const struct sorter_row *row)
{
	return (int64_t)(row->order / 2) - TIME_MAX;
}

// A sample's row has no pid and no second time, so those fields hold the rest of its origin.
struct clrtrace_error *join_add_sample(struct join *join, struct stack_owner sample,
				       uint64_t address, struct sample_origin origin)
{
	join->has_samples = true;
	return sorter_add(&join->timeline,
			  &(struct sorter_row){.order = order_of(sample.time_ns, true),
					       .other_ns = origin.in_dpc,
					       .value = address,
					       .thread = sample.thread,
					       .pid = origin.file,
					       .kind = origin.source});
}

struct clrtrace_error *join_add_part(struct join *join, struct stack_owner owner,
				     int64_t written_ns, union part part)
{
	return sorter_add(&join->timeline,
			  &(struct sorter_row){.order = order_of(owner.time_ns, false),
					       .other_ns = written_ns,
					       .value = part.bits,
					       .thread = owner.thread,
					       .pid = owner.pid,
					       .kind = PART_ROW});
}

// Two events of one thread can share a time, above all on a coarse clock. If their parts differ,
// nothing says which is whose.
static struct clrtrace_error *fill_slot(struct stack_sweep *sweep, union part *slot,
					union part part)
{
	if (slot->bits && slot->bits != part.bits) {
		uint64_t *old = sweep->frames, *new = sweep->frames + LIMIT_STACK_DEPTH;
		TRY(parts_read(&sweep->join->parts, *slot, old));
		TRY(parts_read(&sweep->join->parts, part, new));
		if (slot->depth != part.depth || memcmp(old, new, part.depth * sizeof(*old)) != 0)
			part = part_unknown(part.user);
	}
	*slot = part;
	return NULL;
}

static struct clrtrace_error *note_part(struct stack_sweep *sweep, const struct sorter_row *row)
{
	uint32_t index = idmap_get(&sweep->thread_index, row->thread);
	if (index == ID_NONE) {
		if (sweep->threads.count == LIMIT_THREADS)
			return error_new(CLRTRACE_ERROR_LIMIT,
					 "the ETL stacks are of more than the limit of %d threads",
					 LIMIT_THREADS);
		index = (uint32_t)sweep->threads.count;
		TRY(vec_push(&sweep->threads, (struct thread_parts){.time_ns = TIME_UNKNOWN,
								    .last_waiting = ID_NONE}));
		TRY(idmap_put(&sweep->thread_index, row->thread, index));
	}
	struct thread_parts *thread = &sweep->threads.items[index];
	if (thread->time_ns != time_of(row))
		thread->kernel.bits = thread->user.bits = 0;
	thread->time_ns = time_of(row);
	thread->pid = row->pid;

	union part part = {.bits = row->value};
	if (!part.user)
		return fill_slot(sweep, &thread->kernel, part);
	TRY(fill_slot(sweep, &thread->user, part));
	thread->last_user = thread->user;
	thread->last_user_written_ns = row->other_ns;
	return NULL;
}

// Windows walks a user stack once, when the thread leaves the kernel, and labels it with the first
// event that asked for it. It is the user part of every event from then until it was written.
static union part user_part(const struct thread_parts *thread)
{
	bool shared = !thread->user.bits && thread->last_user_written_ns >= thread->time_ns;
	return shared ? thread->last_user : thread->user;
}

static struct clrtrace_error *assemble(struct stack_sweep *sweep, struct recent_stack *made)
{
	union part kernel = made->recipe.kernel, user = made->recipe.user;
	uint64_t leaf = htole64(made->recipe.address), *frames = sweep->frames;
	size_t depth = (size_t)kernel.depth + user.depth;
	TRY(parts_read(&sweep->join->parts, kernel, frames));
	TRY(parts_read(&sweep->join->parts, user, frames + kernel.depth));

	// Only the first frame can be checked against the sample.
	bool unchecked_key = kernel.bits && user.by_key && sweep->join->doubt_keys;
	if (part_is_unknown(kernel) || part_is_unknown(user) || unchecked_key)
		made->fate = STACK_UNRESOLVED;
	else if (depth == 0)
		made->fate = STACK_MISSING;
	else
		made->fate = frames[0] == leaf ? STACK_JOINED : STACK_ELSEWHERE;
	made->stack = made->fate == STACK_JOINED
			      ? facts_stack(sweep->facts, frames, depth, sizeof(leaf))
			      : facts_stack(sweep->facts, &leaf, 1, sizeof(leaf));
	return facts_check(sweep->facts);
}

static struct clrtrace_error *find_stack(struct stack_sweep *sweep,
					 const struct stack_recipe *recipe,
					 const struct recent_stack **found)
{
	uint64_t hash = hash_bytes(recipe, sizeof(*recipe));
	uint32_t index = idmap_get(&sweep->recent_by_hash, hash);
	if (index != ID_NONE) {
		*found = &sweep->recent.items[index];
		if (memcmp(&(*found)->recipe, recipe, sizeof(*recipe)) == 0)
			return NULL;
	}
	if (sweep->recent.count == RECENT_STACKS) {
		sweep->recent.count = 0;
		idmap_clear(&sweep->recent_by_hash);
	}
	TRY(idmap_put(&sweep->recent_by_hash, hash, (uint32_t)sweep->recent.count));
	TRY(vec_push(&sweep->recent, (struct recent_stack){.recipe = *recipe}));
	*found = vec_last(&sweep->recent);
	return assemble(sweep, vec_last(&sweep->recent));
}

static struct clrtrace_error *deliver(struct stack_sweep *sweep, struct joined_sample sample,
				      const struct stack_recipe *recipe)
{
	const struct recent_stack *recent;
	TRY(find_stack(sweep, recipe, &recent));
	sample.stack = recent->stack;
	sample.fate = recent->fate;
	sweep->visit(sweep->context, &sample);
	return NULL;
}

static struct clrtrace_error *wait_for_user(struct stack_sweep *sweep, struct thread_parts *thread,
					    struct waiting_sample waiting)
{
	uint32_t index = sweep->first_free;
	if (index != ID_NONE) {
		sweep->first_free = sweep->waiting.items[index].earlier;
	} else if (sweep->waiting.count < WAITING_SAMPLES) {
		index = (uint32_t)sweep->waiting.count;
		TRY(vec_push(&sweep->waiting, waiting));
	} else {
		return deliver(sweep, waiting.sample, &waiting.recipe);
	}
	waiting.earlier = thread->last_waiting;
	sweep->waiting.items[index] = waiting;
	thread->last_waiting = index;
	return NULL;
}

// `user` may be no part at all.
static struct clrtrace_error *end_waiting(struct stack_sweep *sweep, struct thread_parts *thread,
					  union part user)
{
	while (thread->last_waiting != ID_NONE) {
		uint32_t index = thread->last_waiting;
		struct waiting_sample *waiting = &sweep->waiting.items[index];
		if (waiting->sample.at.pid == thread->pid)
			waiting->recipe.user = user;
		TRY(deliver(sweep, waiting->sample, &waiting->recipe));
		thread->last_waiting = waiting->earlier;
		waiting->earlier = sweep->first_free;
		sweep->first_free = index;
	}
	return NULL;
}

// A merged file may lie beside the kernel file that it was made from.
static struct clrtrace_error *check_repeat(struct stack_sweep *sweep, const struct sorter_row *row,
					   bool *repeat)
{
	if (row->order != sweep->present_order)
		idmap_deinit(&sweep->present);
	sweep->present_order = row->order;
	const uint64_t parts[] = {row->value, row->thread, row->kind};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t file = idmap_get(&sweep->present, key);
	*repeat = file != ID_NONE && file != row->pid;
	sweep->join->repeated += *repeat;
	return file == ID_NONE ? idmap_put(&sweep->present, key, row->pid) : NULL;
}

// A kernel part without a user part takes that of the thread's next sample, if that one is in the
// kernel too. Not so in a DPC, which interrupts any code: the thread has run since.
static struct clrtrace_error *join_sample(struct stack_sweep *sweep, const struct sorter_row *row)
{
	struct joined_sample sample = {.at = {time_of(row), PID_UNKNOWN, row->thread},
				       .source = (uint32_t)row->kind};
	struct stack_recipe recipe = {.address = row->value};
	uint32_t index = idmap_get(&sweep->thread_index, row->thread);
	struct thread_parts *thread = index == ID_NONE ? NULL : &sweep->threads.items[index];
	if (thread && thread->time_ns == sample.at.time_ns) {
		sample.at.pid = thread->pid;
		recipe.kernel = thread->kernel;
		recipe.user = user_part(thread);
	}
	if (join_thread_is_idle(row->thread))
		sample.at = (struct origin){.time_ns = sample.at.time_ns, .pid = 0, .tid = 0};

	bool in_dpc = row->other_ns;
	if (!thread || in_dpc || sample.at.pid == 0 || sample.at.pid == SYSTEM_PID)
		return deliver(sweep, sample, &recipe);
	if (recipe.kernel.bits && !recipe.user.bits)
		return wait_for_user(sweep, thread,
				     (struct waiting_sample){sample, recipe, ID_NONE});
	TRY(end_waiting(sweep, thread, recipe.kernel.bits ? recipe.user : (union part){.bits = 0}));
	return deliver(sweep, sample, &recipe);
}

static struct clrtrace_error *visit_row(void *context, const struct sorter_row *row)
{
	struct stack_sweep *sweep = context;
	if (row->kind == PART_ROW)
		return note_part(sweep, row);
	bool repeat = false;
	if (sweep->join->files_overlap)
		TRY(check_repeat(sweep, row, &repeat));
	return repeat ? NULL : join_sample(sweep, row);
}

static struct clrtrace_error *run_sweep(struct stack_sweep *sweep)
{
	TRY(sorter_drain(&sweep->join->timeline, visit_row, sweep));
	vec_each(thread, &sweep->threads)
		TRY(end_waiting(sweep, thread, (union part){.bits = 0}));
	return NULL;
}

struct clrtrace_error *join_run(struct join *join, struct facts *facts, joined_visitor *visit,
				void *context)
{
	AUTO(free) struct stack_sweep *sweep = calloc(1, sizeof(*sweep));
	TRY_ALLOC(sweep);
	parts_forget(&join->parts);
	sweep->join = join;
	sweep->facts = facts;
	sweep->visit = visit;
	sweep->context = context;
	sweep->first_free = ID_NONE;
	struct clrtrace_error *error = run_sweep(sweep);
	idmap_deinit(&sweep->present);
	vec_free(&sweep->waiting);
	idmap_deinit(&sweep->thread_index);
	idmap_deinit(&sweep->recent_by_hash);
	vec_free(&sweep->threads);
	vec_free(&sweep->recent);
	return error;
}
