// Package isotime reads the dates and times that Rya accepts: XML Schema's, and
// the shortened, week and ordinal forms of ISO 8601.
package isotime

import "time"

// Parse reads text as
//
//	[+-]YYYY [ -MM [-DD] | -DDD | -Www [-D] ] [ T hh [:mm [:ss [.fff]]] ] [ Z | +hh [[:]mm] ]
//
// with a year of four to eight digits in the proleptic Gregorian calendar.
// Missing fields take their least value, and a missing offset means UTC.
// 24:00:00 is the end of its day. Digits past nanoseconds are cut.
func Parse(text []byte) (time.Time, bool) {
	s := scanner{text: text, ok: true}
	year, month, day := s.date()
	var clock time.Duration
	if s.take('T') {
		clock = s.clock()
	}
	clock -= s.offset()
	if !s.ok || len(s.text) > 0 {
		return time.Time{}, false
	}
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(clock), true
}

// Append appends t as Rya prints an xsd:dateTime: in UTC, with milliseconds.
func Append(dst []byte, t time.Time) []byte {
	t = t.UTC()
	dst = t.AppendFormat(dst, time.RFC3339) // the one layout that time formats quickly
	ms := t.Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

// A scanner consumes text. After a fault ok is false and its results mean nothing.
type scanner struct {
	text []byte
	ok   bool
}

func (s *scanner) take(c byte) bool {
	if len(s.text) == 0 || s.text[0] != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

// digits returns how many digits come next.
func (s *scanner) digits() int {
	n := 0
	for n < len(s.text) && s.text[n]-'0' <= 9 {
		n++
	}
	return n
}

// number takes width digits, whose value must lie in [lo, hi].
func (s *scanner) number(width, lo, hi int) int {
	if s.digits() < width {
		s.ok = false
		return lo
	}
	n := 0
	for _, c := range s.text[:width] {
		n = n*10 + int(c-'0')
	}
	s.text = s.text[width:]
	s.ok = s.ok && lo <= n && n <= hi
	return n
}

// dash takes a hyphen that separates date fields, and leaves one that starts an
// offset, as in the xsd:gYear 2001-05:00.
func (s *scanner) dash() bool {
	return (len(s.text) < 4 || s.text[3] != ':') && s.take('-')
}

// date returns fields for time.Date; the day may lie outside its month.
func (s *scanner) date() (year, month, day int) {
	negative := s.take('-')
	if !negative {
		s.take('+')
	}
	year = s.number(min(max(s.digits(), 4), 8), 0, 99_999_999)
	if negative {
		year = -year
	}
	switch {
	case !s.dash():
		return year, 1, 1
	case s.take('W'):
		return year, 1, s.weekDate(year)
	case s.digits() == 3:
		return year, 1, s.number(3, 1, 337+daysIn(year, 2))
	}
	month, day = s.number(2, 1, 12), 1
	if s.dash() {
		day = s.number(2, 1, daysIn(year, month))
	}
	return year, month, day
}

// weekDate returns the day of the year. Week 1 is the one that holds 4 January.
func (s *scanner) weekDate(year int) int {
	_, weeks := time.Date(year, 12, 28, 0, 0, 0, 0, time.UTC).ISOWeek()
	week, weekday := s.number(2, 1, weeks), 1
	if s.dash() {
		weekday = s.number(1, 1, 7)
	}
	sinceMonday := (int(time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC).Weekday()) + 6) % 7
	return 4 - sinceMonday + 7*(week-1) + weekday - 1
}

func daysIn(year, month int) int {
	switch {
	case month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	case month == 2:
		return 28
	case month == 4 || month == 6 || month == 9 || month == 11:
		return 30
	}
	return 31
}

func (s *scanner) clock() time.Duration {
	d := time.Duration(s.number(2, 0, 24)) * time.Hour
	if s.take(':') {
		d += time.Duration(s.number(2, 0, 59)) * time.Minute
		if s.take(':') {
			d += time.Duration(s.number(2, 0, 59))*time.Second + s.fraction()
		}
	}
	s.ok = s.ok && d <= 24*time.Hour
	return d
}

func (s *scanner) fraction() time.Duration {
	if !s.take('.') {
		return 0
	}
	n := s.digits()
	s.ok = s.ok && n > 0
	d, unit := time.Duration(0), time.Second
	for _, c := range s.text[:n] {
		unit /= 10
		d += unit * time.Duration(c-'0')
	}
	s.text = s.text[n:]
	return d
}

func (s *scanner) offset() time.Duration {
	sign := time.Duration(1)
	switch {
	case s.take('-'):
		sign = -1
	case !s.take('+'):
		s.take('Z')
		return 0
	}
	d := time.Duration(s.number(2, 0, 23)) * time.Hour
	if s.take(':') || len(s.text) > 0 {
		d += time.Duration(s.number(2, 0, 59)) * time.Minute
	}
	return sign * d
}
