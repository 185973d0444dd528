#include "parsers/nettrace/universal.h"

#include "base/limits.h"
#include "parsers/common.h"

#define EVENTS "Universal.Events"
#define SYSTEM "Universal.System"
#define KERNEL_START UINT64_C(0xffff800000000000)

enum {
	PAGE_BYTES = 4096
};

enum universal_counter {
	COUNTER_CPU,
	COUNTER_BLOCKED,
};

// The addresses of a mapping or a symbol.
struct universal_range {
	uint32_t pid;
	uint64_t start, size;
};

void universal_deinit(struct universal *universal)
{
	mapped_table_deinit(&universal->mapped);
	idmap_deinit(&universal->exited);
	text_deinit(&universal->held_name);
	text_deinit(&universal->text);
}

static struct clrtrace_error *set_text(struct text *text, struct cursor bytes)
{
	text_cut(text, 0);
	text_add_repaired(text, (const char *)bytes.at, cursor_left(&bytes));
	return text_check(text);
}

static counter_id counter_for(struct universal *universal, enum universal_counter which)
{
	if (universal->counters[which].known)
		return universal->counters[which].id;
	const struct counter_fact descriptions[] = {
		[COUNTER_CPU] = {.name = "cpu",
				 .interval_ms =
					 ns_to_ms((int64_t)universal->file->sample_interval_ns),
				 .weight_unit = "intervals",
				 .measures_cpu = true},
		[COUNTER_BLOCKED] = {.name = "cswitch", .weight_unit = "ns"},
	};
	// Counting down keeps clear of the numbers that a perf.data of the same run uses.
	counter_id id = facts_counter(universal->file->facts, SAMPLER_PERF, UINT64_MAX - which);
	facts_describe_counter(universal->file->facts, id, &descriptions[which]);
	universal->counters[which].known = true;
	return universal->counters[which].id = id;
}

static struct clrtrace_error *emit_sample(struct universal *universal,
					  const struct universal_event *event,
					  enum universal_counter which, uint64_t weight)
{
	if (cursor_failed(&event->payload))
		return NULL;
	counter_id counter = counter_for(universal, which);
	if (event->at.pid == 0)
		facts_idle_samples(universal->file->facts, counter, 1);
	else
		facts_sample(
			universal->file->facts,
			&(struct sample_fact){event->at, counter, event->stack, weight, false});
	return NULL;
}

static struct clrtrace_error *decode_cpu(struct universal *universal, struct universal_event *event)
{
	return emit_sample(universal, event, COUNTER_CPU, cursor_varint(&event->payload));
}

// Its value is the time for which the thread did not run, and its stack is where it stopped.
static struct clrtrace_error *decode_switch(struct universal *universal,
					    struct universal_event *event)
{
	int64_t blocked_ns = nettrace_time(universal->file, cursor_varint(&event->payload));
	return emit_sample(universal, event, COUNTER_BLOCKED, (uint64_t)blocked_ns);
}

static bool is_process(uint32_t pid)
{
	return pid != 0 && pid < PID_KERNEL;
}

static struct clrtrace_error *set_exited(struct universal *universal, uint32_t pid, bool exited)
{
	if (universal->exited.count > LIMIT_PROCESSES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: more than the limit of %d processes",
				 universal->file->name, LIMIT_PROCESSES);
	return idmap_put(&universal->exited, pid, exited);
}

static struct clrtrace_error *emit_process(struct universal *universal,
					   struct universal_event *event, enum life life)
{
	struct process_fact process = {life, event->at.time_ns, .pid = event->at.pid};
	if (life != LIFE_ENDED) {
		cursor_varint(&event->payload); // its id inside its container
		TRY(set_text(&universal->text, nettrace_sized(&event->payload)));
		process.name = universal->text.size ? universal->text.bytes : NULL;
	}
	if (cursor_failed(&event->payload) || !is_process(process.pid))
		return NULL;
	facts_process(universal->file->facts, &process);
	return set_exited(universal, process.pid, life == LIFE_ENDED);
}

static struct clrtrace_error *decode_existing(struct universal *universal,
					      struct universal_event *event)
{
	return emit_process(universal, event, LIFE_SEEN);
}

// The recorder dates a creation by when it last learnt the process's name: at an exec, or as it
// lists those that were running already. So one is a beginning only after an exit.
static struct clrtrace_error *decode_create(struct universal *universal,
					    struct universal_event *event)
{
	bool exited = idmap_get(&universal->exited, event->at.pid) == 1;
	if (!exited && is_process(event->at.pid))
		TRY(mapped_note_exec(&universal->mapped, event->at.pid));
	return emit_process(universal, event, exited ? LIFE_BEGAN : LIFE_SEEN);
}

static struct clrtrace_error *decode_exit(struct universal *universal,
					  struct universal_event *event)
{
	return emit_process(universal, event, LIFE_ENDED);
}

// The file gives the last byte, and repeats the kernel's addresses for each process.
static struct universal_range read_extent(struct universal_event *event)
{
	uint64_t first = cursor_varint(&event->payload), last = cursor_varint(&event->payload);
	last = MIN(last, UINT64_MAX - 1);
	return (struct universal_range){first >= KERNEL_START ? PID_KERNEL : event->at.pid, first,
					last < first ? 0 : last - first + 1};
}

