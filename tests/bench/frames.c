/*
 * frames STORE: browses the timeline at 200x50, and prints the median, the 99th percentile and the
 * most of the milliseconds of processor time from a key to its finished canvas. It zooms from the
 * whole trace down to single events and back, at several places, and moves and pans at every zoom.
 */
#include <locale.h>
#include <stdio.h>
#include <time.h>

#include "tui/explorer/explorer.h"

enum {
    WIDTH = 200,
    HEIGHT = 50,
    PLACES = 5
};

struct tour {
    struct explorer explorer;
    struct canvas canvas;
    VEC(double) milliseconds;
};

static double processor_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void draw(struct tour *tour)
{
    explorer_draw(&tour->explorer, canvas_reset(&tour->canvas, WIDTH, HEIGHT));
}

static void time_frame(struct tour *tour, enum action action)
{
    const double start = processor_milliseconds();
    explorer_act(&tour->explorer, action);
    draw(tour);
    vec_push(&tour->milliseconds, processor_milliseconds() - start);
}

static void visit_place(struct tour *tour, int percent)
{
    static const enum action at_each_zoom[] = {ACTION_ZOOM_IN, ACTION_PAN_RIGHT, ACTION_DOWN,
                                               ACTION_PAN_LEFT, ACTION_UP};
    const struct view *view = &tour->explorer.view;
    explorer_run_command(&tour->explorer, label_printf("goto %d%%", percent).text);
    size_t zooms = 0;
    for (; view->window.end - view->window.start > 2 * (uint64_t)WIDTH; zooms++)
        for (size_t at = 0; at < sizeof at_each_zoom / sizeof *at_each_zoom; at++)
            time_frame(tour, at_each_zoom[at]);
    while (zooms--)
        time_frame(tour, ACTION_ZOOM_OUT);
    time_frame(tour, ACTION_ZOOM_WHOLE);
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc != 2)
        fatal("usage: frames STORE");
    struct error error = {0};
    struct keymap keymap = {0};
    struct store *store = store_open(argv[1], &error);
    keymap_load(&keymap, "default", &error);
    if (error.failed)
        fatal(error.message);

    static struct tour tour = {.canvas.utf8 = true};
    const struct explorer_setup setup = {
        .store = store, .keymap = &keymap, .utf8 = true, .height = HEIGHT};
    explorer_open(&tour.explorer, &setup);
    draw(&tour);
    for (int place = 0; place < PLACES; place++)
        visit_place(&tour, 100 * (2 * place + 1) / (2 * PLACES));
    if (store_error(store))
        fatal(store_error(store));

    vec_sort(&tour.milliseconds, compare_doubles);
    const double *sorted = tour.milliseconds.items;
    const size_t count = tour.milliseconds.count;
    printf("%.2f %.2f %.2f\n", sorted[count / 2], sorted[count * 99 / 100], sorted[count - 1]);
    return 0;
}
