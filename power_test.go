package colpack_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/vfs"
)

// inode is a file or a folder, with all that a power cut might leave of it.
type inode struct {
	info         os.FileInfo
	data, synced []byte
	// names has, for each entry of a folder, what it was at the last sync and all that it has
	// been since, where nil is nothing.
	names map[string][]*inode
}

// volatileDisk watches a real folder. It assumes no order among the changes that are not synced.
type volatileDisk struct {
	t      *testing.T
	folder string
	root   *inode
	inodes []*inode
}

// watch starts with all of a folder durable.
func watch(t *testing.T, folder string) *volatileDisk {
	d := &volatileDisk{t: t, folder: folder}
	d.root = d.observe(folder)
	for _, n := range d.inodes {
		n.sync()
	}
	return d
}

// observe notes what is at path now.
func (d *volatileDisk) observe(path string) *inode {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	info, _ := file.Stat()
	at := slices.IndexFunc(d.inodes, func(n *inode) bool { return os.SameFile(n.info, info) })
	if at < 0 {
		at, d.inodes = len(d.inodes), append(d.inodes, &inode{info: info, names: map[string][]*inode{}})
		d.t.Cleanup(func() { file.Close() }) // until then, no other file gets its number
	} else {
		defer file.Close()
	}
	n := d.inodes[at]
	if !info.IsDir() {
		n.data, _ = os.ReadFile(path)
		return n
	}
	names, _ := file.Readdirnames(0)
	for _, name := range slices.AppendSeq(names, maps.Keys(n.names)) {
		if n.names[name] == nil {
			n.names[name] = []*inode{nil}
		}
		if now, history := d.observe(filepath.Join(path, name)), n.names[name]; now != history[len(history)-1] {
			n.names[name] = append(history, now)
		}
	}
	return n
}

func (n *inode) sync() {
	n.synced = n.data
	for name, history := range n.names {
		n.names[name] = history[len(history)-1:]
	}
}

func isSync(c vfs.Change) bool { return c.Op == vfs.OpSync || c.Op == vfs.OpSyncFolder }

// run calls before ahead of each change that do makes. An error takes the change's place.
func (d *volatileDisk) run(do func() error, before func(vfs.Change) error) error {
	var mu sync.Mutex
	defer d.observe(d.folder)
	defer vfs.Intercept(func(c vfs.Change) error {
		if c.Op == vfs.OpRead {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		d.observe(d.folder)
		err := before(c)
		if n := d.observe(c.Path); err == nil && isSync(c) && n != nil {
			n.sync()
		}
		return err
	})()
	return do()
}

// image is files by path, and folders as nil.
type image map[string][]byte

// image asks choose for one of the states of each entry that is in doubt, and gives how many were.
// Unless whole, a file has only its synced bytes.
func (d *volatileDisk) image(whole bool, choose func(doubt, states int) int) (files image, doubts int) {
	files = image{}
	var add func(path string, n *inode)
	add = func(path string, n *inode) {
		switch {
		case n == nil:
			return
		case n.info.IsDir():
			files[path] = nil
		case whole:
			files[path] = append([]byte{}, n.data...)
		default:
			files[path] = append([]byte{}, n.synced...)
		}
		for _, name := range slices.Sorted(maps.Keys(n.names)) {
			history, state := n.names[name], 0
			if len(history) > 1 {
				state, doubts = choose(doubts, len(history)), doubts+1
			}
			add(filepath.Join(path, name), history[state])
		}
	}
	add(".", d.root)
	return files, doubts
}

// images gives what a power cut might leave now: what a kill would, every unsynced entry lost or
// kept, each lost alone, each kept alone, and some mixtures.
func (d *volatileDisk) images(rng *rand.Rand) []image {
	killed, doubts := d.image(true, func(_, states int) int { return states - 1 })
	all := []image{killed}
	add := func(choose func(doubt, states int) int) {
		files, _ := d.image(false, choose)
		all = append(all, files)
	}
	for odd := -1; odd < doubts; odd++ {
		for _, oddIsKept := range []bool{false, true} {
			add(func(doubt, states int) int {
				if (doubt == odd) == oddIsKept {
					return states - 1
				}
				return 0
			})
		}
	}
	for i := 0; *exhaustive && i < 50; i++ {
		add(func(_, states int) int { return rng.IntN(states) })
	}
	return all
}

// key tells images apart. Unless exhaustive, it overlooks what readers do.
func (files image) key() (key string) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if *exhaustive || !strings.Contains("/"+path, "/.") && filepath.Ext(path) != ".lock" {
			key += fmt.Sprintln(path, len(files[path]))
		}
	}
	return key
}

func (files image) restore(t *testing.T, folder string) {
	succeed(t, os.RemoveAll(folder))
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] == nil {
			succeed(t, os.Mkdir(filepath.Join(folder, path), 0o777))
		} else {
			succeed(t, os.WriteFile(filepath.Join(folder, path), files[path], 0o666))
		}
	}
}

// TestPowerLoss cuts the power before each file operation of each change, and after the last.
func TestPowerLoss(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("holds removed files open, and is slow")
	}
	db, rng, restored := openDB(t, colpack.Options{TrustSQL: true}), rand.New(rand.NewPCG(1, 2)), t.TempDir()
	d := watch(t, t.TempDir())
	for _, change := range fileChanges(t, db, 100) {
		before, during, seen := contents(t, db, d.folder), []image(nil), map[string]bool{}
		succeed(t, d.run(func() error { return change.do(d.folder) }, func(vfs.Change) error {
			during = append(during, d.images(rng)...)
			return nil
		}))
		after, done := contents(t, db, d.folder), d.images(rng)
		for i, files := range append(done, during...) {
			if seen[files.key()] {
				continue
			}
			seen[files.key()] = true
			files.restore(t, restored)
			if got := contents(t, db, restored); got != after && (got != before || i < len(done)) {
				t.Fatalf("%s (reported: %v) left %s in\n%s", change.name, i < len(done), got, files.key())
			}
			if *exhaustive || len(seen)%4 == 0 {
				wantNoLeavings(t, db, restored)
			}
		}
		t.Logf("%s: %d different images", change.name, len(seen))
	}
}

// TestARetryIsDurable fails each sync of each change, as a kill before it would. The change may
// then show without being durable. A retry that finds nothing to do still reports it as done.
func TestARetryIsDurable(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("holds removed files open, and is slow")
	}
	db, state, restored := openDB(t, colpack.Options{TrustSQL: true}), t.TempDir(), t.TempDir()
	for _, change := range fileChanges(t, db, 100) {
		for n, syncs := 1, 1; syncs >= n-1; n++ {
			d := watch(t, copyOf(t, state))
			do := func() error { return change.do(d.folder) }
			syncs = 0
			_ = d.run(do, func(c vfs.Change) error {
				if isSync(c) {
					syncs++
				}
				if syncs >= n {
					return syscall.EIO
				}
				return nil
			})
			succeed(t, d.run(do, func(vfs.Change) error { return nil }))
			files, _ := d.image(false, func(_, _ int) int { return 0 })
			if files.restore(t, restored); contents(t, db, restored) != contents(t, db, d.folder) {
				t.Errorf("%s, retried after sync %d failed, is lost", change.name, n)
			}
		}
		succeed(t, change.do(state))
	}
}
