package layout

import (
	"regexp"
	"strconv"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
)

const newestVersion = 5 // layout-1.5

var (
	validName    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	validAlias   = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	validVersion = regexp.MustCompile(`^(?:kiji-1\.0(?:\.0)?|layout-1(?:\.([0-5])(?:\.\d+)?)?)$`)
)

// ValidName reports whether name can name a table, a family or a column.
func ValidName(name string) bool { return validName.MatchString(name) }

// checker validates a descriptor and keeps the first fault.
type checker struct {
	version int // the N of layout-1.N
	err     error
}

func (c *checker) require(ok bool, at descriptor.Place, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = at.Errorf(format, args...)
	}
}

func (c *checker) needs(version int, used bool, at descriptor.Place) {
	c.require(!used || c.version >= version, at, `this needs version "layout-1.%d" or later`, version)
}

func (c *checker) name(name string, at descriptor.Place) {
	c.require(ValidName(name), at.Field("name"), "%q is not a name: use letters, digits and _, and no digit first", name)
}

func (d *Desc) validate() error {
	var c checker
	root := d.source.Root()
	version := validVersion.FindStringSubmatch(d.Version)
	if version == nil {
		return root.Field("version").Errorf(`%q is not one of "layout-1.0" to "layout-1.%d"`, d.Version, newestVersion)
	}
	c.version, _ = strconv.Atoi(version[1]) // no digit means 0
	c.name(d.Name, root)
	c.needs(1, d.Keys.Encoding == entity.Formatted, root.Field("keys_format"))
	c.keys(&d.Keys, root.Field("keys_format"))
	c.needs(5, d.Translator != Short, root.Field("column_name_translator"))
	c.size(d.MaxFileSize != nil, d.MaxFileSize == nil || *d.MaxFileSize > 0, root.Field("max_filesize"))
	c.size(d.MemstoreFlushSize != nil, d.MemstoreFlushSize == nil || *d.MemstoreFlushSize > 0, root.Field("memstore_flushsize"))
	groups, families := map[string]bool{}, map[string]bool{}
	for i, g := range d.Groups {
		at := root.Item("locality_groups", i)
		if c.element(&g.Element, groups, at); g.Delete {
			continue
		}
		c.require(g.MaxVersions > 0, at.Field("max_versions"), "must be 1 or more")
		c.require(g.TTLSeconds > 0, at.Field("ttl_seconds"), "must be 1 or more; %d means for ever", Forever)
		c.size(g.BlockSize != nil, g.BlockSize == nil || *g.BlockSize > 0, at.Field("block_size"))
		c.needs(2, g.BloomType != "", at.Field("bloom_type"))
		for j, f := range g.Families {
			at := at.Item("families", j)
			if c.element(&f.Element, families, at); f.Delete {
				continue
			}
			if d.Translator == HBaseNative {
				c.require(f.MapSchema == nil, at.Field("map_schema"), "HBASE_NATIVE tables cannot have map families")
				c.require(f.Name == g.Name, at.Field("name"), "in an HBASE_NATIVE table a family has the name of its locality group, %s", g.Name)
			}
			c.family(&f, at)
		}
	}
	return c.err
}

func (c *checker) size(set, positive bool, at descriptor.Place) {
	c.needs(2, set, at)
	c.require(positive, at, "must be 1 or more")
}

// element checks names, and claims them among those that are taken.
func (c *checker) element(e *Element, taken map[string]bool, at descriptor.Place) {
	c.name(e.Name, at)
	c.require(e.ID >= 0, at.Field("id"), "must not be negative")
	if e.Delete {
		return
	}
	c.require(!taken[e.Name], at.Field("name"), "%q is already in use", e.Name)
	taken[e.Name] = true
	for i, alias := range e.Aliases {
		c.require(validAlias.MatchString(alias), at.Item("aliases", i), "%q is not an alias: use letters, digits, _ and -", alias)
		c.require(!taken[alias], at.Item("aliases", i), "%q is already in use", alias)
		taken[alias] = true
	}
}

