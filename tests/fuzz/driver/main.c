/*
 * libFuzzer's way in. $FUZZ_TARGET names a target, or is one of these:
 *
 *   list    prints the names of the targets
 *   seeds   copies the start of each file that it is given to $FUZZ_SEEDS/FORMAT/
 */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "import/formats/format.h"
#include "tests/fuzz/targets.h"

enum {
    LONGEST_TEXT_SEED = 4 * 1024,
    /* Little of a log or a skeleton is read unless its pieces are whole. */
    LONGEST_BINARY_SEED = 48 * 1024
};

int LLVMFuzzerInitialize(const int *argc, char **const *argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        fatal("run the fuzzers with `make fuzz`");
    return value;
}

static void keep_as_seed(const char *path)
{
    struct error error = {0};
    struct input input;
    const struct format *format =
        input_open(&input, path, NULL, &error) ? format_of(input.unread) : NULL;
    struct bytes seed = {0};
    bytes_printf(&seed, "%s/%s/seed-%08lx", setting("FUZZ_SEEDS"), format ? format->name : "",
                 crc32(0, (const Bytef *)path, (uInt)strlen(path)));
    FILE *file = format ? fopen(bytes_string(&seed), "we") : NULL;
    if (file) {
        const bool is_text = strlen(input.unread.data) == input.unread.length;
        const size_t longest = is_text ? LONGEST_TEXT_SEED : LONGEST_BINARY_SEED;
        fwrite(input.unread.data, 1, MIN(input.unread.length, longest), file);
        fclose(file);
    }
    bytes_free(&seed);
    input_close(&input);
}

int LLVMFuzzerInitialize(const int *argc, char **const *argv)
{
    const char *target = setting("FUZZ_TARGET");
    if (strcmp(target, "list") == 0) {
        for (size_t at = 0; fuzz_target_at(at); at++)
            puts(fuzz_target_at(at));
    } else if (strcmp(target, "seeds") == 0) {
        for (int at = 1; at < *argc; at++)
            keep_as_seed((*argv)[at]);
    } else {
        return 0;
    }
    exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(setting("FUZZ_TARGET"), (struct slice){(const char *)data, size},
             setting("FUZZ_PROJECT"));
    return 0;
}
