// libbabeltrace2, loaded at run time: with GLib it would slow every start, and only CTF needs it.
// All of this runs in a child process (job.c), which is why nothing is ever released.
#pragma once

#include "base/error.h"
#include "base/idmap.h"
#include "parsers/ctf/wire.h"

#include <babeltrace2/babeltrace.h>

#define BABELTRACE_FUNCTIONS(X) \
	X(clock_snapshot_get_value) \
	X(component_sink_borrow_input_port_by_index_const) \
	X(component_source_borrow_output_port_by_index_const) \
	X(component_source_get_output_port_count) \
	X(current_thread_take_error) \
	X(error_borrow_cause_by_index) \
	X(error_cause_get_message) \
	X(event_borrow_class_const) \
	X(event_borrow_common_context_field_const) \
	X(event_borrow_payload_field_const) \
	X(event_class_get_name) \
	X(field_array_borrow_element_field_by_index_const) \
	X(field_array_get_length) \
	X(field_borrow_class_const) \
	X(field_class_integer_get_field_value_range) \
	X(field_class_integer_get_preferred_display_base) \
	X(field_class_structure_borrow_member_by_index_const) \
	X(field_class_structure_get_member_count) \
	X(field_class_structure_member_get_name) \
	X(field_get_class_type) \
	X(field_integer_signed_get_value) \
	X(field_integer_unsigned_get_value) \
	X(field_real_double_precision_get_value) \
	X(field_real_single_precision_get_value) \
	X(field_string_get_value) \
	X(field_structure_borrow_member_field_by_index_const) \
	X(field_structure_borrow_member_field_by_name_const) \
	X(field_variant_borrow_selected_option_field_const) \
	X(graph_add_simple_sink_component) \
	X(graph_add_source_component) \
	X(graph_connect_ports) \
	X(graph_create) \
	X(graph_run) \
	X(logging_set_global_level) \
	X(message_discarded_events_get_count) \
	X(message_event_borrow_default_clock_snapshot_const) \
	X(message_event_borrow_event_const) \
	X(message_event_borrow_stream_class_default_clock_class_const) \
	X(message_get_type) \
	X(message_iterator_next) \
	X(message_put_ref) \
	X(plugin_borrow_source_component_class_by_name_const) \
	X(plugin_find_all_from_file) \
	X(plugin_set_borrow_plugin_by_index_const) \
	X(port_get_name) \
	X(value_array_append_string_element) \
	X(value_map_create) \
	X(value_map_insert_empty_array_entry)

// `bt->graph_run` is bt_graph_run().
struct babeltrace {
#define X(name) __typeof__(bt_##name) *(name);
	BABELTRACE_FUNCTIONS(X)
#undef X
	const bt_component_class_source *ctf_source;
};

// Loads the library and its `ctf` plugin, and no other plugin.
MUST_USE struct clrtrace_error *babeltrace_load(struct babeltrace *bt);

// The root cause of the library's last failure.
const char *babeltrace_failure(const struct babeltrace *bt);

// ---- flatten.c ----
// Turns one of libbabeltrace2's events into the body of a WIRE_EVENT record.

enum ctf_context {
	CONTEXT_PID,
	CONTEXT_TID,
	CONTEXT_THREAD_NAME,
	CONTEXT_COUNT
};

// Where the events of one class have each member of their context, or ID_NONE.
struct ctf_layout {
	uint32_t members[CONTEXT_COUNT];
};

struct ctf_layout ctf_layout_of(const struct babeltrace *bt, const bt_event *event);

// When, and on which thread.
void ctf_flatten_header(const struct babeltrace *bt, const bt_message *message,
			const struct ctf_layout *layout, struct text *to);

void ctf_flatten_fields(const struct babeltrace *bt, const bt_event *event, struct text *to);
