package crawl

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/singleflight"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	filesSpace   = "files"
	publishTries = 4
	// A file that has used up its retries is left alone for a while, for every page may name it.
	failureLasts = time.Minute
	mostFailures = 10_000
)

func compileFiles(files model.Files, vars model.Object) (string, model.Problems) {
	var problems model.Problems
	if files.URI == "" {
		return "", nil
	}
	uri, err := model.Expand(files.URI, vars, storage.InURI)
	if problems.Check("files.uri", err) {
		problems.Check("files.uri", storage.Check(within(uri, "file")))
	}
	return uri, problems
}

// within names a file in the folder that uri gives, keeping the URI's options.
func within(uri, name string) string {
	folder, options, found := strings.Cut(uri, "?")
	if !found || !strings.Contains(uri, "://") {
		return strings.TrimSuffix(uri, "/") + "/" + name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name + "?" + options
}

// FileKey is where Trawl's own storage keeps a run's download of the given path.
func FileKey(runID int64, name string) string { return storage.RunKey(runID) + "/files/" + name }

// downloads fetches the files of a run, once for each URL. A file is saved ahead of its
// page's checkpoint, which is harmless: after a crash the page finds it there.
type downloads struct {
	client  *fetch.Client
	store   *store.Store
	lease   store.Lease
	saved   *store.KeyMap
	own     *storage.Own
	targets storage.Targets
	uri     string
	flights singleflight.Group

	mu       sync.Mutex
	failures map[store.Key]failure
}

type failure struct {
	err error
	at  time.Time
}

func (d *downloads) recentFailure(key store.Key) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := d.failures[key]; time.Since(last.at) < failureLasts {
		return last.err
	}
	return nil
}

func (d *downloads) noteFailure(key store.Key, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures == nil || len(d.failures) >= mostFailures {
		d.failures = map[store.Key]failure{}
	}
	d.failures[key] = failure{err, time.Now()}
}

func (c *crawler) newDownloads(client *fetch.Client) *downloads {
	d := &downloads{client: client, store: c.store, lease: c.lease, saved: c.keys.Map(c.run.ID, filesSpace), own: c.engine.config.Own, targets: c.reach.targets}
	if c.run.Kind != model.KindTest {
		d.uri = c.filesURI
	}
	return d
}

func (d *downloads) file(ctx context.Context, url string) (model.File, error) {
	url = fetch.HideInURL(d.targets.Secrets, url)
	shared, err, _ := d.flights.Do(url, func() (any, error) { return d.once(ctx, url) })
	return shared.(model.File), err
}

func (d *downloads) once(ctx context.Context, url string) (file model.File, err error) {
	key := store.KeyOf(url)
	if err := d.recentFailure(key); err != nil {
		return file, err
	}
	known, found, err := d.saved.Get(ctx, key)
	if err != nil {
		return file, err
	}
	if found {
		err = json.Unmarshal(known, &file)
		return file, err
	}
	if file, err = d.save(ctx, url, hex.EncodeToString(key[:])); err != nil {
		d.noteFailure(key, err)
		return file, err
	}
	if known, err = json.Marshal(file); err != nil {
		return file, err
	}
	return file, d.saved.Put(ctx, key, known)
}

var plainExtension = regexp.MustCompile(`^\.[a-z0-9]{1,8}$`)

func extension(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return plainExtension.FindString(strings.ToLower(path.Ext(url)))
}

func (d *downloads) save(ctx context.Context, url, name string) (model.File, error) {
	name += extension(url)
	key := FileKey(d.lease.RunID, name)
	var saved storage.File
	err := d.client.Download(ctx, url, func(response *model.Response, body io.Reader) error {
		draft, err := d.own.Create(ctx, key)
		if err != nil {
			return err
		}
		defer draft.Abort()
		if _, err := io.Copy(draft, body); err != nil {
			return err
		}
		// A worker that froze during a long download must not replace its successor's file.
		if _, err := d.store.Order(ctx, d.lease); err != nil {
			return err
		}
		saved, err = draft.Commit()
		saved.ContentType = response.Header.Get("Content-Type")
		return err
	})
	if err != nil || d.uri == "" {
		return model.File{URL: url, Path: name, SHA256: saved.SHA256, Bytes: saved.Bytes}, err
	}
	// Runs share this folder. Named by its content, a file never replaces a different one.
	name, saved.IdempotencyKey = saved.SHA256+extension(url), saved.SHA256
	if err := d.publish(ctx, within(d.uri, name), saved); err != nil {
		return model.File{}, err
	}
	return model.File{URL: url, Path: name, SHA256: saved.SHA256, Bytes: saved.Bytes}, d.own.Remove(ctx, key)
}

func (d *downloads) publish(ctx context.Context, uri string, file storage.File) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := d.targets.Publish(ctx, uri, file, false)
		if err != nil && storage.Permanent(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(publishTries))
	return err
}
