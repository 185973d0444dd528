// Checks that a file is the one that ran. A PDB id mostly identifies only the IL, so the native
// code is tested too: events must start bodies, and return addresses must follow calls. Where there
// is too little to test, as with samples that have no stacks, any sign of another build rejects it.
#include "parsers/r2r/call_sites.h"
#include "symbolize/r2r/load_address.h"

#include <ctype.h>

enum {
	// So many agreeing events and return addresses verify a file.
	EVIDENCE_MIN = 4,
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

// ---- Files that the trace has too few events and stacks to test ----

bool events_contradict(const struct r2r_resolver *resolver, const struct placement *placement)
{
	const struct module *module = placement->candidate->module;
	if (!module || !placement->metadata)
		return false;
	vec_each(item, &resolver->process->methods) {
		const struct method *method = *item;
		uint32_t row = token_row(method->token);
		if (method->module == module && !method->dynamic && method->name.method && row &&
		    token_table(method->token) == TABLE_METHOD_DEF &&
		    !same_text(method->name.method,
			       metadata_string(placement->metadata, TABLE_METHOD_DEF, row,
					       METHOD_DEF_NAME)))
			return true;
	}
	return false;
}

// The name of the file's folder with its slash, if that is a version, as in a .NET install.
static struct cursor version_folder(const char *path)
{
	const char *end = path_base(path), *start = end > path ? end - 1 : end;
	while (start > path && start[-1] != '/')
		start--;
	bool is_version = isdigit((uint8_t)*start) && memchr(start, '.', (size_t)(end - start));
	return cursor_over(start, is_version ? (size_t)(end - start) : 0, 0);
}

// Whether a sample falls between the image's functions, where no instruction runs.
static bool runs_in_padding(const struct r2r_resolver *resolver, const struct placement *placement)
{
	const struct image *image = placement->image;
	uint64_t start = code_start(image, placement->base), end = code_end(image, placement->base);
	each_unresolved_in(unresolved, resolver, start, end) {
		const struct observed_address *seen = unresolved->seen;
		if (span_holds(placement->live, seen->last_ns) &&
		    image_locate(image, seen->address - placement->base).part == PART_NONE)
			return true;
	}
	return false;
}

// Whether the file's folder and the recorded one are named for different versions.
static bool is_of_another_version(const struct placement *placement)
{
	struct cursor recorded = version_folder(placement->path);
	struct cursor found = version_folder(placement->image->file->name);
	return cursor_left(&recorded) && cursor_left(&found) &&
	       !cursor_accept(&found, recorded.at, cursor_left(&recorded));
}

static bool has_foreign_neighbour(const struct r2r_resolver *resolver,
				  const struct placement *placement)
{
	vec_each(candidate, &resolver->candidates) {
		if ((*candidate)->failure == FAILURE_MISMATCH &&
		    in_same_folder((*candidate)->path, placement->path))
			return true;
	}
	return false;
}

struct clrtrace_error *drop_doubtful(struct r2r_resolver *resolver)
{
	for (size_t i = resolver->placed.count; i--;) {
		const struct placement *placement = resolver->placed.items[i];
		if (placement->stored || !is_by_name_only(placement) ||
		    !has_foreign_neighbour(resolver, placement))
			continue;
		const char *cause =
			arena_printf(&resolver->arena, "%s lies among files of another build",
				     placement->image->file->name);
		TRY_ALLOC(cause);
		TRY(candidate_fail(resolver, placement->candidate, FAILURE_MISMATCH, cause));
		resolver_unplace(resolver, i);
	}
	return NULL;
}

// ---- The decision ----

// A few misses are normal: under a hardware exception, the faulting instruction is in mid-stack.
struct clrtrace_error *fit_check(struct r2r_resolver *resolver, struct placement *placement,
				 bool expected, enum fit_result *result)
{
	struct fit fit;
	TRY(fit_measure(resolver, placement, &fit));
	uint64_t evidence = (uint64_t)fit.hits + fit.agreeing;
	*result = FIT_REJECTED;
	if (placement->match != MATCH_SAME_CODE &&
	    (fit.disagreeing || (uint64_t)fit.misses * hits_for_a_miss(placement) > evidence))
		return NULL;
	// With the IL's identity, one event that starts its method's body will do.
	placement->unverified = placement->match != MATCH_SAME_CODE && evidence < EVIDENCE_MIN &&
				!(placement->match == MATCH_SAME_IL && fit.agreeing);
	if (placement->unverified && runs_in_padding(resolver, placement))
		return NULL;
	if (is_by_name_only(placement) && (!expected || is_of_another_version(placement)))
		return NULL;
	*result = FIT_ACCEPTED;
	return NULL;
}
