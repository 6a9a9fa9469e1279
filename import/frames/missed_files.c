#include "import/frames/missed_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fingerprint.h"

static struct bytes noted;

static uint64_t state_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const int64_t state[] = {status.st_size, status.st_mtim.tv_sec, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return fingerprint_add(0, (struct slice){(const char *)state, sizeof state});
}

void missed_files_note(const char *path)
{
    bytes_printf(&noted, "%" PRIx64 " %s\n", state_of(path), path);
}

void missed_files_note_volatile(void)
{
    bytes_append_string(&noted, "volatile\n");
}

void missed_files_take(struct bytes *list)
{
    bytes_append_string(list, bytes_string(&noted));
    bytes_free(&noted);
}

bool missed_files_are_unchanged(struct slice list)
{
    struct bytes path = {0};
    bool unchanged = true;
    while (unchanged && list.length) {
        uint64_t state = 0;
        unchanged = slice_take_hex(&list, &state) && slice_take_prefix(&list, " ");
        bytes_assign(&path, slice_take_until(&list, '\n'));
        unchanged = unchanged && state == state_of(bytes_string(&path));
    }
    bytes_free(&path);
    return unchanged;
}
