package rya

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/syntax"
)

// A Config is what Rya's properties say, checked, as the options of this
// package's transforms.
type Config struct {
	// Store is the property sheaf.store, or else the variable SHEAF_STORE. Empty
	// means the default local store.
	Store string
	// Inputs are the paths in the property input, and Format is rdf.format.
	Inputs []string
	Format syntax.Format

	Read  ReadOptions
	Write WriteOptions

	// Notes name the properties that tune Hadoop or Accumulo, and were passed over.
	Notes []string
}

// ParseConfig takes Hadoop's generic options, -Dname=value and -conf FILE, from
// anywhere in a command line, and returns the other arguments.
//
// A -D wins over the files, and a later file over an earlier one. A property that
// has no meaning here, such as ac.zk, is an error that says what to use. So is an
// unknown -D; in a file, names that are not Rya's are passed over.
func ParseConfig(args []string) (config Config, rest []string, err error) {
	var paths, defines []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		list := &defines
		if arg == "-conf" || arg == "--conf" {
			list = &paths
		}
		switch {
		case arg == "--":
			rest, i = append(rest, args[i:]...), len(args)
		case arg == "-D" || list == &paths:
			if i++; i == len(args) {
				return Config{}, nil, fmt.Errorf("%s needs a value", arg)
			}
			*list = append(*list, args[i])
		case strings.HasPrefix(arg, "-D"):
			defines = append(defines, arg[len("-D"):])
		default:
			rest = append(rest, arg)
		}
	}
	config, err = LoadConfig(paths, defines)
	return config, rest, err
}

// LoadConfig is [ParseConfig] for a program that has parsed its own flags: paths are
// Hadoop's XML configuration files, and each of defines is name=value.
func LoadConfig(paths, defines []string) (Config, error) {
	properties := map[string]string{}
	for _, path := range paths {
		layer, err := readConfigFile(path)
		if err != nil {
			return Config{}, err
		}
		override(properties, layer)
	}
	layer := map[string]string{}
	for _, define := range defines {
		name, value, ok := strings.Cut(define, "=")
		if !ok {
			return Config{}, fmt.Errorf("-D%s is not of the form -Dname=value", define)
		}
		layer[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	override(properties, layer)
	var c configuring
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if err := c.set(name, properties[name]); err != nil {
			faults = append(faults, fmt.Errorf("property %s: %w", name, err))
		}
	}
	c.Store = cmp.Or(c.Store, os.Getenv("SHEAF_STORE"))
	c.finish()
	faults = append(faults, c.Read.Check(), c.Write.Check())
	if err := errors.Join(faults...); err != nil {
		return Config{}, err
	}
	return c.Config, nil
}

// override sets a layer's properties, in place of any earlier name for the same one.
func override(properties, layer map[string]string) {
	for name := range layer {
		maps.DeleteFunc(properties, func(old, _ string) bool { return usualName(old) == usualName(name) })
	}
	maps.Copy(properties, layer)
}

// readConfigFile returns those of a file's properties that concern Rya.
func readConfigFile(path string) (map[string]string, error) {
	matched, err := files.Match(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if len(matched) != 1 {
		return nil, fmt.Errorf("%s is not one file: give each with its own -conf", path)
	}
	f, err := files.OpenText(context.Background(), matched[0])
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var file struct {
		XMLName    xml.Name `xml:"configuration"`
		Properties []struct {
			Name           string `xml:"name"`
			Value          string `xml:"value"`
			NameAttribute  string `xml:"name,attr"`
			ValueAttribute string `xml:"value,attr"`
		} `xml:"property"`
		Includes []struct{} `xml:"include"`
	}
	decoder := xml.NewDecoder(f)
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(name)
		if err != nil || strings.HasPrefix(strings.ToLower(name), "utf") { // OpenText has dealt with UTF-16
			return r, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	switch err := decoder.Decode(&file); {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s is not Hadoop's XML: it has no <configuration>", path)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(file.Includes) > 0:
		return nil, fmt.Errorf("%s includes another file: give each with its own -conf", path)
	}
	properties := map[string]string{}
	for _, p := range file.Properties {
		if name := strings.TrimSpace(cmp.Or(p.Name, p.NameAttribute)); concernsRya(name) {
			properties[name] = strings.TrimSpace(cmp.Or(p.Value, p.ValueAttribute))
		}
	}
	return properties, nil
}
