// What every part of the reader knows about the file that is being read: its header, and where its
// facts and its damage go.
#pragma once

#include "base/cursor.h"
#include "model/facts.h"

#define NETTRACE_MAGIC "Nettrace"

enum {
	NETPERF_VERSION = 3,
	NETTRACE_FIRST_VERSION = 4,
	NETTRACE_PLAIN_VERSION = 6, // the first without FastSerialization's objects
};

struct nettrace_file {
	struct facts *facts;
	const char *name;
	uint32_t version, minor_version;
	unsigned pointer_size;
	uint32_t pid; // PID_UNKNOWN in a file of many processes
	uint64_t start_ticks, ticks_per_second;
	uint64_t earliest_ticks, latest_ticks; // no real event lies outside these
	int64_t start_unix_ms;		       // or TIME_UNKNOWN
	uint64_t sample_interval_ns;	       // or 0
};

// Counts one loss. The cause is a printf format and its arguments.
#define NETTRACE_LOSS(file, kind, offset, ...) \
	facts_loss((file)->facts, kind, 1, (file)->name, offset, __VA_ARGS__)

static inline int64_t nettrace_time(const struct nettrace_file *file, uint64_t ticks)
{
	return ticks_to_ns(ticks, file->ticks_per_second);
}

static inline bool nettrace_may_hold(const struct nettrace_file *file, uint64_t ticks)
{
	return file->earliest_ticks <= ticks && ticks <= file->latest_ticks;
}

// A string of version 6: a varint length, then UTF-8.
static inline struct cursor nettrace_string(struct cursor *c)
{
	return cursor_take(c, cursor_varint(c));
}

// A row or a string that follows its 16-bit length.
static inline struct cursor nettrace_sized(struct cursor *c)
{
	return cursor_take(c, cursor_u16(c));
}
