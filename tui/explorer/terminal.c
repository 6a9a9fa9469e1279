#include "tui/explorer/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

#include "base/alloc.h"
#include "base/vec.h"

enum {
    /* At 25, an arrow key that a slow link splits in two is read as Esc. */
    ESCAPE_DELAY_MS = 100,
    /* A terminal that is readable this often with no key in it has gone away. */
    EMPTY_READS_UNTIL_GONE = 64
};

/* Older ncurses reports the wheel in one direction only. */
#ifdef BUTTON5_PRESSED
#define WHEEL_DOWN BUTTON5_PRESSED
#else
#define WHEEL_DOWN 0
#endif

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static volatile sig_atomic_t stop_signal;

struct queued_event {
    enum terminal_event event;
    key_press key;
};

static struct {
    SCREEN *screen;
    FILE *keyboard;
    sigset_t mask_before; /* signals arrive only while we wait, so that none is missed */
    attr_t attributes[COLOUR_COUNT];
    bool coloured;
    VEC(struct queued_event) typed_ahead; /* during slow work */
} terminal;

static void restore(void)
{
    if (terminal.screen && !isendwin())
        endwin();
}

static void note_stop_signal(int number)
{
    stop_signal = number;
}

/* endwin() is not async-signal-safe, but the process is crashing anyway. */
static void restore_and_crash(int number)
{
    restore();
    raise(number);
}

static void catch_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t at = 0; at < COUNT_OF(stop_signals); at++) {
        sigaction(stop_signals[at], &(struct sigaction){.sa_handler = note_stop_signal}, NULL);
        sigaddset(&held, stop_signals[at]);
    }
    for (size_t at = 0; at < COUNT_OF(crash_signals); at++)
        sigaction(
            crash_signals[at],
            &(struct sigaction){.sa_handler = restore_and_crash, .sa_flags = (int)SA_RESETHAND},
            NULL);
    sigprocmask(SIG_BLOCK, &held, &terminal.mask_before);
}

static attr_t attributes_of(cell_style flags)
{
    return (flags & STYLE_BOLD ? A_BOLD : 0) | (flags & STYLE_REVERSE ? A_REVERSE : 0) |
           (flags & STYLE_UNDERLINE ? A_UNDERLINE : 0);
}

/* Ink n has colour pair n; pair 0 is the terminal's own. */
static void choose_colours(void)
{
    const char *no_color = getenv("NO_COLOR");
    terminal.coloured = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                        use_default_colors() == OK && COLOR_PAIRS >= COLOUR_COUNT;
    for (enum colour_role colour = 0; colour < COLOUR_COUNT; colour++) {
        const struct palette_entry *look = palette_entry(colour);
        const struct colours colours = COLORS == 256 ? look->of_256 : look->of_8;
        const bool has_pair = terminal.coloured && (colours.foreground != TERMINAL_DEFAULT ||
                                                    colours.background != TERMINAL_DEFAULT);
        terminal.attributes[colour] =
            attributes_of(look->always | (terminal.coloured ? 0 : look->without_colour));
        if (has_pair && init_pair((short)colour, colours.foreground, colours.background) == OK)
            terminal.attributes[colour] |= (attr_t)COLOR_PAIR(colour);
    }
}

/* A login node often lacks a newer terminal's terminfo entry; nearly all behave as xterm. */
static SCREEN *open_screen(void)
{
    static const char *const types[] = {NULL, "xterm-256color", "xterm", "vt100"};
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        int status;
        if (setupterm(types[at], STDOUT_FILENO, &status) == OK) {
            del_curterm(cur_term);
            return newterm(types[at], stdout, terminal.keyboard);
        }
    }
    return NULL;
}

bool terminal_open(struct error *error)
{
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return error_set_errno(
            error, "the explorer needs a keyboard (try `catscope report`): cannot open /dev/tty");
    catch_signals();
    terminal.screen = open_screen();
    if (!terminal.screen || !tigetstr("cup")) {
        terminal_close();
        return error_set(
            error,
            "the terminal \"%s\" cannot show the explorer; set TERM, or use `catscope report`",
            getenv("TERM") ? getenv("TERM") : "");
    }
    fatal_set_cleanup(restore);
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    idlok(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1); /* We handle all waiting keys before we draw. */
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    mouseinterval(0); /* Waiting for a double click would delay every click. */
    terminal_take_mouse(true);
    choose_colours();

    /* Ctrl-S would freeze the screen, and Ctrl-V and Ctrl-O never arrive. */
    struct termios modes;
    if (tcgetattr(fileno(terminal.keyboard), &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON;
        modes.c_lflag &= ~(tcflag_t)IEXTEN;
        tcsetattr(fileno(terminal.keyboard), TCSANOW, &modes);
        def_prog_mode();
    }
    return true;
}

void terminal_close(void)
{
    restore();
    if (terminal.screen)
        delscreen(terminal.screen);
    terminal.screen = NULL;
    vec_free(&terminal.typed_ahead);
    if (terminal.keyboard != stdin)
        fclose(terminal.keyboard);
    fatal_set_cleanup(NULL);
    for (size_t at = 0; at < COUNT_OF(stop_signals); at++)
        signal(stop_signals[at], SIG_DFL);
    sigprocmask(SIG_SETMASK, &terminal.mask_before, NULL);
    if (stop_signal)
        raise(stop_signal);
}

bool terminal_run(char *const *words, struct error *error)
{
    endwin();
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &terminal.mask_before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(terminal.keyboard), STDIN_FILENO);
    pid_t child;
    errno = posix_spawnp(&child, words[0], &actions, &attributes, words, environ);
    if (errno != 0)
        error_set_errno(error, "cannot start %s", words[0]);
    while (!error->failed && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    /* A Ctrl-C that was meant for that program is pending here too. Ignoring it discards it. */
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    sigaction(SIGINT, &before, NULL);
    refresh();
    return !error->failed;
}

int terminal_width(void)
{
    return getmaxx(stdscr);
}

int terminal_height(void)
{
    return getmaxy(stdscr);
}

void terminal_show(const struct canvas *canvas, bool afresh)
{
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            const struct canvas_cell *cell = canvas_at(canvas, x, y);
            const attr_t attributes =
                terminal.attributes[cell->style & COLOUR_MASK] | attributes_of(cell->style);
            const wchar_t text[] = {(wchar_t)cell->character, L'\0'};
            cchar_t shown;
            if (cell->character && setcchar(&shown, text, attributes & ~A_COLOR,
                                            (short)PAIR_NUMBER(attributes), NULL) == OK)
                mvadd_wch(y, x, &shown);
        }
    }
    clearok(stdscr, afresh);
    refresh();
}