static bool is_usable(struct universal_range extent, const struct universal_event *event)
{
	return !cursor_failed(&event->payload) && extent.size &&
	       (extent.pid == PID_KERNEL || is_process(extent.pid));
}

// dotnet-trace 10 gives the byte after a mapping, against the specification. That shows, since
// memory is mapped by the page.
static bool ends_late(struct universal_range mapping)
{
	return mapping.size > PAGE_BYTES && (mapping.start + mapping.size) % PAGE_BYTES == 1;
}

static struct clrtrace_error *decode_mapping(struct universal *universal,
					     struct universal_event *event)
{
	struct cursor *c = &event->payload;
	uint64_t id = cursor_varint(c);
	struct universal_range extent = read_extent(event);
	uint64_t file_offset = cursor_varint(c);
	TRY(set_text(&universal->text, nettrace_sized(c)));
	uint64_t identity_id = cursor_varint(c);
	if (!is_usable(extent, event))
		return NULL;
	const char *path = text_string(&universal->text);
	struct mapping_fact mapping = {
		.life = extent.pid == PID_KERNEL ? LIFE_SEEN : LIFE_BEGAN,
		.time_ns = event->at.time_ns,
		.pid = extent.pid,
		.start = extent.start,
		.size = extent.size - ends_late(extent),
		.file_offset = file_offset,
		.whole_image = *path != '/' && strchr(path, '\\'), // recorded on Windows
		.path = names_anonymous_memory(path) ? NULL : path,
	};
	universal->maps_end_late |= ends_late(extent);
	return mapped_add(&universal->mapped, event->at.pid, id, identity_id, &mapping);
}

static struct clrtrace_error *decode_unload(struct universal *universal,
					    struct universal_event *event)
{
	struct mapped *mapped =
		mapped_find(&universal->mapped, event->at.pid, cursor_varint(&event->payload));
	struct universal_range extent = read_extent(event);
	if (mapped && is_usable(extent, event))
		mapped_unload(mapped, universal->file->facts, event->at.time_ns, extent.start,
			      extent.size);
	return NULL;
}

static struct clrtrace_error *decode_identity(struct universal *universal,
					      struct universal_event *event)
{
	uint64_t id = cursor_varint(&event->payload);
	return mapped_define_identity(&universal->mapped, id, nettrace_sized(&event->payload));
}

static void emit_held_symbol(struct universal *universal)
{
	universal->held_symbol.name = text_string(&universal->held_name);
	if (universal->held_symbol.size)
		facts_symbol(universal->file->facts, &universal->held_symbol);
	universal->held_symbol.size = 0;
}

// Symbols that the recorder took from a perf map end one byte late if its mappings do. Other
// symbols from maps may, so each is held back until it is known whether the next begins on that
// byte.
static struct clrtrace_error *decode_symbol(struct universal *universal,
					    struct universal_event *event)
{
	cursor_varint(&event->payload); // id
	const struct mapped *mapped =
		mapped_find(&universal->mapped, event->at.pid, cursor_varint(&event->payload));
	struct universal_range extent = read_extent(event);
	struct cursor name = nettrace_sized(&event->payload);
	if (!is_usable(extent, event))
		return NULL;
	if (universal->maps_end_late && mapped && !mapped->fact.path && extent.size > 1)
		extent.size--;
	struct symbol_fact *held = &universal->held_symbol;
	if (held->size && held->pid == extent.pid && held->start + held->size - 1 == extent.start)
		held->size--;
	emit_held_symbol(universal);
	bool in_file = mapped && mapped->fact.path && mapped->fact.pid != PID_KERNEL;
	*held = (struct symbol_fact){.evidence = EVIDENCE_SYMBOLS,
				     .time_ns = in_file ? mapped->fact.time_ns : TIME_UNKNOWN,
				     .pid = extent.pid,
				     .start = extent.start,
				     .size = extent.size};
	return set_text(&universal->held_name, name);
}

void universal_finish(struct universal *universal)
{
	emit_held_symbol(universal);
	struct facts *facts = universal->file->facts;
	facts_fail(facts, mapped_emit_all(&universal->mapped, facts));
}

bool universal_provides(const char *provider)
{
	return same_text(provider, EVENTS) || same_text(provider, SYSTEM);
}

universal_decoder *universal_decoder_for(const char *provider, const char *name)
{
	static const struct {
		const char *provider, *name;
		universal_decoder *decode;
	} events[] = {
		{EVENTS, "cpu", decode_cpu},
		{EVENTS, "cswitch", decode_switch},
		{SYSTEM, "ExistingProcess", decode_existing},
		{SYSTEM, "ProcessCreate", decode_create},
		{SYSTEM, "ProcessExit", decode_exit},
		{SYSTEM, "ProcessMapping", decode_mapping},
		{SYSTEM, "ProcessMappingMetadata", decode_identity},
		{SYSTEM, "ProcessMappingUnload", decode_unload},
		{SYSTEM, "ProcessSymbol", decode_symbol},
	};
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		if (same_text(provider, events[i].provider) && same_text(name, events[i].name))
			return events[i].decode;
	}
	return NULL;
}
