/*
 * A parallel import on one machine. Its members are processes rather than threads because the
 * formats' libraries keep global state, and because each then has its own `ulimit -v`.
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
#include <limits.h>

struct peer {
    pid_t process;
    int socket;
};

struct local_group {
    struct import_group group; /* first, so that pointers to the two convert */
    VEC(struct peer) peers;    /* by member */
};

static int socket_of(const struct import_group *group, unsigned member)
{
    return ((const struct local_group *)group)->peers.items[member].socket;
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

static bool send_message(const struct import_group *group, unsigned to, struct slice message)
{
    const int socket = socket_of(group, to);
    return send_all(socket, (struct slice){(const char *)&message.length, sizeof message.length}) &&
           send_all(socket, message);
}

static bool receive_message(const struct import_group *group, unsigned from, struct bytes *message)
{
    const int socket = socket_of(group, from);
    size_t length;
    message->length = 0;
    if (recv(socket, &length, sizeof length, MSG_WAITALL) != (ssize_t)sizeof length ||
        (length &&
         recv(socket, bytes_reserve(message, length), length, MSG_WAITALL) != (ssize_t)length))
        return false;
    message->length = length;
    return true;
}

/* A forked member's main function. It waits for the leader to send the group's size. */
_Noreturn static void serve(struct local_group *local, int socket,
                            const struct import_request *request, const char *store_path)
{
    /* Only the leader shows progress and errors. */
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    local->group.member = (unsigned)local->peers.count;
    for (size_t other = 1; other < local->peers.count; other++)
        close(local->peers.items[other].socket);
    local->peers.items[IMPORT_LEADER].socket = socket;

    struct error error = {0};
    unsigned *size = &local->group.size;
    if (recv(socket, size, sizeof *size, MSG_WAITALL) == (ssize_t)sizeof *size)
        parallel_import(&local->group, request, store_path, false, &error);
    _exit(error.failed);
}

static bool fork_member(struct local_group *local, const struct import_request *request,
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
        vec_push(&local->peers, (struct peer){process, ends[0]});
    return process > 0;
}

bool parallel_import_local(unsigned size, const struct import_request *request,
                           const char *store_path, bool replace, struct error *error)
{
    struct local_group local = {
        .group = {.fan_in = UINT_MAX, .send = send_message, .receive = receive_message}};
    vec_extend(&local.peers, 1);
    while (local.peers.count < size && fork_member(&local, request, store_path))
        continue;
    local.group.size = (unsigned)local.peers.count;
    for (unsigned member = 1; member < local.group.size; member++)
        send_all(local.peers.items[member].socket,
                 (struct slice){(const char *)&local.group.size, sizeof local.group.size});

    parallel_import(&local.group, request, store_path, replace, error);
    for (unsigned member = 1; member < local.group.size; member++) {
        close(local.peers.items[member].socket);
        while (waitpid(local.peers.items[member].process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    vec_free(&local.peers);
    return !error->failed;
}
