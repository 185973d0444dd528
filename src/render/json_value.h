// How JSON spells one value. Text that is not UTF-8 is repaired, and `<`, controls and direction
// marks are escaped, so the result is safe in a terminal and in a script element.
#pragma once

#include "os/out.h"

void out_json_text(struct out *out, const char *text);
void out_json_uint(struct out *out, uint64_t value);
void out_json_int(struct out *out, int64_t value);
// "0x1f", with at least `digits` digits.
void out_json_hex(struct out *out, uint64_t value, unsigned digits);
// A finite one, with nine significant digits, whatever the locale.
void out_json_double(struct out *out, double value);
// A duration as milliseconds, exact to the nanosecond.
void out_json_ms(struct out *out, int64_t ns);
