package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/vfs"
)

// maxDepth bounds the walk of a folder, which links can make endless.
const maxDepth = 32

// Match returns the files that the patterns name, in the patterns' order and
// then by name. A file that several patterns name is returned once.
//
// A pattern is a file, a folder, or a glob with *, ?, [a-z], {a,b} and **.
// Folders are read at any depth. As in Hadoop, folders and wildcards pass over
// names that begin with "_" or ".". It is an error if a pattern matches nothing,
// or matches the output of a job that did not finish.
func Match(ctx context.Context, patterns ...string) ([]File, error) {
	if len(patterns) == 0 {
		return nil, errors.New("no input files were given")
	}
	var matched []File
	seen, folders := map[string]bool{}, vfs.Locator{}
	for _, pattern := range patterns {
		found, err := matchPattern(ctx, pattern)
		if err != nil {
			return nil, err
		}
		matched = slices.Grow(matched, len(found))
		for _, file := range found {
			if file.Location = folders.Locate(file); !seen[file.Location] {
				seen[file.Location] = true
				matched = append(matched, file)
			}
		}
	}
	return matched, nil
}

func matchPattern(ctx context.Context, pattern string) ([]File, error) {
	system, err := vfs.Of(pattern)
	if err != nil {
		return nil, err
	}
	if pattern == "" {
		return nil, errors.New("an input path is empty")
	}
	m := matcher{system: system}
	wildcard := strings.IndexAny(pattern, "*?[{")
	entry, err := system.Stat(ctx, pattern)
	switch {
	case err == nil:
		err = m.add(ctx, entry, 0)
	case wildcard >= 0:
		dir := vfs.Dir(pattern[:wildcard])
		err = m.glob(ctx, dir, strings.Split(strings.TrimSuffix(pattern[len(dir):], "/"), "/"), 0)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", pattern, fs.ErrNotExist)
	}
	if err == nil && len(m.found) == 0 {
		err = noMatch(pattern)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(m.found, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	found := slices.Compact(m.found)
	return found, staging.MarkDatasets(ctx, system, found)
}

// noMatch is the error for a glob or a folder without files. It is an fs.ErrNotExist.
type noMatch string

func (pattern noMatch) Error() string { return string(pattern) + ": no file matches" }
func (noMatch) Unwrap() error         { return fs.ErrNotExist }

type matcher struct {
	system vfs.FileSystem
	found  []File
}

func hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

func (m *matcher) list(ctx context.Context, dir string, depth int) ([]vfs.Entry, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%s: folders are nested more than %d deep", dir, maxDepth)
	}
	return m.system.List(ctx, dir)
}

// add includes a file, or everything in a folder.
func (m *matcher) add(ctx context.Context, entry vfs.Entry, depth int) error {
	if entry.Version == vfs.Special {
		return fmt.Errorf("%s is a pipe, a device or a broken link; an input must be a file", entry.Path)
	}
	if !entry.IsDir {
		m.found = append(m.found, entry.File)
		return nil
	}
	children, err := m.list(ctx, entry.Path, depth)
	if err != nil {
		return err
	}
	if err := staging.CheckFinished(entry.Path, children); err != nil {
		return err
	}
	m.found = slices.Grow(m.found, len(children))
	for _, child := range children {
		if !hidden(vfs.Base(child.Path)) {
			if err := m.add(ctx, child, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// glob includes what lies below dir and matches the pattern's remaining segments.
func (m *matcher) glob(ctx context.Context, dir string, segments []string, depth int) error {
	segment, rest := segments[0], segments[1:]
	if !doublestar.ValidatePattern(segment) {
		return fmt.Errorf("%s: no such file, and not a valid glob", vfs.Join(dir, strings.Join(segments, "/")))
	}
	children, err := m.list(ctx, dir, depth)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && segment == "**" && len(rest) > 0 {
		err = m.glob(ctx, dir, rest, depth)
		rest = segments
	}
	for _, child := range children {
		name := vfs.Base(child.Path)
		switch {
		case err != nil:
			return err
		case hidden(name) && !hidden(segment) || !doublestar.MatchUnvalidated(segment, name):
		case len(rest) == 0:
			err = m.add(ctx, child, depth+1)
		case child.IsDir:
			err = m.glob(ctx, child.Path, rest, depth+1)
		}
	}
	return err
}
