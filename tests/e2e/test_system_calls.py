"""Only src/os speaks to the operating system, so that a port replaces that folder alone."""
import re

from support.tool import ROOT

# ISO C without <signal.h> and <threads.h>, and two headers of plain computation.
C_LIBRARY = {f"{name}.h" for name in """assert ctype errno float inttypes limits locale math setjmp stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib string time uchar wchar wctype endian strings""".split()}
OTHER_LIBRARIES = re.compile(r"(archive(_entry)?|gelf|getopt|iconv|jansson|pcre2|uni(str|width|ctype)|uthash|xxhash"
                             r"|xxh_x86dispatch|zlib|zstd(_errors)?)\.h|(babeltrace2|capstone|clrtrace|curl|libiberty|Zydis)/.*")
# Each file says why.
EXCEPTIONS = {("src/base/error.c", "signal.h"), ("src/base/large_array.h", "sys/mman.h")}
# The headers above declare these too: <zlib.h> and <archive.h> bring in <unistd.h> and <sys/stat.h>.
SYSTEM_CALL = re.compile(r"""(?<![\w.>*]) (open(at)? | close | dup2? | pread | lseek | [fl]?stat | access | isatty
    | popen | system | fork | exec[lv]p? | _exit | mkdir | mkdtemp | mko?stemp | rmdir | unlink | symlink
    | readlink | realpath | getcwd | getpid | u?sleep | nanosleep | clock_gettime) \(""", re.X)


def code(path):
    """Without comments and literals."""
    return re.sub(r"""//.*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", "", path.read_text())


SOURCES = {str(path.relative_to(ROOT)): code(path) for folder in ("src", "parsers", "include")
           for path in (ROOT / folder).rglob("*.[ch]")}
# The headers of src/os are its interface, and so must be portable too.
SYSTEM = {file for file in SOURCES if re.fullmatch(r"src/os/.*\.c", file)}


def system_headers(files):
    return {(file, name) for file in files for name in re.findall(r"#\s*include\s*<(.*?)>", SOURCES[file])
            if name not in C_LIBRARY and not OTHER_LIBRARIES.fullmatch(name)}


def system_calls(files):
    return {(file, call[1]) for file in files for call in SYSTEM_CALL.finditer(SOURCES[file])}


def test_only_src_os_includes_system_headers():
    assert ("src/os/file.c", "unistd.h") in system_headers(SYSTEM)
    assert system_headers(SOURCES.keys() - SYSTEM) == EXCEPTIONS


def test_only_src_os_makes_the_system_calls_that_other_headers_declare():
    assert ("src/os/file.c", "pread") in system_calls(SYSTEM)
    assert system_calls(SOURCES.keys() - SYSTEM) == set()
