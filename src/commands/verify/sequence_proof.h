// Whether one method's sequence matches a pattern, given what its trace can and cannot show.
#pragma once

#include "commands/verify/verify.h"

// `*reason` is a constant.
enum proof prove_sequence(const struct tier_pattern *pattern, const struct process_profile *profile,
			  const struct method *method, const char **reason);

// Whether the trace could have missed a body that followed the method's last known one.
bool may_have_gone_on(const struct process_profile *profile, const struct method *method);

// Whether the method may have a body whose addresses the trace does not give.
bool may_have_hidden_code(const struct process_profile *profile, const struct method *method);
