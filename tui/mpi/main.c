/* catscope-mpi: `catscope import` as a parallel import by the ranks of an MPI job. */
#include <locale.h>
#include <mpi.h>
#include <signal.h>
#include <time.h>

#include "base/number.h"
#include "import/parallel/parallel_import.h"
#include "store/folder.h"
#include "tui/commands/command.h"

#define ACCEPTED_OPTIONS                                                              \
    (OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_HELP) | \
     IMPORT_OPTIONS)

/* Each level of the tree writes the tables once more, and each child is one more to wait for. */
enum {
    FAN_IN = 4
};

static progress_function progress;

/* MPI's blocking calls spin and would miss a signal. Returns false if a signal stops the import. */
static bool sleep_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return progress("waiting", 0, 0);
}

static bool send_message(const struct import_group *group, unsigned to, struct slice message)
{
    (void)group;
    /* Synchronous, so that the merge messages of many ranks do not pile up at rank 0. */
    MPI_Request request;
    MPI_Issend(message.data, (int)message.length, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD, &request);
    int done = 0;
    do
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    while (!done && sleep_briefly());
    return done; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait(). */
}

static bool receive_message(const struct import_group *group, unsigned from, struct bytes *message)
{
    (void)group;
    MPI_Status status;
    int arrived = 0;
    do
        MPI_Iprobe((int)from, 0, MPI_COMM_WORLD, &arrived, &status);
    while (!arrived && sleep_briefly());
    message->length = 0;
    if (!arrived)
        return false;
    int length;
    MPI_Get_count(&status, MPI_BYTE, &length);
    MPI_Recv(bytes_reserve(message, (size_t)length), length, MPI_BYTE, (int)from, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    message->length = (size_t)length;
    return true;
}

static void print_help(void)
{
    puts("mpirun -n N catscope-mpi import -o STORE TRACE...\n\n"
         "Makes the store that `catscope import` would, with the traces or an OTF2 archive's\n"
         "locations spread over the ranks. `man catscope-mpi` says more.\n\noptions:");
    options_print_help(ACCEPTED_OPTIONS, stdout);
}

static bool read_request(const struct arguments *arguments, struct import_request *request,
                         struct error *error)
{
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (arguments_value(arguments, option) && !(ACCEPTED_OPTIONS & OPTION_BIT(option)))
            return error_set(error, "--%s does not apply to an import", option_name(option));
    if (arguments->operands.count == 0 || strcmp(arguments->operands.items[0], "import") != 0)
        return error_set(error, "the only command is import");
    const char *path = arguments_value(arguments, OPTION_OUTPUT);
    if (!path || !*path)
        return error_set(error, "name the store to make with -o, such as -o run.catsdb");
    return inputs_request(arguments, 1, request, error);
}

static bool report_store(const struct import_group *group, const char *path, struct error *error)
{
    struct label events;
    if (!inputs_review(path, &events, error))
        return false;
    tell("imported %s into %s (%s) on %s", events.text, path, number_size(folder_size(path)).text,
         number_counted(group->size, "rank", "ranks").text);
    return true;
}

static enum exit_status run(const struct import_group *group, const struct arguments *arguments,
                            struct error *error)
{
    if (arguments_has(arguments, OPTION_HELP)) {
        if (group->member == IMPORT_LEADER)
            print_help();
        return EXIT_DONE;
    }
    struct import_request request = {0};
    if (!read_request(arguments, &request, error))
        return EXIT_USAGE;
    /* A launcher starts a rank for each processor. */
    request.jobs = request.jobs ? request.jobs : 1;
    const char *path = arguments_value(arguments, OPTION_OUTPUT);

    request.progress = progress = inputs_begin_writing();
    const bool imported =
        parallel_import(group, &request, path, arguments_has(arguments, OPTION_FORCE), error);
    inputs_end_writing();
    return imported && (group->member != IMPORT_LEADER || report_store(group, path, error))
               ? EXIT_DONE
               : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    signal(SIGXFSZ, SIG_IGN);
    int threading;
    int rank;
    int size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const struct import_group group = {(unsigned)rank, (unsigned)size, FAN_IN, send_message,
                                       receive_message};

    struct error error = {0};
    struct arguments arguments;
    const enum exit_status status = arguments_parse(&arguments, argc, argv, &error)
                                        ? run(&group, &arguments, &error)
                                        : EXIT_USAGE;
    arguments_free(&arguments);
    if (status != EXIT_DONE && rank == IMPORT_LEADER)
        tell("%s%s", error.message, status == EXIT_USAGE ? " (see `catscope-mpi --help`)" : "");
    MPI_Finalize();
    return (int)status;
}
