// Errors. A call that can fail returns NULL on success, or an error that the caller frees.
#ifndef CLRTRACE_ERROR_H
#define CLRTRACE_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define CLRTRACE_API __attribute__((visibility("default")))

// Later releases may add codes.
enum clrtrace_code {
	CLRTRACE_ERROR_NO_MEMORY = 1,
	CLRTRACE_ERROR_USAGE = 2,	// an argument or option is wrong
	CLRTRACE_ERROR_INPUT = 3,	// an input is missing, unreadable or damaged beyond use
	CLRTRACE_ERROR_NOT_A_TRACE = 4, // the content is of no known format
	CLRTRACE_ERROR_UNSUPPORTED = 5, // a known format in a version that is not read
	CLRTRACE_ERROR_LIMIT = 6,	// the input is past a stated limit
	CLRTRACE_ERROR_OUTPUT = 7,	// an output or a temporary file could not be written
	CLRTRACE_ERROR_INTERRUPTED = 8,
};

struct clrtrace_error;

CLRTRACE_API enum clrtrace_code clrtrace_error_code(const struct clrtrace_error *error);

// One line that names the file and the cause. It lives as long as the error.
CLRTRACE_API const char *clrtrace_error_message(const struct clrtrace_error *error);

// Accepts NULL.
CLRTRACE_API void clrtrace_error_free(struct clrtrace_error *error);

#ifdef __cplusplus
}
#endif

#endif
