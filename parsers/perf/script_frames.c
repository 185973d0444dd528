#include "parsers/perf/script.h"

#include "base/hash.h"
#include "parsers/perf/scan.h"

// Made-up ranges lie in the hole between a process's addresses and the kernel's.
#define MADE_UP_USER (UINT64_C(1) << 62)
#define MADE_UP_KERNEL (UINT64_C(1) << 63)
#define MADE_UP_BYTES (UINT64_C(1) << 32)

#define AMBIGUOUS (ID_NONE - 1)

enum {
	PAGE_BYTES = 4096,
	IMAGE_BYTES_MAX = 1 << 30,
	MAPPINGS_TRIED = 4096, // of one file, latest first
};

// A frame on its way to an address.
struct pending_frame {
	struct origin at;
	const struct script_frame *frame;
	const char *path;
	enum mapping_kind kind;
	uint64_t address;
};

static uint64_t name_key(uint32_t pid, const char *name, size_t size)
{
	return hash_bytes_wide(name, size, pid).low;
}

// A dynamic method's address may go to another later, and a perf map does not say when.
static struct clrtrace_error *index_names(struct frame_placer *placer, const struct code_list *list)
{
	for (uint32_t i = 0; i < list->entries.count; i++) {
		const char *name = list->entries.items[i].name;
		uint64_t key = name_key(list->pid, name, strlen(name));
		bool doubtful = idmap_get(&placer->by_name, key) != ID_NONE ||
				strstr(name, "dynamicClass::");
		TRY(idmap_put(&placer->by_name, key, doubtful ? AMBIGUOUS : i));
	}
	return NULL;
}

struct clrtrace_error *frame_placer_init(struct frame_placer *placer, struct perf_session *session,
					 const struct perf_source *source)
{
	*placer = (struct frame_placer){.session = session, .source = source};
	for (uint32_t i = 0; i < session->code_lists.count; i++) {
		const struct code_list *list = &session->code_lists.items[i];
		if (list->used && list->kind == CODE_JITDUMP)
			TRY(idmap_put(&placer->jitdumps, list->own_pid, i));
		else if (list->used && list->kind == CODE_PERF_MAP)
			TRY(index_names(placer, list));
	}
	return NULL;
}

void frame_placer_deinit(struct frame_placer *placer)
{
	vec_free(&placer->added);
	idmap_deinit(&placer->made_up);
	idmap_deinit(&placer->emitted);
	idmap_deinit(&placer->jitdumps);
	idmap_deinit(&placer->by_name);
}

static bool is_kernel_file(const char *path)
{
	const char *module = strstr(path, ".ko");
	return starts_with(path, "[kernel") || (module && (!module[3] || module[3] == '.'));
}

static bool place_by_mapping(const struct frame_placer *placer, struct pending_frame *pending)
{
	struct mapping_run run =
		mappings_of_file(&placer->session->mappings, pending->at.pid, pending->path);
	// The text has microseconds, cut short.
	size_t begun = vec_partition(&run, item, item->time_ns < pending->at.time_ns + 1000);
	for (size_t i = begun; i-- > 0 && begun - i <= MAPPINGS_TRIED;) {
		const struct perf_mapping *mapping = &run.items[i];
		if (mapping->made_up || mapping->file_offset == OFFSET_NONE)
			continue;
		if (mapping_holds(mapping, pending->address))
			return true;
		if (pending->address - mapping->file_offset < mapping->size) {
			pending->address += mapping->start - mapping->file_offset;
			return true;
		}
	}
	return false;
}

static uint64_t offset_in_body(const struct frame_placer *placer, const struct script_frame *frame)
{
	return frame->offset != OFFSET_NONE ? frame->offset
					    : frame->address - placer->source->injected_code_offset;
}

