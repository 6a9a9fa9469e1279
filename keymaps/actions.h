/* Everything that a key can do. The keymap parser, the help and the prompt all read this list. */
#ifndef KEYMAPS_ACTIONS_H
#define KEYMAPS_ACTIONS_H

#include "base/slice.h"

/* Keymap files use the names, so they are never changed. */
#define ACTIONS(X)                                                                        \
    X(UP, "up", "move up")                                                                \
    X(DOWN, "down", "move down")                                                          \
    X(LEFT, "left", "move left: earlier, or to the previous buffer")                      \
    X(RIGHT, "right", "move right: later, or to the next buffer")                         \
    X(PAGE_UP, "page-up", "move up a page")                                               \
    X(PAGE_DOWN, "page-down", "move down a page")                                         \
    X(FIRST, "first", "go to the first row")                                              \
    X(LAST, "last", "go to the last row")                                                 \
    X(PAN_LEFT, "pan-left", "shift the view left")                                        \
    X(PAN_RIGHT, "pan-right", "shift the view right")                                     \
    X(ZOOM_IN, "zoom-in", "zoom in")                                                      \
    X(ZOOM_OUT, "zoom-out", "zoom out")                                                   \
    X(ZOOM_WHOLE, "zoom-whole", "zoom out fully")                                         \
    X(FIT, "fit", "fit the selection into the view")                                      \
    X(PREVIOUS_EVENT, "previous-event", "go to the previous event, or use of the buffer") \
    X(NEXT_EVENT, "next-event", "go to the next event, or use of the buffer")             \
    X(PEAK, "peak", "go to the peak, and list what is live there")                        \
    X(PRODUCER, "producer", "go to the producer, or to where a message came from")        \
    X(CONSUMER, "consumer", "go to the consumer, or to where a message went")             \
    X(SHALLOWER, "shallower", "show collapsed tracks one level up")                       \
    X(DEEPER, "deeper", "show collapsed tracks one level down")                           \
    X(RANGE, "range", "begin or end a range of time")                                     \
    X(ENTER, "enter", "show the details of the selection")                                \
    X(BACK, "back", "close, drop the filter, range or tracks, or else go back")           \
    X(FOLD, "fold", "collapse or expand")                                                 \
    X(FOLD_ALL, "fold-all", "collapse or expand everything")                              \
    X(SEARCH, "search", "search")                                                         \
    X(NEXT_MATCH, "next-match", "go to the next match")                                   \
    X(PREVIOUS_MATCH, "previous-match", "go to the previous match")                       \
    X(FILTER, "filter", "show only what matches")                                         \
    X(SORT, "sort", "sort by the next metric")                                            \
    X(REVERSE, "reverse", "reverse the order")                                            \
    X(GROUP, "group", "regroup; in the timeline, show the next memory space")             \
    X(LAYOUT, "layout", "change the timeline's axis, or the dataflow's layout")           \
    X(PIN, "pin", "keep the track at the top, or stop doing so")                          \
    X(HIDE, "hide", "hide the track; `back` shows all again")                             \
    X(SHOW_ALL, "show-all", "show or hide stack memory and the runtime's memory")         \
    X(HOTTEST, "hottest", "follow the hottest path of the profile")                       \
    X(ONLY_TRACK, "only-track", "show only the selected track, or all again")             \
    X(SOURCE, "source", "show or hide the source of the selection")                       \
    X(SOURCE_UP, "source-up", "scroll the source up")                                     \
    X(SOURCE_DOWN, "source-down", "scroll the source down")                               \
    X(EDIT, "edit", "open $EDITOR at the selection's line")                               \
    X(SET_MARK, "set-mark", "mark this view with the next letter typed")                  \
    X(GO_TO_MARK, "go-to-mark", "go to the mark of the next letter typed")                \
    X(PREVIOUS_VIEW, "previous-view", "go back to the view before the last jump")         \
    X(SPLIT, "split", "show two panes at once, or one again")                             \
    X(OTHER_HALF, "other-half", "move to the other pane of a split")                      \
    X(COMMAND, "command", "type a command; Tab completes it")                             \
    X(MOUSE, "mouse", "turn mouse capture off or on")                                     \
    X(TIMELINE, "timeline", "show the timeline pane")                                     \
    X(DATAFLOW, "dataflow", "show the dataflow pane")                                     \
    X(ACCESS, "access", "show the access pane")                                           \
    X(FINDINGS, "findings", "show the findings pane")                                     \
    X(PROFILE, "profile", "show the profile pane")                                        \
    X(MESSAGES, "messages", "show the messages pane, which needs MPI under `record`")     \
    X(DIFF, "diff", "show the diff pane, which needs two traces")                         \
    X(BUFFERS, "buffers", "show the buffers pane, which needs an allocation-only trace")  \
    X(MEMORY, "memory", "show the memory pane, which needs RSS or several spaces")        \
    X(STACKS, "stacks", "show the cycle stacks pane, which needs times or cycles")        \
    X(IO, "io", "show the I/O pane, which needs the files of `catscope record`")          \
    X(NOW, "now", "show the now pane, which needs a job that runs or was killed")         \
    X(STEPS, "steps", "show the steps of the main loop")                                  \
    X(GPU, "gpu", "show the GPU pane, which needs kernels")                               \
    X(PATH, "path", "show the critical path of a step")                                   \
    X(CALLS, "calls", "show each call of the selected scope")                             \
    X(QUERY, "query", "show the result of the last SQL")                                  \
    X(SCALE, "scale", "show the scale pane, which needs `catscope scale`")                \
    X(CLUSTER, "cluster", "show the cluster pane, which needs `catscope cluster`")        \
    X(NEXT_PANE, "next-pane", "show the next pane")                                       \
    X(PREVIOUS_PANE, "previous-pane", "show the previous pane")                           \
    X(SUMMARY, "summary", "show the summary, with repairs and warnings")                  \
    X(HELP, "help", "show this help")                                                     \
    X(REDRAW, "redraw", "redraw the screen")                                              \
    X(CLOSE, "close", "close what is open, then quit")                                    \
    X(QUIT, "quit", "quit at once")

#define AS_ENUMERATOR(id, name, help) ACTION_##id,
enum action {
    ACTION_NONE,
    ACTIONS(AS_ENUMERATOR) ACTION_COUNT
};
#undef AS_ENUMERATOR

/* The actions that show a pane stand together, so every pane is counted here. */
enum {
    PANE_ACTION_COUNT = ACTION_NEXT_PANE - ACTION_TIMELINE
};

const char *action_name(enum action action);
const char *action_help(enum action action);

/* ACTION_COUNT if there is no such action. "none" is ACTION_NONE. */
enum action action_named(struct slice name);

#endif
