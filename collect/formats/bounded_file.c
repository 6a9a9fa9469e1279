#include "collect/formats/bounded_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launcher.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include "collect/formats/free_space.h"

bool bounded_file_create(struct bounded_file *file, const char *path, uint64_t limit,
                         struct error *error)
{
    *file = (struct bounded_file){
        path, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR),
        .limit = limit};
    return file->descriptor >= 0 || error_set_errno(error, "cannot create %s", path);
}

uint64_t bounded_file_room(struct bounded_file *file, uint64_t wanted)
{
    uint64_t end = file->size + wanted;
    if (end > file->granted) {
        struct launch launch;
        launcher_describe(&launch);
        const uint64_t largest =
            free_space_largest_log(file->descriptor, MAX(launch.size, 1), file->size);
        file->granted = MIN(end + BYTES_BETWEEN_SPACE_CHECKS, largest);
        if (file->limit)
            file->granted = MIN(file->granted, file->limit);
        end = MIN(end, file->granted);
    }
    return end - MIN(end, file->size);
}

bool bounded_file_append(struct bounded_file *file, struct slice data, struct error *error)
{
    file->size += data.length;
    if (file_write_all(file->descriptor, data))
        return true;
    error_set_errno(error, "cannot write %s", file->path);
    close(file->descriptor);
    file->descriptor = -1;
    return false;
}

void bounded_file_close(struct bounded_file *file, bool is_cut, struct error *error)
{
    if (file->descriptor < 0)
        return;
    if (close(file->descriptor) != 0)
        error_set_errno(error, "cannot write %s", file->path);
    file->descriptor = -1;
    if (!is_cut)
        return;
    struct bytes path = {0};
    text_append_safe(&path, file->path, true);
    fprintf(stderr, "catscope: warning: %s is cut at %s: %s; the program runs on unrecorded\n",
            bytes_string(&path), number_size(file->size).text,
            file->limit && file->granted == file->limit ? REASON_AT_THE_LIMIT
                                                        : REASON_SHORT_OF_SPACE);
    bytes_free(&path);
}
