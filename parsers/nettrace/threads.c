#include "parsers/nettrace/reader.h"

#include "base/limits.h"

enum thread_entry {
	THREAD_NAME = 1,
	THREAD_PID = 2,
	THREAD_TID = 3,
	THREAD_KEY_VALUE = 4,
};

enum label_kind {
	LABEL_ACTIVITY = 1,
	LABEL_RELATED_ACTIVITY = 2,
	LABEL_TRACE_ID = 3,
	LABEL_SPAN_ID = 4,
	LABEL_TEXT = 5,
	LABEL_NUMBER = 6,
	LABEL_OPCODE = 7,
	LABEL_KEYWORDS = 8,
	LABEL_LEVEL = 9,
	LABEL_VERSION = 10,
	LABEL_IS_LAST = 0x80,
};

enum {
	LONGEST_THREAD_NAME = 512 // so that the offsets of all names fit 32 bits
};

void nettrace_threads_deinit(struct nettrace_threads *threads)
{
	vec_free(&threads->list);
	id_table_deinit(&threads->by_index);
	text_deinit(&threads->names);
}

void nettrace_threads_clear(struct nettrace_threads *threads)
{
	threads->list.count = 0;
	id_table_clear(&threads->by_index);
	text_cut(&threads->names, 0);
}

// Returns the thread's name, which may be empty.
static struct cursor read_entries(struct cursor *row, struct nettrace_thread *thread)
{
	struct cursor name = cursor_over(NULL, 0, 0);
	while (cursor_left(row)) {
		switch (cursor_u8(row)) {
		case THREAD_NAME:
			name = nettrace_string(row);
			break;
		case THREAD_PID:
			thread->pid = (uint32_t)cursor_varint(row);
			break;
		case THREAD_TID:
			thread->tid = cursor_varint(row);
			break;
		case THREAD_KEY_VALUE:
			nettrace_string(row);
			nettrace_string(row);
			break;
		default: // its size is not known, so nothing after it is
			return name;
		}
	}
	return name;
}

static struct clrtrace_error *add_thread(struct nettrace_threads *threads, uint64_t index,
					 struct nettrace_thread thread, struct cursor name)
{
	if (cursor_left(&name)) {
		thread.name = (uint32_t)threads->names.size;
		text_add_bytes(&threads->names, name.at,
			       MIN(cursor_left(&name), LONGEST_THREAD_NAME));
		text_add_bytes(&threads->names, "", 1);
		TRY(text_check(&threads->names));
	}
	TRY(vec_push(&threads->list, thread));
	return id_table_put(&threads->by_index, index, (uint32_t)threads->list.count - 1);
}

struct clrtrace_error *nettrace_threads_read(struct nettrace_threads *threads,
					     const struct nettrace_file *file, struct cursor *block)
{
	while (cursor_left(block)) {
		if (threads->list.count >= LIMIT_THREADS)
			return error_at(CLRTRACE_ERROR_LIMIT, file->name, cursor_offset(block),
					"more than the limit of %d threads", LIMIT_THREADS);
		struct cursor row = nettrace_sized(block);
		uint64_t index = cursor_varint(&row);
		struct nettrace_thread thread = {file->pid, index, ID_NONE};
		struct cursor name = read_entries(&row, &thread);
		if (cursor_failed(&row) || thread.pid == PID_KERNEL)
			cursor_fail(block);
		else
			TRY(add_thread(threads, index, thread, name));
	}
	return NULL;
}

bool nettrace_threads_locate(struct nettrace_threads *threads, struct facts *facts, uint64_t index,
			     struct origin *at)
{
	uint32_t found = id_table_get(&threads->by_index, index);
	if (found == ID_NONE)
		return false;
	struct nettrace_thread *thread = &threads->list.items[found];
	at->pid = thread->pid;
	at->tid = thread->tid;
	// The table has no times, so a name waits for the thread's first event.
	if (thread->name != ID_NONE) {
		facts_thread(facts, &(struct thread_fact){LIFE_SEEN, *at,
							  threads->names.bytes + thread->name});
		thread->name = ID_NONE;
	}
	return true;
}

static void skip_label(struct cursor *c, enum label_kind label)
{
	switch (label) {
	case LABEL_ACTIVITY:
	case LABEL_RELATED_ACTIVITY:
	case LABEL_TRACE_ID:
		cursor_skip(c, 16);
		break;
	case LABEL_SPAN_ID:
	case LABEL_KEYWORDS:
		cursor_skip(c, 8);
		break;
	case LABEL_OPCODE:
	case LABEL_LEVEL:
		cursor_skip(c, 1);
		break;
	case LABEL_TEXT:
		nettrace_string(c);
		nettrace_string(c);
		break;
	case LABEL_NUMBER:
		nettrace_string(c);
		cursor_varint(c);
		break;
	default:
		cursor_fail(c);
	}
}

struct clrtrace_error *nettrace_labels_read(struct id_table *versions, struct cursor *block)
{
	uint64_t id = cursor_u32(block), end = id + cursor_u32(block);
	while (id < end && !cursor_failed(block)) {
		uint8_t kind = cursor_u8(block);
		enum label_kind label = kind & (LABEL_IS_LAST - 1);
		if (label == LABEL_VERSION)
			TRY(id_table_put(versions, id, cursor_u8(block)));
		else
			skip_label(block, label);
		id += (kind & LABEL_IS_LAST) != 0;
	}
	return NULL;
}
