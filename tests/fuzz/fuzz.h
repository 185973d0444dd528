// What the fuzz targets share. Each file fuzz_NAME.c is the target NAME: it defines the function
// below, and is linked either with libFuzzer or with replay.c.
#pragma once

#include "os/out.h"
#include "profile/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

// A broken promise is a finding, like a crash.
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_broken(#condition))
_Noreturn void fuzz_broken(const char *promise);

// Whether there was no error. Bad input may fail, but only with a message, and never for want of
// memory: that would mean that a size in it was believed.
bool fuzz_passed(struct clrtrace_error *error);

// Reads every byte of the string, which may be NULL, for the sanitizers to judge.
void fuzz_touch(const char *text);

// Output that goes nowhere.
struct out *fuzz_out(void);

// The bytes as a file that lives in memory.
struct file *fuzz_file(const char *name, const uint8_t *bytes, size_t size);

// Whether clrtrace would hand these bytes to `format`.
bool fuzz_is_format(const struct format *format, const uint8_t *bytes, size_t size);

// Takes a file the whole way that a user's goes: read, list, link, resolve, analyse, write.
// Its size picks the options and the kind of output.
void fuzz_recording(const uint8_t *bytes, size_t size);

// The same for several files with these names. FUZZ_NEXT_FILE parts them; an empty one is left out.
#define FUZZ_NEXT_FILE "<next file>"
void fuzz_folder(const char *const *names, size_t count, const uint8_t *bytes, size_t size);

// Takes the bytes up to the next FUZZ_NEXT_FILE, and passes that.
struct cursor fuzz_next_part(struct cursor *rest);

// The last two steps, for a sealed trace, which it takes over.
void fuzz_report(struct trace *trace, size_t variant);
