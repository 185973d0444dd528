// Windows PDBs, and the names of native and precompiled code in them.
#include "parsers/pdb/managed_name.h"
#include "parsers/pdb/pdb.h"
#include "parsers/pdb/undecorate.h"
#include "tests/fuzz/fuzz.h"

enum {
	IMAGE_SIZE = 0x10000,
	AGE = 1,
	RVA_STEP = 0x100,
};

static void spell(const char *name, bool x86)
{
	SCOPED(text_deinit) struct text readable = {0};
	undecorate(name, x86, &readable);
	AUTO(free) char *room = malloc(strlen(name) + 2);
	FUZZ_REQUIRE(room);
	struct managed_name parts = managed_name_split(name, room);
	fuzz_touch(parts.type);
	fuzz_touch(parts.method);
	fuzz_touch(parts.type_arguments);
	fuzz_touch(parts.signature);
}

static bool holds(struct pdb_piece piece, uint32_t rva)
{
	return rva - piece.rva < piece.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	// A name alone is easier to mutate than one inside a file.
	AUTO(free) char *name = strndup((const char *)bytes, size);
	FUZZ_REQUIRE(name);
	spell(name, size % 2);

	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	AUTO(pdb_close) struct pdb *pdb = NULL;
	if (!fuzz_passed(pdb_open(file, &(struct guid){{1}}, AGE, IMAGE_SIZE, &pdb)) || !pdb)
		return 0;
	for (uint32_t rva = 0; rva <= IMAGE_SIZE; rva += RVA_STEP) {
		struct pdb_symbol symbol;
		if (!pdb_find(pdb, rva, &symbol))
			continue;
		FUZZ_REQUIRE(holds(symbol.hot, rva) || holds(symbol.cold, rva));
		spell(symbol.name, pdb_is_x86(pdb));
	}
	return 0;
}
