package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"
)

const (
	sumMetadata = "sha256"
	// The clients try a request again briefly, so that one lost part does not cost a whole upload.
	requestAttempts = 3
	requestBackoff  = time.Second
	// S3 takes at most 10,000 parts.
	leastPart, mostParts = 8 << 20, 9000
)

// bucket is S3, Google Cloud Storage or Azure Blob Storage, where an upload appears whole or not at all.
type bucket struct {
	objects *blob.Bucket
	client  *http.Client
	// status gives the HTTP status behind an error, or 0. gocloud's own codes
	// take a refusal, or a host that does not resolve, for an absent file.
	status func(error) int
}

func newBucket(objects *blob.Bucket, at address, client *http.Client, status func(error) int) bucket {
	if prefix := at.options.Get("prefix"); prefix != "" {
		objects = blob.PrefixedBucket(objects, prefix)
	}
	return bucket{objects, client, status}
}

// checkBucket allows the options of each kind, and those that are switches.
func (at address) checkBucket(what string, options []string, switches ...string) error {
	if err := at.needHost(what); err != nil {
		return err
	}
	if at.url.Port() != "" {
		return badURI("%q is no %s's name; a server's address goes in the URI's options", at.url.Host, what)
	}
	for _, key := range switches {
		if _, err := strconv.ParseBool(at.options.Get(key)); err != nil && at.options.Has(key) {
			return badURI("the option %s must be true or false", key)
		}
	}
	return at.onlyOptions(append(append(switches, "prefix"), options...)...)
}

// on reads a switch that checkBucket has checked.
func (at address) on(key string) bool {
	value, _ := strconv.ParseBool(at.options.Get(key))
	return value
}

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

func (b bucket) Close() error {
	defer b.client.CloseIdleConnections()
	return b.objects.Close()
}

func (b bucket) refused(err error) error {
	if err == nil {
		return nil
	}
	return byStatus(err, b.status(err))
}

// missing is refused for a request about one file, which may be absent.
func (b bucket) missing(err error) error {
	if err != nil && b.status(err) == http.StatusNotFound {
		return mark(err, fs.ErrNotExist)
	}
	return b.refused(err)
}

func (b bucket) stat(ctx context.Context, name string) (entry, error) {
	found, err := b.objects.Attributes(ctx, keyOf(name))
	if err != nil {
		return entry{}, b.missing(err)
	}
	return entry{bytes: found.Size, sha256: found.Metadata[sumMetadata]}, nil
}

func (b bucket) open(ctx context.Context, name string) (io.ReadCloser, error) {
	body, err := b.objects.NewReader(ctx, keyOf(name), nil)
	if err != nil {
		return nil, b.missing(err)
	}
	return body, nil
}

func (b bucket) put(ctx context.Context, name string, file File, overwrite bool) error {
	if overwrite && file.Confirm != nil {
		return b.replace(ctx, name, file)
	}
	return b.upload(ctx, name, file, blob.WriterOptions{IfNotExist: !overwrite})
}

// upload gives ErrExists if the condition that the options state does not hold.
func (b bucket) upload(ctx context.Context, name string, file File, options blob.WriterOptions) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	options.ContentType, options.Metadata = file.contentType(), map[string]string{sumMetadata: file.SHA256}
	options.BufferSize, options.MaxConcurrency = int(max(leastPart, file.Bytes/mostParts)), 2
	w, err := b.objects.NewWriter(ctx, keyOf(name), &options)
	if err != nil {
		return b.refused(err)
	}
	if err = file.copyTo(ctx, w); err != nil {
		abort() // or Close would store what there is
		w.Close()
	} else {
		err = w.Close()
	}
	if err != nil && (gcerrors.Code(err) == gcerrors.FailedPrecondition || b.status(err) == http.StatusPreconditionFailed) {
		return ErrExists
	}
	return b.refused(err)
}

// each visits every file whose key has the prefix, a page of the listing at a time.
func (b bucket) each(ctx context.Context, prefix string, visit func(entry)) error {
	for listing := b.objects.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := listing.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a dropped connection
			return nil
		}
		if err != nil {
			return b.refused(err)
		}
		visit(entry{name: object.Key, bytes: object.Size, modified: object.ModTime})
	}
}

func (b bucket) find(ctx context.Context, p pattern, visit func(entry)) error {
	return b.each(ctx, keyOf(p.prefix), func(e entry) {
		folder := strings.HasSuffix(e.name, "/")
		if e.name = "/" + e.name; !folder && matches(p.text, e.name) {
			visit(e)
		}
	})
}

// under visits the file of that name, and those in the folder of that name.
func (b bucket) under(ctx context.Context, name string, visit func(entry)) error {
	key := keyOf(name)
	if key == "" {
		return b.each(ctx, "", visit)
	}
	if found, err := b.stat(ctx, key); err == nil {
		found.name = key
		visit(found)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return b.each(ctx, key+"/", visit)
}

func (b bucket) remove(ctx context.Context, name string) error {
	return unlessAbsent(b.missing(b.objects.Delete(ctx, keyOf(name))))
}

func (b bucket) removeAll(ctx context.Context, name string) error {
	var deletes errgroup.Group
	deletes.SetLimit(8)
	err := b.under(ctx, name, func(e entry) {
		deletes.Go(func() error { return b.remove(ctx, e.name) })
	})
	return errors.Join(err, deletes.Wait())
}

func (b bucket) usage(ctx context.Context, name string) (total int64, err error) {
	err = b.under(ctx, name, func(e entry) { total += e.bytes })
	return total, err
}
