// Failure: the work cannot go on. Damage that can be stepped over is a loss instead (findings/).
// A function that can fail returns NULL or an error, and passes its results out last.
#pragma once

#include "base/common.h"
#include "clrtrace/error.h"

struct clrtrace_error {
	enum clrtrace_code code;
	const char *message;
	bool cut; // the input ends early, and is sound as far as it goes
};

DEFINE_AUTO(clrtrace_error_free, struct clrtrace_error)

#define RETURNS_ERROR MUST_USE __attribute__((returns_nonnull))

// Needs no memory itself.
RETURNS_ERROR struct clrtrace_error *error_no_memory(void);

RETURNS_ERROR PRINTF_LIKE(2, 3) struct clrtrace_error *error_new(enum clrtrace_code code,
								 const char *format, ...);

// "FILE: at offset N: CAUSE".
#define error_at(code, file, offset, format, ...) \
	error_new(code, "%s: at offset %" PRIu64 ": " format, file, (uint64_t)(offset), \
		  ##__VA_ARGS__)

// "TEXT: " and the description of errno.
RETURNS_ERROR PRINTF_LIKE(2, 3) struct clrtrace_error *error_errno(enum clrtrace_code code,
								   const char *format, ...);

// clang's analyzer ignores `returns_nonnull`, and would follow each failure on as a success.
#ifdef __clang_analyzer__
#define SURELY(call) \
	__extension__({ \
		struct clrtrace_error *sure = (call); \
		if (!sure) \
			__builtin_unreachable(); \
		sure; \
	})
#define error_no_memory() SURELY(error_no_memory())
#define error_new(...) SURELY(error_new(__VA_ARGS__))
#define error_errno(...) SURELY(error_errno(__VA_ARGS__))
#endif

// Marks an error as `cut`, and returns it.
RETURNS_ERROR struct clrtrace_error *error_as_cut(struct clrtrace_error *error);

// Whether the error is about this machine or the user's wish to stop, and not about one input.
// Code that turns a bad file into a finding must still pass these on.
bool error_is_fatal(const struct clrtrace_error *error);

// Keeps the first error in `*first` and frees any later one. Returns whether one is kept.
bool error_keep(struct clrtrace_error **first, struct clrtrace_error *error);

// Returns from the calling function if the call fails.
#define TRY(call) \
	do { \
		struct clrtrace_error *try_error = (call); \
		if (UNLIKELY(try_error)) \
			return try_error; \
	} while (0)

// Returns from the calling function if an allocation gave NULL.
#define TRY_ALLOC(pointer) \
	do { \
		if (UNLIKELY(!(pointer))) \
			return error_no_memory(); \
	} while (0)

// Asks all long work to stop. Safe in a signal handler.
void interrupt_request(void);

// An error once a stop was asked for. Every long loop calls it now and then.
MUST_USE struct clrtrace_error *interrupt_check(void);
