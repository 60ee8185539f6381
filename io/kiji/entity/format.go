// Package entity converts between the ids of Kiji rows and their stored keys.
//
// A table's [Format] decides the bytes:
//
//	RAW          the bytes
//	HASH         MD5(bytes)
//	HASH_PREFIX  MD5(bytes)[:hash_size] | bytes
//	FORMATTED    salt | component | component ...
//
// In a FORMATTED key a STRING is its UTF-8 and a zero byte. An INTEGER is 4
// bytes and a LONG 8, big-endian with the top bit flipped, so that keys sort as
// numbers do. Nulls come last and add nothing. The salt is the start of the MD5
// of the leading components, joined without their zero bytes.
package entity

import (
	"crypto/md5"
	"encoding/json"
)

// Encoding is the way in which an id becomes a key.
type Encoding string

// The encodings.
const (
	Raw        Encoding = "RAW"
	Hash       Encoding = "HASH"
	HashPrefix Encoding = "HASH_PREFIX"
	Formatted  Encoding = "FORMATTED"
)

// Type is the type of a component of a FORMATTED key.
type Type string

// The component types.
const (
	String  Type = "STRING"
	Integer Type = "INTEGER"
	Long    Type = "LONG"
)

// Format is the keys_format of a layout. Its methods assume a format that
// package layout has validated.
type Format struct {
	Encoding Encoding `json:"encoding"`
	// Exactly one of these is set, as in the descriptor's union.
	*RowKeyFormat
	*RowKeyFormat2
}

// RowKeyFormat holds the settings of Kiji's first generation of keys.
type RowKeyFormat struct {
	HashType *string `json:"hash_type"`
	HashSize int     `json:"hash_size"`
}

// RowKeyFormat2 holds the settings of Kiji's second generation of keys.
type RowKeyFormat2 struct {
	Salt *Salt `json:"salt"`
	// RangeScanStart is the number of components that the salt covers.
	RangeScanStart int `json:"range_scan_start_index"`
	// NullableStart is the number of components that may not be null.
	NullableStart int         `json:"nullable_start_index"`
	Components    []Component `json:"components"`
}

// Salt is the hash that leads a FORMATTED key.
type Salt struct {
	HashType string `json:"hash_type"`
	HashSize int    `json:"hash_size"`
	// SuppressKey keeps only the salt, so that components cannot be read back.
	SuppressKey bool `json:"suppress_key_materialization"`
}

// Component is one named part of a FORMATTED key.
type Component struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Reversible reports whether an id's components can be read from its key.
func (f *Format) Reversible() bool {
	return f.Encoding != Hash && (f.Encoding != Formatted || !f.Salt.SuppressKey)
}

// String returns f as JSON.
func (f *Format) String() string {
	text, _ := json.Marshal(f) // plain fields cannot fail
	return string(text)
}

// HashLen returns the number of hash bytes that lead a key.
func (f *Format) HashLen() int {
	switch f.Encoding {
	case Hash:
		return md5.Size // Kiji ignores hash_size here
	case HashPrefix:
		return f.HashSize
	case Formatted:
		return f.Salt.HashSize
	default:
		return 0
	}
}
