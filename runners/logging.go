package runners

import (
	"context"
	"log"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

var verbose atomic.Bool

// setLogging shows or hides Beam's logging.
func setLogging(on bool) {
	verbose.Store(on)
	level := beamlog.SevFatal
	if on {
		level = beamlog.SevInfo
	}
	beamlog.SetLogger(&beamlog.Standard{Level: level})
	filterSlog()
}

// filterSlog covers prism, which writes to the process's default slog logger.
var filterSlog = sync.OnceFunc(func() {
	// SetDefault also redirects package log, which would loop back here.
	writer, flags := log.Writer(), log.Flags()
	slog.SetDefault(slog.New(beamFilter{slog.Default().Handler()}))
	log.SetOutput(writer)
	log.SetFlags(flags)
})

// beamFilter drops the records that Beam wrote, and passes the program's own.
type beamFilter struct{ slog.Handler }

func (f beamFilter) Handle(ctx context.Context, record slog.Record) error {
	frame, _ := runtime.CallersFrames([]uintptr{record.PC}).Next()
	if !verbose.Load() && strings.HasPrefix(frame.Function, "github.com/apache/beam/") {
		return nil
	}
	return f.Handler.Handle(ctx, record)
}

func (f beamFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return beamFilter{f.Handler.WithAttrs(attrs)}
}

func (f beamFilter) WithGroup(name string) slog.Handler {
	return beamFilter{f.Handler.WithGroup(name)}
}
