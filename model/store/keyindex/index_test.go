package keyindex

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"trawl.example/trawl/model/testkit"
)

// randomKey often repeats the first half of another key, which real hashes seldom do.
func randomKey(random *rand.Rand) [16]byte {
	e := entry{high: random.Uint64(), low: random.Uint64()}
	if random.IntN(4) == 0 {
		e.high = -(e.high % 3)
	}
	return e.key()
}

func TestAnIndexEqualsAMap(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		window := rapid.IntRange(1, 200).Draw(t, "window")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		index, want := New(Config{Folder: folder, Window: window}), map[[16]byte]uint32{}
		defer index.Close()
		for range rapid.IntRange(0, min(80*window, 2500)).Draw(t, "keys") {
			key := randomKey(random)
			if _, found, err := index.Find(key); found || err != nil {
				t.Fatalf("the new key %x: found %v, %v", key, found, err)
			}
			want[key] = random.Uint32()
			if err := index.Add(key, want[key]); err != nil {
				t.Fatal(err)
			}
		}
		if len(index.segments) > 0 {
			index.fitFilters(len(index.segments) + rapid.IntRange(0, 500).Draw(t, "words"))
		}
		var keys [][16]byte
		for key, walkErr := range index.Keys() {
			if number, found, err := index.Find(key); number != want[key] || !found || err != nil || walkErr != nil {
				t.Fatalf("%x: got %d, %v, %v, %v, want %d", key, number, found, err, walkErr, want[key])
			}
			keys = append(keys, key)
		}
		if !slices.Equal(keys, slices.SortedFunc(maps.Keys(want), func(a, b [16]byte) int { return bytes.Compare(a[:], b[:]) })) {
			t.Fatalf("walked %d keys, which are not the %d added in order", len(keys), len(want))
		}
	})
}

func TestSegmentsStayFewAndLeaveNoFile(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	index := New(Config{Folder: folder, Window: 2})
	defer index.Close()
	for range 2*(64+2*8+3) + 1 {
		testkit.Must(t, index.Add(randomKey(random), 0))
	}
	var counts []int
	for _, s := range index.segments {
		counts = append(counts, s.count)
	}
	if want := []int{128, 16, 16, 2, 2, 2}; !slices.Equal(counts, want) {
		t.Errorf("the segments hold %v keys, want %v", counts, want)
	}
	if files, err := os.ReadDir(folder); len(files) > 0 || err != nil {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestAFailedSpillLosesNoKey(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "later")
	index := New(Config{Folder: folder, Window: 1})
	defer index.Close()
	testkit.Must(t, index.Add([16]byte{1}, 7))
	if index.Add([16]byte{2}, 8) == nil {
		t.Fatal("a key was spilled to a folder that is not there")
	}
	testkit.Must(t, os.Mkdir(folder, 0o700))
	testkit.Must(t, index.Add([16]byte{2}, 8))
	if number, _, err := index.Find([16]byte{1}); number != 7 || err != nil {
		t.Errorf("got %d, %v", number, err)
	}
}
