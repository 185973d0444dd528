// What signals do to the tool's own process. The library leaves its caller's signals alone.
#pragma once

#include "os/child.h"

// From now on a signal to stop calls interrupt_request(), and a write that would raise one fails.
void signals_catch(void);

// The signal that asked to stop, or 0.
int signals_stop_request(void);

// Whether a write met a pipe that nobody reads.
bool signals_pipe_broke(void);

// Drops all handlers and unblocks all signals. Ignored ones stay so.
void signals_reset(void);

// Ends the process by that signal, with no core file: a shell stops its own script only if its
// child really died of one. Returns if the signal is not one that kills.
void signals_die_of(int number);

// Holds back the signals that users send, for signals_forward().
void signals_hold(void);

// Passes a held signal on to the child, if one comes in time. False once the child has ended.
bool signals_forward(const struct child *child, int timeout_ms);

// During a hold: whether a signal to stop has come since the last call.
bool signals_take_stop(void);

// Ends a hold, if there is one. Signals that still wait are dropped: they were meant to stop
// something that is now over.
void signals_release(void);
