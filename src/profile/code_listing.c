#include "profile/code_listing.h"

#include "base/hash.h"
#include "parsers/machine/decoder_version.h"

#include <stdio.h>

enum {
	// Stored fingerprints outlive a release. Raise it with any change of what is hashed, the
	// decoders' normalized texts included.
	FINGERPRINT_RULES = 1,
	CACHE_LINE_BYTES = 64,
	KEY_TEXT_BYTES = 256,
	// A seed or a stack cookie is all but never shorter. Arm builds one of 16-bit pieces.
	OWN_CONSTANT_DIGITS = 5,
	OWN_PIECE_DIGITS = 2,
	LOOPS_TRIED = 64,
};

const char *code_change_name(enum code_change change)
{
	static const char *const names[] = {NULL, "same", "relocated", "changed"};
	return names[change];
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return (hash ^ hash >> 29) + 1;
}

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

// The JIT picks among these by how far away the address is, and by whether the callee has its last
// code yet.
static uint64_t key_of(const char *text)
{
	if (same_text(text, "call qword ptr [address]") ||
	    same_text(text, "call dword ptr [address]"))
		return hash_text("call address");
	if (same_text(text, "jmp qword ptr [address]") ||
	    same_text(text, "jmp dword ptr [address]"))
		return hash_text("jmp address");
	const char *comma = starts_with(text, "lea ") ? strchr(text, ',') : NULL;
	if (!comma || !same_text(comma, ", [address]"))
		return hash_text(text);
	char moved[KEY_TEXT_BYTES];
	text += strlen("lea ");
	snprintf(moved, sizeof(moved), "mov %.*s, address", (int)(comma - text), text);
	return hash_text(moved);
}

static uint64_t shape_of(const char *text, uint64_t key, enum image_cpu cpu)
{
	bool pieces = (cpu == CPU_ARM64 || cpu == CPU_ARM) && starts_with(text, "mov");
	for (const char *at = strstr(text, "0x"); at; at = strstr(at + 2, "0x")) {
		size_t digits = strspn(at + 2, "0123456789abcdef");
		const char *rest = at + 2 + digits;
		if (digits >= (pieces ? OWN_PIECE_DIGITS : OWN_CONSTANT_DIGITS) && *rest != ']')
			return mix(hash_bytes(text, (size_t)(at - text) - (at[-1] == '-')),
				   hash_text(rest));
	}
	return key;
}

static struct clrtrace_error *keep_texts(struct code_listing *listing, struct arena *arena)
{
	vec_each(listed, listing) {
		const char **texts[] = {&listed->text, &listed->callee.name, &listed->callee.shown};
		for (size_t i = 0; i < COUNT_OF(texts); i++) {
			if (*texts[i])
				TRY_ALLOC(*texts[i] = arena_string(arena, *texts[i]));
		}
	}
	return NULL;
}

struct clrtrace_error *code_listing_init(struct code_listing *listing,
					 const struct machine_code *code,
					 const struct disassembly *disassembly,
					 const struct callee *callees, enum code_source source,
					 struct arena *arena)
{
	*listing = (struct code_listing){.cpu = code->cpu,
					 .source = source,
					 .address = code->address,
					 .cold_address = code->cold_address};
	// Only jitted code holds constants of its process.
	bool jitted = source == CODE_FROM_JITDUMP;
	size_t count = disassembly->instructions.count;
	AUTO(free) uint32_t *listed_as = new_array(count + 1, sizeof(*listed_as));
	TRY_ALLOC(listed_as);
	TRY_ALLOC(listing->items = arena_array(arena, count + 1, sizeof(*listing->items)));
	for (size_t i = 0; i < count; i++) {
		const struct machine_instruction *from = &disassembly->instructions.items[i];
		listed_as[i] = listing->count;
		if (!from->normalized)
			continue;
		uint64_t key = key_of(from->normalized);
		listing->items[listing->count++] = (struct listed_instruction){
			.text = from->text,
			.callee = callees ? callees[i] : (struct callee){0},
			.key = key,
			.shape = jitted ? shape_of(from->normalized, key, listing->cpu) : key,
			.offset = from->offset,
			.target = from->target_kind == TARGET_INSIDE ? (uint32_t)from->target
								     : ID_NONE,
			.size = from->size,
			.cold = from->cold,
			.flow = from->flow};
	}
	vec_each(listed, listing) {
		if (listed->target != ID_NONE)
			listed->target = MIN(listed_as[listed->target], listing->count - 1);
	}
	return keep_texts(listing, arena);
}

