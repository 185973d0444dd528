#include "commands/events/events.h"

// From here on, an entry of perf's call chains only says whose frames follow.
#define FIRST_PERF_CONTEXT (UINT64_MAX - 4094)

enum {
	NESTING_MAX = 64
};

static void json_scalar(struct json *json, const char *key, const struct event_field *field)
{
	SCOPED(text_deinit) struct text text = {0};
	switch (field->kind) {
	case FIELD_UNSIGNED:
		json_uint(json, key, field->number);
		break;
	case FIELD_SIGNED:
		json_int(json, key, (int64_t)field->number);
		break;
	case FIELD_HEX:
		json_hex(json, key, field->number, 0);
		break;
	case FIELD_REAL:
		json_double(json, key, field->real);
		break;
	case FIELD_BOOLEAN:
		json_bool(json, key, field->number);
		break;
	case FIELD_GUID:
		text_add_guid(&text, &field->guid);
		json_text(json, key, text_string(&text));
		out_fail(json->out, text_check(&text));
		break;
	default:
		json_text(json, key, field->kind == FIELD_TEXT ? field->text : NULL);
	}
}

// Writes fields up to the end of their group, and returns the one after it.
static const struct event_field *json_group(struct json *json, const char *key, bool list,
					    const struct event_field *field,
					    const struct event_field *end)
{
	json_begin_level(json, key, list ? '[' : '{');
	while (field < end && field->kind != FIELD_END) {
		const char *name = list ? NULL : field->name ? field->name : "";
		bool group = field->kind == FIELD_OBJECT || field->kind == FIELD_LIST;
		if (group && json->depth < NESTING_MAX)
			field = json_group(json, name, field->kind == FIELD_LIST, field + 1, end);
		else
			json_scalar(json, name, field++);
	}
	(list ? json_end_list : json_end_object)(json);
	return field + (field < end);
}

static void json_payload(struct json *json, const uint8_t *bytes, size_t size)
{
	SCOPED(text_deinit) struct text hex = {0};
	for (size_t i = 0; i < size; i++) {
		text_add_char(&hex, "0123456789abcdef"[bytes[i] >> 4]);
		text_add_char(&hex, "0123456789abcdef"[bytes[i] & 15]);
	}
	json_text(json, "payload", text_string(&hex));
	out_fail(json->out, text_check(&hex));
}

static void json_stack_names(struct json *json, const struct event *event,
			     const struct trace *trace)
{
	uint32_t outer = event->stack_kind == STACK_OF_SYSTEM_SAMPLE
				 ? ID_NONE
				 : idmap_get(&trace->pid_aliases, event->at.pid);
	int64_t time_ns = time_clamp(event->at.time_ns);
	const struct process *process =
		trace_process_at(trace, outer == ID_NONE ? event->at.pid : outer, time_ns);
	struct cursor frames = cursor_over(event->frames, event->depth * event->pointer_size, 0);
	json_begin_list(json, "stack_names");
	bool is_return = event->stack_kind == STACK_OF_EVENT;
	for (size_t i = 0; i < event->depth; i++) {
		uint64_t address = cursor_pointer(&frames, event->pointer_size);
		bool is_frame = address < FIRST_PERF_CONTEXT;
		location_id location =
			process && is_frame
				? process_find(process, address - is_return, time_ns, NULL)
				: LOCATION_UNKNOWN;
		is_return |= is_frame;
		const struct version *version = trace->locations.items[location].version;
		json_text(json, NULL, version ? version->method->full_name : NULL);
	}
	json_end_list(json);
}

void write_event_line(struct out *out, const struct event *event, int64_t start_ns,
		      const struct trace *named)
{
	struct json json = {.out = out};
	const struct origin *at = &event->at;
	bool timed = at->time_ns != TIME_UNKNOWN && start_ns != TIME_UNKNOWN;
	json_begin_object(&json, NULL);
	json_ms(&json, "time_ms",
		timed ? time_clamp(at->time_ns) - time_clamp(start_ns) : TIME_UNKNOWN);
	json_uint_if(&json, "pid", at->pid < PID_KERNEL, at->pid);
	json_uint_if(&json, "tid", at->tid != TID_UNKNOWN, at->tid);
	json_text(&json, "event", event->key);
	json_text(&json, "name", event->name);
	json_uint_if(&json, "version", event->version >= 0, (uint64_t)event->version);
	if (event->field_count)
		json_group(&json, "fields", false, event->fields,
			   event->fields + event->field_count);
	if (event->payload_size && (!event->field_count || event->keeps_payload))
		json_payload(&json, event->payload, event->payload_size);
	if (event->depth) {
		struct cursor frames =
			cursor_over(event->frames, event->depth * event->pointer_size, 0);
		json_begin_list(&json, "stack");
		for (size_t i = 0; i < event->depth; i++)
			json_hex(&json, NULL, cursor_pointer(&frames, event->pointer_size), 0);
		json_end_list(&json);
		if (named)
			json_stack_names(&json, event, named);
	}
	json_end_object(&json);
}

void write_event_counts(struct out *out, const struct event_tally *tally)
{
	struct json json = json_begin_document(out, "clrtrace.events/1", 2);
	json_uint(&json, "events", tally->total);
	json_begin_object(&json, "counts");
	for (const struct event_count *each = tally->first; each; each = event_count_next(each))
		json_uint(&json, each->key, each->count);
	json_end_object(&json);
	json_end_object(&json);
}
