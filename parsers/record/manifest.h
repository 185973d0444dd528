// The manifest that `clrtrace record` puts in its archive, beside the traces. It is a stored
// format: every release reads what earlier ones wrote, so keys are only ever added. See
// docs/reference/record.md.
#pragma once

#define RECORD_MANIFEST_NAME "clrtrace-record.json"
#define RECORD_SCHEMA_FAMILY "clrtrace.record/"
#define RECORD_SCHEMA RECORD_SCHEMA_FAMILY "1"

// Why perf was not used although it was wanted, or null.
#define RECORD_KEY_PERF_FAILURE "perf_failure"

// The symbols that the recording reached. See docs/reference/stored-symbols.md.
#define RECORD_SYMBOLS_NAME "clrtrace-symbols.json"
#define RECORD_SYMBOLS_SCHEMA "clrtrace.symbols/1"
