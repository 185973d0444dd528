// Reads the fields of a payload, and keeps them for `clrtrace events` if it is listing. A failed
// allocation sticks in `error`. All zero is empty and keeps nothing.
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"
#include "model/event.h"

struct fields {
	bool listing;
	VEC(struct event_field) items;
	struct arena texts;
	struct text scratch;
	struct clrtrace_error *error;
};

void fields_deinit(struct fields *fields);

// Ends the life of every text given out.
void fields_drop_texts(struct fields *fields);

void fields_keep(struct fields *fields, struct event_field field);

// Each of these returns the value.
static inline uint64_t field_number(struct fields *fields, const char *name, enum field_kind kind,
				    uint64_t number)
{
	if (fields->listing)
		fields_keep(fields, (struct event_field){name, kind, .number = number});
	return number;
}

static inline uint32_t field_u32(struct fields *fields, const char *name, struct cursor *c)
{
	return (uint32_t)field_number(fields, name, FIELD_UNSIGNED, cursor_u32(c));
}

static inline uint64_t field_pointer(struct fields *fields, const char *name, struct cursor *c,
				     unsigned size)
{
	return field_number(fields, name, FIELD_HEX, cursor_pointer(c, size));
}

struct integer_type {
	unsigned size; // 1 to 8
	enum field_kind kind;
};

// A FIELD_SIGNED one is sign-extended.
uint64_t cursor_integer(struct cursor *c, struct integer_type type);

void field_real(struct fields *fields, const char *name, struct cursor *c, unsigned size);
struct guid field_guid(struct fields *fields, const char *name, struct cursor *c);

// Texts are never NULL. The first two take all of the cursor that they are given.
const char *field_bytes(struct fields *fields, const char *name, struct cursor bytes);
const char *field_utf16(struct fields *fields, const char *name, struct cursor units);
const char *field_scratch(struct fields *fields, const char *name); // what `scratch` holds
const char *field_text(struct fields *fields, const char *name, const char *text); // borrowed
const char *field_wide_string(struct fields *fields, const char *name, struct cursor *c);
