package gatherers

import (
	"errors"
	"strings"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
)

func init() { transforms.RegisterGatherer("email-domain-count", EmailDomainCount{}) }

// EmailDomainCount emits the domain of each info:email, and 1. It counts the
// addresses that are null or have no "@" as INVALID_EMAIL.
type EmailDomainCount struct{}

// DataRequest implements [transforms.Gatherer].
func (EmailDomainCount) DataRequest() kiji.DataRequest { return kiji.Request("info:email") }

// Gather implements [transforms.Gatherer].
func (EmailDomainCount) Gather(row kiji.Row, out *transforms.Context[string, int32]) error {
	email, err := row.Cell("info", "email").Text()
	if err != nil && !errors.Is(err, kiji.ErrNull) {
		return err
	}
	if _, domain, ok := strings.Cut(email, "@"); ok {
		out.Emit(domain, 1)
	} else {
		out.Count("INVALID_EMAIL")
	}
	return nil
}
