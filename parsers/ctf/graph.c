#include "parsers/ctf/job.h"

#include "parsers/ctf/babeltrace.h"

enum {
	FLUSH_BYTES = 48 * 1024
};

struct known_class {
	struct ctf_layout layout;
	bool wants_fields;
};

struct graph_decoder {
	const struct ctf_graph_job *job;
	struct babeltrace bt;
	int pipe;
	struct text records, body;
	struct idmap class_numbers; // by the address of the library's class
	VEC(struct known_class) classes;
	uint32_t file; // the one being read
};

// The parent may be dead, and then nobody else can tidy up.
static _Noreturn void give_up(const struct graph_decoder *child)
{
	ctf_stage_remove(child->job->stage);
	_Exit(EXIT_FAILURE);
}

static void flush(struct graph_decoder *child)
{
	if (child->records.failed || child->body.failed ||
	    !write_all(child->pipe, child->records.bytes, child->records.size))
		give_up(child);
	text_cut(&child->records, 0);
}

// Ends the record whose body was built.
static void send_record(struct graph_decoder *child, enum wire_record kind)
{
	wire_add_number(&child->records, child->body.size + 1, 4);
	wire_add_number(&child->records, kind, 1);
	text_add_bytes(&child->records, text_string(&child->body), child->body.size);
	text_cut(&child->body, 0);
	// If the library crashes, the parent must know in which packet.
	if ((kind != WIRE_EVENT && kind != WIRE_CLASS) || child->records.size >= FLUSH_BYTES)
		flush(child);
}

// Sends the parent a class when it first occurs.
static uint32_t class_number(struct graph_decoder *child, const bt_event *event)
{
	const struct babeltrace *bt = &child->bt;
	const bt_event_class *type = bt->event_borrow_class_const(event);
	uint32_t number = idmap_get(&child->class_numbers, (uintptr_t)type);
	if (number != ID_NONE)
		return number;
	const char *name = bt->event_class_get_name(type);
	if (!name)
		name = "";
	struct known_class known = {ctf_layout_of(bt, event),
				    child->job->all_fields ||
					    ctf_class_yields_facts(ctf_classify(name))};
	number = (uint32_t)child->classes.count;
	if (idmap_put(&child->class_numbers, (uintptr_t)type, number) ||
	    vec_push(&child->classes, known))
		give_up(child);
	wire_add_string(&child->body, name);
	send_record(child, WIRE_CLASS);
	return number;
}

static void send_event(struct graph_decoder *child, const bt_message *message)
{
	const struct babeltrace *bt = &child->bt;
	const bt_event *event = bt->message_event_borrow_event_const(message);
	uint32_t number = class_number(child, event);
	const struct known_class *known = &child->classes.items[number];
	wire_add_number(&child->body, number, 4);
	ctf_flatten_header(bt, message, &known->layout, &child->body);
	if (known->wants_fields)
		ctf_flatten_fields(bt, event, &child->body);
	send_record(child, WIRE_EVENT);
}

static void send_message(struct graph_decoder *child, const bt_message *message)
{
	bt_message_type type = child->bt.message_get_type(message);
	if (type == BT_MESSAGE_TYPE_EVENT) {
		send_event(child, message);
	} else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING) {
		wire_add_number(&child->body, child->file, 4);
		send_record(child, WIRE_PACKET);
	} else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS) {
		uint64_t count = 0;
		bool known = child->bt.message_discarded_events_get_count(message, &count) ==
			     BT_PROPERTY_AVAILABILITY_AVAILABLE;
		wire_add_number(&child->body, known ? count : 1, 8);
		send_record(child, WIRE_DISCARDED);
	}
}

// Reads a whole stream in one call. The graph calls its sinks in the order of their files.
static bt_graph_simple_sink_component_consume_func_status drain(bt_message_iterator *iterator,
								void *context)
{
	struct graph_decoder *child = context;
	bt_message_array_const messages = NULL;
	uint64_t count = 0;
	bt_message_iterator_next_status status;
	while ((status = child->bt.message_iterator_next(iterator, &messages, &count)) ==
	       BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		for (uint64_t i = 0; i < count; i++) {
			send_message(child, messages[i]);
			child->bt.message_put_ref(messages[i]);
		}
	}
	child->file++;
	return status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END
		       ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
		       : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
}

static const bt_component_source *add_source(const struct graph_decoder *child, bt_graph *graph)
{
	const struct babeltrace *bt = &child->bt;
	const bt_component_source *source = NULL;
	bt_value *inputs = NULL, *parameters = bt->value_map_create();
	bool failed =
		!parameters ||
		bt->value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
		bt->value_array_append_string_element(inputs, child->job->stage->folder.text) ||
		bt->graph_add_source_component(graph, bt->ctf_source, "source", parameters,
					       BT_LOGGING_LEVEL_NONE, &source);
	return failed ? NULL : source;
}

// A port's name ends in the path of its file.
static const bt_port_output *port_of(const struct babeltrace *bt, const bt_component_source *source,
				     const char *file_name)
{
	for (uint64_t i = 0; i < bt->component_source_get_output_port_count(source); i++) {
		const bt_port_output *port =
			bt->component_source_borrow_output_port_by_index_const(source, i);
		const char *name = bt->port_get_name(bt_port_output_as_port_const(port));
		if (same_text(path_base(name), file_name))
			return port;
	}
	return NULL;
}

static bool add_sink(struct graph_decoder *child, bt_graph *graph,
		     const bt_component_source *source, size_t file)
{
	const struct babeltrace *bt = &child->bt;
	struct ctf_file_name name = ctf_stage_file_name(file);
	const bt_port_output *port = port_of(bt, source, name.text);
	const bt_component_sink *sink = NULL;
	return port &&
	       !bt->graph_add_simple_sink_component(graph, name.text, NULL, drain, NULL, child,
						    &sink) &&
	       !bt->graph_connect_ports(
		       graph, port, bt->component_sink_borrow_input_port_by_index_const(sink, 0),
		       NULL);
}

static bool decode(struct graph_decoder *child)
{
	bt_graph *graph = child->bt.graph_create(0);
	const bt_component_source *source = graph ? add_source(child, graph) : NULL;
	if (!source)
		return false;
	size_t files = child->job->stage->files.count;
	for (size_t file = 0; file < files; file++)
		if (!add_sink(child, graph, source, file))
			return false;
	return !files || child->bt.graph_run(graph) == BT_GRAPH_RUN_STATUS_OK;
}

// The library's messages go on with addresses and temporary paths, which differ from run to run.
static void send_failure(struct graph_decoder *child)
{
	const char *cause = babeltrace_failure(&child->bt);
	size_t size = strcspn(cause, ":=/`\"'\n");
	while (size && strchr(" .", cause[size - 1]))
		size--;
	text_printf(&child->body, "%.*s%c", (int)size, cause, 0);
	send_record(child, WIRE_FAILED);
}

int ctf_graph_run(void *context, int pipe)
{
	struct graph_decoder child = {.job = context, .pipe = pipe};
	const struct clrtrace_error *error = babeltrace_load(&child.bt);
	bool decoded = !error && decode(&child);
	ctf_stage_remove(child.job->stage);
	if (error) {
		wire_add_string(&child.body, error->message);
		send_record(&child, WIRE_UNAVAILABLE);
	} else if (decoded) {
		send_record(&child, WIRE_DONE);
	} else {
		send_failure(&child);
	}
	return EXIT_SUCCESS;
}
