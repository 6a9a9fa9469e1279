#ifndef COLLECT_X86_RUNTIME_SIGNALS_H
#define COLLECT_X86_RUNTIME_SIGNALS_H

/* Wraps present and future signal handlers, so that each logs to a stream of its own. */
void signals_wrap_handlers(void);

#endif
