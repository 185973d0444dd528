// The runtime's payloads without a container, so that mutations go to the decoder and to the model
// that links what it tells. An input is a row of events, each with an address that was sampled:
//
//	u8 provider, u16 id, i8 version, u8 process and thread, u8 time, u64 address, u16 size,
// payload
#include "parsers/clr/clr.h"
#include "tests/fuzz/fuzz.h"

enum {
	STEP_NS = 1000000
};

static void emit_row(struct facts *facts, struct clr_decoder *decoder, struct cursor *c)
{
	enum clr_provider provider = cursor_u8(c) % (CLR_PROVIDER_BENCHMARK + 1);
	const struct clr_event_type *type = clr_event_by_id(provider, cursor_u16(c));
	struct event event = {.version = cursor_u8(c)};
	if (event.version > INT8_MAX)
		event.version = -1;
	uint8_t who = cursor_u8(c);
	event.at = (struct origin){(int64_t)cursor_u8(c) * STEP_NS, 1 + (who >> 7), who & 3};
	const uint8_t *address = cursor_bytes(c, sizeof(uint64_t));
	struct cursor payload = cursor_take(c, cursor_u16(c));
	if (cursor_failed(c))
		return;
	if (type)
		clr_decode(decoder, type, "input", payload, &event);
	struct sample_fact sample = {
		.at = event.at,
		.counter = facts_counter(facts, SAMPLER_EVENTPIPE, 0),
		.stack = facts_stack(facts, address, 1, sizeof(uint64_t)),
	};
	facts_sample(facts, &sample);
}

static struct clrtrace_error *load(struct cursor c, struct trace **trace)
{
	AUTO(facts_destroy) struct facts *facts = NULL;
	TRY(facts_create("input", &(struct facts_options){.il_maps = true, .startup = true},
			 &facts));
	AUTO(clr_decoder_destroy) struct clr_decoder *decoder = NULL;
	TRY(clr_decoder_create(facts, &decoder));
	while (cursor_left(&c))
		emit_row(facts, decoder, &c);
	facts_part(facts, &(struct part_fact){.name = "input",
					      .format = "nettrace",
					      .end_ns = (int64_t)UINT8_MAX * STEP_NS});
	TRY(facts_link(facts, NULL, trace));
	return symbolize_trace(*trace, &(struct symbolize_options){.no_images = true});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	if (fuzz_passed(load(cursor_over(bytes, size, 0), &trace)))
		fuzz_report(TAKE(trace), size);
	return 0;
}
