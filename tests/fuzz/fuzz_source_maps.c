// Portable PDBs, alone or embedded, and the debug information of ReadyToRun images.
#include "parsers/pdb/portable_pdb.h"
#include "parsers/r2r/debug_info.h"
#include "tests/fuzz/fuzz.h"

static void read_pdb(const struct portable_pdb *pdb)
{
	for (uint32_t token = 0x06000000; pdb && token < 0x06000020; token++) {
		AUTO_VEC sequence_point_list points = {0};
		if (!fuzz_passed(portable_pdb_points(pdb, token, &points)))
			continue;
		vec_each(point, &points) {
			FUZZ_REQUIRE(point == points.items ||
				     point[-1].il_offset < point->il_offset);
			FUZZ_REQUIRE(
				metadata_has_row(&pdb->metadata, TABLE_DOCUMENT, point->document));
		}
		SCOPED(text_deinit) struct text path = {0};
		fuzz_passed(portable_pdb_document(pdb, token_row(token), &path));
	}
}

static struct clrtrace_error *read_bounds(struct image *image)
{
	TRY(image_load_code(image));
	SCOPED(loaded_bytes_deinit) struct loaded_bytes section = {0};
	TRY(image_load_section(image, R2R_DEBUG_INFO, &section));
	vec_each(body, &image->code->bodies) {
		AUTO_VEC image_bound_list bounds = {0};
		if (!fuzz_passed(image_read_bounds(image, section.cursor, body, &bounds)))
			continue;
		vec_each(bound, &bounds)
			FUZZ_REQUIRE(bound == bounds.items ||
				     bound[-1].native_offset <= bound->native_offset);
	}
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	AUTO(portable_pdb_close) struct portable_pdb *pdb = NULL;
	AUTO(image_close) struct image *image = NULL;
	if (!fuzz_passed(portable_pdb_open(file, &pdb)) && fuzz_passed(image_open(file, &image))) {
		fuzz_passed(portable_pdb_open_embedded(image->pe, &pdb));
		if (image_has_code(image))
			fuzz_passed(read_bounds(image));
	}
	read_pdb(pdb);
	return 0;
}
