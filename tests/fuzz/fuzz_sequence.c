// Patterns over tier names. An input is the pattern, a zero byte, and a byte for each step.
#include "commands/verify/tier_pattern.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor c = cursor_over(bytes, size, 0);
	const char *source = cursor_string(&c);
	AUTO(tier_pattern_free) struct tier_pattern *pattern = NULL;
	if (!fuzz_passed(tier_pattern_compile("--sequence", source, &pattern)))
		return 0;
	// What is known of fewer steps must allow all that the real sequence does.
	tier_progress exact = TIER_PROGRESS_START, vague = exact;
	tier_progress unknown = tier_pattern_steps(pattern, exact, TIERS_ALL);
	while (cursor_left(&c)) {
		exact = tier_pattern_step(pattern, exact, TIER_BIT(cursor_u8(&c) % TIER_COUNT));
		vague = tier_pattern_step(pattern, vague, TIERS_ALL);
		FUZZ_REQUIRE(!(exact & ~vague) && !(vague & ~unknown));
	}
	FUZZ_REQUIRE(!tier_pattern_accepts(pattern, exact) ||
		     tier_pattern_accepts(pattern, unknown));
	return 0;
}
