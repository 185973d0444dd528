// The one decoder of the runtime's events, and of the few other providers that say something about
// a managed process. Every container hands it payloads in the runtime's packed form.
#pragma once

#include "base/cursor.h"
#include "model/facts.h"

enum clr_provider {
	CLR_PROVIDER_NONE,
	CLR_PROVIDER_RUNTIME,	// Microsoft-Windows-DotNETRuntime
	CLR_PROVIDER_RUNDOWN,	// Microsoft-Windows-DotNETRuntimeRundown
	CLR_PROVIDER_EVENTPIPE, // Microsoft-DotNETCore-EventPipe
	CLR_PROVIDER_BENCHMARK, // BenchmarkDotNet.EngineEventSource
};

enum clr_provider clr_provider_by_name(const char *name);
enum clr_provider clr_provider_by_guid(const struct guid *guid);
const char *clr_provider_name(enum clr_provider provider);

// One event that the decoder knows. Look it up once for each type of event.
struct clr_event_type;

// NULL if the decoder has no use for it.
const struct clr_event_type *clr_event_by_id(enum clr_provider provider, uint32_t id);

// By the manifest's name without its version suffix, as LTTng has it: "MethodLoadVerbose".
const struct clr_event_type *clr_event_by_name(enum clr_provider provider, const char *name);

// False for one that is only listed, and for NULL.
bool clr_event_gives_facts(const struct clr_event_type *type);

// Whether these facts, or their listing, have a use for the event. `type` may be NULL.
bool clr_event_is_wanted(const struct clr_event_type *type, const struct facts *facts);

struct clr_decoder;

MUST_USE struct clrtrace_error *clr_decoder_create(struct facts *facts,
						   struct clr_decoder **decoder);
void clr_decoder_destroy(struct clr_decoder *decoder);
DEFINE_AUTO(clr_decoder_destroy, struct clr_decoder)

// Decodes one payload and emits its facts; a bad one is counted as a loss in `file`. The event
// gives `at`, `payload_pointer_size` and `version`; with a version of -1, the payload's length
// decides. Sets the event's `name` and `fields`, lent until the next call. The caller counts and
// lists the event.
void clr_decode(struct clr_decoder *decoder, const struct clr_event_type *type, const char *file,
		struct cursor payload, struct event *event);
