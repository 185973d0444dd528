#include "symbolize/r2r/fit.h"

#include "parsers/r2r/call_sites.h"
#include "symbolize/r2r/trust.h"

enum {
	// The code vouches for a file from this many agreements on.
	PROOFS_MIN = 4,
};

static struct clrtrace_error *test_event(struct r2r_resolver *resolver, struct placement *placement,
					 const struct version *version, bool *agrees)
{
	const struct image *image = placement->image;
	const struct method *method = version->method;
	uint32_t rva = image_code_rva(image, (uint32_t)(version->address - placement->base));
	const struct image_body *body = image_locate(image, rva).body;
	*agrees = body && body->hot.rva == rva;
	if (!*agrees || body->shared)
		return NULL;
	if (version->size) {
		*agrees = (version->size == body->hot.size ||
			   version->size == body->hot.size + body->cold.size) &&
			  (!body->entry.row || body->entry.row == token_row(method->token));
	} else if (method->name.method) {
		TRY(resolver_name(resolver, placement, body));
		*agrees = !resolver->name.known ||
			  strcmp(text_string(&resolver->name.method), method->name.method) == 0;
	}
	return NULL;
}

struct clrtrace_error *fit_measure(struct r2r_resolver *resolver, struct placement *placement,
				   struct fit *fit)
{
	const struct image *image = placement->image;
	uint64_t start = code_start(image, placement->base), end = code_end(image, placement->base);
	*fit = (struct fit){0};
	each_event_in(event, resolver, start, end) {
		bool agrees;
		TRY(test_event(resolver, placement, event->version, &agrees));
		++*(agrees ? &fit->agreeing : &fit->disagreeing);
	}
	each_in_range(seen, &resolver->returns, address, start, end) {
		bool is_site;
		if (!span_holds(placement->live, seen->last_ns))
			continue;
		TRY(image_is_site(image, seen->address + 1 - placement->base, &is_site));
		++*(is_site ? &fit->hits : &fit->misses);
	}
	return interrupt_check();
}

// A few misses are normal: under a hardware exception, the faulting instruction is in mid-stack.
struct clrtrace_error *fit_judge(struct r2r_resolver *resolver, struct placement *placement,
				 bool chosen, enum verdict *verdict)
{
	struct fit fit;
	TRY(fit_measure(resolver, placement, &fit));
	uint64_t proofs = (uint64_t)fit.hits + fit.agreeing;
	*verdict = VERDICT_REFUTED;
	if (placement->likeness != LIKE_CODE &&
	    (fit.disagreeing || (uint64_t)fit.misses * hits_for_a_miss(placement) > proofs))
		return NULL;
	// With the IL's identity, one event that starts its method's body will do.
	placement->untested = placement->likeness != LIKE_CODE && proofs < PROOFS_MIN &&
			      !(placement->likeness == LIKE_IL && fit.agreeing);
	if (placement->untested && runs_in_padding(resolver, placement))
		return NULL;
	if (is_by_name_only(placement) && (!chosen || is_of_another_version(placement)))
		return NULL;
	*verdict = VERDICT_PLACED;
	return NULL;
}
