// Turns the events of all CTF traces of a recording into facts, and counts and lists them.
#pragma once

#include "base/vec.h"
#include "model/event.h"
#include "parsers/clr/clr.h"
#include "parsers/ctf/traces.h"

// ---- event_class.c ----
// What an LTTng event's name means: "DotNETRuntime:MethodLoadVerbose_V2" is the provider, the
// manifest's name and the version.

struct ctf_class {
	bool managed;			   // it comes from the runtime, in any of its providers
	bool event_source;		   // it wraps an event of an EventSource
	const struct clr_event_type *type; // or NULL
	int version;			   // -1 unless managed
};

struct ctf_class ctf_classify(const char *name);

static inline bool ctf_class_yields_facts(struct ctf_class class)
{
	return clr_event_gives_facts(class.type) || class.event_source;
}

// ---- payload.c ----
// An event's fields, both as they are listed and in the runtime's packed form, which the one
// decoder of runtime events reads. LTTng has large events packed already, and spells out the rest.

// All zero is empty. Its contents borrow from the wire record, and last until the next read.
struct ctf_payload {
	VEC(struct event_field) fields; // none for an event that came packed
	struct text packed;
};

void ctf_payload_deinit(struct ctf_payload *payload);

// Reads the rest of a WIRE_EVENT record. `wire` fails if that is malformed.
MUST_USE struct clrtrace_error *ctf_payload_read(struct ctf_payload *payload, struct cursor *wire);

// If the payload wraps one of BenchmarkDotNet's events that the decoder knows, returns its type and
// makes `payload->packed` its payload, which is empty if the text cannot be read. Else NULL.
const struct clr_event_type *ctf_unwrap_event_source(struct ctf_payload *payload);

// ---- events.c ----

struct ctf_events;

MUST_USE struct clrtrace_error *ctf_events_create(struct facts *facts, struct ctf_events **events);
void ctf_events_destroy(struct ctf_events *events);
DEFINE_AUTO(ctf_events_destroy, struct ctf_events)

// Widens the time that the recording covers. Call it for every packet before the first event.
void ctf_events_cover(struct ctf_events *events, struct span packet_time);

// Each job numbers its classes anew.
void ctf_events_begin_job(struct ctf_events *events);
MUST_USE struct clrtrace_error *ctf_events_add_class(struct ctf_events *events, const char *name);

// Takes the body of a WIRE_EVENT record. `wire` fails if that is malformed.
MUST_USE struct clrtrace_error *ctf_events_add(struct ctf_events *events,
					       const struct ctf_metadata *metadata,
					       const struct ctf_packet *packet,
					       struct cursor *wire);

// Emits the counts, and sets the part's times.
void ctf_events_finish(struct ctf_events *events, struct part_fact *part);
