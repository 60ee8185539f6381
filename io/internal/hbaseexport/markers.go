package hbaseexport

// Markers is the delete markers of one row. The zero Markers hides nothing.
type Markers struct {
	exactly map[version]bool
	through map[scope]int64
}

// scope is a column or, with whole, a family.
type scope struct {
	family, qualifier string
	whole             bool
}

type version struct {
	scope
	timestamp int64
}

// Add takes note of c if it is a delete marker, and reports whether it is.
func (m *Markers) Add(c *Cell) bool {
	if c.Kind == Put {
		return false
	}
	if m.exactly == nil {
		m.exactly, m.through = map[version]bool{}, map[scope]int64{}
	}
	s := scope{family: string(c.Family), qualifier: string(c.Qualifier)}
	if c.Kind == DeleteFamily || c.Kind == DeleteFamilyVersion {
		s.qualifier, s.whole = "", true
	}
	if c.Kind == DeleteVersion || c.Kind == DeleteFamilyVersion {
		m.exactly[version{s, c.Timestamp}] = true
	} else if latest, ok := m.through[s]; !ok || c.Timestamp > latest {
		m.through[s] = c.Timestamp
	}
	return true
}

// Hides reports whether a marker hides the row's cell at this place. As in
// HBase, it does not matter which of the two was written first.
func (m *Markers) Hides(family, qualifier []byte, timestamp int64) bool {
	if m.exactly == nil {
		return false
	}
	for _, s := range [...]scope{{family: string(family), whole: true}, {family: string(family), qualifier: string(qualifier)}} {
		if latest, ok := m.through[s]; ok && timestamp <= latest || m.exactly[version{s, timestamp}] {
			return true
		}
	}
	return false
}
