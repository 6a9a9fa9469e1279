/*
 * A team on one machine. Its members are processes rather than threads because the libraries behind
 * the formats keep global state, and because each then has its own `ulimit -v`.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"
#include "import/importer.h"
#include "import/parallel/parallel_import.h"

struct contact {
    pid_t process;
    int socket;
};

struct local_team {
    struct team team;             /* first, so that one is the other */
    VEC(struct contact) contacts; /* by member */
};

static int socket_of(const struct team *team, unsigned member)
{
    return ((const struct local_team *)team)->contacts.items[member].socket;
}

static bool send_all(int socket, struct slice rest)
{
    while (rest.length) {
        const ssize_t sent = send(socket, rest.data, rest.length, MSG_NOSIGNAL);
        if (sent <= 0)
            return false;
        rest = slice_after(rest, (size_t)sent);
    }
    return true;
}

static bool send_message(const struct team *team, unsigned to, struct slice message)
{
    const int socket = socket_of(team, to);
    return send_all(socket, (struct slice){(const char *)&message.length, sizeof message.length}) &&
           send_all(socket, message);
}

static bool receive_message(const struct team *team, unsigned from, struct bytes *message)
{
    const int socket = socket_of(team, from);
    size_t length;
    message->length = 0;
    if (recv(socket, &length, sizeof length, MSG_WAITALL) != (ssize_t)sizeof length ||
        (length &&
         recv(socket, bytes_reserve(message, length), length, MSG_WAITALL) != (ssize_t)length))
        return false;
    message->length = length;
    return true;
}

/* The leader says who the member is once it knows how many there are. */
_Noreturn static void serve(struct local_team *local, int socket,
                            const struct import_request *request, const char *store_path)
{
    /* Only the leader shows progress and errors. */
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    local->team.member = (unsigned)local->contacts.count;
    for (size_t other = 1; other < local->contacts.count; other++)
        close(local->contacts.items[other].socket);
    local->contacts.items[TEAM_LEADER].socket = socket;

    struct error error = {0};
    unsigned *size = &local->team.size;
    if (recv(socket, size, sizeof *size, MSG_WAITALL) == (ssize_t)sizeof *size)
        team_import(&local->team, request, store_path, false, &error);
    _exit(error.failed);
}

static bool recruit(struct local_team *local, const struct import_request *request,
                    const char *store_path)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t process = fork();
    if (process == 0) {
        close(ends[0]);
        serve(local, ends[1], request, store_path);
    }
    close(ends[1]);
    if (process < 0)
        close(ends[0]);
    else
        vec_push(&local->contacts, (struct contact){process, ends[0]});
    return process > 0;
}

bool team_import_here(unsigned size, const struct import_request *request, const char *store_path,
                      bool replace, struct error *error)
{
    struct local_team local = {.team = {.send = send_message, .receive = receive_message}};
    struct import_request share = *request;
    share.jobs = MAX(request->jobs / size, UINT64_C(1));
    vec_extend(&local.contacts, 1);
    while (local.contacts.count < size && recruit(&local, &share, store_path))
        continue;
    local.team.size = (unsigned)local.contacts.count;
    for (unsigned member = 1; member < local.team.size; member++)
        send_all(local.contacts.items[member].socket,
                 (struct slice){(const char *)&local.team.size, sizeof local.team.size});

    team_import(&local.team, &share, store_path, replace, error);
    for (unsigned member = 1; member < local.team.size; member++) {
        close(local.contacts.items[member].socket);
        while (waitpid(local.contacts.items[member].process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    vec_free(&local.contacts);
    return !error->failed;
}
