#include "commands/diff/threshold.h"

#include "commands/diff/diff.h"

#include <math.h>

struct clrtrace_error *parse_threshold(const struct invocation *invocation, double *threshold)
{
	const char *text = option_text(invocation, "threshold");
	*threshold = DIFF_DEFAULT_THRESHOLD;
	if (!text)
		return NULL;
	char *end;
	double percent = strtod(text, &end);
	bool has_sign = same_text(end, "%");
	if (end == text || (*end && !has_sign) || !(percent >= 0) || isinf(percent))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--threshold takes a percentage, such as 5 or 2.5%%, not \"%s\"",
				 text);
	if (percent > 0 && percent < 1 && !has_sign)
		invocation_warn(invocation,
				"--threshold %s means %g%%; write %g%% if you meant that", text,
				percent, 100 * percent);
	*threshold = percent / 100;
	return NULL;
}
