package kiji

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/kiji/layout"
)

// URI names an instance, a table or some columns:
//
//	kiji://CLUSTER/instance/table/family:qualifier,family
//
// The cluster is ZooKeeper's address, or ".env". It is kept so that existing
// URIs work, but it selects nothing: the store's URL says where the data is.
type URI struct {
	Scheme   string
	Hosts    []string // sorted; empty for ".env"
	Port     int
	Instance string
	Table    string
	Columns  []string // sorted
}

const (
	defaultPort = 2181
	unset       = ".unset"
)

var (
	validInstance = regexp.MustCompile(`^[A-Za-z0-9_]+$`)
	// One host or a list in parentheses may have a port; a bare list may not.
	validCluster = regexp.MustCompile(`^(?:([^(),:@]+)(?::(\d+))?|\(([^():@]+)\)(?::(\d+))?|([^():@]+))$`)
)

// ParseURI parses a URI. Text without a scheme is relative to kiji://.env/.
func ParseURI(text string) (URI, error) {
	u, err := parseURI(text)
	if err != nil {
		return URI{}, fmt.Errorf("%q is not a Kiji URI such as kiji://.env/default/users: %w", text, err)
	}
	return u, nil
}

func parseURI(text string) (u URI, err error) {
	scheme, rest, absolute := strings.Cut(text, "://")
	if !absolute {
		scheme, rest = "kiji", ".env/"+text
	}
	if u.Scheme = strings.ToLower(scheme); u.Scheme != "kiji" && u.Scheme != "kiji-hbase" {
		return u, errors.New("the scheme is not kiji")
	}
	cluster, path, _ := strings.Cut(rest, "/")
	m := validCluster.FindStringSubmatch(cluster)
	if m == nil {
		return u, errors.New("the cluster is not .env, host, host:port, h1,h2 or (h1,h2):port")
	}
	if hosts := m[1] + m[3] + m[5]; hosts != ".env" {
		u.Hosts = slices.Sorted(strings.SplitSeq(hosts, ","))
	}
	if u.Port, err = strconv.Atoi(cmp.Or(m[2]+m[4], strconv.Itoa(defaultPort))); err != nil {
		return u, errors.New("the port is too large")
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(segments) > 3 {
		return u, errors.New("it has more parts than an instance, a table and columns")
	}
	for i, segment := range segments {
		if segment == unset {
			continue
		}
		for part := range strings.SplitSeq(segment, ",") {
			if part, err = url.PathUnescape(part); err != nil {
				return u, err
			}
			switch {
			case i == 0 && u.Instance == "" && validInstance.MatchString(part):
				u.Instance = part
			case i == 1 && u.Table == "" && layout.ValidName(part):
				u.Table = part
			case i == 2 && layout.ValidName(strings.SplitN(part, ":", 2)[0]):
				u.Columns = append(u.Columns, joinName(splitName(part)))
			default:
				return u, fmt.Errorf("%q cannot name %s", segment, []string{"an instance", "a table", "columns"}[i])
			}
		}
	}
	slices.Sort(u.Columns)
	return u, nil
}

// String returns the URI as Kiji prints it, except that ".env" stays.
func (u URI) String() string {
	cluster := strings.Join(u.Hosts, ",")
	if len(u.Hosts) > 1 {
		cluster = "(" + cluster + ")"
	}
	if cluster += ":" + strconv.Itoa(u.Port); len(u.Hosts) == 0 {
		cluster = ".env"
	}
	columns := make([]string, len(u.Columns))
	for i, column := range u.Columns {
		columns[i] = url.PathEscape(column)
	}
	segments := []string{u.Instance, u.Table, strings.Join(columns, ",")}
	for len(segments) > 0 && segments[len(segments)-1] == "" {
		segments = segments[:len(segments)-1]
	}
	text := cmp.Or(u.Scheme, "kiji") + "://" + cluster + "/"
	for _, segment := range segments {
		text += cmp.Or(segment, unset) + "/"
	}
	return text
}

// splitName cuts "family:qualifier". An empty qualifier means the whole family.
func splitName(column string) (family, qualifier string) {
	family, qualifier, _ = strings.Cut(column, ":")
	return family, qualifier
}

func joinName(family, qualifier string) string {
	if qualifier == "" {
		return family
	}
	return family + ":" + qualifier
}
