/* The explorer on a real pseudo-terminal. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/programs.h"

#define LEAVE_SCREEN "\x1b[?1049l"

enum {
    PATIENCE_MS = 30000,
    QUIET_MS = 300
};

struct session {
    int master;
    pid_t child;
};

/* What arrives until it is quiet for `quiet_ms`. */
static const char *read_until_quiet(const struct session *session, int quiet_ms)
{
    struct bytes seen = {0};
    struct pollfd master = {.fd = session->master, .events = POLLIN};
    ssize_t got;
    while (poll(&master, 1, quiet_ms) > 0 &&
           (got = read(session->master, bytes_reserve(&seen, 4096), 4096)) > 0)
        seen.length += (size_t)got;
    return keep(bytes_release(&seen));
}

/* What arrives until `text` has, and it is quiet again. */
static const char *await(const struct session *session, const char *text)
{
    const char *seen = "";
    for (int waited = 0; waited < PATIENCE_MS && !strstr(seen, text); waited += QUIET_MS)
        seen = formatted("%s%s", seen, read_until_quiet(session, QUIET_MS));
    assert_contains(seen, text);
    return seen;
}

static const char *press(const struct session *session, const char *keys, const char *awaited)
{
    ck_assert(file_write_all(session->master, slice_of(keys)));
    return await(session, awaited);
}

static struct session start(const char *const *words)
{
    struct session session;
    session.child =
        forkpty(&session.master, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80});
    ck_assert(session.child >= 0);
    if (session.child == 0) {
        execvp(words[0], (char *const *)words);
        _exit(127);
    }
    return session;
}

static struct session start_on_stencil(const char **first_screen)
{
    const struct session session = start(WORDS(catscope_path(), STENCIL_LOG));
    *first_screen = await(&session, "quit");
    return session;
}

static bool echoes(const struct session *session)
{
    struct termios modes;
    ck_assert(tcgetattr(session->master, &modes) == 0);
    return (modes.c_lflag & (ECHO | ICANON)) == (ECHO | ICANON);
}

