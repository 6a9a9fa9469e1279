#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/vec.h"
#include "import/input/input.h"
#include "tests/support/test.h"

/* What is reachable from here is no leak to LeakSanitizer. */
static VEC(void *) kept;

void *keep(void *memory)
{
    vec_push(&kept, memory);
    return memory;
}

const char *formatted(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fatal("out of memory");
    va_end(arguments);
    return keep(text);
}

const char *write_bytes(const char *name, struct slice content)
{
    FILE *file = fopen(name, "wb");
    ck_assert_msg(file, "cannot create %s", name);
    ck_assert(fwrite(content.data, 1, content.length, file) == content.length);
    ck_assert(fclose(file) == 0);
    return name;
}

const char *write_file(const char *name, const char *text)
{
    return write_bytes(name, slice_of(text));
}

const char *write_json(const char *name, const char *text)
{
    char *json = keep(alloc_string(text));
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return write_file(name, json);
}

static struct slice keep_bytes(struct bytes *content)
{
    const size_t length = content->length;
    return (struct slice){keep(bytes_release(content)), length};
}

struct slice read_file(const char *path)
{
    struct bytes content = {0};
    ck_assert_msg(file_read_whole(path, SIZE_MAX / 2, &content), "cannot read %s", path);
    return keep_bytes(&content);
}

struct slice read_unpacked(const char *path)
{
    struct error error = {0};
    struct input input;
    struct bytes content = {0};
    input_open(&input, path, NULL, &error);
    do {
        bytes_append(&content, input.unread);
        input.unread = slice_after(input.unread, input.unread.length);
    } while (input_more(&input));
    input_close(&input);
    ck_assert_msg(!error.failed, "%s", error.message);
    return keep_bytes(&content);
}
