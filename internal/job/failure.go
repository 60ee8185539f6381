package job

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// Runners wrap a DoFn's error in their own text, and most keep only the text.
// These marks let Cause find the message again.
const (
	causeStart = "sheaf failed: <<<"
	causeEnd   = ">>> (end of cause)"
)

type failure struct{ cause error }

func (f *failure) Error() string { return causeStart + f.cause.Error() + causeEnd }
func (f *failure) Unwrap() error { return f.cause }

// Fail marks err as the message that the user is to see, without the runner's
// wrapping. Every error that a DoFn returns goes through it. Fail(ctx, nil) is nil.
func Fail(ctx context.Context, err error) error {
	if err == nil || strings.Contains(err.Error(), causeStart) {
		return err
	}
	f := &failure{err}
	if r := runOf(ctx); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, f)
	}
	return f
}

// Cause returns the error that was given to Fail, from a runner's error. If the
// DoFn ran in this process it is the same value, so errors.Is and errors.As work.
// An error that did not come through Fail loses only its stack traces.
func (r *Run) Cause(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := err.Error()
	for _, f := range r.failures {
		if strings.Contains(text, f.Error()) {
			return f.cause
		}
	}
	if _, rest, ok := strings.Cut(text, causeStart); ok {
		cause, _, _ := strings.Cut(rest, causeEnd)
		return errors.New(cause)
	}
	if len(r.failures) > 0 {
		return r.failures[0].cause
	}
	if head, _, ok := strings.Cut(text, "goroutine "); ok && strings.Contains(head, "panic") {
		return errors.New(strings.TrimSpace(head))
	}
	return err
}

// Catch calls f and turns a panic into an error that says where it happened.
// f must not emit: Beam passes a later DoFn's error up as a panic.
func Catch(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic%s: %v", panicSite(), r)
		}
	}()
	return f()
}

// panicSite names the innermost frame of a panic outside the Go runtime.
func panicSite() string {
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf(" at %s:%d", frame.File, frame.Line)
		}
		if !more {
			return ""
		}
	}
}