static int wait_for_end(const struct session *session)
{
    int status;
    ck_assert(waitpid(session->child, &status, 0) == session->child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

TEST(it_is_silent_while_idle_and_restores_on_quit)
{
    const char *first;
    const struct session session = start_on_stencil(&first);
    assert_contains(first, "\x1b[48;5;");
    ck_assert(!echoes(&session));
    ck_assert_str_eq(read_until_quiet(&session, 1200), "");
    press(&session, "q", LEAVE_SCREEN);
    ck_assert(echoes(&session));
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(a_move_sends_little_and_waiting_keys_share_a_frame)
{
    const char *first;
    const struct session session = start_on_stencil(&first);
    press(&session, "2x", "names");
    ck_assert_uint_le(strlen(press(&session, "j", "scale")), 400);
    ck_assert_uint_le(strlen(press(&session, "\x1bOB", "add_into")), 400);
    ck_assert_uint_le(strlen(press(&session, "kkkkkjjjjjkkkkkjjjjjjj", "sum")), 600);
    press(&session, "q", LEAVE_SCREEN);
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(it_follows_a_resize)
{
    const char *first;
    const struct session session = start_on_stencil(&first);
    assert_lacks(first, "filter");
    ck_assert(ioctl(session.master, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 200}) ==
              0);
    await(&session, "filter");
    press(&session, "q", LEAVE_SCREEN);
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(it_suspends_and_resumes_under_a_shell)
{
    setenv("PS1", "ready> ", 1);
    const struct session session = start(WORDS("bash", "--norc", "--noediting", "-i"));
    press(&session, formatted("'%s' '%s'\n", catscope_path(), project_file("tests/data/gemm.cats")),
          "quit");
    assert_contains(press(&session, "\x1a", "Stopped"), LEAVE_SCREEN);
    ck_assert(echoes(&session));
    press(&session, "fg\n", "quit");
    press(&session, "2", "producer");
    press(&session, "q", "ready> ");
    press(&session, "exit\n", "exit");
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(the_editor_gets_the_line_and_the_path_without_a_shell)
{
    const char *name = "-x; touch owned $(id).c";
    write_file(name, "one\ntwo\n");
    write_json("trace", formatted("{'events': [{'funcname': 'f', 'filename': '%s', 'line': 2, "
                                  "'type': 'scope_entry', 'id': 1}]}",
                                  name));
    setenv("EDITOR", "printf <%s>", 1);
    const struct session session = start(WORDS(catscope_path(), "trace"));
    await(&session, "quit");
    assert_contains(press(&session, "e", "quit"),
                    formatted("<+2><%s/%s>", (char *)keep(realpath(".", NULL)), name));
    ck_assert(access("owned", F_OK) != 0 && !echoes(&session));
    press(&session, "q", LEAVE_SCREEN);
    ck_assert_int_eq(wait_for_end(&session), 0);
}

static const int signals[] = {SIGINT, SIGTERM, SIGABRT};

TABLE_TEST(a_signal_restores_the_terminal, signals)
{
    const char *first;
    const struct session session = start_on_stencil(&first);
    kill(session.child, signals[row]);
    await(&session, LEAVE_SCREEN);
    ck_assert(echoes(&session));
    ck_assert_int_eq(wait_for_end(&session), 128 + signals[row]);
}

TEST(it_ends_when_the_terminal_goes_away)
{
    const char *first;
    const struct session session = start_on_stencil(&first);
    close(session.master);
    const int status = wait_for_end(&session);
    ck_assert(status == 0 || status == 128 + SIGHUP);
}

static const struct {
    const char *variable;
    const char *value;
    const char *sent;
    const char *never_sent;
} environments[] = {
    {"NO_COLOR", "1", "\x1b[0;1;7m", "8;5;"},   {"TERM", "xterm", "\x1b[46m", "8;5;"},
    {"TERM", "vt100", "main", "\x1b[46m"},      {"TERM", "not-installed-here", "main", "cannot"},
    {"LC_ALL", "C", "lowest possible", "\xe2"},
};

TABLE_TEST(it_sends_only_what_the_terminal_takes, environments)
{
    setenv(environments[row].variable, environments[row].value, 1);
    const char *first;
    const struct session session = start_on_stencil(&first);
    assert_contains(first, environments[row].sent);
    assert_lacks(first, environments[row].never_sent);
    press(&session, "q", "");
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(a_piped_trace_leaves_the_keyboard_working_and_names_inert)
{
    write_json("trace", "[{'ph': 'X', 'name': 'a\\u001b]0;owned\\u0007', 'ts': 0, 'dur': 9}]");
    const struct session session =
        start(WORDS("sh", "-c", "cat trace | \"$0\" -", catscope_path()));
    assert_lacks(await(&session, "quit"), "\x1b]0;");
    assert_lacks(press(&session, "\r", "Scope"), "\a");
    press(&session, "Q", LEAVE_SCREEN);
    ck_assert_int_eq(wait_for_end(&session), 0);
}

TEST(a_slow_import_shows_progress_and_cleans_up_when_interrupted)
{
    ck_assert(mkfifo("pipe", 0600) == 0);
    const struct session session = start(WORDS(catscope_path(), "import", "-o", "store", "pipe"));
    const int feed = open("pipe", O_WRONLY);
    const char *seen = "";
    for (int round = 0; round < 100 && !strstr(seen, "reading"); round++) {
        ck_assert(file_write_all(feed, slice_of(formatted("%c%70000s{}", round ? ',' : '[', ""))));
        seen = read_until_quiet(&session, QUIET_MS);
    }
    assert_contains(seen, "KiB");
    press(&session, "\x03", "");
    ck_assert_int_eq(wait_for_end(&session), 128 + SIGINT);
    assert_lacks(output_of(run_program(WORDS("ls", "-a"), slice_of(""))), "store");
}

TEST(follow_shows_the_next_call_unasked)
{
    build_c_app("static void first_place(FILE *in) { getc(in); }\n"
                "static void second_place(FILE *in) { getc(in); }\n"
                "int main(void) { FILE *in = fopen(\"pipe\", \"r+\");\n"
                "    first_place(in); second_place(in); }\n");
    ck_assert(mkfifo("pipe", 0600) == 0);
    const pid_t job =
        start_in_background(WORDS(catscope_path(), "record", "--logs", "logs", "./app"));
    while (!strstr(catscope("report", "now", "logs").out, "first_place"))
        usleep(200 * 1000);

    const struct session session = start(WORDS(catscope_path(), "--follow", "logs"));
    await(&session, "first_place");
    write_file("pipe", "\n");
    await(&session, "second");
    press(&session, "5", "This is the run until");
    press(&session, "q", LEAVE_SCREEN);
    kill(job, SIGKILL);
    while (wait(NULL) > 0)
        continue;
}
