#include "parsers/machine/decoder_version.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>

unsigned decoder_version(enum image_cpu cpu)
{
	if (cpu == CPU_X64 || cpu == CPU_X86)
		return 100U * ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) +
		       ZYDIS_VERSION_MINOR(ZYDIS_VERSION);
	return 100U * CS_API_MAJOR + CS_API_MINOR;
}
