// The atomic and acquiring instructions of Armv8.1 to 8.4. .NET emits them, and Capstone 4 does not
// know them.
#include "parsers/machine/sweep.h"

#include <stdio.h>

struct register_name {
	char text[4];
};

static struct register_name data_register(uint32_t number, bool wide)
{
	struct register_name name;
	if (number % 32 == 31)
		snprintf(name.text, sizeof(name.text), "%czr", wide ? 'x' : 'w');
	else
		snprintf(name.text, sizeof(name.text), "%c%" PRIu32, wide ? 'x' : 'w', number % 32);
	return name;
}

static struct register_name base_register(uint32_t word)
{
	return (word >> 5) % 32 == 31 ? (struct register_name){"sp"}
				      : data_register(word >> 5, true);
}

bool spell_arm64_atomic(uint32_t word, char text[INSTRUCTION_TEXT_BYTES])
{
	static const char *const sizes[] = {"b", "h", "", ""};
	static const char *const operations[16] = {"ldadd",  "ldclr",  "ldeor",	 "ldset", "ldsmax",
						   "ldsmin", "ldumax", "ldumin", "swp"};
	const char *size = sizes[word >> 30], *operation = operations[word >> 12 & 15];
	bool wide = word >> 30 == 3, bit22 = word >> 22 & 1, bit23 = word >> 23 & 1;
	struct register_name source = data_register(word >> 16, wide), base = base_register(word);
	struct register_name target = data_register(word, wide);
	if ((word & 0x3fa07c00) == 0x08a07c00)
		snprintf(text, INSTRUCTION_TEXT_BYTES, "cas%s%s%s %s, %s, [%s]", bit22 ? "a" : "",
			 word >> 15 & 1 ? "l" : "", size, source.text, target.text, base.text);
	else if ((word & 0x3f200c00) == 0x38200000 && operation)
		snprintf(text, INSTRUCTION_TEXT_BYTES, "%s%s%s%s %s, %s, [%s]", operation,
			 bit23 ? "a" : "", bit22 ? "l" : "", size, source.text, target.text,
			 base.text);
	else if ((word & 0x3ffffc00) == 0x38bfc000)
		snprintf(text, INSTRUCTION_TEXT_BYTES, "ldapr%s %s, [%s]", size, target.text,
			 base.text);
	else if ((word & 0x3fa00c00) == 0x19000000)
		snprintf(text, INSTRUCTION_TEXT_BYTES, "%s%s %s, [%s, #%d]",
			 bit22 ? "ldapur" : "stlur", size, target.text, base.text,
			 (int)((word >> 12 & 0x1ff) ^ 0x100) - 0x100);
	else
		return false;
	return true;
}
