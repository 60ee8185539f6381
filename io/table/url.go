package table

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

type opener = func(ctx context.Context, url string) (Backend, error)

var openers sync.Map // scheme to opener

// Register makes a URL scheme available. Backends call it from init. open is
// given URLs that [Resolve] returned.
func Register(scheme string, open func(ctx context.Context, url string) (Backend, error)) {
	openers.Store(scheme, open)
}

// DefaultURL is the store that an empty URL stands for.
const DefaultURL = "local:.sheaf"

// builtin maps this module's schemes, which are also package names, to the
// form of their URLs.
var builtin = map[string]string{"local": "local:DIR", "bigtable": "bigtable://PROJECT/INSTANCE"}

// Resolve checks a store's URL without opening it, and returns the form that
// means the same store from any working directory.
func Resolve(url string) (string, error) {
	url, _, err := resolve(url)
	return url, err
}

func resolve(url string) (string, opener, error) {
	if url == "" {
		url = DefaultURL
	}
	scheme, rest, _ := strings.Cut(url, ":")
	scheme = strings.ToLower(scheme)
	open, ok := openers.Load(scheme)
	switch {
	case !ok && rest != "" && builtin[scheme] != "":
		return "", nil, fmt.Errorf("store %s needs its backend: import _ \"github.com/sheaf/sheaf/io/table/%s\"", url, scheme)
	case !ok || rest == "":
		return "", nil, fmt.Errorf("store %q is not of the form %s", url, strings.Join(slices.Sorted(maps.Values(builtin)), " or "))
	case scheme == "local":
		if rest == "~" || strings.HasPrefix(rest, "~/") { // a shell does not expand it after "local:"
			home, err := os.UserHomeDir()
			if err != nil {
				return "", nil, fmt.Errorf("store %s: %w", url, err)
			}
			rest = home + rest[1:]
		}
		dir, err := filepath.Abs(strings.TrimPrefix(rest, "//"))
		if err != nil {
			return "", nil, fmt.Errorf("store %s: %w", url, err)
		}
		rest = realPath(dir)
	}
	return scheme + ":" + rest, open.(opener), nil
}

// realPath follows the links in an absolute path that need not exist. A process
// must not open one local store under two names: its lock keeps out only others.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// IsLocal reports whether url names a store that only this machine can reach.
func IsLocal(url string) bool { return url == "" || strings.HasPrefix(strings.ToLower(url), "local:") }
