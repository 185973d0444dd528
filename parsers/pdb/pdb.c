#include "parsers/pdb/pdb.h"

#include "base/hash.h"
#include "parsers/pdb/streams.h"

#define COLD_PREFIX "[COLD] "
#define AMBIGUOUS (ID_NONE - 1)

// A precompiled image's PDB does not say where a run of methods ends and its data begins. A piece
// this long is the last of a run, and only its beginning is taken for the method.
enum {
	METHOD_BYTES_MAX = 64 * 1024,
	LAST_METHOD_BYTES = 1024,
};

struct pdb {
	struct loaded_bytes symbols;
	mark_list marks;
	uint32_t *partners; // by mark: the other piece of its function, or ID_NONE
	bool x86, precompiled;
};

void pdb_close(struct pdb *pdb)
{
	if (!pdb)
		return;
	loaded_bytes_deinit(&pdb->symbols);
	vec_free(&pdb->marks);
	free(pdb->partners);
	free(pdb);
}

bool pdb_is_x86(const struct pdb *pdb)
{
	return pdb->x86;
}

// Empty for a mark without a name.
static const char *stored_name(const struct pdb *pdb, size_t mark)
{
	uint32_t offset = pdb->marks.items[mark].name;
	return offset == ID_NONE ? "" : (const char *)pdb->symbols.memory + offset;
}

static bool is_cold(const struct pdb *pdb, size_t mark)
{
	return starts_with(stored_name(pdb, mark), COLD_PREFIX);
}

static const char *name_of(const struct pdb *pdb, size_t mark)
{
	return stored_name(pdb, mark) + (is_cold(pdb, mark) ? strlen(COLD_PREFIX) : 0);
}

static void pair(struct pdb *pdb, uint32_t first, uint32_t second)
{
	if (first >= AMBIGUOUS || pdb->partners[first] != ID_NONE)
		return;
	pdb->partners[first] = second;
	pdb->partners[second] = first;
}

// Pairs a function's first piece with its cold part, or with its second piece if it was rearranged.
// Of two functions with one name, neither is given a cold part.
static struct clrtrace_error *pair_pieces(struct pdb *pdb, bool cold, struct idmap *first_by_name)
{
	for (uint32_t mark = 0; mark < pdb->marks.count; mark++) {
		const char *name = name_of(pdb, mark);
		if (!*name || is_cold(pdb, mark) != cold)
			continue;
		uint64_t hash = hash_bytes(name, strlen(name));
		uint32_t first = idmap_get(first_by_name, hash);
		if (cold || (first < AMBIGUOUS && name_of(pdb, first) == name))
			pair(pdb, first, mark);
		else
			TRY(idmap_put(first_by_name, hash, first == ID_NONE ? mark : AMBIGUOUS));
	}
	return NULL;
}

static struct clrtrace_error *find_partners(struct pdb *pdb)
{
	pdb->partners = new_array(pdb->marks.count, sizeof(*pdb->partners));
	TRY_ALLOC(pdb->partners);
	memset(pdb->partners, 0xff, pdb->marks.count * sizeof(*pdb->partners));
	SCOPED(idmap_deinit) struct idmap first_by_name = {0};
	TRY(pair_pieces(pdb, false, &first_by_name));
	return pair_pieces(pdb, true, &first_by_name);
}

struct clrtrace_error *pdb_open(const struct file *file, const struct guid *guid, uint32_t age,
				uint32_t image_size, struct pdb **pdb)
{
	SCOPED(msf_deinit) struct msf msf = {0};
	struct dbi dbi = {0};
	TRY(msf_init(&msf, file));
	TRY(dbi_read(&msf, &dbi));
	if (!guid_equal(&dbi.guid, guid) || dbi.age != age)
		return NULL;

	AUTO(pdb_close) struct pdb *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->x86 = dbi.x86;
	opened->precompiled = dbi.section_headers.size == 0;
	TRY(msf_load(&msf, dbi.symbols, &opened->symbols));
	TRY(marks_read(&msf, &dbi, opened->symbols.cursor, image_size, &opened->marks));
	TRY(find_partners(opened));
	*pdb = TAKE(opened);
	return NULL;
}

static struct pdb_piece piece_of(const struct pdb *pdb, size_t mark)
{
	if (mark + 1 >= pdb->marks.count)
		return (struct pdb_piece){0};
	uint32_t rva = pdb->marks.items[mark].rva, size = pdb->marks.items[mark + 1].rva - rva;
	return (struct pdb_piece){
		rva, pdb->precompiled && size > METHOD_BYTES_MAX ? LAST_METHOD_BYTES : size};
}

bool pdb_find(const struct pdb *pdb, uint32_t rva, struct pdb_symbol *symbol)
{
	size_t count = marks_up_to(&pdb->marks, rva);
	if (count == 0)
		return false;
	uint32_t mark = (uint32_t)count - 1, partner = pdb->partners[mark];
	struct pdb_piece piece = piece_of(pdb, mark);
	if (!*name_of(pdb, mark) || rva - piece.rva >= piece.size)
		return false;

	bool second = partner != ID_NONE &&
		      (is_cold(pdb, mark) || (!is_cold(pdb, partner) && partner < mark));
	uint32_t hot = second ? partner : mark, cold = second ? mark : partner;
	*symbol = (struct pdb_symbol){
		.name = name_of(pdb, hot),
		.id = pdb->marks.items[hot].name,
		.hot = piece_of(pdb, hot),
		.cold = piece_of(pdb, cold),
	};
	return true;
}
