// Package chromium renders pages in a headless browser that has no network of its own:
// each request is handed to the caller, and each other connection is dialled by it.
package chromium

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"trawl.example/trawl/model"
)

// startTimeout bounds the start of the browser, and of a tab.
const startTimeout = time.Minute

// ErrUnfinished marks a rendering that ran out of time or lost its browser, and may be tried again.
var ErrUnfinished = errors.New("the page was not rendered")

var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell", "headless-shell",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// Options start a headless Chromium that stays quiet and can reach no host but localhost and
// 127.0.0.1. An empty path finds it on PATH.
func Options(path string) ([]chromedp.ExecAllocatorOption, error) {
	program, err := find(path)
	return slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.WindowSize(1366, 900),
		// Chromium refuses to start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-popup-blocking", false),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		// Headless and full builds spell this differently.
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	}), err
}

func find(path string) (string, error) {
	if path != "" {
		program, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("render needs Chromium, and the one that is set cannot be run: %w", err)
		}
		return program, nil
	}
	for _, name := range programs {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("render needs Chromium or Chrome, and neither is on PATH; install one, for example with apt install chromium")
}

// Browser is one Chromium, shared by the runs of a process. It starts when a page first
// needs it, and again if it has died.
type Browser struct {
	path string
	tabs chan struct{}
	life context.Context
	end  context.CancelFunc

	// closing keeps new work from joining while Close waits.
	closing sync.Mutex
	work    sync.WaitGroup

	starting sync.Mutex
	// process is the context of the running Chromium, and stop waits for its end.
	process context.Context
	stop    func()
}

// New starts nothing yet. An empty path finds Chromium on PATH.
func New(path string) *Browser {
	b := &Browser{path: path, tabs: make(chan struct{}, min(max(2*runtime.NumCPU(), 4), 16)), stop: func() {}}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Close stops Chromium and waits for it.
func (b *Browser) Close() {
	b.closing.Lock()
	defer b.closing.Unlock()
	b.end()
	b.work.Wait()
	b.stop()
}

// Render loads a page in a tab of its own, which shares no cookies or storage with any other.
// It returns as soon as ctx ends, and the tab closes in the background.
func (b *Browser) Render(ctx context.Context, p Page) (*Result, error) {
	select {
	case b.tabs <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make(chan *Result)
	b.spawn(cancel, func() error {
		process, err := b.start()
		if err != nil {
			return err
		}
		return renderInTab(ctx, process, cancel, p, results)
	})
	select {
	case result := <-results:
		return result, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// spawn does the work of a tab that has been taken, then frees it.
func (b *Browser) spawn(done func(error), work func() error) {
	b.closing.Lock()
	defer b.closing.Unlock()
	b.work.Go(func() {
		done(work())
		<-b.tabs
	})
}

func (b *Browser) start() (context.Context, error) {
	b.starting.Lock()
	defer b.starting.Unlock()
	if b.life.Err() != nil {
		return nil, errors.New("the browser has been closed")
	}
	if b.process != nil && b.process.Err() == nil {
		return b.process, nil
	}
	b.stop()
	options, err := Options(b.path)
	if err != nil {
		return nil, err
	}
	allocator, stop := chromedp.NewExecAllocator(b.life, options...)
	quiet := func(string, ...any) {}
	b.process, _ = chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	b.stop = stop
	defer time.AfterFunc(startTimeout, stop).Stop()
	if err := chromedp.Do(b.process); err != nil {
		stop()
		return nil, fmt.Errorf("start Chromium: %w", err)
	}
	return b.process, nil
}

func unfinished(format string, args ...any) error {
	return model.Refuse(ErrUnfinished, format, args...)
}