struct clrtrace_error *code_listing_copy(struct code_listing *copy,
					 const struct code_listing *listing, struct arena *arena)
{
	*copy = *listing;
	TRY_ALLOC(copy->items =
			  arena_copy(arena, listing->items, listing->count * sizeof(*copy->items)));
	return keep_texts(copy, arena);
}

void code_listing_add_samples(struct code_listing *listing, bool cold, uint64_t offset,
			      double samples)
{
	size_t ended = vec_partition(
		listing, item, item->cold == cold ? item->offset + item->size <= offset : cold);
	if (listing->count)
		listing->items[MIN(ended, listing->count - 1)].self += samples;
}

static bool jumps(const struct listed_instruction *instruction)
{
	return instruction->target != ID_NONE &&
	       (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP);
}

static bool jumps_back(const struct code_listing *listing, uint32_t index)
{
	const struct listed_instruction *instruction = &listing->items[index];
	return jumps(instruction) && instruction->target <= index &&
	       listing->items[instruction->target].cold == instruction->cold;
}

bool code_listing_may_loop(const struct code_listing *listing)
{
	for (uint32_t i = 0; i < listing->count; i++) {
		if (jumps_back(listing, i))
			return true;
	}
	return false;
}

// A rare path that was moved to the end jumps back too, but cannot be reached from where it goes.
static bool closes_loop(const struct code_listing *listing, uint32_t last, bool *reached)
{
	uint32_t first = listing->items[last].target;
	memset(reached + first, 0, last - first + 1);
	reached[first] = true;
	for (uint32_t i = first; i < last; i++) {
		const struct listed_instruction *instruction = &listing->items[i];
		reached[i + 1] |= reached[i] && flow_goes_on(instruction->flow);
		if (reached[i] && jumps(instruction))
			reached[instruction->target] = true;
	}
	return reached[last];
}

static uint64_t address_of(const struct code_listing *listing, const struct listed_instruction *at)
{
	return (at->cold ? listing->cold_address : listing->address) + at->offset;
}

static struct clrtrace_error *find_hot_loop(const struct code_listing *listing,
					    struct hot_loop *loop)
{
	AUTO(free) double *before = new_array((size_t)listing->count + 1, sizeof(*before));
	AUTO(free) bool *reached = new_array((size_t)listing->count + 1, sizeof(*reached));
	TRY_ALLOC(before && reached);
	for (uint32_t i = 0; i < listing->count; i++)
		before[i + 1] = before[i] + listing->items[i].self;
	double all = before[listing->count];
	for (uint32_t i = 0, tried = 0; i < listing->count && all > 0 && tried < LOOPS_TRIED; i++) {
		const struct listed_instruction *last = &listing->items[i];
		uint32_t first = last->target;
		if (!jumps_back(listing, i) || 2 * (before[i + 1] - before[first]) < all ||
		    (loop->instructions && i - first >= loop->instructions))
			continue;
		tried++;
		const struct listed_instruction *head = &listing->items[first];
		if (closes_loop(listing, i, reached))
			*loop = (struct hot_loop){first, i - first + 1, head->offset,
						  last->offset + last->size - head->offset,
						  address_of(listing, head)};
	}
	return NULL;
}

struct clrtrace_error *code_listing_fingerprint(const struct code_listing *listing,
						struct code_fingerprint *fingerprint)
{
	*fingerprint = (struct code_fingerprint){
		.scheme = ((uint64_t)FINGERPRINT_RULES * 100 + listing->cpu) * 10000 +
			  decoder_version(listing->cpu)};
	vec_each(listed, listing) {
		fingerprint->code = mix(mix(fingerprint->code, listed->key), listed->target);
		fingerprint->shape = mix(mix(fingerprint->shape, listed->shape), listed->target);
		fingerprint->layout =
			mix(fingerprint->layout, address_of(listing, listed) % CACHE_LINE_BYTES);
	}
	return find_hot_loop(listing, &fingerprint->loop);
}
