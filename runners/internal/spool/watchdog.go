package spool

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// A watchdog is a child process that fails a worker's bundles if the worker dies
// before their output has arrived. Java has taken such a bundle for a success, and
// would wait for the rest of its output for ever.
type watchdog struct {
	cmd  *exec.Cmd
	news io.Writer // lines of a bundle's id, and 1 or -1
}

// watchVariable makes the program a watchdog. It holds the data service's address.
const watchVariable = "SHEAF_WATCH_DATA_SERVICE"

func init() {
	if target := os.Getenv(watchVariable); target != "" {
		failBundles(target, awaitDeath(os.Stdin))
		os.Exit(0)
	}
}

func startWatchdog(target string) (w watchdog, err error) {
	self, err := os.Executable()
	if err != nil {
		return w, err
	}
	w.cmd = exec.Command(self)
	w.cmd.Env = append(os.Environ(), watchVariable+"="+target)
	if w.news, err = w.cmd.StdinPipe(); err != nil {
		return w, err
	}
	return w, w.cmd.Start()
}

// watch covers one output of a bundle, until a while after sent is called: gRPC
// does not say when a message has arrived.
func (w watchdog) watch(bundle string) (sent func()) {
	fmt.Fprintln(w.news, bundle, 1)
	return func() { time.AfterFunc(time.Minute, func() { fmt.Fprintln(w.news, bundle, -1) }) }
}

func (w watchdog) stop() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// awaitDeath returns how many outputs of each bundle were being watched when news ended.
func awaitDeath(news io.Reader) map[string]int {
	watched := map[string]int{}
	for {
		var bundle string
		var change int
		if _, err := fmt.Fscanln(news, &bundle, &change); err != nil {
			return watched
		}
		if watched[bundle] += change; watched[bundle] == 0 {
			delete(watched, bundle)
		}
	}
}

// obituary is not the id of a transform, so Java fails the bundle and quotes it.
const obituary = "(the worker died before all its output was sent)"

// failBundles gives each bundle a stream of its own, since Java stops reading one
// that names a bundle which it has already closed.
func failBundles(target string, bundles map[string]int) {
	conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	var calls sync.WaitGroup
	for bundle := range bundles {
		calls.Go(func() {
			data, err := fnpb.NewBeamFnDataClient(conn).Data(ctx)
			if err == nil && data.Send(&fnpb.Elements{Data: []*fnpb.Elements_Data{{InstructionId: bundle, TransformId: obituary}}}) == nil {
				_, _ = data.Recv() // There is no answer, but leaving early would withdraw the message.
			}
		})
	}
	calls.Wait()
}
