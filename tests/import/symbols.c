/* Names and lines from ELF files. The tests of the formats that use them check what they say. */
#include "import/frames/symbols.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/support/test.h"

#ifdef HAVE_LIBDW

/* The server is an empty folder here. libdebuginfod makes its cache before it asks one. */
TEST(no_server_is_asked_for_debug_information)
{
    const char *source = write_file("bare.c", "int main(void) { return 0; }\n");
    output_of(run_program(WORDS("cc", "-Wl,--build-id", "-o", "bare", source), slice_of("")));
    const char *server = formatted("file://%s/tmp", (char *)keep(getcwd(NULL, 0)));
    setenv("DEBUGINFOD_URLS", server, 1);
    setenv("DEBUGINFOD_CACHE_PATH", "fetched", 1);

    struct symbols *symbols = symbols_open("bare", &(struct error){0});
    ck_assert_ptr_nonnull(symbols);
    ck_assert_ptr_null(symbols_line(symbols, 0).file);
    symbols_close(symbols);
    ck_assert_int_ne(access("fetched", F_OK), 0);
    ck_assert_str_eq(getenv("DEBUGINFOD_URLS"), server);
}

#endif
