// The encodings inside ReadyToRun sections. Private to this folder.
#pragma once

#include "base/cursor.h"

// ---- native_format.c ----
// The compact containers of ReadyToRun sections, which the runtime calls NativeFormat. Their
// integers are not those of ECMA-335: the low 1 bits of the first byte count the bytes that follow.

uint32_t cursor_native_uint(struct cursor *c);

// A sparse array: an offset for each block of 16 elements, and in the block a binary tree.
struct native_array {
	struct cursor base;
	uint32_t count;
	unsigned offset_size;
};

// `c` fails if the array cannot be there.
struct native_array cursor_native_array(struct cursor *c);

// Whether the array has that element. It starts at `*element`, which has failed if the way to it
// is damaged.
bool native_array_get(const struct native_array *array, uint32_t index, struct cursor *element);

// Goes through all records of a hash table, so the hash function is never needed.
struct native_records {
	struct cursor table, entries; // the latter fails on damage
};

struct native_records native_hashtable_records(struct cursor table);
bool native_records_next(struct native_records *records, struct cursor *record);

// Bits are taken from the low end of each byte.
struct bit_reader {
	struct cursor bytes;
	uint64_t held;
	unsigned count;
};

// `count` is at most 32.
uint32_t take_bits(struct bit_reader *bits, unsigned count);

// Three bits a nibble, high ones first. The fourth says that more follow.
uint32_t take_nibbles(struct bit_reader *bits);

// ---- instance.c ----
// The signature that says which instantiation of a generic method, or of a method of a generic
// type, an entry point is for. Reading it needs no metadata: it is only split into its parts.

struct instance {
	bool has_module;
	bool async_variant;		 // listed here though it need not be generic
	uint32_t module;		 // an index that says whose tokens follow
	struct cursor owner;		 // a type signature, or empty
	uint32_t method_def, member_ref; // the method's row in that table, or 0
	uint32_t argument_count;	 // the method's own
	struct cursor arguments;	 // that many type signatures
};

// `c` fails on an encoding that is not known.
struct instance cursor_instance(struct cursor *c);

// Takes so many type signatures, and checks them likewise.
struct cursor cursor_types(struct cursor *c, uint32_t count);
