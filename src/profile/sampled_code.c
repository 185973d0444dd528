#include "profile/sampled_code.h"

struct hot_version {
	const struct version *version;
	uint64_t weight;
};

struct code_reader {
	struct analysis *analysis;
	enum code_detail detail;
	struct sources *sources;
	struct callees *callees;	  // only for listings
	VEC(struct hot_version) versions; // of one process
	struct arena listings;		  // those that are not kept
	uint64_t bytes_read;
	bool needs_offsets;
};

static void code_reader_deinit(struct code_reader *reader)
{
	callees_destroy(reader->callees);
	sources_destroy(reader->sources);
	vec_free(&reader->versions);
	arena_deinit(&reader->listings);
}

static int compare_hot_versions(const void *first, const void *second)
{
	const struct hot_version *a = first, *b = second;
	ORDER_BY(b->weight, a->weight);
	return COMPARE(a->version->location, b->version->location);
}

static struct clrtrace_error *list_versions(struct code_reader *reader,
					    const struct process_profile *profile)
{
	const struct analysis *analysis = reader->analysis;
	reader->versions.count = 0;
	vec_each(row, &profile->methods) {
		if (!row->self.samples)
			continue;
		method_each_version(version, row->method) {
			struct sample_tally self = analysis->profile.locations[version->location];
			// The runtime patches its stubs as it goes.
			if (self.samples && !version->made_up && version->tier != TIER_STUB &&
			    analysis->trace->locations.items[version->location].version == version)
				TRY(vec_push(&reader->versions,
					     (struct hot_version){version, self.weight}));
		}
	}
	vec_sort(&reader->versions, compare_hot_versions);
	return NULL;
}

static struct clrtrace_error *read_version(struct code_reader *reader,
					   const struct process *process,
					   const struct version *version)
{
	struct analysis *analysis = reader->analysis;
	struct version_code found;
	TRY(sources_version_code(reader->sources, process, version, &found));
	if (!found.source)
		return NULL;
	bool kept = reader->detail != CODE_FINGERPRINTS;
	struct sampled_code *code = arena_new(&analysis->arena, struct sampled_code);
	TRY_ALLOC(code);
	SCOPED(disassembly_deinit) struct disassembly disassembly = {0};
	TRY(disassemble(&found.machine, &disassembly));
	AUTO(free) struct callee *names = NULL;
	if (kept) {
		TRY_ALLOC(names = new_array(disassembly.instructions.count + 1, sizeof(*names)));
		TRY(callees_name(reader->callees, process, version, &found, &disassembly, names));
	}
	TRY(code_listing_init(&code->listing, &found.machine, &disassembly, names, found.source,
			      kept ? &analysis->arena : &reader->listings));
	reader->needs_offsets |= kept || code_listing_may_loop(&code->listing);
	analysis->code[version->location] = code;
	return NULL;
}

static struct clrtrace_error *read_process(struct code_reader *reader,
					   const struct process_profile *profile)
{
	TRY(list_versions(reader, profile));
	uint64_t limit =
		reader->detail != CODE_FINGERPRINTS
			? UINT64_MAX
			: MIN(reader->bytes_read + FINGERPRINTED_BYTES, FINGERPRINTED_TRACE_BYTES);
	vec_each(hot, &reader->versions) {
		if (version_size(hot->version) > limit - reader->bytes_read)
			continue;
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error = read_version(reader, profile->process, hot->version);
		if (error && error_is_fatal(error))
			return TAKE(error);
		if (sampled_code_of(reader->analysis, hot->version))
			reader->bytes_read += version_size(hot->version);
	}
	return NULL;
}

static struct clrtrace_error *count_leaf(void *context, const struct stack_total *total)
{
	const struct analysis *analysis = context;
	uint64_t address = total->frames.leaf_address;
	location_id location = total->frames.depth ? total->frames.locations[0] : LOCATION_UNKNOWN;
	struct sampled_code *code = analysis->code[location];
	if (!code)
		return NULL;
	const struct version *version = analysis->trace->locations.items[location].version;
	bool cold = address - version->cold_address < version->cold_size;
	if (cold || address - version->address < version->size)
		code_listing_add_samples(&code->listing, cold,
					 address -
						 (cold ? version->cold_address : version->address),
					 (double)total->tally.samples);
	return NULL;
}

static struct clrtrace_error *read_code(struct code_reader *reader)
{
	struct analysis *analysis = reader->analysis;
	const struct process_profile *primary = analysis->profile.primary;
	if (primary)
		TRY(read_process(reader, primary));
	vec_each(profile, &analysis->profile.processes) {
		if (profile != primary &&
		    (reader->detail == CODE_FINGERPRINTS || profile->benchmark))
			TRY(read_process(reader, profile));
	}
	struct sample_filter leaves = analysis->selection.filter;
	leaves.fold_native = false;
	leaves.leaves_only = true;
	if (reader->needs_offsets)
		TRY(replay_stacks(analysis->trace, &leaves, NULL, count_leaf, analysis));
	for (size_t i = 0; i < analysis->trace->locations.count; i++) {
		struct sampled_code *code = analysis->code[i];
		if (!code)
			continue;
		TRY(code_listing_fingerprint(&code->listing, &code->fingerprint));
		if (reader->detail == CODE_FINGERPRINTS)
			code->listing = (struct code_listing){0};
	}
	return NULL;
}

struct clrtrace_error *analysis_read_code(struct analysis *analysis,
					  const struct symbolize_options *options,
					  enum code_detail detail)
{
	SCOPED(code_reader_deinit)
	struct code_reader reader = {.analysis = analysis, .detail = detail};
	TRY_ALLOC(analysis->code = arena_array(&analysis->arena, analysis->trace->locations.count,
					       sizeof(*analysis->code)));
	TRY(sources_create(analysis->trace, options, &reader.sources));
	if (detail != CODE_FINGERPRINTS)
		TRY(callees_create(analysis->trace, options, reader.sources, &reader.callees));
	if (detail == CODE_PAGE_LISTINGS)
		callees_spare_large_trace(reader.callees);
	return read_code(&reader);
}
