#include "model/stacks.h"

#include "base/hash.h"
#include "base/large_array.h"
#include "base/limits.h"
#include "model/model.h"

#include <endian.h>

enum {
	AHEAD = 32, // how many stacks' slots are asked for at once. Each is a miss in the cache.
	SLOTS_A_LINE = 4, // of the processor's cache
	FIRST_SLOTS = 4 * AHEAD,
	SLOTS_RELEASED = 1 << 19, // at a time, so that two large tables are never whole at once
	RECENT_RETURNS = 1 << 17,
	BLOCK_IDS = 8, // narrow ids are stored in whole blocks, which the compiler converts at once
};

_Static_assert(LIMIT_STACK_DEPTH <= UINT16_MAX, "a depth must fit struct stack");
_Static_assert(LIMIT_STACK_DEPTH * sizeof(uint32_t) <= SPILL_PIECE_MAX,
	       "a stack must be one piece");

struct stack_slot {
	uint64_t hash;
	uint32_t check;
	stack_id id; // STACK_NONE in a free slot
};

static struct clrtrace_error *add_address(struct stacks *stacks, uint64_t address, bool is_return,
					  uint32_t *id)
{
	if (stacks->addresses.count >= INT32_MAX)
		return error_no_memory();
	*id = (uint32_t)stacks->addresses.count;
	TRY(vec_push(&stacks->addresses, (struct address){address - is_return, is_return}));
	TRY(vec_push(&stacks->numbers, address));
	return idmap_put(is_return ? &stacks->return_ids : &stacks->sampled_ids, address, *id);
}

struct clrtrace_error *stacks_create(struct stacks **stacks)
{
	*stacks = calloc(1, sizeof(**stacks));
	TRY_ALLOC(*stacks);
	(*stacks)->slots = new_array(FIRST_SLOTS, sizeof(struct stack_slot));
	TRY_ALLOC((*stacks)->slots);
	(*stacks)->slot_mask = FIRST_SLOTS - 1;
	TRY_ALLOC((*stacks)->recent_returns = new_array(RECENT_RETURNS, sizeof(uint32_t)));
	// The unused entries of that cache give id 0, which must then be a return address too.
	TRY(add_address(*stacks, 1, true, &(uint32_t){0}));
	return vec_push(&(*stacks)->all, (struct stack){0});
}

void stacks_close(struct stacks *stacks)
{
	free(TAKE(stacks->slots));
	idmap_deinit(&stacks->sampled_ids);
	idmap_deinit(&stacks->return_ids);
	free(TAKE(stacks->recent_returns));
	vec_free(&stacks->numbers);
	vec_free(&stacks->scratch);
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	stacks_close(stacks);
	vec_free(&stacks->all);
	vec_free(&stacks->addresses);
	free(stacks->seen);
	spill_deinit(&stacks->frames);
	free(stacks);
}

// Code that lies together shares lines of the processor's cache here, as it would not by a hash.
static inline size_t recent_index(uint64_t address)
{
	return address / 8 % RECENT_RETURNS;
}

static struct clrtrace_error *intern_address(struct stacks *stacks, uint64_t address,
					     bool is_return, uint32_t *id)
{
	*id = idmap_get(is_return ? &stacks->return_ids : &stacks->sampled_ids, address);
	if (*id == ID_NONE)
		TRY(add_address(stacks, address, is_return, id));
	if (is_return)
		stacks->recent_returns[recent_index(address)] = *id;
	return NULL;
}

static inline uint64_t frame_at(const uint8_t *frames, size_t index, unsigned pointer_size)
{
	uint64_t address = 0;
	memcpy(&address, frames + index * pointer_size, pointer_size);
	return le64toh(address);
}

// The first loop has no branch, so that the processor overlaps its misses in the cache.
ALWAYS_INLINE struct clrtrace_error *intern_frames(struct stacks *stacks, const uint8_t *frames,
						   uint32_t depth, unsigned pointer_size,
						   uint32_t *ids)
{
	const uint32_t *recent = stacks->recent_returns;
	for (size_t i = 1; i < depth; i++)
		ids[i] = recent[recent_index(frame_at(frames, i, pointer_size))];
	// The leaf is where the thread was. So is the first frame below the kernel's.
	uint64_t above = frame_at(frames, 0, pointer_size);
	TRY(intern_address(stacks, above, false, &ids[0]));
	for (size_t i = 1; i < depth; i++) {
		uint64_t address = frame_at(frames, i, pointer_size);
		bool below_kernel = is_kernel_address(above & ~address);
		if (UNLIKELY(below_kernel || stacks->numbers.items[ids[i]] != address))
			TRY(intern_address(stacks, address, address && !below_kernel, &ids[i]));
		above = address;
	}
	return NULL;
}

