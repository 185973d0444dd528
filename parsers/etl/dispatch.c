#include "parsers/etl/dispatch.h"
#include "base/hash.h"

// ---- Types of record ----

enum {
	LIMIT_RECORD_TYPES = 1 << 18,
	PROVIDER_NAME_MAX = 256,
	CLR_STACK_WALK = 82,
};

// A type of record that the recording holds: its key, its decoder and how often it came.
struct etl_record_type {
	const char *key; // "Kernel/group/opcode", or the provider's name or GUID and the id
	uint64_t count;
	enum clr_provider provider;
	// At most one of these is set.
	const struct kernel_type *kernel;
	const struct clr_event_type *clr;
};

static void print_key(const struct record *record, enum clr_provider provider, struct text *key)
{
	if (record->family == RECORD_KERNEL) {
		text_printf(key, "Kernel/%u/%u", record->id >> 8, record->id & UINT8_MAX);
		return;
	}
	const char *name = provider ? clr_provider_name(provider) : tracelogging_provider(record);
	if (name)
		text_add_repaired(key, name, strnlen(name, PROVIDER_NAME_MAX));
	else
		text_add_guid(key, &record->guid);
	text_printf(key, "/%u", record->id);
}

static struct clrtrace_error *add_type(struct etl_reader *reader, const struct record *record)
{
	if (reader->types.count == LIMIT_RECORD_TYPES)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "the ETL records are of more than the limit of %d types",
				 LIMIT_RECORD_TYPES);
	struct etl_record_type type = {.kernel = kernel_type_of(record)};
	if (record->family == RECORD_EVENT)
		type.provider = clr_provider_by_guid(&record->guid);
	if (type.provider)
		type.clr = clr_event_by_id(type.provider, record->id);
	if (!clr_event_is_wanted(type.clr, reader->facts))
		type.clr = NULL;

	SCOPED(text_deinit) struct text key = {0};
	print_key(record, type.provider, &key);
	TRY(text_check(&key));
	type.key = arena_string(&reader->type_keys, key.bytes);
	TRY_ALLOC(type.key);
	return vec_push(&reader->types, type);
}

// `*type` is lent until the next call.
static struct clrtrace_error *find_type(struct etl_reader *reader, const struct record *record,
					struct etl_record_type **type)
{
	uint64_t hash = idmap_pair(record->family, record->id);
	if (record->family != RECORD_KERNEL)
		hash ^= hash_bytes(&record->guid, sizeof(record->guid));
	uint32_t index = idmap_get(&reader->type_by_hash, hash);
	if (index == ID_NONE) {
		index = (uint32_t)reader->types.count;
		TRY(add_type(reader, record));
		TRY(idmap_put(&reader->type_by_hash, hash, index));
	}
	*type = &reader->types.items[index];
	return NULL;
}

// ---- Records ----

static struct event event_of(const struct etl_record_type *type, const struct record *record,
			     struct cursor payload)
{
	return (struct event){
		.at = record->at,
		.key = type->key,
		.version = record->version,
		.payload = payload.at,
		.payload_size = cursor_left(&payload),
		.payload_pointer_size = record->pointer_size,
		.stack_kind = type->provider ? STACK_OF_EVENT : STACK_OF_SYSTEM_SAMPLE,
		.frames = record->frames.at,
		.depth = cursor_left(&record->frames) / record->frame_size,
		.pointer_size = record->frame_size,
	};
}

// On ETW the runtime can walk a stack itself, and sends it as an event after the one that it is
// for. It may state more frames than it sends.
static void find_walked_stack(struct record *record)
{
	struct cursor c = cursor_from(&record->payload, 4);
	uint64_t size = (uint64_t)cursor_u32(&c) * record->pointer_size;
	record->frames = cursor_take(&c, MIN(size, cursor_left(&c)));
	record->frame_size = record->pointer_size;
}

// Before Windows 8, only the width of its events shows that a process is a 32-bit one.
static void note_width(struct etl_reader *reader, const struct record *record)
{
	if (record->pointer_size != 4 || record->at.pid == reader->last_32_bit_pid)
		return;
	reader->last_32_bit_pid = record->at.pid;
	facts_process(reader->facts, &(struct process_fact){.life = LIFE_SEEN,
							    .time_ns = record->at.time_ns,
							    .pid = record->at.pid,
							    .arch = "x86"});
}

static void dispatch_managed(struct etl_reader *reader, const char *file,
			     const struct etl_record_type *type, struct record *record)
{
	struct facts *facts = reader->facts;
	bool walked = type->provider == CLR_PROVIDER_RUNTIME && record->id == CLR_STACK_WALK;
	if (walked)
		find_walked_stack(record);
	struct event event = event_of(type, record, record->payload);
	event.name = walked ? "ClrStackWalk" : NULL;
	if (type->clr) {
		note_width(reader, record);
		clr_decode(reader->clr, type->clr, file, record->payload, &event);
	}
	if (!walked || reader->last_managed.pid != event.at.pid ||
	    reader->last_managed.tid != event.at.tid)
		reader->last_managed = event.at;
	if (event.depth > 0)
		facts_event_stack(
			facts, reader->last_managed,
			facts_stack(facts, event.frames, event.depth, event.pointer_size));
	if (reader->fields.listing)
		facts_list_event(facts, &event);
}

static void list(struct etl_reader *reader, const struct etl_record_type *type,
		 const struct record *record, struct cursor payload)
{
	struct fields *fields = &reader->fields;
	struct event event = event_of(type, record, payload);
	event.name = type->kernel ? type->kernel->name : tracelogging_decode(record, fields);
	event.fields = fields->items.items;
	event.field_count = cursor_failed(&record->payload) ? 0 : fields->items.count;
	if (!fields->error)
		facts_list_event(reader->facts, &event);
	fields->items.count = 0;
}

struct clrtrace_error *dispatch(struct etl_reader *reader, const char *file, struct record *record)
{
	struct etl_record_type *type;
	TRY(find_type(reader, record, &type));
	type->count++;

	struct cursor payload = record->payload;
	if (type->provider && !cursor_failed(&payload)) {
		dispatch_managed(reader, file, type, record);
		return type->clr ? threads_note_hint(&reader->threads, record->at) : NULL;
	}
	if (type->kernel) {
		reader->life = type->kernel->life;
		TRY(type->kernel->decode(reader, record));
	}
	if (cursor_failed(&record->payload))
		facts_loss(reader->facts, LOSS_BAD_EVENT, 1, file, cursor_offset(&payload),
			   "a record of type %s is too short for its fields", type->key);
	if (reader->fields.listing)
		list(reader, type, record, payload);
	return TAKE(reader->fields.error);
}

struct clrtrace_error *dispatch_finish(struct etl_reader *reader)
{
	vec_each(type, &reader->types)
		facts_count_events(reader->facts, type->key, type->count);
	TRY(images_emit(&reader->images, reader->facts));
	TRY(sampling_emit(&reader->sampling, reader->facts));
	threads_emit(&reader->threads, &reader->sampling.without_pid, reader->facts);
	return facts_check(reader->facts);
}
