#include "parsers/etl/dispatch.h"
#include "base/hash.h"

// ---- Types of record ----

enum {
	LIMIT_RECORD_TYPES = 1 << 18,
	PROVIDER_NAME_MAX = 256,
	CLR_STACK_WALK = 82,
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

static struct clrtrace_error *add_type(struct dispatcher *dispatcher, const struct record *record)
{
	if (dispatcher->types.count == LIMIT_RECORD_TYPES)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "the ETL records are of more than the limit of %d types",
				 LIMIT_RECORD_TYPES);
	struct etl_record_type type = {.kernel = kernel_type_of(record)};
	if (record->family == RECORD_EVENT)
		type.provider = clr_provider_by_guid(&record->guid);
	if (type.provider)
		type.clr = clr_event_by_id(type.provider, record->id);

	SCOPED(text_deinit) struct text key = {0};
	print_key(record, type.provider, &key);
	TRY(text_check(&key));
	type.key = arena_string(&dispatcher->type_keys, key.bytes);
	TRY_ALLOC(type.key);
	return vec_push(&dispatcher->types, type);
}

// `*type` is lent until the next call.
static struct clrtrace_error *find_type(struct dispatcher *dispatcher, const struct record *record,
					struct etl_record_type **type)
{
	uint64_t hash = idmap_pair(record->family, record->id);
	if (record->family != RECORD_KERNEL)
		hash ^= hash_bytes(&record->guid, sizeof(record->guid));
	uint32_t index = idmap_get(&dispatcher->type_by_hash, hash);
	if (index == ID_NONE) {
		index = (uint32_t)dispatcher->types.count;
		TRY(add_type(dispatcher, record));
		TRY(idmap_put(&dispatcher->type_by_hash, hash, index));
	}
	*type = &dispatcher->types.items[index];
	return NULL;
}

// ---- Records ----

struct clrtrace_error *dispatcher_init(struct dispatcher *dispatcher, struct facts *facts)
{
	dispatcher->machine.facts = facts;
	dispatcher->machine.fields.listing = facts_listing(facts);
	return clr_decoder_create(facts, &dispatcher->clr);
}

void dispatcher_deinit(struct dispatcher *dispatcher)
{
	fields_deinit(&dispatcher->machine.fields);
	images_deinit(&dispatcher->machine.images);
	sampling_deinit(&dispatcher->machine.sampling);
	threads_deinit(&dispatcher->machine.threads);
	vec_free(&dispatcher->types);
	idmap_deinit(&dispatcher->type_by_hash);
	arena_deinit(&dispatcher->type_keys);
	clr_decoder_destroy(dispatcher->clr);
}

static struct event event_of(const struct etl_record_type *type, const struct record *record,
			     struct cursor payload)
{
	return (struct event){
		.at = record->at,
		.key = type->key,
		.version = record->version,
		.payload = payload.at,
		.payload_size = cursor_left(&payload),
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
static void note_width(struct dispatcher *dispatcher, const struct record *record)
{
	if (record->pointer_size != 4 || record->at.pid == dispatcher->last_32_bit_pid)
		return;
	dispatcher->last_32_bit_pid = record->at.pid;
	facts_process(dispatcher->machine.facts,
		      &(struct process_fact){.life = LIFE_SEEN,
					     .time_ns = record->at.time_ns,
					     .pid = record->at.pid,
					     .arch = "x86"});
}

static void dispatch_managed(struct dispatcher *dispatcher, const char *file,
			     const struct etl_record_type *type, struct record *record)
{
	struct facts *facts = dispatcher->machine.facts;
	bool walked = type->provider == CLR_PROVIDER_RUNTIME && record->id == CLR_STACK_WALK;
	if (walked)
		find_walked_stack(record);
	struct event event = event_of(type, record, record->payload);
	event.name = walked ? "ClrStackWalk" : NULL;
	if (type->clr) {
		note_width(dispatcher, record);
		clr_decode(dispatcher->clr, type->clr, file, record->payload, &event);
	}
	if (event.depth > 0)
		facts_event_stack(
			facts, event.at,
			facts_stack(facts, event.frames, event.depth, event.pointer_size));
	if (dispatcher->machine.fields.listing)
		facts_list_event(facts, &event);
}

static void list(struct machine *machine, const struct etl_record_type *type,
		 const struct record *record, struct cursor payload)
{
	struct fields *fields = &machine->fields;
	struct event event = event_of(type, record, payload);
	event.name = type->kernel ? type->kernel->name : tracelogging_decode(record, fields);
	event.fields = fields->items.items;
	event.field_count = cursor_failed(&record->payload) ? 0 : fields->items.count;
	if (!fields->error)
		facts_list_event(machine->facts, &event);
	fields->items.count = 0;
}

struct clrtrace_error *dispatch(struct dispatcher *dispatcher, const char *file,
				struct record *record)
{
	struct machine *machine = &dispatcher->machine;
	struct etl_record_type *type;
	TRY(find_type(dispatcher, record, &type));
	type->count++;

	struct cursor payload = record->payload;
	if (type->provider && !cursor_failed(&payload)) {
		dispatch_managed(dispatcher, file, type, record);
		return type->clr ? threads_note_hint(&machine->threads, record->at) : NULL;
	}
	if (type->kernel) {
		machine->life = type->kernel->life;
		TRY(type->kernel->decode(machine, record));
	}
	if (cursor_failed(&record->payload))
		facts_loss(machine->facts, LOSS_BAD_EVENT, 1, file, cursor_offset(&payload),
			   "a record of type %s is too short for its fields", type->key);
	if (machine->fields.listing)
		list(machine, type, record, payload);
	return TAKE(machine->fields.error);
}

struct clrtrace_error *dispatcher_finish(struct dispatcher *dispatcher)
{
	struct machine *machine = &dispatcher->machine;
	vec_each(type, &dispatcher->types)
		facts_count_events(machine->facts, type->key, type->count);
	TRY(images_emit(&machine->images, machine->facts));
	TRY(sampling_emit(&machine->sampling, machine->facts));
	threads_emit(&machine->threads, &machine->sampling.without_pid, machine->facts);
	return facts_check(machine->facts);
}
