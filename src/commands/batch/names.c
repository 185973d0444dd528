#include "commands/batch/inputs.h"

#include <ctype.h>
#include <strings.h>

// Takes the first of the suffixes that fits off `*size`. The list ends with NULL.
static bool strip(const char *path, size_t *size, const char *const *suffixes)
{
	for (; *suffixes; suffixes++) {
		size_t length = strlen(*suffixes);
		if (length <= *size && strncasecmp(path + *size - length, *suffixes, length) == 0) {
			*size -= length;
			return true;
		}
	}
	return false;
}

#define STRIP(path, size, ...) strip((path), (size), (const char *const[]){__VA_ARGS__, NULL})

static size_t strip_digits(const char *path, size_t *size)
{
	size_t before = *size;
	while (*size && isdigit((unsigned char)path[*size - 1]))
		--*size;
	return before - *size;
}

// The whole length, if it has no trace's extension.
static size_t trace_stem_size(const char *path)
{
	size_t whole = strlen(path), size = whole;
	while (STRIP(path, &size, ".zip", ".gz", ".zst", ".xz", ".bz2", ".lz4", ".7z", ".tar",
		     ".tgz"))
		continue;
	if ((size < whole && STRIP(path, &size, ".trace", ".clrtrace")) ||
	    STRIP(path, &size, ".nettrace", ".netperf", ".etl", ".diagsession", ".perf.data",
		  ".perf.data.txt", "perf.data", "perf.data.txt"))
		return size;
	return whole;
}

bool has_trace_extension(const char *path)
{
	return path[trace_stem_size(path)];
}

size_t undated_stem_size(const char *path)
{
	size_t stem = trace_stem_size(path), size = stem;
	if (!size || path[size - 1] == '/')
		return strlen(path);
	bool dated = strip_digits(path, &size) == 6 && STRIP(path, &size, "-", "_") &&
		     strip_digits(path, &size) == 8 && STRIP(path, &size, "-", "_");
	return dated ? size : stem;
}

size_t etl_stem_size(const char *path)
{
	size_t stem = strlen(path);
	if (!STRIP(path, &stem, ".etl"))
		return 0;
	size_t size = stem;
	if (strip_digits(path, &size))
		STRIP(path, &size, ".");
	// The sessions of PerfView, BenchmarkDotNet and Visual Studio.
	return STRIP(path, &size, ".kernel", ".kernelRundown", ".clr", ".clrRundown", ".user",
		     ".userheap", ".user_paged", ".user_injected")
		       ? size
		       : stem;
}