func (c *checker) family(f *FamilyDesc, at descriptor.Place) {
	if f.MapSchema != nil {
		c.require(len(f.Columns) == 0, at.Field("columns"), "a family has either columns or a map_schema, not both")
		c.cell(f.MapSchema, at.Field("map_schema"))
	}
	columns := map[string]bool{}
	for i, column := range f.Columns {
		at := at.Item("columns", i)
		c.element(&column.Element, columns, at)
		c.cell(&column.Schema, at.Field("column_schema"))
	}
}

func (c *checker) cell(s *CellSchema, at descriptor.Place) {
	c.needs(3, s.Type == Avro || s.Type == RawBytes, at.Field("type"))
	c.needs(4, s.Type == Protobuf, at.Field("type"))
	c.require(s.Type != Counter || s.Storage == Final, at.Field("storage"), `a COUNTER needs storage "FINAL"`)
	c.require(s.Storage != Final || s.Type == Inline || s.Type == Counter, at.Field("storage"), "only INLINE and COUNTER cells can be FINAL")
	c.require(s.Value != "" || s.Type != Inline && s.Type != Class, at.Field("value"), "%s cells need a value", s.Type)
	if s.Type == Inline {
		_, err := avro.Parse(s.Value)
		c.require(err == nil, at.Field("value"), "%v", err)
	}
	if s.DefaultReader != nil {
		c.ref(*s.DefaultReader, at.Field("default_reader"))
	}
	for i, list := range [][]SchemaRef{s.Readers, s.Writers, s.Written} {
		for j, ref := range list {
			c.ref(ref, at.Item([]string{"readers", "writers", "written"}[i], j))
		}
	}
}

func (c *checker) ref(ref SchemaRef, at descriptor.Place) {
	c.require((ref.UID == nil) != (ref.JSON == ""), at, "give either uid or json")
	if ref.JSON != "" {
		_, err := avro.Parse(ref.JSON)
		c.require(err == nil, at.Field("json"), "%v", err)
	}
}

func (c *checker) keys(f *entity.Format, at descriptor.Place) {
	const md5Size = 16
	switch {
	case f.Encoding == entity.Formatted && f.RowKeyFormat2 == nil:
		c.require(false, at.Field("components"), "FORMATTED keys need components")
	case f.RowKeyFormat != nil:
		c.require(f.HashSize >= 0 && f.HashSize <= md5Size, at.Field("hash_size"), "must be from 0 to %d", md5Size)
	case f.RowKeyFormat2 == nil:
		c.require(false, at, "the field is missing")
	case f.Encoding != entity.Formatted:
		c.needs(1, true, at)
		c.require(f.Encoding == entity.Raw, at.Field("encoding"), "keys with a salt or components are RAW or FORMATTED")
	case f.Salt == nil:
		c.require(false, at.Field("salt"), "FORMATTED keys need a salt; leave the field out for one of 2 bytes")
	default:
		n := len(f.Components)
		c.require(n > 0, at.Field("components"), "FORMATTED keys need components")
		c.require(f.Salt.HashSize >= 1 && f.Salt.HashSize <= md5Size, at.Field("salt").Field("hash_size"), "must be from 1 to %d", md5Size)
		c.require(f.RangeScanStart >= 1 && f.RangeScanStart <= n, at.Field("range_scan_start_index"), "must be from 1 to %d, the number of components", n)
		c.require(f.NullableStart >= 1 && f.NullableStart <= n, at.Field("nullable_start_index"), "must be from 1 to %d, the number of components", n)
		c.require(!f.Salt.SuppressKey || f.RangeScanStart == n, at.Field("range_scan_start_index"), "must be %d when key materialization is suppressed", n)
		names := map[string]bool{}
		for i, component := range f.Components {
			c.element(&Element{Name: component.Name}, names, at.Item("components", i))
		}
	}
}