// "jitted-PID-N.so" holds body N of that jitdump.
static bool place_by_jitdump(const struct frame_placer *placer, struct pending_frame *pending)
{
	const char *rest = "";
	uint32_t index =
		idmap_get(&placer->jitdumps, number_in_name(pending->path, "jitted-", &rest));
	if (pending->kind != MAPPING_INJECTED || index == ID_NONE || *rest != '-')
		return false;
	const struct code_list *list = &placer->session->code_lists.items[index];
	uint64_t number = strtoull(rest + 1, NULL, 10);
	size_t position = vec_partition(&list->entries, entry, entry->index < number);
	if (position == list->entries.count)
		return false;
	const struct code_entry *entry = &list->entries.items[position];
	const struct script_frame *frame = pending->frame;
	uint64_t offset = offset_in_body(placer, frame);
	struct cursor symbol = frame->symbol;
	if (entry->index != number || offset > entry->size ||
	    (cursor_left(&symbol) && !cursor_accept_text(&symbol, entry->name)))
		return false;
	pending->address = entry->start + offset;
	return true;
}

// Without its jitdump, an injected body is still the one that the perf map has under its name.
static bool place_by_name(const struct frame_placer *placer, struct pending_frame *pending)
{
	const struct perf_session *session = placer->session;
	const struct script_frame *frame = pending->frame;
	uint32_t map = idmap_get(&session->used_lists, idmap_pair(CODE_PERF_MAP, pending->at.pid));
	if (pending->kind != MAPPING_INJECTED || map == ID_NONE || !cursor_left(&frame->symbol))
		return false;
	const struct code_list *list = &session->code_lists.items[map];
	uint32_t index =
		idmap_get(&placer->by_name, name_key(list->pid, cursor_chars(&frame->symbol),
						     cursor_left(&frame->symbol)));
	uint64_t offset = offset_in_body(placer, frame);
	struct cursor symbol = frame->symbol;
	if (index >= list->entries.count || offset > list->entries.items[index].size ||
	    !cursor_accept_text(&symbol, list->entries.items[index].name))
		return false;
	pending->address = list->entries.items[index].start + offset;
	return true;
}

static struct clrtrace_error *add_mapping(struct frame_placer *placer,
					  const struct perf_mapping *mapping)
{
	if (placer->added.count == LIMIT_MAPPINGS)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d mappings",
				 placer->source->file->name, LIMIT_MAPPINGS);
	mapping_emit(placer->session->facts, mapping);
	return vec_push(&placer->added, *mapping);
}

static struct clrtrace_error *make_up(struct frame_placer *placer, struct pending_frame *pending)
{
	uint64_t key = idmap_pair(pending->at.pid, pool_id(pending->path));
	uint32_t index = idmap_get(&placer->made_up, key);
	if (index == ID_NONE) {
		// One range for each path, so that two texts of a process agree.
		uint64_t first = pending->at.pid == PID_KERNEL ? MADE_UP_KERNEL : MADE_UP_USER;
		index = (uint32_t)placer->added.count;
		TRY(add_mapping(placer,
				&(struct perf_mapping){
					.kind = pending->kind,
					.pid = pending->at.pid,
					.time_ns = TIME_UNKNOWN,
					.start = first + pool_id(pending->path) * MADE_UP_BYTES,
					.size = MADE_UP_BYTES,
					.made_up = true,
					.path = pending->path,
				}));
		TRY(idmap_put(&placer->made_up, key, index));
	}
	pending->address += placer->added.items[index].start;
	return NULL;
}

static struct clrtrace_error *is_new(struct frame_placer *placer, uint32_t pid, uint64_t address,
				     uint64_t what, bool *fresh)
{
	const uint64_t parts[] = {pid, address, what};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	*fresh = idmap_get(&placer->emitted, key) == ID_NONE;
	return *fresh ? idmap_put(&placer->emitted, key, 0) : NULL;
}

