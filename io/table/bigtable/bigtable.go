// Package bigtable keeps tables in Cloud Bigtable, for store URLs of the form
// bigtable://PROJECT/INSTANCE. Import it for its effect:
//
//	import _ "github.com/sheaf/sheaf/io/table/bigtable"
//
// It uses Application Default Credentials. Settings follow the instance, as in
// bigtable://PROJECT/INSTANCE?app_profile=batch&write_rate=20000:
//
//	app_profile  the app profile to use; by default, the instance's
//	timeout      how long to go on trying without progress; by default 40s
//	write_rate   the most rows that one process writes in a second; by default no limit
//	emulator     HOST:PORT of an emulator; by default $BIGTABLE_EMULATOR_HOST
package bigtable

import (
	"context"
	"errors"
	"fmt"
	"time"

	bt "cloud.google.com/go/bigtable"
	admin "cloud.google.com/go/bigtable/admin/apiv2"
	"github.com/googleapis/gax-go/v2"
	"golang.org/x/time/rate"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/sheaf/sheaf/io/table"
)

func init() { table.Register("bigtable", open) }

// maxMessage is the service's limit on one gRPC message.
const maxMessage = 256 << 20

// store implements table.Backend.
type store struct {
	config
	data    *bt.Client
	admin   *admin.BigtableTableAdminClient
	limiter *rate.Limiter // nil without a write rate
}

func open(ctx context.Context, url string) (table.Backend, error) {
	cfg, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", url, err)
	}
	s := &store{config: cfg}
	if cfg.writeRate > 0 {
		s.limiter = rate.NewLimiter(rate.Limit(cfg.writeRate), s.rowsPerRequest())
	}
	// Client metrics would need another permission, and print when they lack it.
	client := bt.ClientConfig{AppProfile: cfg.appProfile, MetricsProvider: bt.NoopMetricsProvider{}, DisableSession: true}
	opts, err := s.dial()
	if err == nil {
		s.data, err = bt.NewClientWithConfig(ctx, cfg.project, cfg.instance, client, opts...)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", url, err)
	}
	if opts, err = s.dial(); err == nil {
		s.admin, err = admin.NewBigtableTableAdminClient(ctx, opts...)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to %s: %w", url, err), s.data.Close())
	}
	return s, nil
}

// dial returns the options for one client, which owns the connection in them.
func (s *store) dial() ([]option.ClientOption, error) {
	if s.emulator == "" {
		return nil, nil
	}
	conn, err := grpc.NewClient("passthrough:///"+s.emulator,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage), grpc.MaxCallSendMsgSize(maxMessage)))
	return []option.ClientOption{option.WithGRPCConn(conn)}, err
}

func (s *store) Close() error { return errors.Join(s.data.Close(), s.admin.Close()) }

// call runs one operation under the timeout, which the client needs: it retries
// a dead endpoint for ever. It repeats an operation that was throttled, since
// that had no effect.
func (s *store) call(ctx context.Context, op func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var refusal error
	for pause := s.backoff(); ; {
		err := op(limited)
		if throttled(err) && gax.Sleep(limited, pause.Pause()) == nil {
			refusal = err
			continue
		}
		if refusal != nil && timedOut(err) {
			err = refusal // it is what used up the time
		}
		return s.explain(ctx, err)
	}
}

func timedOut(err error) bool {
	return status.Code(err) == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded)
}

func (s *store) backoff() *gax.Backoff {
	return &gax.Backoff{Initial: min(50*time.Millisecond, s.timeout/100), Max: s.timeout / 8, Multiplier: 2}
}

func throttled(err error) bool { return status.Code(err) == codes.ResourceExhausted }

// explain turns a client's error into one for the user.
func (s *store) explain(ctx context.Context, err error) error {
	st, isStatus := status.FromError(err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case timedOut(err):
		return fmt.Errorf("no answer from Bigtable within %v: check the network, or raise the URL's timeout", s.timeout)
	case !isStatus:
		return err
	}
	return serviceError{st}
}

// serviceError is a refusal by the service, without gRPC's preamble.
type serviceError struct{ status *status.Status }

func (e serviceError) Error() string {
	return fmt.Sprintf("%s (%v)", e.status.Message(), e.status.Code())
}

func (e serviceError) GRPCStatus() *status.Status { return e.status }

func (e serviceError) Is(kind error) bool {
	code := e.status.Code()
	return kind == table.ErrNotFound && code == codes.NotFound || kind == table.ErrExists && code == codes.AlreadyExists
}
