#include "base/hash.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> // the same calls, with the widest vectors that the processor has
#endif

uint64_t hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

struct hash128 hash_bytes_wide(const void *bytes, size_t size, uint64_t seed)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);
	return (struct hash128){hash.low64 + seed * 0x9e3779b97f4a7c15, hash.high64};
}
