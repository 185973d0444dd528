// ELF symbol tables, and the spellings of a symbol: the runtime's, C++'s and NativeAOT's.
#include "parsers/elf/elf.h"
#include "symbolize/native/symbol_name.h"
#include "tests/fuzz/fuzz.h"

static void spell(const char *symbol, const char *start_up)
{
	SCOPED(symbol_name_deinit) struct symbol_name name = {0};
	symbol_name_from_runtime(&name, symbol, false);
	symbol_name_from_runtime(&name, symbol, true);
	symbol_name_from_native(&name, symbol);
	symbol_name_from_nativeaot(&name, symbol, nativeaot_program(start_up));
	FUZZ_REQUIRE(fuzz_passed(symbol_name_check(&name)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	// A name alone is easier to mutate than one inside a file.
	AUTO(free) char *name = strndup((const char *)bytes, size);
	FUZZ_REQUIRE(name);
	spell(name, name);

	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	if (!fuzz_passed(elf_file_open(file, &elf)) || !fuzz_passed(elf_file_load(elf)))
		return 0;
	fuzz_touch(elf->debug_link);
	vec_each(function, &elf->functions) {
		symbol_table_find(&elf->functions, function->start);
		spell(function->name, elf->functions.items[0].name);
	}
	return 0;
}
