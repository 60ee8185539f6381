package spool

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
)

// memoryLimit is how much data a queue holds before it turns to a file.
const memoryLimit = 8 << 20

// A queue passes any number of messages from one goroutine to another.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	entries []entry
	closed  bool
	end     error // what close was given

	// These count the bytes of the messages that have been put and not yet taken.
	inMemory, onDisk atomic.Int64
	file             *os.File
	tail             int64 // where the next data is written
}

// An entry is a message whose data, if it has sizes, is in the file at offset.
type entry struct {
	message *fnpb.Elements
	offset  int64
	sizes   []int
}

func newQueue() *queue {
	q := new(queue)
	q.changed.L = &q.mu
	return q
}

func dataSize(message *fnpb.Elements) (size int64) {
	for _, data := range message.Data {
		size += int64(len(data.Data))
	}
	return size
}

// put keeps the message, but copies its data, whose buffer Beam reuses.
func (q *queue) put(message *fnpb.Elements) error {
	e := entry{message: message}
	if size := dataSize(message); size == 0 || q.inMemory.Load()+size <= memoryLimit {
		q.inMemory.Add(size)
		for _, data := range message.Data {
			data.Data = bytes.Clone(data.Data)
		}
	} else if err := q.store(&e); err != nil {
		return fmt.Errorf("a worker cannot keep its data in a temporary file: %w", err)
	}
	for _, timers := range message.Timers {
		timers.Timers = bytes.Clone(timers.Timers)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.entries = append(q.entries, e)
	q.changed.Signal()
	return nil
}

func (q *queue) store(e *entry) (err error) {
	if q.file == nil {
		if q.file, err = os.CreateTemp("", "sheaf-spool-"); err != nil {
			return err
		}
		// Now even a killed worker leaves nothing. Windows refuses, so discard tries again.
		_ = os.Remove(q.file.Name())
	}
	if q.onDisk.Load() == 0 {
		q.tail = 0
	}
	e.offset = q.tail
	for _, data := range e.message.Data {
		n, err := q.file.WriteAt(data.Data, q.tail)
		if err != nil {
			return err
		}
		q.onDisk.Add(int64(n))
		q.tail, e.sizes, data.Data = q.tail+int64(n), append(e.sizes, n), nil
	}
	return nil
}

// take waits for the next message. It is nil once the queue is closed and empty.
func (q *queue) take() (*fnpb.Elements, error) {
	e, ok := q.next()
	if !ok {
		return nil, nil
	}
	q.inMemory.Add(-dataSize(e.message))
	for i, size := range e.sizes {
		data := make([]byte, size)
		if _, err := q.file.ReadAt(data, e.offset); err != nil {
			return nil, fmt.Errorf("a worker cannot read its temporary file: %w", err)
		}
		q.onDisk.Add(-int64(size))
		e.message.Data[i].Data, e.offset = data, e.offset+int64(size)
	}
	return e.message, nil
}

func (q *queue) next() (e entry, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.entries) == 0 {
		if q.closed {
			return entry{}, false
		}
		q.changed.Wait()
	}
	e, q.entries[0], q.entries = q.entries[0], entry{}, q.entries[1:]
	return e, true
}

// close says that no more will be put, and why.
func (q *queue) close(end error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed, q.end = true, end
	q.changed.Signal()
}

// discard frees the file of a closed queue.
func (q *queue) discard() {
	if q.file != nil {
		_ = q.file.Close()
		_ = os.Remove(q.file.Name())
	}
}
