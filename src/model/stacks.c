#include "model/stacks.h"

#include "base/hash.h"
#include "base/large_array.h"
#include "base/limits.h"
#include "model/model.h"

#include <endian.h>

// How many stacks' slots are asked for before the first is used. Each is a miss in the cache.
enum {
	AHEAD = 16,
	FIRST_SLOTS = 64,
	SLOTS_RELEASED = 1 << 19, // at a time, so that two large tables are never whole at once
};

_Static_assert(LIMIT_STACK_DEPTH <= UINT16_MAX, "a depth must fit struct stack");

struct stack_slot {
	uint64_t hash;
	uint32_t check;
	stack_id id; // STACK_NONE in a free slot
};

struct clrtrace_error *stacks_create(struct stacks **stacks)
{
	*stacks = calloc(1, sizeof(**stacks));
	TRY_ALLOC(*stacks);
	(*stacks)->slots = new_array(FIRST_SLOTS, sizeof(struct stack_slot));
	TRY_ALLOC((*stacks)->slots);
	(*stacks)->slot_mask = FIRST_SLOTS - 1;
	// The quick look-up needs slots. No return address is 0.
	TRY(idmap_put(&(*stacks)->return_ids, 0, 0));
	return vec_push(&(*stacks)->all, (struct stack){0});
}

void stacks_close(struct stacks *stacks)
{
	free(TAKE(stacks->slots));
	idmap_deinit(&stacks->sampled_ids);
	idmap_deinit(&stacks->return_ids);
	vec_free(&stacks->scratch);
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	stacks_close(stacks);
	vec_free(&stacks->all);
	vec_free(&stacks->addresses);
	spill_deinit(&stacks->frames);
	free(stacks);
}

static struct clrtrace_error *add_address(struct stacks *stacks, uint64_t address, bool is_return,
					  uint32_t *id)
{
	if (stacks->addresses.count >= INT32_MAX)
		return error_no_memory();
	*id = (uint32_t)stacks->addresses.count;
	is_return &= address != 0;
	TRY(vec_push(&stacks->addresses, (struct address){address - is_return, is_return}));
	return idmap_put(is_return ? &stacks->return_ids : &stacks->sampled_ids, address, *id);
}

// The addresses that are in use now take the slots that are tried first.
static struct clrtrace_error *intern_address(struct stacks *stacks, uint64_t address,
					     bool is_return, uint32_t *id)
{
	struct idmap *map = is_return ? &stacks->return_ids : &stacks->sampled_ids;
	struct idmap_slot *slot = map->slots ? idmap_probe(map, address) : NULL;
	if (!slot || !slot->id_plus_one)
		return add_address(stacks, address, is_return, id);
	struct idmap_slot *home = &map->slots[idmap_home(map, address)], found = *slot;
	*slot = *home;
	*home = found;
	*id = found.id_plus_one - 1;
	return NULL;
}

static inline uint64_t frame_at(const uint8_t *frames, size_t index, unsigned pointer_size)
{
	uint64_t address = 0;
	memcpy(&address, frames + index * pointer_size, pointer_size);
	return le64toh(address);
}

// The first two loops have no branch, so that the processor overlaps their misses in the cache.
ALWAYS_INLINE struct clrtrace_error *intern_frames(struct stacks *stacks, const uint8_t *frames,
						   uint32_t depth, unsigned pointer_size,
						   uint32_t *ids)
{
	const struct idmap returns = stacks->return_ids;
	uint32_t *slow = ids + depth, slow_count = 0;
	uint64_t above = 0;
	for (uint32_t i = 0; i < depth; i++) {
		ids[i] = (uint32_t)idmap_home(&returns, frame_at(frames, i, pointer_size));
		__builtin_prefetch(&returns.slots[ids[i]]);
	}
	for (uint32_t i = 0; i < depth; i++) {
		uint64_t address = frame_at(frames, i, pointer_size);
		const struct idmap_slot *slot = &returns.slots[ids[i]];
		// The leaf is where the thread was. So is the first frame below the kernel's.
		bool is_return = (i != 0) & (address != 0) & !is_kernel_address(above & ~address);
		ids[i] = slot->id_plus_one - 1;
		slow[slow_count] = i << 1 | is_return;
		slow_count += !is_return | (slot->key != address);
		above = address;
	}
	for (uint32_t *frame = slow; frame < slow + slow_count; frame++) {
		TRY(intern_address(stacks, frame_at(frames, *frame >> 1, pointer_size), *frame & 1,
				   &ids[*frame >> 1]));
	}
	return NULL;
}

static size_t stored_size(const struct stack *stack)
{
	return sizeof(uint32_t) * (stack->narrow ? (stack->depth + 1U) / 2 : stack->depth);
}

