#include "parsers/r2r/call_sites.h"

#include "parsers/r2r/image_code.h"

enum {
	CHUNK_BYTES = 64 * 1024,
	X86_CALL_NEAR = 0xe8,
	X86_GROUP_5 = 0xff, // a call if the next byte's register field is 2
};

#define EACH_BYTE UINT64_C(0x0101010101010101)

DEFINE_AUTO(call_sites_free, struct call_sites)

// The functions below give the length of the call instruction at `c`, whose RVA is `rva`, or 0.
// Where the image has no PE file, the call's target is not tested.

static unsigned x86_indirect_call(const struct image *image, struct cursor c, uint32_t rva)
{
	uint8_t operand = cursor_u8(&c);
	unsigned mode = operand >> 6, memory = operand & 7;
	if ((operand >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return 2;
	// Through an indirection cell. x64 gives its distance, and cells are aligned data.
	if (mode == 0 && memory == 5) {
		uint32_t cell = rva + 6 + cursor_u32(&c);
		return image->cpu == CPU_X86 || !image->pe ||
				       (cell % 8 == 0 && cell < image->pe->image_size)
			       ? 6
			       : 0;
	}
	return 2U + (memory == 4) + (mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

static unsigned x86_call(const struct image *image, struct cursor c, uint32_t rva)
{
	uint8_t opcode = cursor_u8(&c);
	if (opcode == X86_GROUP_5)
		return x86_indirect_call(image, c, rva);
	if (opcode != X86_CALL_NEAR)
		return 0;
	if (!image->pe)
		return 5;
	const struct pe_section *target = pe_section_at(image->pe, rva + 5 + cursor_u32(&c));
	return target && target->executable ? 5 : 0;
}

static unsigned arm64_call(struct cursor c)
{
	uint32_t word = cursor_u32(&c);
	bool is_bl = (word & 0xfc000000) == 0x94000000, is_blr = (word & 0xfffffc1f) == 0xd63f0000;
	return is_bl || is_blr ? 4 : 0;
}

static unsigned thumb_call(struct cursor c)
{
	uint16_t first = cursor_u16(&c), second = cursor_u16(&c);
	if ((first & 0xff87) == 0x4780) // BLX register
		return 2;
	return (first & 0xf800) == 0xf000 && (second & 0xc000) == 0xc000 ? 4 : 0; // BL, BLX
}

static unsigned call_length(const struct image *image, struct cursor c, uint32_t rva)
{
	if (image->cpu == CPU_ARM64)
		return arm64_call(c);
	return image->cpu == CPU_ARM ? thumb_call(c) : x86_call(image, c, rva);
}

static unsigned instruction_alignment(const struct image *image)
{
	return image->cpu == CPU_ARM64 ? 4 : image->cpu == CPU_ARM ? 2 : 1;
}

static bool ends_in_call(const struct image *image, struct cursor before, uint32_t site)
{
	const unsigned step = instruction_alignment(image);
	const size_t size = cursor_left(&before);
	for (unsigned length = step; length <= size; length += step) {
		if (call_length(image, cursor_from(&before, size - length), site - length) ==
		    length)
			return true;
	}
	return false;
}

bool bytes_end_in_call(enum image_cpu cpu, struct cursor bytes)
{
	return ends_in_call(&(struct image){.cpu = cpu}, bytes, 0);
}

struct clrtrace_error *image_is_site(const struct image *image, uint64_t rva, bool *is_site)
{
	const unsigned step = instruction_alignment(image);
	uint32_t site = image_code_rva(image, (uint32_t)rva);
	const struct image_function *function = image_function_at(image, (uint64_t)site - 1);
	*is_site = false;
	if (!function || rva > UINT32_MAX || site % step)
		return NULL;
	uint8_t buffer[CALL_BYTES_MAX];
	uint32_t size = MIN(CALL_BYTES_MAX, site - function->begin);
	struct cursor before;
	TRY(pe_peek(image->pe, site - size, buffer, size, &before));
	*is_site = cursor_left(&before) == size && ends_in_call(image, before, site);
	return NULL;
}

struct site_scan {
	const struct image *image;
	VEC(uint32_t) sites;
	size_t function; // the first that ends after the bytes scanned so far
};

static struct clrtrace_error *try_call(struct site_scan *scan, struct cursor c, uint32_t rva)
{
	unsigned length = call_length(scan->image, c, rva);
	if (!length)
		return NULL;
	const struct image_function *functions = scan->image->code->functions.items;
	while (functions[scan->function].end <= rva)
		scan->function++;
	const struct image_function *function = &functions[scan->function];
	if (rva < function->begin || length > function->end - rva)
		return NULL;
	// Two readings of the same bytes can end together.
	for (size_t back = 1; back < CALL_BYTES_MAX && back <= scan->sites.count; back++) {
		if (scan->sites.items[scan->sites.count - back] == rva + length)
			return NULL;
	}
	return vec_push(&scan->sites, rva + length);
}

// The top bit of each byte of `word` that is zero.
static uint64_t zero_bytes(uint64_t word)
{
	const uint64_t low_bits = EACH_BYTE * 0x7f;
	return ~(((word & low_bits) + low_bits) | word | low_bits);
}

// The top bit of each of the eight bytes at `c` that may start an x86 call. Nearly none does, and
// testing them one by one was a third of the time that a small trace takes.
static uint64_t x86_candidates(struct cursor c)
{
	struct cursor next = cursor_from(&c, 1);
	uint64_t opcodes = cursor_u64(&c), operands = cursor_u64(&next);
	uint64_t not_call = (operands & EACH_BYTE * 0x38) ^ EACH_BYTE * 0x10;
	return zero_bytes(opcodes ^ EACH_BYTE * X86_CALL_NEAR) |
	       zero_bytes((opcodes ^ EACH_BYTE * X86_GROUP_5) | not_call);
}

// Finds the calls that start in the first `size` bytes.
static struct clrtrace_error *scan_chunk(struct site_scan *scan, struct cursor chunk, uint32_t rva,
					 uint32_t size)
{
	const unsigned step = instruction_alignment(scan->image);
	uint32_t i = 0;
	for (; step == 1 && i + 8 < size; i += 8) {
		for (uint64_t left = x86_candidates(cursor_from(&chunk, i)); left;
		     left &= left - 1) {
			uint32_t at = i + (uint32_t)__builtin_ctzll(left) / 8;
			TRY(try_call(scan, cursor_from(&chunk, at), rva + at));
		}
	}
	for (; i < size; i += step)
		TRY(try_call(scan, cursor_from(&chunk, i), rva + i));
	return NULL;
}

static struct clrtrace_error *scan_code(struct site_scan *scan)
{
	const struct pe *pe = scan->image->pe;
	struct pe_range extent = scan->image->code->extent;
	AUTO(free) uint8_t *buffer = malloc(CHUNK_BYTES + CALL_BYTES_MAX);
	TRY_ALLOC(buffer);
	for (uint64_t done = 0; done < extent.size; done += CHUNK_BYTES) {
		uint32_t rva = extent.rva + (uint32_t)done;
		uint32_t size = (uint32_t)MIN(extent.size - done, CHUNK_BYTES);
		struct cursor chunk;
		TRY(pe_peek(pe, rva, buffer, size + CALL_BYTES_MAX, &chunk));
		if (cursor_left(&chunk) < size)
			return pe_damaged(pe, &chunk, "the code");
		TRY(scan_chunk(scan, chunk, rva, size));
	}
	return NULL;
}

static struct clrtrace_error *fill_buckets(struct call_sites *sites, const uint32_t *rvas,
					   size_t count)
{
	sites->rvas = new_array(count, sizeof(*sites->rvas));
	TRY_ALLOC(sites->rvas);
	for (size_t i = 0; i < count; i++)
		sites->starts[rvas[i] % SITE_BUCKETS]++;
	for (size_t i = 1; i <= SITE_BUCKETS; i++)
		sites->starts[i] += sites->starts[i - 1];
	// Each entry now holds its bucket's end, and moves to its start as the bucket fills.
	for (size_t i = count; i--;)
		sites->rvas[--sites->starts[rvas[i] % SITE_BUCKETS]] = rvas[i];
	return NULL;
}

struct clrtrace_error *image_load_sites(struct image *image)
{
	if (image->sites)
		return NULL;
	TRY(image_load_code(image));
	AUTO(call_sites_free) struct call_sites *sites = calloc(1, sizeof(*sites));
	TRY_ALLOC(sites);
	struct site_scan scan = {.image = image};
	struct clrtrace_error *error = scan_code(&scan);
	if (!error)
		error = fill_buckets(sites, scan.sites.items, scan.sites.count);
	sites->density = (double)scan.sites.count * instruction_alignment(image) /
			 MAX(image->code->extent.size, 1);
	vec_free(&scan.sites);
	TRY(error);
	image->sites = TAKE(sites);
	return NULL;
}

void call_sites_free(struct call_sites *sites)
{
	if (sites)
		free(sites->rvas);
	free(sites);
}