// A real address shows only that its page is the file's, unless the file's base is known.
static struct clrtrace_error *emit_page(struct frame_placer *placer,
					const struct pending_frame *pending)
{
	uint64_t page = pending->address - pending->address % PAGE_BYTES;
	bool fresh;
	TRY(is_new(placer, pending->at.pid, page, pool_id(pending->path), &fresh));
	if (!fresh)
		return NULL;
	struct perf_mapping mapping = {.pid = pending->at.pid,
				       .time_ns = TIME_UNKNOWN,
				       .start = page,
				       .size = PAGE_BYTES,
				       .file_offset = OFFSET_NONE,
				       .path = pending->path};
	uint64_t base = image_base_of(placer->session, mapping.pid, mapping.path);
	if (base && page - base < IMAGE_BYTES_MAX) {
		mapping.start = base;
		mapping.size += page - base;
		mapping.whole_image = true;
	}
	return add_mapping(placer, &mapping);
}

static struct clrtrace_error *emit_symbol(struct frame_placer *placer,
					  const struct pending_frame *pending, enum frame_role role)
{
	const struct script_frame *frame = pending->frame;
	const char *name = cursor_chars(&frame->symbol);
	size_t size = cursor_left(&frame->symbol);
	// The model looks a return address up one byte earlier.
	uint64_t last = pending->address - (role == FRAME_RETURN);
	bool fresh = false;
	if (size && pending->address && (frame->offset || role != FRAME_RETURN))
		TRY(is_new(placer, pending->at.pid, last, hash_bytes(name, size), &fresh));
	if (!fresh)
		return NULL;
	struct symbol_fact symbol = {
		.evidence = pending->kind == MAPPING_INJECTED ? EVIDENCE_JITDUMP
			    : pending->kind == MAPPING_FILE   ? EVIDENCE_SYMBOLS
							      : EVIDENCE_PERF_MAP,
		.time_ns = pending->at.time_ns,
		.pid = pending->at.pid,
		.start = last,
		.size = 1,
		.name = pool_add_bytes(&placer->session->strings, name, size),
		.partial = true,
	};
	TRY_ALLOC(symbol.name);
	facts_symbol(placer->session->facts, &symbol);
	return NULL;
}

struct clrtrace_error *frame_location(struct frame_placer *placer, struct origin at,
				      const struct script_frame *frame, enum frame_role role,
				      uint64_t *address)
{
	struct pending_frame pending = {at, frame, .address = frame->address};
	pending.path = mapping_path(&placer->session->strings, cursor_chars(&frame->file),
				    cursor_left(&frame->file));
	TRY_ALLOC(pending.path);
	pending.kind = mapping_kind_of(pending.path);
	if (starts_with(pending.path, "[kernel") && pending.address)
		pending.address = widen_kernel_address(pending.address);
	if (pending.address >> 63 || is_kernel_file(pending.path))
		pending.at.pid = PID_KERNEL;

	bool has_offsets =
		pending.kind != MAPPING_ANONYMOUS || starts_with(pending.path, "/memfd:");
	bool is_offset = has_offsets && role != FRAME_LONE && pending.address < MADE_UP_BYTES;
	if (!place_by_mapping(placer, &pending) &&
	    !(is_offset &&
	      (place_by_jitdump(placer, &pending) || place_by_name(placer, &pending)))) {
		if (is_offset && placer->source->use == USE_NAMES) {
			*address = 0;
			return NULL;
		}
		placer->lacks_jit_mappings |= is_offset && !cursor_left(&frame->symbol) &&
					      starts_with(pending.path, "/memfd:doublemapper");
		if (is_offset)
			TRY(make_up(placer, &pending));
		else if (pending.kind == MAPPING_FILE && placer->source->use == USE_SAMPLES)
			TRY(emit_page(placer, &pending));
	}
	*address = pending.address;
	return emit_symbol(placer, &pending, role);
}

struct clrtrace_error *frame_placer_finish(struct frame_placer *placer)
{
	vec_each(mapping, &placer->added)
		TRY(vec_push(&placer->session->mappings, *mapping));
	mappings_sort(&placer->session->mappings);
	return NULL;
}