static struct clrtrace_error *add_stack(struct stacks *stacks, const void *frames, uint32_t depth,
					unsigned pointer_size)
{
	if (stacks->all.count >= INT32_MAX)
		return error_no_memory();
	TRY(vec_reserve(&stacks->scratch, 2 * (size_t)depth));
	uint32_t *ids = stacks->scratch.items;
	TRY(pointer_size == 8 ? intern_frames(stacks, frames, depth, 8, ids)
			      : intern_frames(stacks, frames, depth, 4, ids));
	uint64_t offset = spill_size(&stacks->frames);
	TRY_ALLOC(offset >> 32 <= UINT8_MAX);
	struct stack stack = {(uint32_t)offset, (uint8_t)(offset >> 32),
			      stacks->addresses.count <= UINT16_MAX, (uint16_t)depth, ids[0]};
	ids[depth] = 0;
	for (size_t i = 0; stack.narrow && i < depth; i += 2)
		ids[i / 2] = ids[i] | ids[i + 1] << 16;
	TRY(spill_append(&stacks->frames, ids, stored_size(&stack)));
	return vec_push(&stacks->all, stack);
}

static struct stack_slot *find_slot(struct stack_slot *slots, size_t mask,
				    const struct stack_slot *wanted)
{
	for (size_t i = (size_t)wanted->hash;; i++) {
		struct stack_slot *slot = &slots[i & mask];
		if (slot->id == STACK_NONE ||
		    (slot->hash == wanted->hash && slot->check == wanted->check))
			return slot;
	}
}

static struct clrtrace_error *make_room(struct stacks *stacks)
{
	if (stacks->all.count + AHEAD <= stacks->slot_mask / 8 * 5)
		return NULL;
	size_t mask = stacks->slot_mask * 2 + 1;
	struct stack_slot *slots = new_table(mask + 1, sizeof(*slots));
	TRY_ALLOC(slots);
	for (size_t i = 0; i <= stacks->slot_mask; i++) {
		if (stacks->slots[i].id != STACK_NONE)
			*find_slot(slots, mask, &stacks->slots[i]) = stacks->slots[i];
		if ((i + 1) % SLOTS_RELEASED == 0)
			table_release(&stacks->slots[i + 1 - SLOTS_RELEASED],
				      SLOTS_RELEASED * sizeof(*slots));
	}
	free(stacks->slots);
	stacks->slots = slots;
	stacks->slot_mask = mask;
	return NULL;
}

static struct clrtrace_error *intern_few(struct stacks *stacks, const struct raw_stack *raw,
					 size_t count, unsigned pointer_size, stack_id *ids)
{
	TRY(make_room(stacks));
	struct stack_slot wanted[AHEAD];
	for (size_t i = 0; i < count; i++) {
		size_t size = MIN(raw[i].depth, LIMIT_STACK_DEPTH) * pointer_size;
		struct hash128 hash = hash_bytes_wide(raw[i].frames, size, pointer_size);
		wanted[i] = (struct stack_slot){hash.low, (uint32_t)hash.high, STACK_NONE};
		__builtin_prefetch(&stacks->slots[hash.low & stacks->slot_mask]);
	}
	for (size_t i = 0; i < count; i++) {
		struct stack_slot *slot = find_slot(stacks->slots, stacks->slot_mask, &wanted[i]);
		if (slot->id == STACK_NONE && raw[i].depth) {
			wanted[i].id = (stack_id)stacks->all.count;
			TRY(add_stack(stacks, raw[i].frames,
				      (uint32_t)MIN(raw[i].depth, LIMIT_STACK_DEPTH),
				      pointer_size));
			*slot = wanted[i];
		}
		ids[i] = slot->id;
	}
	return NULL;
}

struct clrtrace_error *stacks_intern(struct stacks *stacks, const struct raw_stack *raw,
				     size_t count, unsigned pointer_size, stack_id *ids)
{
	for (size_t done = 0; done < count; done += AHEAD)
		TRY(intern_few(stacks, raw + done, MIN(count - done, AHEAD), pointer_size,
			       ids + done));
	return NULL;
}

struct stack_reader stack_reader_of(const struct stacks *stacks)
{
	return (struct stack_reader){.frames.spill = &stacks->frames};
}

void stack_reader_deinit(struct stack_reader *reader)
{
	spill_reader_deinit(&reader->frames);
	vec_free(&reader->widened);
}

struct clrtrace_error *stack_read(struct stack_reader *reader, const struct stack *stack,
				  const uint32_t **ids)
{
	const void *bytes;
	TRY(spill_read(&reader->frames, (uint64_t)stack->offset_high << 32 | stack->offset_low,
		       stored_size(stack), &bytes));
	*ids = bytes;
	if (!stack->narrow)
		return NULL;
	size_t pairs = stored_size(stack) / sizeof(uint32_t);
	TRY(vec_reserve(&reader->widened, 2 * pairs));
	const uint32_t *packed = bytes;
	uint32_t *wide = reader->widened.items;
	for (size_t i = 0; i < pairs; i++) {
		wide[2 * i] = packed[i] & UINT16_MAX;
		wide[2 * i + 1] = packed[i] >> 16;
	}
	*ids = wide;
	return NULL;
}
