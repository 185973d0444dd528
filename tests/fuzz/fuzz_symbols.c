// The stored symbols of an archive, with the traces that they name.
#include "parsers/record/manifest.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const names[] = {RECORD_SYMBOLS_NAME, "100.nettrace", "perf.data"};
	fuzz_folder(names, COUNT_OF(names), bytes, size);
	return 0;
}
