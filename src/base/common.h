// What nearly every file needs: the basic types, scope guards and a few macros.
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Scope guards. `AUTO(image_close) struct image *image = NULL;` closes it on every way out. Put
// DEFINE_AUTO(image_close, struct image) below the destructor, which must accept NULL. For a
// struct held by value, `SCOPED(text_deinit) struct text text = {0};` needs no definition.
#define SCOPED(deinit) __attribute__((cleanup(deinit)))
#define AUTO(destroy) SCOPED(destroy##_guard)
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define DEFINE_AUTO(destroy, type) \
	static inline void destroy##_guard(type **pointer) \
	{ \
		destroy(*pointer); \
	}
// NOLINTEND(bugprone-macro-parentheses)

static inline void *take_pointer(void *address)
{
	void *pointer;
	memcpy(&pointer, address, sizeof(pointer));
	memset(address, 0, sizeof(pointer));
	return pointer;
}

// Moves a pointer out of its guarded variable.
#define TAKE(pointer) ((__typeof__(pointer))take_pointer(&(pointer)))

static inline void free_guard(void *address)
{
	free(take_pointer(address));
}

// Zeroed room for `count` items. NULL means no memory, even when `count` is 0.
static inline void *new_array(size_t count, size_t size)
{
	return calloc(count ? count : 1, size);
}

// -1, 0 or 1, for sort orders.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// In a comparison function: returns unless the two are equal.
#define ORDER_BY(a, b) \
	do { \
		if ((a) != (b)) \
			return (a) < (b) ? -1 : 1; \
	} while (0)

// strcmp for strings that may be NULL, which sorts first.
static inline int compare_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !b - !a;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Equality of strings that may be NULL.
static inline bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

// In file order: u32, u16, u16, 8 bytes. All zero means unknown.
struct guid {
	uint8_t bytes[16];
};

static inline bool guid_equal(const struct guid *a, const struct guid *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static inline bool guid_known(const struct guid *guid)
{
	return !guid_equal(guid, &(struct guid){{0}});
}
