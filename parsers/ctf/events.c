#include "parsers/ctf/events.h"

#include "parsers/ctf/wire.h"

struct counted_class {
	struct ctf_class class;
	uint64_t count;
};

struct ctf_events {
	struct facts *facts;
	struct clr_decoder *decoder;
	struct ctf_payload payload;
	struct pool class_names, thread_names;
	VEC(struct counted_class) classes; // by id in `class_names`
	VEC(uint32_t) job_classes;	   // from the running job's numbers to those ids
	struct idmap threads;		   // from pid and tid to the id of the name last emitted
	int64_t start_ns, end_ns;
	bool start_listed, lacks_pids;
};

struct clrtrace_error *ctf_events_create(struct facts *facts, struct ctf_events **events)
{
	AUTO(ctf_events_destroy) struct ctf_events *created = calloc(1, sizeof(*created));
	TRY_ALLOC(created);
	created->facts = facts;
	created->start_ns = created->end_ns = TIME_UNKNOWN;
	TRY(clr_decoder_create(facts, &created->decoder));
	*events = TAKE(created);
	return NULL;
}

void ctf_events_destroy(struct ctf_events *events)
{
	if (!events)
		return;
	clr_decoder_destroy(events->decoder);
	ctf_payload_deinit(&events->payload);
	pool_deinit(&events->class_names);
	pool_deinit(&events->thread_names);
	vec_free(&events->classes);
	vec_free(&events->job_classes);
	idmap_deinit(&events->threads);
	free(events);
}

static void cover_time(struct ctf_events *events, int64_t time_ns)
{
	if (time_ns == TIME_DAWN || time_ns == TIME_NEVER)
		return;
	if (events->start_ns == TIME_UNKNOWN || time_ns < events->start_ns)
		events->start_ns = time_ns;
	events->end_ns = MAX(events->end_ns, time_ns);
}

void ctf_events_cover(struct ctf_events *events, struct span packet_time)
{
	cover_time(events, packet_time.from_ns);
	if (packet_time.until_ns != TIME_NEVER)
		cover_time(events, packet_time.until_ns - 1);
}

void ctf_events_begin_job(struct ctf_events *events)
{
	events->job_classes.count = 0;
}

struct clrtrace_error *ctf_events_add_class(struct ctf_events *events, const char *name)
{
	const char *pooled = pool_add(&events->class_names, name);
	TRY_ALLOC(pooled);
	if (pool_id(pooled) == events->classes.count)
		TRY(vec_push(&events->classes, (struct counted_class){ctf_classify(name), 0}));
	return vec_push(&events->job_classes, pool_id(pooled));
}

static struct origin read_origin(struct cursor *wire, const struct ctf_metadata *metadata)
{
	uint64_t ticks = cursor_u64(wire), pid = cursor_u64(wire), tid = cursor_u64(wire);
	return (struct origin){
		ticks == WIRE_UNKNOWN ? TIME_UNKNOWN : ticks_to_ns(ticks, metadata->frequency),
		pid <= INT32_MAX ? (uint32_t)pid : metadata->pid,
		tid <= INT32_MAX ? tid : TID_UNKNOWN,
	};
}

static int64_t checked_time(struct ctf_events *events, const struct ctf_packet *packet,
			    int64_t time_ns)
{
	if (!span_holds(packet->time, time_ns)) {
		facts_loss(events->facts, LOSS_BAD_TIME, 1, packet->stream->name, packet->offset,
			   "an event's time lies outside its packet");
		time_ns = MAX(packet->time.from_ns, MIN(time_ns, packet->time.until_ns - 1));
	}
	cover_time(events, time_ns);
	return time_ns;
}

// `procname` is the thread's name. That of the main thread is also the process's.
static struct clrtrace_error *emit_thread(struct ctf_events *events, struct origin at,
					  const char *name)
{
	uint64_t key = idmap_pair(at.pid, (uint32_t)at.tid);
	uint32_t emitted = idmap_get(&events->threads, key);
	if (emitted != ID_NONE && strcmp(events->thread_names.strings.items[emitted], name) == 0)
		return NULL;
	// The kernel may cut a name inside a character, which the pool repairs.
	const char *pooled = pool_add(&events->thread_names, name);
	TRY_ALLOC(pooled);
	if (emitted == pool_id(pooled))
		return NULL;
	const char *known = *name ? name : NULL;
	struct process_fact process = {.life = LIFE_SEEN, .time_ns = at.time_ns, .pid = at.pid};
	process.name = at.tid == at.pid ? known : NULL;
	facts_process(events->facts, &process);
	if (at.tid != TID_UNKNOWN)
		facts_thread(events->facts, &(struct thread_fact){LIFE_SEEN, at, known});
	return idmap_put(&events->threads, key, pool_id(pooled));
}

static void decode(struct ctf_events *events, struct ctf_class class,
		   const struct ctf_packet *packet, struct event *event)
{
	struct ctf_payload *payload = &events->payload;
	const struct clr_event_type *type =
		class.event_source ? ctf_unwrap_event_source(payload) : class.type;
	facts_fail(events->facts, text_check(&payload->packed));
	if (clr_event_is_wanted(type, events->facts))
		clr_decode(events->decoder, type, packet->stream->name,
			   cursor_over(payload->packed.bytes, payload->packed.size, packet->offset),
			   event);
}

static void list(struct ctf_events *events, struct event *event)
{
	if (!events->start_listed)
		facts_list_start(events->facts, events->start_ns);
	events->start_listed = true;
	if (!event->field_count || (event->keeps_payload && events->payload.fields.count)) {
		event->keeps_payload = false;
		event->fields = events->payload.fields.items;
		event->field_count = events->payload.fields.count;
	}
	event->payload = events->payload.packed.bytes;
	event->payload_size = events->payload.packed.size;
	facts_list_event(events->facts, event);
}

struct clrtrace_error *ctf_events_add(struct ctf_events *events,
				      const struct ctf_metadata *metadata,
				      const struct ctf_packet *packet, struct cursor *wire)
{
	uint32_t number = cursor_u32(wire);
	if (number >= events->job_classes.count)
		cursor_fail(wire);
	struct event event = {.at = read_origin(wire, metadata),
			      .payload_pointer_size = metadata->long_size};
	const char *thread_name = cursor_string(wire);
	TRY(ctf_payload_read(&events->payload, wire));
	if (cursor_failed(wire))
		return NULL;

	uint32_t id = events->job_classes.items[number];
	struct ctf_class class = events->classes.items[id].class;
	events->classes.items[id].count++;
	event.key = events->class_names.strings.items[id];
	event.version = class.version;
	event.at.time_ns = checked_time(events, packet, event.at.time_ns);
	if (class.managed && event.at.time_ns != TIME_UNKNOWN) {
		// No real process has id 0, so these names are never given to another's samples.
		if (event.at.pid == PID_UNKNOWN) {
			event.at.pid = 0;
			events->lacks_pids = true;
		}
		TRY(emit_thread(events, event.at, thread_name));
		decode(events, class, packet, &event);
	}
	if (facts_listing(events->facts))
		list(events, &event);
	return NULL;
}

void ctf_events_finish(struct ctf_events *events, struct part_fact *part)
{
	if (events->lacks_pids)
		facts_raise(events->facts, FINDING(NO_PIDS_IN_LTTNG));
	for (size_t id = 0; id < events->classes.count; id++)
		if (events->classes.items[id].count)
			facts_count_events(events->facts, events->class_names.strings.items[id],
					   events->classes.items[id].count);
	part->start_ns = events->start_ns;
	part->end_ns = events->end_ns;
}