static size_t stored_size(const struct stack *stack)
{
	size_t blocks = (stack->depth + BLOCK_IDS - 1U) / BLOCK_IDS;
	return stack->narrow ? blocks * BLOCK_IDS * sizeof(uint16_t)
			     : stack->depth * sizeof(uint32_t);
}

static void narrow_in_place(uint32_t *ids, size_t depth)
{
	memset(ids + depth, 0, BLOCK_IDS * sizeof(*ids));
	for (size_t first = 0; first < depth; first += BLOCK_IDS) {
		uint16_t block[BLOCK_IDS];
		for (size_t i = 0; i < BLOCK_IDS; i++)
			block[i] = (uint16_t)ids[first + i];
		memcpy(ids + first / 2, block, sizeof(block));
	}
}

static struct clrtrace_error *add_stack(struct stacks *stacks, const void *frames, uint32_t depth,
					unsigned pointer_size)
{
	if (stacks->all.count >= INT32_MAX)
		return error_no_memory();
	TRY(vec_reserve(&stacks->scratch, (size_t)depth + BLOCK_IDS));
	uint32_t *ids = stacks->scratch.items;
	TRY(pointer_size == 8 ? intern_frames(stacks, frames, depth, 8, ids)
			      : intern_frames(stacks, frames, depth, 4, ids));
	uint64_t offset = spill_size(&stacks->frames);
	TRY_ALLOC(offset >> 32 <= UINT8_MAX);
	struct stack stack = {(uint32_t)offset, (uint8_t)(offset >> 32),
			      stacks->addresses.count <= UINT16_MAX, (uint16_t)depth, ids[0]};
	if (stack.narrow)
		narrow_in_place(ids, depth);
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

static size_t kept_depth(const struct raw_stack *raw)
{
	return MIN(raw->depth, LIMIT_STACK_DEPTH);
}

// In a loop of their own, these overlap even where each needs a walk of the page tables.
ALWAYS_INLINE void prefetch_slots(const struct stacks *stacks, const struct stack_slot *wanted,
				  size_t count)
{
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&stacks->slots[wanted[i].hash & stacks->slot_mask]);
		__builtin_prefetch(
			&stacks->slots[(wanted[i].hash + SLOTS_A_LINE) & stacks->slot_mask]);
	}
}

// The low four bytes of a frame decide its index.
ALWAYS_INLINE void prefetch_frames(const struct stacks *stacks, const struct raw_stack *raw,
				   unsigned pointer_size)
{
	const uint8_t *frames = raw->frames;
	for (size_t i = 1; i < kept_depth(raw); i++)
		__builtin_prefetch(&stacks->recent_returns[recent_index(
			frame_at(frames + i * pointer_size, 0, 4))]);
}

static struct clrtrace_error *intern_few(struct stacks *stacks, const struct raw_stack *raw,
					 size_t count, unsigned pointer_size, stack_id *ids)
{
	TRY(make_room(stacks));
	struct stack_slot wanted[AHEAD];
	for (size_t i = 0; i < count; i++) {
		size_t size = kept_depth(&raw[i]) * pointer_size;
		struct hash128 hash = hash_bytes_wide(raw[i].frames, size, pointer_size);
		wanted[i] = (struct stack_slot){hash.low, (uint32_t)hash.high, STACK_NONE};
	}
	prefetch_slots(stacks, wanted, count);
	const struct raw_stack *added[AHEAD];
	size_t added_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct stack_slot *slot = find_slot(stacks->slots, stacks->slot_mask, &wanted[i]);
		if (slot->id == STACK_NONE && raw[i].depth) {
			*slot = wanted[i];
			slot->id = (stack_id)(stacks->all.count + added_count);
			added[added_count++] = &raw[i];
			prefetch_frames(stacks, &raw[i], pointer_size);
		}
		ids[i] = slot->id;
	}
	for (size_t i = 0; i < added_count; i++)
		TRY(add_stack(stacks, added[i]->frames, (uint32_t)kept_depth(added[i]),
			      pointer_size));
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
	TRY(vec_reserve(&reader->widened, (size_t)stack->depth + BLOCK_IDS));
	uint32_t *wide = reader->widened.items;
	for (size_t first = 0; first < stack->depth; first += BLOCK_IDS) {
		uint16_t block[BLOCK_IDS];
		memcpy(block, (const uint16_t *)bytes + first, sizeof(block));
		for (size_t i = 0; i < BLOCK_IDS; i++)
			wide[first + i] = block[i];
	}
	*ids = wide;
	return NULL;
}