void terminal_show_notice(const char *text)
{
    move(terminal_height() - 1, 0);
    clrtoeol();
    attrset(A_BOLD);
    mvaddnstr(terminal_height() - 1, 1, text, terminal_width() - 2);
    attrset(A_NORMAL);
    refresh();
}

void terminal_take_mouse(bool taken)
{
    mousemask(taken ? BUTTON1_PRESSED | BUTTON4_PRESSED | WHEEL_DOWN : 0, NULL);
}

static bool read_mouse(key_press *key)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return false;
    if (event.bstate & BUTTON1_PRESSED)
        *key = key_click((uint64_t)event.x, (uint64_t)event.y);
    else
        *key = event.bstate & BUTTON4_PRESSED ? PRESS_UP : PRESS_DOWN;
    return event.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | WHEEL_DOWN);
}

static bool translate(int code, key_press *key)
{
    static const struct {
        int code;
        key_press key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},   {KEY_SLEFT, PRESS_SHIFT_LEFT}, {KEY_SRIGHT, PRESS_SHIFT_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},  {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},       {KEY_DC, PRESS_DELETE},        {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_ENTER, PRESS_ENTER},   {'\n', PRESS_ENTER},           {KEY_BACKSPACE, PRESS_BACKSPACE},
        {'\b', PRESS_BACKSPACE},
    };
    if (code == KEY_MOUSE)
        return read_mouse(key);
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        *key = keys[at].key;
        if (keys[at].code == code)
            return true;
    }
    const bool is_function_key = code >= KEY_F(1) && code <= KEY_F(12);
    *key = (key_press)(is_function_key ? PRESS_F1 + code - KEY_F(1) : code);
    return is_function_key || code <= UINT8_MAX;
}

/* Reads what follows Esc at once: a key with Alt, or a sequence that terminfo does not list. */
static bool read_after_escape(key_press *key)
{
    const int next = getch();
    if (next == '[') {
        int last = getch();
        while (last >= ' ' && last < '@')
            last = getch();
        /* Arrow keys, from a terminal that ignores the keypad mode. */
        static const int arrows[] = {KEY_UP, KEY_DOWN, KEY_RIGHT, KEY_LEFT};
        return last >= 'A' && last <= 'D' && translate(arrows[last - 'A'], key);
    }
    *key = PRESS_ESCAPE;
    if (next > ' ' && next < PRESS_BACKSPACE)
        *key = PRESS_META | (key_press)next;
    else if (next != ERR)
        ungetch(next);
    return true;
}

static enum terminal_event read_event(int patience, key_press *key)
{
    for (int empty_reads = 0; !stop_signal && empty_reads < EMPTY_READS_UNTIL_GONE;) {
        const int code = getch();
        if (code == KEY_RESIZE)
            return TERMINAL_CHANGED;
        if (code != ERR) {
            if (code == PRESS_ESCAPE ? read_after_escape(key) : translate(code, key))
                return TERMINAL_KEY;
            empty_reads = 0;
            continue;
        }
        if (!patience)
            return TERMINAL_IDLE;
        struct pollfd keyboard = {.fd = fileno(terminal.keyboard), .events = POLLIN};
        const struct timespec longest = {patience / 1000, patience % 1000 * 1000000L};
        if (ppoll(&keyboard, 1, patience < 0 ? NULL : &longest, &terminal.mask_before) <= 0)
            return stop_signal ? TERMINAL_GONE : TERMINAL_CHANGED;
        if (keyboard.revents & (POLLHUP | POLLERR | POLLNVAL))
            break;
        empty_reads++;
    }
    return TERMINAL_GONE;
}

enum terminal_event terminal_read(int patience, key_press *key)
{
    if (terminal.typed_ahead.count == 0)
        return read_event(patience, key);
    struct queued_event *waiting = terminal.typed_ahead.items;
    const struct queued_event first = waiting[0];
    memmove(waiting, waiting + 1, --terminal.typed_ahead.count * sizeof first);
    *key = first.key;
    return first.event;
}

bool terminal_asks_to_stop(bool accept_escape)
{
    struct pollfd keyboard = {.fd = fileno(terminal.keyboard), .events = POLLIN};
    ppoll(&keyboard, 1, &(struct timespec){0}, &terminal.mask_before);
    if (keyboard.revents & (POLLHUP | POLLERR | POLLNVAL))
        return true;
    for (;;) {
        struct queued_event queued = {0};
        queued.event = read_event(0, &queued.key);
        if (queued.event == TERMINAL_IDLE || queued.event == TERMINAL_GONE)
            return queued.event == TERMINAL_GONE;
        if (accept_escape && queued.event == TERMINAL_KEY && queued.key == PRESS_ESCAPE) {
            terminal.typed_ahead.count = 0;
            return true;
        }
        vec_push(&terminal.typed_ahead, queued);
    }
}
