#include "commands/verify/checks.h"

void check_list_deinit(check_list *checks)
{
	vec_each(check, checks) {
		pattern_free(check->method);
		tier_pattern_free(check->sequence);
	}
	vec_free(checks);
}
