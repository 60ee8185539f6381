package spool

import (
	"bytes"
	"fmt"
	"os"
	"sync"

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

	inMemory int
	file     *os.File
	// The file has the data of the entries in [head, tail).
	head, tail int64
}

// An entry is a message whose data is in the file, if it has sizes.
type entry struct {
	message *fnpb.Elements
	sizes   []int
}

func newQueue() *queue {
	q := new(queue)
	q.changed.L = &q.mu
	return q
}

func dataSize(message *fnpb.Elements) (size int) {
	for _, data := range message.Data {
		size += len(data.Data)
	}
	return size
}

// put keeps the message, but copies its data, whose buffer Beam reuses.
func (q *queue) put(message *fnpb.Elements) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := entry{message: message}
	if size := dataSize(message); size == 0 || q.inMemory+size <= memoryLimit {
		q.inMemory += size
		for _, data := range message.Data {
			data.Data = bytes.Clone(data.Data)
		}
	} else {
		for _, data := range message.Data {
			if err := q.write(data.Data); err != nil {
				return fmt.Errorf("a worker cannot keep its data in a temporary file: %w", err)
			}
			e.sizes, data.Data = append(e.sizes, len(data.Data)), nil
		}
	}
	for _, timers := range message.Timers {
		timers.Timers = bytes.Clone(timers.Timers)
	}
	q.entries = append(q.entries, e)
	q.changed.Signal()
	return nil
}

func (q *queue) write(data []byte) (err error) {
	if q.file == nil {
		if q.file, err = os.CreateTemp("", "sheaf-spool-"); err != nil {
			return err
		}
		// Now even a killed worker leaves nothing. Windows refuses, so discard tries again.
		_ = os.Remove(q.file.Name())
	}
	if q.head == q.tail {
		q.head, q.tail = 0, 0
	}
	n, err := q.file.WriteAt(data, q.tail)
	q.tail += int64(n)
	return err
}

// take waits for the next message. It is nil once the queue is closed and empty.
func (q *queue) take() (*fnpb.Elements, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.entries) == 0 {
		if q.closed {
			return nil, nil
		}
		q.changed.Wait()
	}
	e := q.entries[0]
	q.entries[0], q.entries = entry{}, q.entries[1:]
	q.inMemory -= dataSize(e.message)
	for i, size := range e.sizes {
		data := make([]byte, size)
		if _, err := q.file.ReadAt(data, q.head); err != nil {
			return nil, fmt.Errorf("a worker cannot read its temporary file: %w", err)
		}
		e.message.Data[i].Data, q.head = data, q.head+int64(size)
	}
	return e.message, nil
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
