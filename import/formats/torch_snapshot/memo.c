#include "import/formats/torch_snapshot/memo.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    WORDS_IN_PAGE = 1024,
    PAGES = 2048
};

struct memo_page {
    uint64_t number; /* + 1; 0 while it is unused */
    uint32_t words[WORDS_IN_PAGE];
};

static void exchange(struct memo *memo, struct memo_page *page, uint64_t number,
                     struct error *error)
{
    if (!memo->has_file) {
        memo->file = file_open_scratch(error);
        memo->has_file = true;
    }
    const size_t size = sizeof page->words;
    const bool saved =
        pwrite(memo->file, page->words, size, (off_t)(page->number * size)) == (ssize_t)size;
    memset(page->words, 0, size);
    if (!saved || pread(memo->file, page->words, size, (off_t)(number * size)) < 0)
        error_set_errno(error, "cannot use a scratch file in %s (set TMPDIR)",
                        path_scratch_folder());
}

uint32_t *memo_at(struct memo *memo, uint64_t index, struct error *error)
{
    if (!memo->pages)
        memo->pages = NEW_ARRAY(struct memo_page, PAGES);
    const uint64_t number = index / WORDS_IN_PAGE + 1;
    struct memo_page *page = &memo->pages[number % PAGES];
    if (page->number && page->number != number)
        exchange(memo, page, number, error);
    page->number = number;
    return &page->words[index % WORDS_IN_PAGE];
}

void memo_free(struct memo *memo)
{
    free(memo->pages);
    if (memo->has_file && memo->file >= 0)
        close(memo->file);
}
