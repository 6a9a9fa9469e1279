#include "tui/commands/record/program.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

static bool is_runnable(const char *path)
{
    return access(path, X_OK) == 0 && !path_is_folder(path);
}

static char *find_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    struct bytes path = {0};
    for (struct slice rest = slice_of(folders ? folders : "/bin:/usr/bin"); rest.length;) {
        const struct slice folder = slice_take_until(&rest, ':');
        bytes_assign(&path, folder.length ? folder : slice_of("."));
        bytes_printf(&path, "/%s", name);
        if (is_runnable(bytes_string(&path)))
            return bytes_release(&path);
    }
    bytes_free(&path);
    return NULL;
}

static struct slice map_file(const char *path, size_t size)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return slice_of("");
    const char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return data == MAP_FAILED ? slice_of("") : (struct slice){data, size};
}

static bool has_interpreter(struct slice file, const ElfW(Ehdr) * header)
{
    for (size_t at = 0; at < header->e_phnum; at++) {
        ElfW(Phdr) segment;
        const size_t offset = header->e_phoff + at * sizeof segment;
        if (offset > file.length || file.length - offset < sizeof segment)
            return false;
        memcpy(&segment, file.data + offset, sizeof segment);
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static void inspect_elf(struct program *program)
{
    /* The linker defines this at our own header. */
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");
    ElfW(Ehdr) header;
    program->is_elf =
        program->content.length >= sizeof header && slice_starts_with(program->content, ELFMAG);
    if (!program->is_elf)
        return;
    memcpy(&header, program->content.data, sizeof header);
    program->is_native = header.e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
                         header.e_machine == own_header.e_machine;
    program->is_static = program->is_native && !has_interpreter(program->content, &header);
}

bool program_open(struct program *program, const char *name, struct error *error)
{
    *program = (struct program){.content = slice_of("")};
    program->path = strchr(name, '/') ? alloc_string(name) : find_on_path(name);
    if (!program->path)
        return error_set(error, "there is no program %s on the PATH%s", name,
                         is_runnable(name) ? "; write ./ before its name" : "");
    struct stat status;
    if (stat(program->path, &status) != 0 || access(program->path, X_OK) != 0)
        return error_set_errno(error, "cannot run %s", name);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "cannot run %s: it is no file", name);

    program->content = map_file(program->path, (size_t)status.st_size);
    inspect_elf(program);
    program->is_privileged =
        ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
        (getuid() != 0 && getxattr(program->path, "security.capability", NULL, 0) > 0);
    return true;
}

void program_close(struct program *program)
{
    if (program->content.length)
        munmap((void *)program->content.data, program->content.length);
    free(program->path);
}

bool program_mentions(const struct program *program, const char *text)
{
    return program->is_elf && slice_find(program->content, text);
}

bool program_is_launcher(const char *name)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "srun",       "orterun", "prterun",
                                            "prun",   "aprun",   "jsrun",      "lrun",    "ibrun",
                                            "oshrun", "sbatch",  "mpirun_rsh", NULL};
    /* Debian has mpirun.openmpi, and MPICH mpiexec.hydra. */
    struct slice base = slice_of(path_base(name));
    const bool is_script = slice_ends_with(base, ".sh");
    base = slice_take_until(&base, '.');
    return !is_script && slice_is_any(base, launchers);
}

bool program_check_preloadable(const struct program *program, struct error *error)
{
    if (program->is_elf && !program->is_native)
        return error_set(error, "%s is built for another processor or word size than this catscope",
                         program->path);
    if (program->is_static)
        return error_set(error,
                         "%s is statically linked, so no library can be preloaded into it; link it "
                         "without -static",
                         program->path);
    if (program->is_privileged)
        return error_set(error,
                         "%s is setuid, setgid or has capabilities, so the loader preloads nothing "
                         "into it; record a plain copy of it",
                         program->path);
    return true;
}
