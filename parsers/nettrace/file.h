// The layout of an EventPipe file: its header and its blocks. `struct nettrace_file` is
// what every part of the reader knows about the file, and where its facts and losses go.
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "model/facts.h"
#include "parsers/input/stream.h"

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

// ---- table.c ----
// Maps the ids that a file hands out to our own numbers. Writers count up from 1, so those ids
// index an array; any others go to a hash table. All zero is empty.

struct id_table {
	VEC(uint32_t) dense;
	struct idmap sparse;
};

void id_table_deinit(struct id_table *table);

// ID_NONE if the id is not defined.
static inline uint32_t id_table_get(const struct id_table *table, uint64_t id)
{
	return id < table->dense.count ? table->dense.items[id] : idmap_get(&table->sparse, id);
}

// Adds or replaces. `value` is not ID_NONE.
MUST_USE struct clrtrace_error *id_table_put(struct id_table *table, uint64_t id, uint32_t value);

// Takes constant time, however large the table once was.
void id_table_clear(struct id_table *table);

// ---- header.c ----
// The start of a file: its magic, its version and its clock.

bool nettrace_recognizes(struct cursor head, const char *name);

// Fills in all of `file` but its name and facts, and leaves the stream at the first block.
MUST_USE struct clrtrace_error *nettrace_header_read(struct nettrace_file *file,
						     struct stream *stream);

// What stands in front of a block: up to version 5 the type of a FastSerialization object, and from
// version 6 one 32-bit word.

enum {
	TAG_NULL = 1, // the type of a type, and the end of the file
	TAG_BEGIN_OBJECT = 4,
	TAG_BEGIN_PRIVATE_OBJECT = 5,
	TAG_END_OBJECT = 6,
	OBJECT_NAME_BYTES = 64,
	OBJECT_TYPE_BYTES = OBJECT_NAME_BYTES + 16,
};

struct object_type {
	uint32_t version, oldest_reader;
	struct cursor name;
};

// Whether these bytes open an object. If they only end too early, the cursor fails.
bool object_type_read(struct cursor *c, struct object_type *type);

static inline bool object_is(const struct object_type *type, const char *name)
{
	return cursor_is_text(type->name, name);
}

static inline uint32_t block_word_kind(uint32_t word)
{
	return word >> 24;
}

static inline uint32_t block_word_size(uint32_t word)
{
	return word & 0xffffff;
}

// ---- blocks.c ----
// Splits the file after its header into blocks, and finds the next one after damage.

// Numbered as version 6 numbers them.
enum block_kind {
	BLOCK_END,
	BLOCK_TRACE,
	BLOCK_EVENTS,
	BLOCK_METADATA,
	BLOCK_SEQUENCE_POINT,
	BLOCK_STACKS,
	BLOCK_THREADS,
	BLOCK_REMOVED_THREADS,
	BLOCK_LABELS,
	BLOCK_UNKNOWN, // of a later version; to be stepped over
	BLOCK_GAP,     // damaged bytes, which may have held any number of blocks
};

enum {
	LIMIT_NETTRACE_GAPS = 1000
};

struct nettrace_block {
	enum block_kind kind;
	struct cursor bytes; // lent until the next block is read
	bool cut;	     // the file ends inside it
};

struct nettrace_blocks {
	const struct nettrace_file *file;
	struct stream *stream;
	unsigned gaps;
	bool ended;
	bool cut; // before the end mark
};

// Counts cuts and gaps as losses. After the last block it gives BLOCK_END.
struct nettrace_block blocks_next(struct nettrace_blocks *blocks);
