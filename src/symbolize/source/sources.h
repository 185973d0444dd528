// Makes source maps from the trace's IL maps, ReadyToRun images and portable PDBs. A file that is
// missing, mismatched or broken is a finding, raised once for each module, and never an error.
#pragma once

#include "symbolize/symbolize.h"

// It holds from its IL offset to that of the next.
struct source_point {
	uint32_t il_offset;
	uint32_t line; // 0 for code that the compiler added
	const char *file;
};

struct source_map {
	// By native offset. The cold part's offsets go on from the end of the hot part.
	VEC(struct il_mapping) il;
	bool il_from_image;
	uint64_t il_end;		 // the map says nothing from this native offset on
	VEC(struct source_point) points; // by IL offset
	const char *pdb;		 // the file that gave the points, or NULL
};

// Whether the code of that entry is an epilog, though it may have the IL offset of a `ret` too.
static inline bool il_entry_is_epilog(const struct source_map *map, size_t index)
{
	const struct il_mapping *entry = &map->il.items[index];
	return entry->il_offset == IL_EPILOG || (index && entry[-1].il_offset == IL_EPILOG &&
						 entry[-1].native_offset == entry->native_offset);
}

struct sources;

// Both arguments are borrowed. The trace is sealed, and was read with its IL maps.
MUST_USE struct clrtrace_error *sources_create(const struct trace *trace,
					       const struct symbolize_options *options,
					       struct sources **sources);
void sources_destroy(struct sources *sources);
DEFINE_AUTO(sources_destroy, struct sources)

// The way from a version's native offsets to its IL, and from there to its source. `*map` is lent
// until the next call, and its strings as long as `sources` lives.
MUST_USE struct clrtrace_error *sources_map(struct sources *sources, const struct process *process,
					    const struct version *version,
					    const struct source_map **map);

// The same, but no PDB is looked for.
MUST_USE struct clrtrace_error *sources_map_without_lines(struct sources *sources,
							  const struct process *process,
							  const struct version *version,
							  const struct source_map **map);

// The bytes of a ReadyToRun version.
struct precompiled_code {
	const uint8_t *bytes; // the hot part and then the cold one; NULL if they cannot be had
	struct pe_range hot, cold;
	enum image_cpu cpu;
	struct image *image; // with its imports; NULL if the bytes are from the stored symbols
};

// From its image if that is here, else from the archive's stored symbols. The bytes are lent until
// the next call. An error that is not fatal concerns only this version.
MUST_USE struct clrtrace_error *sources_code(struct sources *sources, const struct process *process,
					     const struct version *version,
					     struct precompiled_code *code);

// A module's portable PDB, unpacked if it is embedded. It lives as long as `sources`.
struct module_pdb {
	const char *name;    // of the file that it is looked for as
	struct cursor bytes; // empty if none was found
};

MUST_USE struct clrtrace_error *sources_pdb(struct sources *sources, const struct process *process,
					    const struct module *module, struct module_pdb *pdb);

// Those so far. Their text lives as long as `sources`.
const finding_list *sources_findings(const struct sources *sources);
