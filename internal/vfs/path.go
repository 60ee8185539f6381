package vfs

import (
	"path"
	"path/filepath"
	"strings"
)

// Base returns the last element of a path or URL.
func Base(name string) string { return path.Base(filepath.ToSlash(name)) }

// Join appends a relative path to a folder. Unlike path.Join it keeps the
// double slash of a URL.
func Join(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Dir returns the folder that holds a path, with its final slash, or "" for the
// working folder.
func Dir(name string) string {
	dir, _ := path.Split(filepath.ToSlash(name))
	return dir
}

func scheme(path string) string {
	if scheme, _, ok := strings.Cut(path, "://"); ok && !strings.ContainsAny(scheme, `/\`) {
		return scheme
	}
	return "file"
}

// canonical returns one spelling for all the paths of a file.
func canonical(path string) string {
	if scheme(path) == "file" {
		return canonicalLocal(path)
	}
	return strings.TrimRight(path, "/")
}

// A Locator finds the canonical paths of many files, and resolves each folder once.
type Locator map[string]string

// Locate returns the Location of a file that Stat or List described.
func (l Locator) Locate(file File) string {
	if file.Location != "" || scheme(file.Path) != "file" {
		return file.location()
	}
	dir := Dir(file.Path)
	resolved, ok := l[dir]
	if !ok {
		resolved = canonical(dir)
		l[dir] = resolved
	}
	return Join(resolved, Base(file.Path))
}
