// The runtime's payloads without a container, so that mutations go to the decoder and to the model
// that links what it tells. An input is a row of events, each with an address that was sampled:
//
//	u8 provider, u16 id, i8 version, u8 process and thread, u8 time, u64 address, u16 size,
// payload
#include "base/limits.h"
#include "commands/events/events.h"
#include "model/startup.h"
#include "model/types.h"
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
	event.payload_pointer_size = who & 4 ? 4 : 8;
	const uint8_t *address = cursor_bytes(c, sizeof(uint64_t));
	struct cursor payload = cursor_take(c, cursor_u16(c));
	if (cursor_failed(c))
		return;
	if (clr_event_is_wanted(type, facts))
		clr_decode(decoder, type, "input", payload, &event);
	facts_list_event(facts, &event);
	struct sample_fact sample = {
		.at = event.at,
		.counter = facts_counter(facts, SAMPLER_EVENTPIPE, 0),
		.stack = facts_stack(facts, address, 1, sizeof(uint64_t)),
	};
	facts_event_stack(facts, event.at, sample.stack);
	facts_sample(facts, &sample);
}

static struct clrtrace_error *write_event(void *out, const struct event *event, int64_t start_ns)
{
	write_event_line(out, event, start_ns, NULL);
	return NULL;
}

static struct clrtrace_error *load(struct cursor c, struct trace **trace)
{
	AUTO(facts_destroy) struct facts *facts = NULL;
	AUTO(out_close) struct out *out = fuzz_out();
	struct facts_options options = {.il_maps = true,
					.startup = true,
					.list = cursor_left(&c) % 2 ? write_event : NULL,
					.list_context = out};
	TRY(facts_create("input", &options, &facts));
	AUTO(clr_decoder_destroy) struct clr_decoder *decoder = NULL;
	TRY(clr_decoder_create(facts, &decoder));
	while (cursor_left(&c))
		emit_row(facts, decoder, &c);
	static const struct format_traits format = {.name = "nettrace"};
	facts_part(facts, &(struct part_fact){.name = "input",
					      .format = &format,
					      .end_ns = (int64_t)UINT8_MAX * STEP_NS});
	TRY(facts_link(facts, NULL, trace));
	return symbolize_trace(*trace, &(struct symbolize_options){.no_images = true});
}

static size_t count_parts(const struct type_list *types)
{
	size_t count = 0;
	vec_each(type, types) {
		fuzz_touch(*type ? (*type)->name : NULL);
		count += *type ? 1 + count_parts(&(*type)->arguments) : 0;
	}
	return count;
}

static void check_startup(const struct trace *trace)
{
	vec_each(process, &trace->processes) {
		vec_each(type, &(*process)->types)
			FUZZ_REQUIRE(count_parts(&(*type)->arguments) < LIMIT_TYPE_PARTS);
		vec_each(interval, &(*process)->intervals)
			FUZZ_REQUIRE(interval->span.from_ns <= interval->span.until_ns);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	if (!fuzz_passed(load(cursor_over(bytes, size, 0), &trace)))
		return 0;
	FUZZ_REQUIRE(trace);
	check_startup(trace);
	fuzz_report(TAKE(trace), size);
	return 0;
}
