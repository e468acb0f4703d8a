package keyindex

import (
	"bufio"
	"encoding/binary"
	"errors"
	"iter"
	"os"
	"slices"
)

const (
	entryBytes = 20
	// A look-up reads one bucket. Past mostBuckets, it is the buckets that grow, and not the memory.
	bucketKeys  = 32
	mostBuckets = 1 << 17
)

// segment is a file of entries in key order.
type segment struct {
	file   *os.File
	count  int
	filter filter
	// Bucket i has the entries from starts[i] up to starts[i+1].
	starts []int
	// last is the bucket that was read last, and loaded its number, so that look-ups in key order share a read.
	last   []byte
	loaded int
}

// writeSegment takes count entries in key order.
func writeSegment(folder string, count int, entries iter.Seq2[entry, error]) (*segment, error) {
	file, err := os.CreateTemp(folder, ".keys-")
	if err != nil {
		return nil, err
	}
	s := &segment{file: file, count: count, filter: newFilter(count), starts: make([]int, min(count/bucketKeys, mostBuckets)+2), loaded: -1}
	// A file with no name is freed however the process ends.
	if err = os.Remove(file.Name()); err == nil {
		err = s.fill(entries)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *segment) fill(entries iter.Seq2[entry, error]) error {
	out := bufio.NewWriterSize(s.file, entryBytes<<12)
	for e, err := range entries {
		if err != nil {
			return err
		}
		*s.filter.word(e) |= filterBits(e)
		s.starts[s.bucket(e)+1]++
		key := e.key()
		if _, err := out.Write(binary.BigEndian.AppendUint32(append(out.AvailableBuffer(), key[:]...), e.number)); err != nil {
			return err
		}
	}
	for i := 1; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
	return out.Flush()
}

func decode(data []byte) entry { return newEntry(data, binary.BigEndian.Uint32(data[16:])) }

func (s *segment) bucket(e entry) int { return share(e, len(s.starts)-1) }

// read gives the bytes of the entries from one index up to another, in the buffer if they fit.
func (s *segment) read(buffer []byte, from, to int) ([]byte, error) {
	size := (to - from) * entryBytes
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err := s.file.ReadAt(buffer, int64(from)*entryBytes)
	return buffer, err
}

func (s *segment) find(wanted entry) (number uint32, found bool, err error) {
	if bucket := s.bucket(wanted); bucket != s.loaded {
		s.loaded = -1
		if s.last, err = s.read(s.last, s.starts[bucket], s.starts[bucket+1]); err != nil {
			return 0, false, err
		}
		s.loaded = bucket
	}
	for rest := s.last; len(rest) > 0; rest = rest[entryBytes:] {
		if binary.BigEndian.Uint64(rest) == wanted.high {
			if e := decode(rest); e.low == wanted.low {
				return e.number, true, nil
			}
		}
	}
	return 0, false, nil
}

func closeAll(segments []*segment) {
	for _, s := range segments {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}
