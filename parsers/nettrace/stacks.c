#include "parsers/nettrace/reader.h"

void nettrace_stacks_deinit(struct nettrace_stacks *stacks)
{
	id_table_deinit(&stacks->interned);
	id_table_deinit(&stacks->copy_offsets);
	text_deinit(&stacks->copies);
}

void nettrace_stacks_clear(struct nettrace_stacks *stacks)
{
	id_table_clear(&stacks->interned);
	id_table_clear(&stacks->copy_offsets);
	text_cut(&stacks->copies, 0);
}

static bool holds_exactly(struct cursor c, uint32_t count, unsigned pointer_size)
{
	size_t odd_bytes = 0;
	for (; count && !cursor_failed(&c); count--) {
		struct cursor frames = nettrace_frames(&c);
		odd_bytes |= cursor_left(&frames) & (pointer_size - 1);
	}
	return !cursor_failed(&c) && !cursor_left(&c) && !odd_bytes;
}

static struct clrtrace_error *keep_copies(struct nettrace_stacks *stacks, struct cursor c,
					  uint64_t id)
{
	size_t end = stacks->copies.size + cursor_left(&c);
	if (end >= ID_NONE)
		return error_no_memory();
	text_add_bytes(&stacks->copies, c.at, cursor_left(&c));
	for (; cursor_left(&c); nettrace_frames(&c))
		TRY(id_table_put(&stacks->copy_offsets, id++, (uint32_t)(end - cursor_left(&c))));
	return text_check(&stacks->copies);
}

static struct clrtrace_error *intern_all(struct nettrace_stacks *stacks,
					 const struct nettrace_file *file, struct cursor c,
					 uint64_t id)
{
	struct raw_stack raw[64];
	stack_id interned[COUNT_OF(raw)];
	while (cursor_left(&c)) {
		size_t count = 0;
		for (; count < COUNT_OF(raw) && cursor_left(&c); count++) {
			struct cursor frames = nettrace_frames(&c);
			raw[count] = (struct raw_stack){frames.at,
							cursor_left(&frames) / file->pointer_size};
		}
		facts_stacks(file->facts, raw, count, file->pointer_size, interned);
		for (size_t i = 0; i < count; i++)
			TRY(id_table_put(&stacks->interned, id++, interned[i]));
	}
	return NULL;
}

struct clrtrace_error *nettrace_stacks_read(struct nettrace_stacks *stacks,
					    const struct nettrace_file *file, struct cursor block)
{
	uint64_t offset = cursor_offset(&block), id = cursor_u32(&block);
	uint32_t count = cursor_u32(&block);
	if (!holds_exactly(block, count, file->pointer_size)) {
		NETTRACE_LOSS(file, LOSS_BAD_BLOCK, offset, "the stacks do not fill their block");
		return NULL;
	}
	if (count && id_table_get(&stacks->interned, id) != ID_NONE) {
		nettrace_stacks_clear(stacks);
		// A writer may start again at 1. Otherwise this id or an earlier one is damaged.
		if (id > 1) {
			NETTRACE_LOSS(file, LOSS_BAD_BLOCK, offset,
				      "stack %" PRIu64 " is defined twice", id);
			return NULL;
		}
	}
	if (facts_listing(file->facts))
		TRY(keep_copies(stacks, block, id));
	return intern_all(stacks, file, block, id);
}

struct cursor nettrace_stacks_frames(const struct nettrace_stacks *stacks, uint32_t id)
{
	struct cursor c = cursor_over(stacks->copies.bytes, stacks->copies.size, 0);
	cursor_skip(&c, id_table_get(&stacks->copy_offsets, id));
	return nettrace_frames(&c);
}
