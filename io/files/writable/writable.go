// Package writable encodes, decodes, orders, hashes and prints Hadoop's
// Writables. It works on their serialized bytes, which are what SequenceFiles
// and MapFiles hold.
//
// Fixed-width numbers are big-endian.
//
//	Text                     vint length, UTF-8
//	BytesWritable            int32 length, bytes
//	Byte, Short, Int, Long   1, 2, 4, 8 bytes
//	VInt, VLong              vint (see AppendVLong)
//	Float, Double            IEEE 754 in 4, 8 bytes
//	Boolean                  00 or 01
//	Null                     nothing
//	ArrayWritable            int32 count, elements
//	MapWritable              class table, int32 count, (id key id value)...
package writable

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
)

// Class is the full name of a Java class, as a SequenceFile's header holds it.
type Class string

// The classes that need no registration.
const (
	Text      Class = "org.apache.hadoop.io.Text"
	Bytes     Class = "org.apache.hadoop.io.BytesWritable"
	Byte      Class = "org.apache.hadoop.io.ByteWritable"
	Short     Class = "org.apache.hadoop.io.ShortWritable"
	Int       Class = "org.apache.hadoop.io.IntWritable"
	Long      Class = "org.apache.hadoop.io.LongWritable"
	VInt      Class = "org.apache.hadoop.io.VIntWritable"
	VLong     Class = "org.apache.hadoop.io.VLongWritable"
	Float     Class = "org.apache.hadoop.io.FloatWritable"
	Double    Class = "org.apache.hadoop.io.DoubleWritable"
	Boolean   Class = "org.apache.hadoop.io.BooleanWritable"
	Null      Class = "org.apache.hadoop.io.NullWritable"
	MD5       Class = "org.apache.hadoop.io.MD5Hash"
	Map       Class = "org.apache.hadoop.io.MapWritable"
	SortedMap Class = "org.apache.hadoop.io.SortedMapWritable"

	// ImmutableBytes is HBase's row key, laid out like Bytes.
	ImmutableBytes Class = "org.apache.hadoop.hbase.io.ImmutableBytesWritable"
)

// SimpleName returns the class's name without its package.
func (c Class) SimpleName() string {
	return string(c[strings.LastIndexByte(string(c), '.')+1:])
}

// ErrMalformed is wrapped by every error about bytes that are not a value of
// their class.
var ErrMalformed = errors.New("malformed")

func malformed(c Class) error { return fmt.Errorf("%w %s", ErrMalformed, c.SimpleName()) }

// Type says how to handle the serialized values of one class. Its functions
// are safe for concurrent use and keep no reference to their arguments.
type Type struct {
	Class Class

	// AppendJSON appends the value as JSON. It is the only function that a
	// registered class must have.
	AppendJSON func(dst, value []byte) ([]byte, error)

	// AppendString appends the value as Java's toString prints it, which is
	// what TextOutputFormat writes. It defaults to AppendJSON.
	AppendString func(dst, value []byte) ([]byte, error)

	// Decode returns the value in Go; see Append for the types. It defaults
	// to a copy of the serialized bytes.
	Decode func(value []byte) (any, error)

	// Size returns the length of the value that b starts with. A class
	// without it cannot be part of a map or an array.
	Size func(b []byte) (int, error)

	// Compare is Hadoop's key order and Hash is Java's hashCode. They are nil
	// for a class that cannot be a sorted key, and take only values that
	// pass Check.
	Compare func(a, b []byte) int
	Hash    func(value []byte) int32
}

// Check returns an error unless value is exactly one value of the class.
func (t *Type) Check(value []byte) error {
	if t.Size == nil {
		_, err := t.AppendJSON(nil, value)
		return err
	}
	n, err := t.Size(value)
	if err == nil && n != len(value) {
		return malformed(t.Class)
	}
	return err
}

var types sync.Map // Class to *Type

// Register makes a class known to Lookup, and so to sorted outputs, maps and
// `sheaf cat`. Call it from an init function, so that workers do it too. It
// panics if the class is already registered or lacks AppendJSON.
func Register(t Type) {
	if t.Class == "" || t.AppendJSON == nil {
		panic("writable.Register: Class and AppendJSON are required")
	}
	if t.AppendString == nil {
		t.AppendString = t.AppendJSON
	}
	if t.Decode == nil {
		t.Decode = func(value []byte) (any, error) { return append([]byte{}, value...), t.Check(value) }
	}
	if _, taken := types.LoadOrStore(t.Class, &t); taken {
		panic(fmt.Sprintf("writable.Register: %s is registered twice", t.Class))
	}
}

// Lookup returns the Type of a built-in or registered class.
func Lookup(c Class) (*Type, error) {
	if t, ok := types.Load(c); ok {
		return t.(*Type), nil
	}
	return nil, fmt.Errorf("unknown Writable class %q: describe it with writable.Register", c)
}

// LookupKey is Lookup for a class that must have an order and a hash.
func LookupKey(c Class) (*Type, error) {
	t, err := Lookup(c)
	if err == nil && (t.Compare == nil || t.Hash == nil) {
		return nil, fmt.Errorf("%s has no key order, so it cannot be a sorted key", c.SimpleName())
	}
	return t, err
}

// Partition returns the one of n reducers to which Hadoop's HashPartitioner
// sends a key with this hash.
func Partition(hash int32, n int) int { return int(hash&math.MaxInt32) % n }

// HashBytes is the hash of a Text or a BytesWritable with this payload.
func HashBytes[S ~string | ~[]byte](payload S) int32 {
	h := int32(1)
	for i := range len(payload) {
		h = 31*h + int32(int8(payload[i]))
	}
	return h
}
