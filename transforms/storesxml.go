package transforms

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// maxStoresXML is the size in bytes past which [ParseStores] refuses a file.
const maxStoresXML = 16 << 20

// ParseStores reads Kiji's XML bindings, for [GatherOptions.Stores]. Its errors
// begin with name and the line.
//
//	<stores>
//	  <store name="zips" class="TextFileKeyValueStore">
//	    <configuration>
//	      <property><name>paths</name><value>zips.tsv</value></property>
//	    </configuration>
//	  </store>
//	</stores>
func ParseStores(name string, r io.Reader) (map[string]StoreSource, error) {
	limited := &io.LimitedReader{R: r, N: maxStoresXML + 1}
	p := storesParser{Decoder: xml.NewDecoder(limited), stores: map[string]StoreSource{}}
	p.CharsetReader = func(charset string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(charset), "utf-16") {
			return r, nil // The declaration was readable, so the text has been converted.
		}
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	roots := 0
	err := p.children("stores", func(xml.StartElement) error {
		roots++
		return p.children("store", p.store)
	})
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%s: the file is larger than 16 MiB", name)
	case isSyntax:
		return nil, fmt.Errorf("%s:%d: %s", name, syntax.Line, syntax.Msg)
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s:%d: %w", name, p.line, err)
	case roots == 0:
		return nil, fmt.Errorf("%s: there is no <stores> element", name)
	}
	return p.stores, nil
}

type storesParser struct {
	*xml.Decoder
	stores map[string]StoreSource
	line   int // of the element that an error is about
}

// children calls read for each element within the current one. They must all
// have the given name.
func (p *storesParser) children(name string, read func(xml.StartElement) error) error {
	for {
		token, err := p.Token()
		p.line, _ = p.InputPos()
		switch token := token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			if token.Name.Local != name {
				return fmt.Errorf("found <%s> where <%s> belongs", token.Name.Local, name)
			}
			err = read(token)
		}
		if err != nil {
			return err
		}
	}
}

func (p *storesParser) store(start xml.StartElement) error {
	line, attributes, properties := p.line, map[string]string{}, map[string]string{}
	for _, attribute := range start.Attr {
		attributes[attribute.Name.Local] = strings.TrimSpace(attribute.Value)
	}
	name, class := attributes["name"], attributes["class"]
	if name == "" || class == "" {
		return errors.New("a <store> needs a name and a class")
	}
	if _, repeated := p.stores[name]; repeated {
		return fmt.Errorf("the store %q is bound twice", name)
	}
	err := p.children("configuration", func(xml.StartElement) error {
		return p.children("property", func(start xml.StartElement) error { return p.property(start, properties) })
	})
	if err != nil {
		return err
	}
	if p.stores[name], err = newSource(class, properties); err != nil {
		p.line = line
		return fmt.Errorf("store %s: %w", name, err)
	}
	return nil
}

func (p *storesParser) property(start xml.StartElement, properties map[string]string) error {
	var property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	if err := p.DecodeElement(&property, &start); err != nil {
		return err
	}
	name := strings.TrimSpace(property.Name)
	if name == "" || property.Value == "" {
		return errors.New("a <property> needs a <name> and a <value>")
	}
	if _, repeated := properties[name]; repeated {
		return fmt.Errorf("the property %s is given twice", name)
	}
	properties[name] = property.Value
	return nil
}

const kijiStorePackage = "org.kiji.mapreduce.kvstore.lib."

var storeClasses = []string{
	"TextFileKeyValueStore", "SeqFileKeyValueStore", "AvroRecordKeyValueStore", "AvroKVRecordKeyValueStore",
	"KijiTableKeyValueStore", "EmptyKeyValueStore",
}

// newSource returns the counterpart of one of Kiji's classes.
func newSource(class string, properties map[string]string) (StoreSource, error) {
	switch strings.TrimPrefix(class, kijiStorePackage) {
	case "TextFileKeyValueStore":
		var s TextStore
		err := setProperties(properties, map[string]any{"paths": &s.Paths, "delim": &s.Delimiter}, "paths")
		s.Delimiter = strings.ReplaceAll(s.Delimiter, `\t`, "\t")
		return s, err
	case "SeqFileKeyValueStore":
		var s SeqFileStore
		err := setProperties(properties, map[string]any{"paths": &s.Paths}, "paths")
		return s, err
	case "AvroRecordKeyValueStore":
		var s AvroRecordStore
		err := setProperties(properties, map[string]any{
			"paths": &s.Paths, "key.field": &s.KeyField, "avro.reader.schema": &s.ReaderSchema,
		}, "paths", "key.field")
		return s, err
	case "AvroKVRecordKeyValueStore":
		var s AvroKeyValueStore
		err := setProperties(properties, map[string]any{"paths": &s.Paths, "avro.reader.schema": &s.ReaderSchema}, "paths")
		return s, err
	case "KijiTableKeyValueStore":
		s := TableStore{MaxTime: math.MaxInt64}
		err := setProperties(properties, map[string]any{
			"table.uri": &s.Table, "column": &s.Column, "min.ts": &s.MinTime, "max.ts": &s.MaxTime,
			"cache.size": &s.CacheSize, "avro.reader.schema": &s.ReaderSchema,
		}, "table.uri", "column")
		if _, given := properties["cache.size"]; given {
			s.CacheSize = max(s.CacheSize, 1)
		}
		if err == nil && s.MaxTime <= s.MinTime {
			err = errors.New("max.ts must be greater than min.ts")
		}
		return s, err
	case "EmptyKeyValueStore":
		return EmptyStore(), setProperties(properties, nil)
	case "UnconfiguredKeyValueStore":
		return unconfigured{}, nil
	case "InMemoryMapKeyValueStore":
		return nil, errors.New("its entries are serialized Java objects; put them in a text file, or use transforms.MapStore")
	}
	return nil, errNoSuch("store class", class, storeClasses)
}

// setProperties parses each property into its target.
func setProperties(properties map[string]string, targets map[string]any, required ...string) error {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		text := properties[name]
		if name != "delim" {
			text = strings.TrimSpace(text)
		}
		if target, ok := targets[name]; ok {
			if err := datum.Parse(text, target); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		} else if name != "dcache" { // It only told Hadoop how to ship the files.
			return errNoSuch("property", name, slices.Sorted(maps.Keys(targets)))
		}
	}
	for _, name := range required {
		if properties[name] == "" {
			return fmt.Errorf("the property %s is required", name)
		}
	}
	return nil
}
