#include "findings/loss.h"

const struct loss_kind loss_kinds[LOSS_KINDS] = {
#define X(name, key, code, hides_events, what) {key, code, hides_events, what},
	LOSS_TABLE(X)
#undef X
};
